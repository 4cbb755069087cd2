"""One version of one file: its text, chunks and terms, which never change."""

import hashlib
import json
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgt_lsp import text
from fgt_lsp.chunking import chunker
from fgt_lsp.chunking.chunk import MAX_CHUNK_CHARS, Chunk
from fgt_lsp.index import roles, terms
from fgt_lsp.index.terms import Field

POSTING = np.dtype([("key", "<u4"), ("row", "<u4"), ("count", "<u2")])
MAX_SHOWN_CHARS = 2 * MAX_CHUNK_CHARS  # only a chunk that is a single line can be longer


class FileKey(NamedTuple):
    root: Path
    path: str


@dataclass(frozen=True)
class Analysis:
    """What follows from a text and its format alone. `lengths` counts each chunk's body terms."""

    chunks: list[Chunk]
    lengths: list[int]
    postings: NDArray[np.void]

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps([self.chunks, self.lengths]).encode() + b"\n" + self.postings.tobytes(), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Analysis":
        head, _, postings = zlib.decompress(data).partition(b"\n")
        rows, lengths = json.loads(head)
        chunks = [
            Chunk(start, end, kind, name, tuple(made), tuple(used)) for start, end, kind, name, made, used in rows
        ]
        return cls(chunks, lengths, np.frombuffer(postings, POSTING))


def analysis_key(content: str, file_format: str) -> bytes:
    return digest(f"{chunker.VERSION} {terms.VERSION} {file_format}", content)


def digest(scope: str, content: str) -> bytes:
    return hashlib.blake2b(f"{scope}\0{content}".encode(), digest_size=16).digest()


def analyse(content: str, file_format: str) -> Analysis:
    chunks = chunker.chunk_text(content, file_format)
    lines = content.split("\n")
    lengths: list[int] = []
    postings: list[tuple[int, int, int]] = []
    for row, chunk in enumerate(chunks):
        counts = terms.count_keys(Field.BODY, "\n".join(lines[chunk.start - 1 : chunk.end]))
        lengths.append(counts.total())
        counts.update(terms.count_keys(Field.NAME, chunk.name))
        counts.update(terms.key(Field.DEFINES, name) for name in chunk.defines)
        counts.update(terms.key(Field.USES, name) for name in chunk.uses)
        postings += ((key, row, min(count, 0xFFFF)) for key, count in counts.items())
    return Analysis(chunks, lengths, np.array(postings, POSTING))


class Document:
    def __init__(self, key: FileKey, content: str, analysis: Analysis) -> None:
        self.key = key
        self.content = content
        self.analysis = analysis
        self.chunks = analysis.chunks
        self.path = text.well_formed(key.path)  # for people and models; `key` keeps the bytes on disk
        self.format = chunker.format_of(key.path)
        self.role = roles.role_of(self.path, self.format)
        starts = [0, *accumulate(len(line) + 1 for line in content.split("\n"))]
        self.line_count = len(starts) - 1
        self.spans = [(starts[chunk.start - 1], starts[chunk.end] - 1) for chunk in self.chunks]

    @cached_property
    def uri(self) -> str:
        return (self.key.root / self.key.path).as_uri()

    def path_keys(self) -> Counter[int]:
        return terms.count_keys(Field.PATH, self.path)

    def text_of(self, number: int) -> str:
        start, stop = self.spans[number]
        return self.content[start : min(stop, start + MAX_SHOWN_CHARS)]

    def text_to_embed(self, number: int, titled: bool) -> str:
        """It leaves out the path, so that a renamed file keeps its vectors."""
        name = self.chunks[number].name
        return f"{name}\n{self.text_of(number)}" if titled and name else self.text_of(number)
