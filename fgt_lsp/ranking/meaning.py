"""How near each chunk is to a question in meaning, by their vectors."""

import numpy as np

from fgt_lsp.index.nearby import Nearby
from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.ranking.ranked import candidates, union


class Meaning:
    """Each embedder has its own range of cosines, so `nearness` is 0 for the median chunk and 1 for the nearest."""

    def __init__(self, snapshot: Snapshot, vector: Floats | None, count: int) -> None:
        self._snapshot = snapshot
        self._nearby = Nearby(snapshot, vector) if vector is not None and snapshot.embedded_count else None
        self.rows: Rows = np.empty(0, np.intp)
        self._known: Floats = np.empty(0, np.float32)
        self._median = 0.0
        if self._nearby:
            in_source = self._nearby.rows(count, snapshot.roles == Role.SOURCE)
            self.rows = union(snapshot.size, self._nearby.rows(count), in_source)
            self._known, self._median = self._nearby.cosines(self.rows), self._nearby.median()
        self._span = max(float(self._known.max(initial=-1)) - self._median, 1e-9)

    def best(self, count: int) -> list[Rows]:
        return candidates(self._snapshot, self.rows, self.nearness(self.rows, self._known), count)

    def cosines(self, rows: Rows) -> Floats:
        if not self._nearby:
            return np.zeros(len(rows), np.float32)
        places = np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1)
        cosines, new = self._known[places], self.rows[places] != rows
        cosines[new] = self._nearby.cosines(rows[new])
        return cosines

    def nearness(self, rows: Rows, cosines: Floats) -> Floats:
        return np.where(
            self._snapshot.embedded[rows], np.clip((cosines - self._median) / self._span, 0, 1), np.float32(0)
        )
