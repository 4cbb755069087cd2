"""How many of the best chunks an answer starts from, and whether the workspace holds anything on the question."""

from collections.abc import Sequence

from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.default import SIMILAR_COSINE
from fgt_lsp.ranking.query import Query
from fgt_lsp.results import Hit

# Prefill is what a user waits for, and its speed differs by orders of magnitude.
CONTEXT_TOKENS = {"cpu": 2048, "mps": 4096, "cuda": 8192}


def wanted_count(hits: Sequence[Hit], threshold: float, floor: int) -> int:
    return min(len(hits), max(floor, sum(hit.score > threshold for hit in hits)))


def selected_count(hits: Sequence[Hit], threshold: float, floor: int, budget: int) -> int:
    """The budget caps the floor too. The best chunk is always kept, and an answer cuts it to size."""
    tokens = 0.0
    for count, hit in enumerate(hits[: wanted_count(hits, threshold, floor)]):
        tokens += len(hit.text) / CHARS_PER_TOKEN
        if count and tokens > budget:
            return count
    return wanted_count(hits, threshold, floor)


def is_found(snapshot: Snapshot, query: Query, hits: Sequence[Hit]) -> bool:
    """False only when no telling word of the question occurs anywhere, and nothing is near it in meaning."""
    if any(hit.signals.get("encoder", 0) >= SIMILAR_COSINE for hit in hits):
        return True
    return any(len(snapshot.postings(field, stem)[0]) for stem in query.stems for field in (Field.BODY, Field.PATH))
