"""What a chunk is, and how large one gets."""

from typing import NamedTuple

from fgt_lsp.results import Kind

CHARS_PER_TOKEN = 3.5
SMALL_FILE_CHARS = 1_000  # up to here, and BLOCK_LINES lines, a file is one chunk
MAX_CHUNK_CHARS = 3_500  # half of a CPU's context budget; only a single line can be longer
BLOCK_LINES = 50


class Chunk(NamedTuple):
    """Lines `start` to `end` of a file, 1-based and inclusive. It depends on the text alone, not on the path."""

    start: int
    end: int
    kind: Kind
    name: str
    defines: tuple[str, ...]
    uses: tuple[str, ...]


class Region(NamedTuple):
    """Rows `first` up to but not including `stop`, 0-based, which belong together."""

    first: int
    stop: int
    kind: Kind
    name: str


class Outline(NamedTuple):
    """A parser's reading of a file: regions that cover every row once and in order, and (row, name) pairs."""

    regions: list[Region]
    defines: list[tuple[int, str]]
    uses: list[tuple[int, str]]
