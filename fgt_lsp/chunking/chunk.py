"""What a chunk is, and how large one gets."""

from collections.abc import Sequence
from typing import NamedTuple

from fgt_lsp.occurrences.model import Occurrences
from fgt_lsp.results import Kind

CHARS_PER_TOKEN = 3.5
SMALL_FILE_CHARS = 1_000  # up to here, and BLOCK_LINES lines, a file is one chunk
MAX_CHUNK_CHARS = 1_600  # so that a CPU's context budget holds five; only a single line can be longer
BLOCK_LINES = 50
MAX_HEAD_LINES = 8

Heads = tuple[tuple[int, int], ...]  # first and last lines, 1-based and inclusive


class Chunk(NamedTuple):
    """Lines `start` to `end` of a file, 1-based and inclusive. It depends on the text alone, not on the path.

    `heads` are the declarations, up to where their bodies open, of the definitions that enclose the chunk and are
    declared before it, outermost first. So a later part of a long function ends them with its own signature.
    """

    start: int
    end: int
    kind: Kind
    name: str
    defines: tuple[str, ...]
    heads: Heads = ()


class Cut(NamedTuple):
    """A row that starts a statement, which lies `depth` levels inside its function."""

    row: int
    depth: int


class Region(NamedTuple):
    """Rows `first` up to but not including `stop`, 0-based, which belong together.

    `heads` may end with one that lies in the region. `cuts` are in order, and may reach outside it.
    """

    first: int
    stop: int
    kind: Kind
    name: str
    heads: Heads = ()
    cuts: Sequence[Cut] = ()


class Outline(NamedTuple):
    """A parser's reading of a file: regions that cover every row once and in order, and (row, name) pairs.

    Code has `occurrences`. `mentions` are the names in all that no parser read, such as prose.
    """

    regions: list[Region]
    defines: list[tuple[int, str]]
    mentions: list[tuple[int, str]]
    occurrences: Occurrences | None = None
