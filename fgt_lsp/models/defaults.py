"""Which answering model `auto` stands for on a machine. docs/measurements.md has their scores."""

import math
from typing import NamedTuple

from fgt_lsp.models import hub
from fgt_lsp.models.protocol import Hardware

LARGE_MODEL = "Qwen/Qwen2.5-7B-Instruct"
# With 4-bit weights and room for the prompt. Apple's GPU is slower, and shares its memory with every program.
LARGE_MODEL_BYTES = {"cuda": 6.5e9, "mps": 19e9}
# Best first, each with the bytes of its 8-bit weights.
BETTER_MODELS = {"ibm-granite/granite-3.3-2b-instruct": 2.6e9}
SMALL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
HEADROOM_BYTES = 1.5e9
MIN_SPEED = 2  # tokens a second; each one reads all the weights once


class Offer(NamedTuple):
    """`weight_bytes` are those at 8 bits."""

    name: str
    download_gb: float
    weight_bytes: float
    score: str


OFFERED = (
    Offer(LARGE_MODEL, 15.2, 7.7e9, "the paper's model, not scored here"),
    Offer("HuggingFaceTB/SmolLM3-3B", 6.2, 3.1e9, "35 of 48 answers right"),
    Offer("ibm-granite/granite-3.3-2b-instruct", 5.1, 2.6e9, "34 of 48 answers right"),
    Offer(SMALL_MODEL, 3.4, 1.8e9, "24 of 48 answers right"),
)


def fitting(hardware: Hardware) -> list[Offer]:
    """Those that `auto` could take, and others that the free memory holds and that write at a readable pace."""
    usual = candidates("auto", hardware)
    return [each for each in OFFERED if each.name in usual or _is_quick(each.weight_bytes, hardware)]


def _is_quick(weight_bytes: float, hardware: Hardware) -> bool:
    return weight_bytes <= min(hardware["free_bytes"] - HEADROOM_BYTES, hardware.get("bandwidth", math.inf) / MIN_SPEED)


def candidates(name: str, hardware: Hardware) -> list[str]:
    """The models that `name` may stand for, best first."""
    if name != "auto":
        return [name]
    has_room = hardware["free_bytes"] >= LARGE_MODEL_BYTES.get(hardware["device"], math.inf)
    large = [LARGE_MODEL] if has_room and hardware.get("has_bfloat16", True) else []
    quick = [each for each, size in BETTER_MODELS.items() if _is_quick(size, hardware)]
    return [*large, *quick, SMALL_MODEL]


def kept(hardware: Hardware) -> str:
    """The best default that is on disk, if any. One that is too large for the free memory just now comes last."""
    large = [LARGE_MODEL] if hardware["device"] != "cpu" else []
    names = (*candidates("auto", hardware), *BETTER_MODELS, *large)
    return next((each for each in names if hub.on_disk(each, hub.DECODER)), "")
