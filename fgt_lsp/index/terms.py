"""Text to the keys that the index is searched by. A key is the CRC-32 of a term, seeded with its field."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from itertools import chain, repeat
from typing import TypeVar

import Stemmer

# Stored terms are keyed by this. Raise it when the same text would give other keys.
VERSION = 1
MAX_WORD_CHARS = 80  # anything longer is data, not a name

WORD = re.compile(r"\w+")
_CASE_CHANGE = re.compile(r"_+|(?<=[^\W_A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Scripts that put no spaces between words: Thai, kana, Han, and Hangul with its attached particles.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_ASCII_WORDS = {code: code if WORD.match(chr(code)) else ord(" ") for code in range(128)}
_MEMO_WORDS = 1 << 16
_T = TypeVar("_T")
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


class Field(IntEnum):
    BODY = 1  # the stems of a chunk's text
    NAME = 2  # the stems of its qualified name
    PATH = 3  # the stems of its file's path
    DEFINES = 4  # names, spelled exactly
    USES = 5


def exact_keys(field: Field, spelled: Iterable[str]) -> Iterator[int]:
    return map(zlib.crc32, map(str.encode, spelled), repeat(field * 0x9E3779B1 & 0xFFFFFFFF))


def parts(word: str) -> list[str]:
    """A compound also gives itself, last, so `getUser` and `get_user` match as wholes."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return [word.lower()] if len(word) <= MAX_WORD_CHARS else []
    found: list[str] = []
    for number, run in enumerate(_UNSPACED.split(word)):
        if number % 2:
            found += (run[start : start + 2] for start in range(max(1, len(run) - 1)))
        elif len(run) <= MAX_WORD_CHARS:
            pieces = [piece.casefold() for piece in _CASE_CHANGE.split(run) if piece]
            found += [*pieces, "".join(pieces)] if len(pieces) > 1 else pieces
    return found


def stems(word: str) -> list[str]:
    """One for each of its `parts`."""
    with _stemmer_lock:
        found: list[str] = _stemmer.stemWords(parts(word))
    return found


def words(text: str) -> list[str]:
    if text.isascii():  # several times faster, and most code is
        return text.translate(_ASCII_WORDS).split()
    return WORD.findall(unicodedata.normalize("NFKC", text))


class _Memo(dict[str, _T]):
    """A cache whose hits run no Python code. It starts afresh when it is full."""

    def __init__(self, compute: Callable[[str], _T]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> _T:
        if len(self) >= _MEMO_WORDS:
            self.clear()
        value = self._compute(word)
        if len(word) <= MAX_WORD_CHARS:
            self[word] = value
        return value


def _stem_keys(field: Field) -> _Memo[tuple[int, ...]]:
    return _Memo(lambda word: tuple(exact_keys(field, stems(word))))


_STEM_KEYS = {field: _stem_keys(field) for field in (Field.BODY, Field.NAME, Field.PATH)}


def keys_in(field: Field, text: str) -> Iterator[int]:
    """The key of each stem in a text, with repeats."""
    return chain.from_iterable(map(_STEM_KEYS[field].__getitem__, words(text)))


def count_keys(field: Field, text: str) -> Counter[int]:
    return Counter(keys_in(field, text))
