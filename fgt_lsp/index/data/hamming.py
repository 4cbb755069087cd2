"""The rows whose vectors are near one vector, found through a Hamming prefilter.

Reading every vector of a large workspace would take longer than the rest of a search. So rows are first compared by
the signs of their dimensions, a thirty-second of the bytes, and only the nearest get their true cosine.
"""

from functools import cached_property

import numpy as np

from fgt_lsp.index.data.arrays import Floats, Mask, Rows
from fgt_lsp.index.data.segment import signs_of
from fgt_lsp.index.data.snapshot import Snapshot

EXACT_ROWS = 2000  # up to so many vectors, the median is the true one
_SAMPLE_ROWS = 100


class HammingPrefilter:
    """Nothing here depends on the order of the rows, so a fresh index gives the same."""

    def __init__(self, snapshot: Snapshot, vector: Floats) -> None:
        self._snapshot = snapshot
        self._vector = vector
        [signs] = signs_of(vector[None])
        self._far = 64 * len(signs) + 1
        self._distances = np.full(snapshot.size, self._far, np.uint16)
        self._marks = np.zeros(snapshot.size, np.uint16)  # some of each vector's bits, to draw a sample by
        for part, first in zip(snapshot.parts, snapshot.firsts, strict=False):
            if part.segment.signs is not None and (embedded := part.embedded & part.live).any():
                distances, differing = np.zeros(part.segment.size, np.uint16), np.empty(part.segment.size, np.uint64)
                for words, word in zip(part.segment.signs, signs, strict=True):
                    distances += np.bitwise_count(np.bitwise_xor(words, word, out=differing))
                np.copyto(self._distances[first : first + len(distances)], distances, where=embedded)
                self._marks[first : first + len(distances)] = part.segment.signs[0]

    @cached_property
    def _within(self) -> Rows:
        """How many rows are at each distance or less."""
        return np.cumsum(np.bincount(self._distances, minlength=self._far)[: self._far])

    def rows(self, count: int, among: Mask | None = None) -> Rows:
        """About the `count` nearest, with all that tie with the last."""
        if among is None:
            return np.flatnonzero(self._distances <= min(self._far - 1, int(self._within.searchsorted(count))))
        rows = np.flatnonzero(among)
        distances = self._distances[rows]
        cut = int(np.cumsum(np.bincount(distances)).searchsorted(count))
        return rows[distances <= min(self._far - 1, cut)]

    def cosines(self, rows: Rows) -> Floats:
        """`rows` are in order. 0 where there is no vector."""
        return self._snapshot.cosines_of(rows, self._vector)

    def median(self) -> float:
        """The cosine of a typical row. Past EXACT_ROWS, that of a sample of the rows at the median distance."""
        total = int(self._within[-1])
        if total <= EXACT_ROWS:
            rows = self.rows(total)
        else:
            rows = np.flatnonzero(self._distances == int(self._within.searchsorted(total // 2)))
            marks = self._marks[rows]
            rows = rows[marks <= np.sort(marks)[:_SAMPLE_ROWS][-1]]
        return float(np.median(self.cosines(rows))) if len(rows) else 0.0


class CentredScan:
    """Like `HammingPrefilter`, after the mean of the workspace's vectors is taken from each. It reads them all."""

    def __init__(self, snapshot: Snapshot, vector: Floats) -> None:
        self._rows = np.flatnonzero(snapshot.embedded)
        blocks = [
            (vectors, part.embedded & part.live)
            for part in snapshot.parts
            if (vectors := part.segment.vectors) is not None
        ]
        mean = sum(each.sum(axis=0, where=kept[:, None], dtype=float) for each, kept in blocks) / len(self._rows)
        question = vector - mean
        # All vectors have length 1, so the lengths of the centred ones follow from their products with the mean.
        along, with_mean = (snapshot.cosines_of(self._rows, np.asarray(each, np.float32)) for each in (question, mean))
        lengths = np.sqrt(np.maximum(1 - 2 * with_mean + np.dot(mean, mean), 1e-6)) * max(
            np.linalg.norm(question), 1e-6
        )
        self._cosines = np.zeros(snapshot.size, np.float32)
        self._cosines[self._rows] = (along - np.dot(mean, question)) / lengths

    def rows(self, count: int, among: Mask | None = None) -> Rows:
        rows = self._rows if among is None else self._rows[among[self._rows]]
        cosines = self._cosines[rows]
        return rows[cosines >= np.sort(cosines)[-count:][:1]] if len(rows) else rows

    def cosines(self, rows: Rows) -> Floats:
        return self._cosines[rows]

    def median(self) -> float:
        return float(np.median(self._cosines[self._rows]))
