"""A place in the indexed text of a file."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from fgt_lsp.index.data.analysis import Column
from fgt_lsp.index.data.document import Document
from fgt_lsp.results import Place


@dataclass(frozen=True)
class Spot:
    """Lines of a document, 1-based and inclusive."""

    document: Document
    rows: range
    start: int
    end: int

    @cached_property
    def numbers(self) -> list[int]:
        """The chunks that it touches; on a blank line, the next one."""
        chunks = self.document.chunks
        first = bisect_left(chunks.column(Column.LAST_LINE), self.start)
        stop = bisect_right(chunks.column(Column.FIRST_LINE), self.end)
        return list(range(first, stop) or range(len(chunks))[first : first + 1] or range(len(chunks))[-1:])

    @cached_property
    def text(self) -> str:
        return "\n".join(self.document.content.split("\n", self.end)[self.start - 1 : self.end])

    @property
    def own_rows(self) -> list[int]:
        """Those of `numbers`, where `rows` are the whole file's."""
        return [self.rows[number] for number in self.numbers]


def place_in(text: str) -> Place:
    """PATH, PATH:LINE or PATH:FIRST-LAST. A column, as compilers print it, is passed over."""
    match = re.fullmatch(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*)?", text, re.DOTALL)
    return Place(match[1], int(match[2]), int(match[3] or match[2])) if match else Place(text)
