"""Ties a sentence to the lines that support it: those that hold its names and most of its telling words.

A sentence that no few lines cover stays uncited. So does one that only repeats the question.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fgt_lsp.answering import mentions
from fgt_lsp.answering.names import Checked
from fgt_lsp.answering.prompt import TITLE_LINES
from fgt_lsp.index import terms
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.models.protocol import Glance
from fgt_lsp.ranking import lexicon
from fgt_lsp.results import Citation, Hit

MAX_LINES = 14
MIN_COVER = 0.6  # of the weight of a sentence's words
LINE_COST = 0.004
ATTENTION_WEIGHT = 0.3
VAGUE_WEIGHT = 0.2

_CODE_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE = re.compile(
    r"(?:(?:[-*+]|\d+[.)]) +)?(?P<words>\S(?:`[^`\n]*`|[^\n])*?"
    r"(?:(?<!e\.g)(?<!i\.e)[.!?][\"')*]*(?=\s)|[\u3002\uff01\uff1f]|$))",
    re.MULTILINE,
)
# They tell what any code does, and seldom stand in it.
_GLUE = frozenset(
    terms.stemmed(
        terms.words(
            """specifically also additionally responsible provide given specified called call take used using which
            then based following involved returns check whether attribute parameter argument object instance variable
            property decorator perform represent line lines each all other not no so because"""
        )
    )
)


class _Support(NamedTuple):
    merit: float
    cover: float
    chunk: int
    first: int  # rows of its text
    last: int


def cite(
    snapshot: Snapshot, text: str, chunks: Sequence[Hit], checked: Checked, glances: Sequence[Glance] = ()
) -> dict[int, Citation]:
    """By the offset in `text` at which each sentence ends. `glances` tell where the model looked as it wrote."""
    excerpts, cited = [_Excerpt(hit) for hit in chunks], {}
    for start, stop in sentences(text):
        sentence = text[start:stop]
        named = [each for node in mentions.parsed(sentence).walk() for each in mentions.of(node)]
        if any(map(checked.lacks, named)):
            continue
        names = {name for each in named if not each.is_path for name in each.names}
        weights, looks = _weights(snapshot, sentence), _looks(glances, start, stop)
        found = (
            support
            for number, excerpt in enumerate(excerpts)
            if all(excerpt.is_in(each.spelled) for each in named if each.is_path)
            for support in excerpt.supports(number, weights, names, looks[number])
        )
        best = max(found, key=lambda each: round(each.merit, 6), default=None)  # a tie goes to the better chunk
        if best and best.cover >= MIN_COVER:
            hit = chunks[best.chunk]
            first, last = (min(hit.start + row, hit.end) for row in (best.first, best.last))
            cited[stop] = Citation(sentence, best.chunk, first, last)
    return cited


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and stops. Code blocks have none, and a line that only leads up to a list is none."""
    without_code = _CODE_BLOCK.sub(lambda block: "\n" * len(block[0]), text)
    for match in _SENTENCE.finditer(without_code):
        sentence = match["words"].rstrip()
        if not sentence.rstrip("*").endswith(":") and re.search(r"[^\W\d]", sentence):
            yield match.start("words"), match.start("words") + len(sentence)


def _stems(text: str) -> set[str]:
    return {stem for word in terms.words(text) if word.lower() not in lexicon.STOP_WORDS for stem in terms.stems(word)}


def _weights(snapshot: Snapshot, sentence: str) -> dict[str, float]:
    """Rare words weigh more. Together they weigh 1."""
    stems = sorted(_stems(sentence))
    counts = snapshot.frequencies(terms.Field.BODY, stems).tolist()
    weights = {
        stem: math.log(2 + snapshot.chunk_count / (count + 1 + snapshot.chunk_count / 100))
        * (VAGUE_WEIGHT if stem in _GLUE or stem in lexicon.VAGUE_STEMS else 1)
        for stem, count in zip(stems, counts, strict=True)
    }
    total = sum(weights.values())
    return {stem: weight / total for stem, weight in weights.items()}


def _looks(glances: Sequence[Glance], start: int, stop: int) -> dict[int, dict[int, float]]:
    """By chunk and row, the share of a sentence's attention."""
    own = [each for each in glances if start - 1 <= each[0] < stop]
    looks: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    total = sum(share for *_, share in own)
    for _, chunk, line, share in own:
        looks[chunk][max(0, line - TITLE_LINES)] += share / total
    return looks


class _Excerpt:
    def __init__(self, hit: Hit) -> None:
        self._path, self._lines = hit.path, hit.text.split("\n")
        self._stems = list(map(_stems, self._lines))
        self._words = [set(re.findall(r"[\w$]+", line)) for line in self._lines]
        self._title_stems = _stems(f"{hit.path} {hit.name.rpartition('.')[0]}")
        self._title_words = set(re.findall(r"[\w$]+", f"{hit.path} {hit.name}"))

    def is_in(self, path: str) -> bool:
        return f"/{path}/" in f"/{self._path}/" or any(path in line for line in self._lines)

    def supports(
        self, number: int, weights: dict[str, float], names: set[str], looks: dict[int, float]
    ) -> Iterator[_Support]:
        """Each short run of lines that holds all `names`, counting those of the file and the definition around it."""
        rows = [row for row, stems in enumerate(self._stems) if not stems.isdisjoint(weights)]
        for place, first in enumerate(rows):
            held, lacking = self._title_stems & weights.keys(), names - self._title_words
            for last in rows[place : place + MAX_LINES]:
                if last >= first + MAX_LINES:
                    break
                held, lacking = held | (self._stems[last] & weights.keys()), lacking - self._words[last]
                if not lacking:
                    cover = math.fsum(weights[stem] for stem in held)
                    looked = sum(looks.get(row, 0) for row in range(first, last + 1))
                    merit = cover - LINE_COST * (last - first) + ATTENTION_WEIGHT * looked
                    yield _Support(merit, cover, number, first, last)
