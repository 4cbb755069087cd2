"""The workspace as of one moment. A snapshot never changes; an edit gives a new one that shares nearly everything."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fgt_lsp.index.data import inverted_index, terms
from fgt_lsp.index.data.arrays import Floats, Mask, Rows
from fgt_lsp.index.data.document import Analysed, Document, FileKey
from fgt_lsp.index.data.inverted_index import MAX_COUNT, rows_in
from fgt_lsp.index.data.scope import Scope
from fgt_lsp.index.data.segment import Part, Segment, merged
from fgt_lsp.index.data.ties import Tie

MERGE_RATIO = 3  # each part outweighs the next by this, so there are few, and a chunk is rebuilt only a few times


class Snapshot:
    """Rows are numbered through all parts. Those of replaced files remain, and are not `live`.

    What others work out from its files is kept in `derived`. Snapshots that differ only in their vectors share it.
    """

    def __init__(self, parts: Iterable[Part] = (), derived: dict[object, Any] | None = None) -> None:
        self.derived = {} if derived is None else derived
        self.parts = self.whole_parts = tuple(parts)
        self.firsts = [0, *accumulate(part.segment.size for part in self.parts)]
        self.size = self.firsts[-1]

    def _column(self, of: Callable[[Part], NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
        return np.concatenate([np.empty(0, dtype), *map(of, self.parts)])

    @cached_property
    def live(self) -> Mask:
        return self._column(lambda part: part.live, bool)

    @cached_property
    def embedded(self) -> Mask:
        return self._column(lambda part: part.embedded & part.live, bool)

    @cached_property
    def lengths(self) -> Floats:
        return self._column(lambda part: part.segment.lengths, np.float32)

    @cached_property
    def chars(self) -> Floats:
        return self._column(lambda part: part.segment.chars, np.float32)

    @cached_property
    def roles(self) -> NDArray[np.int8]:
        return self._column(lambda part: part.segment.roles, np.int8)

    @cached_property
    def files(self) -> NDArray[np.int32]:
        """A number for each row's file."""
        counts = [0, *accumulate(len(part.current) for part in self.parts)]
        return self._column(lambda part: part.segment.owners + counts[self.parts.index(part)], np.int32)

    @cached_property
    def file_lengths(self) -> Floats:
        """The terms in each file, by its number in `files`."""
        return np.bincount(self.files, self.lengths * self.live).astype(np.float32)

    @cached_property
    def ties(self) -> NDArray[np.uint32]:
        """[row, `Tie`]"""
        return np.concatenate([np.empty((0, len(Tie)), np.uint32), *(part.segment.ties for part in self.parts)])

    def file_rows(self, rows: Rows) -> tuple[Rows, Rows]:
        """Where the file of each row starts and stops."""
        starts = rows - self.ties[rows, Tie.NUMBER]
        return starts, starts + self.ties[rows, Tie.CHUNKS]

    def parents(self, rows: Rows) -> Rows:
        """The row that opens the class, module or function around each; else the row itself."""
        return np.asarray(rows - self.ties[rows, Tie.NUMBER] + self.ties[rows, Tie.PARENT])

    @cached_property
    def file_count(self) -> int:
        return sum(int(np.count_nonzero(part.current)) for part in self.parts)

    @cached_property
    def chunk_count(self) -> int:
        return int(np.count_nonzero(self.live))

    @cached_property
    def embedded_count(self) -> int:
        return int(np.count_nonzero(self.embedded))

    @cached_property
    def mean_length(self) -> float:
        return max(1.0, sum(part.terms for part in self.parts) / max(1, self.chunk_count))

    def documents(self) -> Iterator[Document]:
        return (document for part in self.parts for document in part.documents())

    def find(self, key: FileKey) -> tuple[Document, range] | None:
        """A file's current version, and its rows."""
        for part, first in zip(self.parts, self.firsts, strict=False):
            number = part.segment.numbers.get(key)
            if number is not None and part.current[number]:
                rows = part.segment.rows_of(number)
                return part.segment.documents[number], range(first + rows.start, first + rows.stop)
        return None

    def in_folder(self, folder: FileKey) -> list[Document]:
        return [each for each in self._placed(folder.path + "/") if each.key.root == folder.root]

    def modules(self, name: str) -> list[Document]:
        """The files that are imported by `name`, which is their own without its suffix or else their folder's."""
        return self._placed(name)

    def _placed(self, place: str) -> list[Document]:
        numbered = ((part, number) for part in self.parts for number in part.segment.by_place.get(place, ()))
        return sorted(
            (part.segment.documents[number] for part, number in numbered if part.current[number]),
            key=lambda each: each.key,
        )

    def locate(self, row: int) -> tuple[Document, int]:
        """A row's document, and the number of its chunk there."""
        index = bisect_right(self.firsts, row) - 1
        return self.parts[index].segment.locate(row - self.firsts[index])

    def postings(self, field: terms.Field, term: str) -> tuple[Rows, Floats]:
        """The live rows that hold a term, and how often each does. One time in 20,000, another term shares its key."""
        _, rows, counts = self.postings_of(field, [term])
        return rows, counts

    def postings_of(self, field: terms.Field, wanted: Sequence[str]) -> tuple[Rows, Rows, Floats]:
        """Those of several terms in one go, each with the number of its term."""
        return self.postings_in([field], wanted)

    def postings_in(self, fields: Sequence[terms.Field], wanted: Sequence[str]) -> tuple[Rows, Rows, Floats]:
        """Likewise for several fields. The terms are numbered on through one field after the other."""
        keys = np.array([key for field in fields for key in terms.exact_keys(field, wanted)], np.uint64)
        numbers, rows, counts = [np.empty(0, np.intp)], [np.empty(0, np.intp)], [np.empty(0, np.uint64)]
        for part, first in zip(self.parts, self.firsts, strict=False):
            which, found = inverted_index.look_up(part.segment.postings, keys)
            if len(found):
                own = rows_in(found)
                live = slice(None) if part.is_whole else part.live[own]
                numbers.append(which[live])
                rows.append(own[live] + first)
                counts.append(found[live])
        return np.concatenate(numbers), np.concatenate(rows), (np.concatenate(counts) & MAX_COUNT).astype(np.float32)

    def frequencies(self, field: terms.Field, wanted: Sequence[str]) -> Rows:
        """How many live rows hold each term."""
        keys, counts = np.fromiter(terms.exact_keys(field, wanted), np.uint64, len(wanted)), np.zeros(len(wanted), int)
        for part in self.parts:
            if part.is_whole:
                counts -= np.subtract(*inverted_index.span(part.segment.postings, keys))
            else:
                numbers, found = inverted_index.look_up(part.segment.postings, keys)
                counts += np.bincount(numbers[part.live[rows_in(found)]], minlength=len(keys))
        return counts

    def among(self, rows: Rows, others: Rows) -> Mask:
        """Whether each of `rows` is one of `others`. `np.isin` takes twenty times as long."""
        present = np.zeros(self.size, bool)
        present[others] = True
        return present[rows]

    def vector(self, row: int) -> Floats | None:
        index = bisect_right(self.firsts, row) - 1
        vectors = self.parts[index].segment.vectors
        return vectors[row - self.firsts[index]] if vectors is not None and self.embedded[row] else None

    def cosines_of(self, rows: Rows, vector: Floats) -> Floats:
        """The cosines of `rows`, which are in order, with a unit vector; 0 where there is no vector."""
        cosines = np.zeros(len(rows), np.float32)
        edges = rows.searchsorted(self.firsts).tolist()
        for part, first, start, stop in zip(self.parts, self.firsts, edges, edges[1:], strict=False):
            if (vectors := part.segment.vectors) is not None and stop > start:
                # einsum, because BLAS would wake threads that spin, and round a row by its place in the matrix.
                cosines[start:stop] = np.einsum("ij,j->i", vectors[rows[start:stop] - first], vector)
        return np.where(self.embedded[rows], cosines, np.float32(0))

    def within(self, scope: Scope) -> "Snapshot":
        """Only the files of `scope` are live in it. Rows keep their numbers, and `whole_parts` has the other files."""

        def outside(part: Part) -> list[int]:
            return [at for at, each in enumerate(part.segment.documents) if not scope.holds(each.path, each.role)]

        if not scope:
            return self
        narrowed = Snapshot((part.without(outside(part)) for part in self.parts), self.derived)
        narrowed.whole_parts = self.whole_parts
        return narrowed

    def with_files(self, changes: Mapping[FileKey, Analysed | None]) -> "Snapshot":
        """None removes a file. A chunk that an edit left as it was keeps its vector."""
        parts = []
        for part in self.parts:
            numbers = [part.segment.numbers[key] for key in changes if key in part.segment.numbers]
            parts.append(part.without(numbers) if numbers else part)
        if analysed := [each for each in changes.values() if each]:
            parts.append(self._with_kept_vectors(Part.of(Segment.of(analysed))))
        return Snapshot(_tidied(parts))

    def with_vectors(self, vectors: Mapping[tuple[Document, int], Floats]) -> "Snapshot":
        """Vectors by document and chunk number. Those of documents that were replaced meanwhile are dropped."""
        parts = []
        for part in self.parts:
            segment = part.segment
            own = {
                int(segment.firsts[number]) + chunk: vector
                for (document, chunk), vector in vectors.items()
                if (number := segment.numbers.get(document.key)) is not None and segment.documents[number] is document
            }
            parts.append(part.with_vectors(np.array(list(own)), np.stack(list(own.values()))) if own else part)
        return Snapshot(parts, self.derived)

    def without_vectors(self) -> "Snapshot":
        return Snapshot(part if part.segment.vectors is None else part.without_vectors() for part in self.parts)

    def _with_kept_vectors(self, part: Part) -> Part:
        kept: dict[int, Floats] = {}
        for owner, document in enumerate(part.segment.documents):
            if self.embedded_count and (before := self.find(document.key)):
                old = {_embedded(before[0], number): row for number, row in enumerate(before[1])}
                for number, row in enumerate(part.segment.rows_of(owner)):
                    same = old.get(_embedded(document, number))
                    if same is not None and (vector := self.vector(same)) is not None:
                        kept[row] = vector
        return part.with_vectors(np.array(list(kept)), np.stack(list(kept.values()))) if kept else part


def _embedded(document: Document, number: int) -> tuple[str, str]:
    """All that a chunk's vector depends on, beside its path."""
    return document.chunks[number].name, document.text_to_embed(number)


def _tidied(parts: list[Part]) -> list[Part]:
    """Join small parts, and rebuild those that are mostly dead."""
    groups: list[list[Part]] = []
    for part in parts:
        if part.weight:
            groups.append([part])
        while len(groups) > 1 and _weight(groups[-2]) < MERGE_RATIO * _weight(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    return [
        merged(group) if len(group) > 1 or 2 * group[0].weight < group[0].segment.size else group[0] for group in groups
    ]


def _weight(parts: list[Part]) -> int:
    return sum(part.weight for part in parts)
