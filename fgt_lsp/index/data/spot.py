"""A place in the indexed text of a file."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from fgt_lsp.index.data.analysis import Column, split_name
from fgt_lsp.index.data.document import Document
from fgt_lsp.results import Place
from fgt_lsp.text import IDENTIFIER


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

    @property
    def subject(self) -> str:
        """The name of the definition that it lies in, if there is one."""
        for number in self.numbers[:1]:
            chunk = self.document.chunks[number]
            if chunk.name:
                return split_name(chunk)[1]
            # A small file is one chunk. There it is the last definition that has begun.
            begun = IDENTIFIER.findall(
                "\n".join(self.document.content.split("\n", self.end)[chunk.start - 1 : self.start])
            )
            return next((name for name in reversed(dict.fromkeys(begun)) if name in chunk.defines), "")
        return ""


def place_in(text: str) -> Place:
    """PATH, PATH:LINE or PATH:FIRST-LAST. A column, as compilers print it, is passed over."""
    match = re.fullmatch(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*)?", text, re.DOTALL)
    return Place(match[1], int(match[2]), int(match[3] or match[2])) if match else Place(text)
