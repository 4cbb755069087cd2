"""Ties a sentence to the lines that hold its code names. A sentence without such names stays uncited."""

import re
from collections.abc import Iterator, Sequence

from fgt_lsp.results import Citation, Hit
from fgt_lsp.text import IDENTIFIER, looks_like_code

MAX_LINES = 8

_CODE_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE = re.compile(r"\S(?:`[^`\n]*`|[^\n])*?(?:[.!?](?=\s)|$)", re.MULTILINE)


def cite(text: str, chunks: Sequence[Hit]) -> dict[int, Citation]:
    """By the offset in `text` at which each sentence ends."""
    lines = [[set(IDENTIFIER.findall(line)) for line in hit.text.split("\n")] for hit in chunks]
    known = [set().union(*each) for each in lines]
    cited = {}
    for sentence, offset in _sentences(text):
        names = {word[0] for word in IDENTIFIER.finditer(sentence) if looks_like_code(word)}
        # A chunk that defines one of the names beats one that only uses as many. Ties go to the better chunk.
        support = [
            len(names & own) + 0.5 * (hit.name.rpartition(".")[2] in names & own)
            for hit, own in zip(chunks, known, strict=True)
        ]
        if any(support):
            best = support.index(max(support))
            first, last = _densest(lines[best], names)
            start, end = (min(chunks[best].start + row, chunks[best].end) for row in (first, last))
            cited[offset] = Citation(sentence, best, start, end)
    return cited


def _sentences(text: str) -> Iterator[tuple[str, int]]:
    without_code = _CODE_BLOCK.sub(lambda block: "\n" * len(block[0]), text)
    for match in _SENTENCE.finditer(without_code):
        sentence = match[0].rstrip()
        yield sentence, match.start() + len(sentence)


def _densest(lines: list[set[str]], names: set[str]) -> tuple[int, int]:
    """The first and last row of the earliest short run that holds most of `names`."""
    held = [line & names for line in lines]
    rows = [row for row, found in enumerate(held) if found]
    first = max(rows, key=lambda row: len(set().union(*held[row : row + MAX_LINES])))
    return first, max(row for row in rows if row < first + MAX_LINES)
