"""One question, put to the ranker that the settings choose."""

from dataclasses import dataclass
from functools import cached_property

from fgt_lsp.index.segment import Floats
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.ranking import default, query, selection
from fgt_lsp.results import Hit
from fgt_lsp.settings import Settings

_FOUND_AMONG = 10  # `found` looks at this many hits, whatever the limit


@dataclass(frozen=True)
class Searcher:
    text: str
    vector: Floats | None
    intent: str
    settings: Settings

    @cached_property
    def _query(self) -> query.Query:
        return query.parse(self.text)

    def rank(self, snapshot: Snapshot, limit: int) -> list[Hit]:
        if not snapshot.chunk_count:
            return []
        if self.settings.ranker == "paper":
            from fgt_lsp.ranking import paper  # scikit-learn takes a second to import

            return paper.rank(snapshot, self.text, self.vector, limit)
        return default.rank(snapshot, self._query, self.vector, limit)

    def search(self, snapshot: Snapshot, limit: int) -> tuple[list[Hit], bool]:
        """The best hits, and whether the workspace seems to hold anything on the question."""
        hits = self.rank(snapshot, max(limit, _FOUND_AMONG))
        return hits[:limit], selection.is_found(snapshot, self._query, hits[:_FOUND_AMONG])
