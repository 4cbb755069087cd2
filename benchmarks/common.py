"""What several benchmarks share: their model, and how they print figures. It needs no more than `check-gpu` has."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, median, stdev

from fgt_lsp.events import Listener
from fgt_lsp.models import hub

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def folder_of(model: str) -> Path:
    return hub.on_disk(model, hub.DECODER) or hub.download(model, hub.DECODER, "always", Listener(), threading.Event())


def spread(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return f"{median(ordered):.2f} ({ordered[0]:.2f}-{ordered[-1]:.2f})"


def interval(gains: Sequence[float]) -> str:
    """The mean, and the reach of its 95% interval by the normal approximation."""
    return f"{fmean(gains):+.3f} ± {1.96 * stdev(gains) / len(gains) ** 0.5:.3f}"
