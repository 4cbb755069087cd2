"""Which answering model `auto` stands for on a machine. docs/measurements.md has their scores."""

import math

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


def candidates(name: str, hardware: Hardware) -> list[str]:
    """The models that `name` may stand for, best first."""
    if name != "auto":
        return [name]
    free, bandwidth = hardware["free_bytes"], hardware.get("bandwidth", math.inf)
    has_room = free >= LARGE_MODEL_BYTES.get(hardware["device"], math.inf)
    large = [LARGE_MODEL] if has_room and hardware.get("has_bfloat16", True) else []
    quick = [each for each, size in BETTER_MODELS.items() if size <= min(free - HEADROOM_BYTES, bandwidth / MIN_SPEED)]
    return [*large, *quick, SMALL_MODEL]


def kept(hardware: Hardware) -> str:
    """The best default that is on disk, if any. One that is too large for the free memory just now comes last."""
    large = [LARGE_MODEL] if hardware["device"] != "cpu" else []
    names = (*candidates("auto", hardware), *BETTER_MODELS, *large)
    return next((each for each in names if hub.on_disk(each, hub.DECODER)), "")
