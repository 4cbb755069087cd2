"""How many of the best chunks an answer starts from, and whether the workspace holds anything on the question."""

from collections.abc import Sequence
from itertools import accumulate

from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.default import SIMILAR_COSINE
from fgt_lsp.ranking.intent import THRESHOLDS
from fgt_lsp.ranking.query import Query
from fgt_lsp.results import Hit
from fgt_lsp.settings import Settings

# Prefill is what a user waits for, and its speed differs by orders of magnitude.
CONTEXT_TOKENS = {"cpu": 2048, "mps": 4096, "cuda": 8192}


def budget(settings: Settings, device: str) -> int:
    """The most tokens of code that an answer reads. A device that is not known yet counts as a CPU."""
    return settings.context_tokens or CONTEXT_TOKENS.get(device, CONTEXT_TOKENS["cpu"])


def selected_count(hits: Sequence[Hit], intent: str, settings: Settings, tokens: int) -> int:
    """Those above the threshold, and no fewer than the floor, as far as a budget of `tokens` goes.

    The best chunk is kept even if it is too large, and an answer cuts it to size.
    """
    threshold = THRESHOLDS[intent] if settings.threshold is None else settings.threshold
    wanted = hits[: max(settings.min_chunks, sum(hit.score > threshold for hit in hits))]
    sizes = accumulate(len(hit.text) / CHARS_PER_TOKEN for hit in wanted)
    return sum(not count or size <= tokens for count, size in enumerate(sizes))


def is_found(snapshot: Snapshot, query: Query, hits: Sequence[Hit]) -> bool:
    """False only when no telling word of the question occurs anywhere, and nothing is near it in meaning."""
    if any(hit.signals.get("cosine", 0) >= SIMILAR_COSINE for hit in hits):
        return True
    return any(len(snapshot.postings(field, stem)[0]) for stem in query.stems for field in (Field.BODY, Field.PATH))
