"""The places that a model cites itself, as in [app.py:12-15]. One counts only if the model has read those lines."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fgt_lsp.answering.verification import citations, mentions
from fgt_lsp.answering.verification.claims import Doubt
from fgt_lsp.answering.verification.definitions import line_at
from fgt_lsp.answering.verification.names import Checked
from fgt_lsp.results import Citation, Hit

UNREAD = "lines that the model did not read"
MIN_WORDS = 2  # with fewer, as in "No." or in another script, a sentence need share none with its lines
_LINES = r"L?\d{1,9}(?:[-\u2013]L?\d{1,9})?"
_PLACE = re.compile(rf"(?<![^\s\[(`,;])(?P<path>[^\s`,;:]{{1,300}}):(?P<lines>{_LINES}(?:, ?{_LINES}(?![\w.]))*)(?!\w)")
_GROUP = re.compile(r" ?(?:\[[^\]\n]{3,600}\](?:\([^)\s]{1,400}\))?|\([^)\n]{3,600}\))")


class Place(NamedTuple):
    """It is written up to the offset `stop`. `chunks` are the numbers of those that hold some of its lines."""

    stop: int
    spelled: str
    first: int
    last: int
    chunks: list[int]


class Written(NamedTuple):
    """`erased` are the brackets that hold nothing but sound places, which links replace.

    `doubts` are the places in square brackets, and so meant as citations, that are not sound.
    """

    places: list[Place]
    erased: list[range]
    doubts: list[Doubt]

    def blanked(self, text: str) -> str:
        """Of the same length."""
        for span in self.erased:
            text = text[: span.start] + " " * len(span) + text[span.stop :]
        return text


def written(text: str, chunks: Sequence[Hit]) -> Written:
    """What only looks like a place, such as `localhost:8080`, names no file that the model read."""
    prose, places, spans = citations.without_code(text), list[Place](), list[range]()
    for match in _PLACE.finditer(prose):
        own = list(_places(match, chunks))
        places += own
        spans += (
            [range(match.end() - len(match[0].lstrip("[(")), match.end())]
            if own and all(each.chunks for each in own)
            else []
        )
    erased, doubts = [], list[Doubt]()
    for group in _GROUP.finditer(prose):
        rest = "".join(prose[at] for at in range(*group.span()) if not any(at in each for each in spans))
        if rest != group[0] and not re.search(r"\w", re.sub(r" and |\]\(.*", "", rest)):
            erased.append(range(*group.span()))
        unread = (each for each in places if not each.chunks and group.start() < each.stop < group.end())
        doubts += (Doubt(each.spelled, each.stop, UNREAD) for each in unread if group[0].endswith("]"))
    return Written(places, erased, doubts)


def _places(match: re.Match[str], chunks: Sequence[Hit]) -> Iterator[Place]:
    path = match["path"].lstrip("[(").removeprefix("./")
    named = [number for number, hit in enumerate(chunks) if f"/{hit.path}".endswith(f"/{path}")]
    is_a_file = named or any(each.is_path and each.spelled == path for each in mentions.in_prose(path))
    for lines in re.finditer(_LINES, match["lines"]) if is_a_file else ():
        numbers = sorted(map(int, re.findall(r"\d+", lines[0])))
        first, last = numbers[0], numbers[-1]
        holding = [each for each in named if chunks[each].start <= last and first <= chunks[each].end]
        yield Place(match.start("lines") + lines.end(), f"{path}:{lines[0]}", first, last, holding)


def cite(text: str, found: Written, chunks: Sequence[Hit], checked: Checked) -> dict[int, Citation]:
    """By the offset of each place. A sentence with an invented name, or with no word of those lines, gets none."""
    blanked, cited = found.blanked(text), {}
    sentences = list(citations.sentences(blanked))
    for place in (each for each in found.places if each.chunks):
        line = blanked.rfind("\n", 0, place.stop) + 1
        start, stop = next((each for each in reversed(sentences) if line <= each[0] < place.stop), (line, place.stop))
        sentence = re.sub(r" +(?=[ .,;:]|$)", "", blanked[start:stop]).strip()
        if any(checked.lacks(each) for node in mentions.parsed(sentence).walk() for each in mentions.of(node)):
            continue
        words = citations.stems_of(sentence)
        supports = {each: _support(words, place, chunks[each]) for each in place.chunks}
        number = max(supports, key=supports.__getitem__)
        if supports[number][0] or sum(map(str.isascii, words)) < MIN_WORDS:
            hit = chunks[number]
            cited[place.stop] = Citation(sentence, number, max(place.first, hit.start), min(place.last, hit.end))
    return cited


def _support(words: set[str], place: Place, hit: Hit) -> tuple[bool, int]:
    """Whether a chunk has any of a sentence's words, and how many of the place's lines."""
    lines = sum(place.first <= line_at(hit, row) <= place.last for row in range(hit.text.count("\n") + 1))
    return not words.isdisjoint(citations.stems_of(f"{hit.path} {hit.name} {hit.text}")), lines
