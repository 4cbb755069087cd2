"""Text to the keys that the index is searched by. A key is the CRC-32 of a term, seeded with its field."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from enum import IntEnum
from functools import lru_cache
from itertools import chain

import Stemmer

# Stored terms are keyed by this. Raise it when the same text would give other keys.
VERSION = 1
MAX_WORD_CHARS = 80  # anything longer is data, not a name

WORD = re.compile(r"\w+")
_CASE_CHANGE = re.compile(r"_+|(?<=[^\W_A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Scripts that put no spaces between words: Thai, kana, Han, and Hangul with its attached particles.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


class Field(IntEnum):
    BODY = 1  # the stems of a chunk's text
    NAME = 2  # the stems of its qualified name
    PATH = 3  # the stems of its file's path
    DEFINES = 4  # names, spelled exactly
    USES = 5


def key(field: Field, term: str) -> int:
    return zlib.crc32(term.encode(), field * 0x9E3779B1 & 0xFFFFFFFF)


@lru_cache(maxsize=1 << 16)
def stems(word: str) -> tuple[str, ...]:
    """The stems of a word's parts. A compound also gives itself, so `getUser` and `get_user` match as wholes."""
    parts: list[str] = []
    for number, run in enumerate(_UNSPACED.split(word)):
        if number % 2:
            parts += (run[start : start + 2] for start in range(max(1, len(run) - 1)))
        elif len(run) <= MAX_WORD_CHARS:
            pieces = [piece.casefold() for piece in _CASE_CHANGE.split(run) if piece]
            parts += [*pieces, "".join(pieces)] if len(pieces) > 1 else pieces
    with _stemmer_lock:
        return tuple(_stemmer.stemWords(parts))


def words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=1 << 16)
def _keys(field: Field, word: str) -> tuple[int, ...]:
    return tuple(key(field, stem) for stem in stems(word))


def count_keys(field: Field, text: str) -> Counter[int]:
    return Counter(chain.from_iterable(_keys(field, word) for word in words(text)))
