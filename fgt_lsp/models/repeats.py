"""Keeps a model that goes in circles from showing it: a sentence said before is dropped, and a loop ends the answer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

NEW_PAIRS = 6  # of words, after which a sentence is plainly no repeat and streams freely
MIN_CHARS = 24  # a shorter one may well come twice, but not three times
NEW_SHARE = 0.2  # of its pairs, below which it is a repeat, unless it has a new name or number
MAX_DROPPED = 2  # in a row
_RUN_CHARS = {False: 60, True: 600}  # of one piece over and over, by whether that is in a code block

_END = re.compile(r"(?<![\d.])[.!?](?=\s)|\u3002|\n")
_WORD = re.compile(r"[^\W\d]\w*")
_NAME = re.compile(r"`[^`]+`|\w+_\w+|[a-z]+[A-Z]\w*|(?<=\w )[A-Z]\w+")
_CITED = re.compile(r"[^\s:]{1,300}:\d+")  # places in one file differ only in their numbers
_ITEM = re.compile(r"^\s*\d+[.)]")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_RUN = re.compile(r"(.{1,150}?)\1{3,}", re.DOTALL)


class Repeats:
    """`looped` tells that `without` stopped reading for that reason."""

    def __init__(self) -> None:
        self.looped = False
        self._pairs: set[tuple[str, str]] = set()
        self._names: set[str] = set()
        self._said: Counter[tuple[str, ...]] = Counter()
        self._in_block = False
        self._dropped = 0

    def without(self, pieces: Iterable[str]) -> Iterator[str]:
        """The text of `pieces`. The start of a later sentence is held back until it is known to be new."""
        sentence, sent, latest = "", 0, ""
        for piece in pieces:
            sentence, latest = sentence + piece, (piece[::-1] + latest)[: 2 * max(_RUN_CHARS.values())]
            while end := _END.search(sentence, max(1, sent - 1)):
                whole, sentence = sentence[: end.end()], sentence[end.end() :]
                if not sent and self._is_repeat(whole):
                    self._dropped += 1
                    self.looped = self._dropped >= MAX_DROPPED
                else:
                    self._dropped *= not _WORD.search(whole)
                    yield from filter(None, [whole[sent:]])
                if self.looped:
                    return
                self._note(whole)
                sent = 0
            if (run := _RUN.match(latest)) and run.end() >= _RUN_CHARS[self._in_block or not _WORD.search(run[1])]:
                self.looped = True
                return
            if sent or not self._pairs or self._in_block or self._new(sentence) >= NEW_PAIRS:
                if rest := sentence[sent:]:
                    yield rest
                sent = len(sentence)
        if sentence[sent:] and (sent or not self._is_repeat(sentence)):
            yield sentence[sent:]

    def _new(self, sentence: str) -> int:
        return sum(pair not in self._pairs for pair in _pairs(sentence))

    def _is_repeat(self, sentence: str) -> bool:
        if self._in_block or not _WORD.search(_CITED.sub("", sentence)):
            return False
        if len(sentence.strip()) < MIN_CHARS:
            return self._said[_key(sentence)] >= 2 and not sentence.rstrip().endswith(":")
        is_old = self._new(sentence) <= NEW_SHARE * len(_pairs(sentence))
        return is_old and self._names.issuperset(_names(sentence))

    def _note(self, sentence: str) -> None:
        if _FENCE.match(sentence):
            self._in_block = not self._in_block
        elif not self._in_block:
            self._pairs.update(_pairs(sentence))
            self._said[_key(sentence)] += 1
            self._names.update(_names(sentence))


def _names(sentence: str) -> list[str]:
    return [*_NAME.findall(sentence), *_CITED.findall(sentence), *re.findall(r"\d+", _ITEM.sub("", sentence))]


def _key(sentence: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", _ITEM.sub("", sentence)))


def _pairs(sentence: str) -> list[tuple[str, str]]:
    words = _WORD.findall(sentence.lower())
    return list(pairwise(["", *words, ""])) if words else []
