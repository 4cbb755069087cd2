"""A pasted bug report: a title, a description, and logs or code whose words mostly mislead."""

import math
import re
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from fgt_lsp.index.data import terms

MIN_PROSE_WORDS = 25  # with fewer, it is a question with something pasted below it
SENTENCE_WORDS = 5
SENTENCE_SHARE = 0.6  # of a line's words are plain ones, if it is prose
PASTED_WEIGHT = 0.3  # of a word that only the logs and the code have
PROSE_WEIGHT = 0.2  # is added each time that its count in the description doubles
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?:['’]\w+)?[,.:?!]?(?!\S)")  # noqa: RUF001
_FORM_HINT = re.compile(r"<!--(?:(?!<!--|-->).)*-->", re.DOTALL)  # an issue template's


class Report(NamedTuple):
    """`in_title` has the stems of the `title`, and `in_prose` counts those of all sentences."""

    title: str
    in_title: frozenset[str]
    in_prose: Counter[str]

    def weight(self, stem: str) -> float:
        if stem in self.in_title:
            return 1
        return min(1, PASTED_WEIGHT + PROSE_WEIGHT * math.log2(1 + self.in_prose[stem]))


def read(text: str, changed: Container[str]) -> Report | None:
    """`text` is without its frames, which leaves a traceback's first line one word. `changed` are a diff's lines."""
    lines = [line for line in _FORM_HINT.sub("", text).split("\n") if terms.WORD.search(line) and line not in changed]
    prose = " ".join(filter(_is_prose, lines))
    if len(lines) < 2 or len(terms.words(lines[0])) < 2 or len(prose.split()) < MIN_PROSE_WORDS:
        return None
    return Report(lines[0], frozenset(_stems(lines[0])), Counter(_stems(prose)))


def _is_prose(line: str) -> bool:
    return len(_PLAIN_WORD.findall(line)) >= max(SENTENCE_WORDS, SENTENCE_SHARE * len(line.split()))


def _stems(text: str) -> list[str]:
    return terms.stemmed([part for word in terms.words(text) for part in terms.parts(word)])
