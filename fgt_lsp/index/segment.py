"""A batch of documents in arrays. A row is one chunk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fgt_lsp.index.document import Document

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]


class Segment:
    """It never changes, but for `vectors`, where each row is written once before any `Part` admits to it."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.numbers = {document.key: number for number, document in enumerate(documents)}
        sizes = [len(document.chunks) for document in documents]
        self.firsts: Rows = np.cumsum([0, *sizes])  # each document's first row, and the end
        self.size = int(self.firsts[-1])
        self.owners: Rows = np.repeat(np.arange(len(documents)), sizes)
        self.roles = np.array([document.role for document in documents], np.int8)[self.owners]
        self.lengths = np.array([each for document in documents for each in document.analysis.lengths], np.float32)
        self.chars = np.array([stop - start for document in documents for start, stop in document.spans], np.float32)
        self.vectors: Floats | None = None

        keys, rows, counts = [], [], []
        for document, first, size in zip(documents, self.firsts.tolist(), sizes, strict=False):
            own = document.analysis.postings
            path = np.fromiter(document.path_keys(), np.uint32)
            keys += [own["key"], np.repeat(path, size)]
            rows += [own["row"] + first, np.tile(np.arange(first, first + size, dtype=np.uint32), len(path))]
            counts += [own["count"], np.ones(size * len(path), np.uint16)]
        order = np.argsort(joined := np.concatenate(keys))
        self._keys, self._rows, self._counts = joined[order], np.concatenate(rows)[order], np.concatenate(counts)[order]

    def postings(self, key: int) -> tuple[NDArray[np.uint32], NDArray[np.uint16]]:
        """The rows that hold a key, and how often each does."""
        typed = np.uint32(key)  # a Python int would make numpy convert the whole array
        found = slice(self._keys.searchsorted(typed, "left"), self._keys.searchsorted(typed, "right"))
        return self._rows[found], self._counts[found]

    def locate(self, row: int) -> tuple[Document, int]:
        owner = int(self.owners[row])
        return self.documents[owner], row - int(self.firsts[owner])

    def rows_of(self, number: int) -> range:
        return range(self.firsts[number], self.firsts[number + 1])


@dataclass(frozen=True, eq=False)
class Part:
    """A segment as one snapshot sees it: which documents are `current`, and which rows are `embedded`."""

    segment: Segment
    current: Mask
    embedded: Mask

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Part":
        segment = Segment(documents)
        return cls(segment, np.ones(len(documents), bool), np.zeros(segment.size, bool))

    @cached_property
    def live(self) -> Mask:
        return self.current[self.segment.owners]

    @cached_property
    def weight(self) -> int:
        """What it costs to build this part again."""
        return int(self.live.sum() + self.current.sum())

    def documents(self) -> Iterator[Document]:
        return compress(self.segment.documents, self.current)

    def without(self, numbers: list[int]) -> "Part":
        current = self.current.copy()
        current[numbers] = False
        return replace(self, current=current)

    def with_vectors(self, rows: Rows, vectors: Floats) -> "Part":
        new = ~self.embedded[rows]
        if self.segment.vectors is None:
            self.segment.vectors = np.zeros((self.segment.size, vectors.shape[1]), np.float32)
        self.segment.vectors[rows[new]] = vectors[new]
        embedded = self.embedded.copy()
        embedded[rows] = True
        return replace(self, embedded=embedded)


def merged(parts: Sequence[Part]) -> Part:
    """One part with the current documents of all, and their vectors."""
    result = Part.of([document for part in parts for document in part.documents()])
    first = 0
    for part in parts:
        rows = np.flatnonzero(part.live)
        if part.segment.vectors is not None:
            kept = np.flatnonzero(part.embedded[rows])
            result = result.with_vectors(first + kept, part.segment.vectors[rows[kept]])
        first += len(rows)
    return result
