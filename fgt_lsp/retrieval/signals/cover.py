"""How much of a question a few lines hold."""

import math
from collections.abc import Iterable

import numpy as np

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.question.query import Query
from fgt_lsp.retrieval.signals.keywords import rarity
from fgt_lsp.retrieval.signals.spelling import spell


class Cover:
    def __init__(self, snapshot: Snapshot, query: Query) -> None:
        stems = spell(snapshot, query).stems
        counts = snapshot.frequencies(Field.BODY, list(stems))
        # The ranker lets a question's later words fade, but here they tell which lines of a chunk are meant.
        emphasis = np.sqrt([term.weight for term in stems.values()])
        weights = rarity(counts, snapshot.chunk_count) * emphasis * (counts > 0)
        shares = (weights / max(weights.sum(), 1e-9)).tolist()
        self._shares = dict(zip(terms.exact_keys(Field.BODY, stems), shares, strict=True))

    def __call__(self, keys: Iterable[int]) -> float:
        """The share of the question that the stems with these keys hold."""
        return math.fsum(map(self._shares.__getitem__, self._shares.keys() & keys))

    def best_line(self, text: str) -> int:
        """The number, from 0, of the first line that holds most."""
        covers = [self(terms.keys_in(Field.BODY, each)) for each in text.split("\n")]
        return covers.index(max(covers))
