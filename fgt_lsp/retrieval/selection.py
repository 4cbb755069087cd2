"""How many of the best chunks an answer starts from."""

from collections.abc import Sequence
from itertools import accumulate

from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.results import Hit
from fgt_lsp.settings.keys import Settings

# `benchmarks/train.py` prints what each threshold is worth. The default ranker's best one is the same for every intent.
THRESHOLD = 0.05
PAPER_THRESHOLDS = {"lookup": 0.10, "usage": 0.05, "debug": 0.05, "implement": 0.03, "explain": 0.02, "trace": 0.01}


def wanted_count(hits: Sequence[Hit], intent: str, settings: Settings) -> int:
    """Those above the threshold, and no fewer than the floor."""
    usual = PAPER_THRESHOLDS[intent] if settings.ranker == "paper" else THRESHOLD
    least = usual if settings.threshold is None else settings.threshold
    return min(len(hits), max(settings.min_chunks, sum(hit.score > least for hit in hits)))


def selected_count(hits: Sequence[Hit], intent: str, settings: Settings, tokens: int) -> int:
    """The wanted ones, as far as a budget of `tokens` goes.

    The best chunk is kept even if it is too large, and an answer cuts it to size.
    """
    sizes = accumulate(len(hit.text) / CHARS_PER_TOKEN for hit in hits[: wanted_count(hits, intent, settings)])
    return sum(not count or size <= tokens for count, size in enumerate(sizes))
