"""transformers as it comes, in bfloat16, as a peer."""

import time
from pathlib import Path
from typing import Any

import torch
import transformers


class _Clock:
    """A streamer that notes when each token left `generate`. The first call hands over the prompt."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, value: object) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


def load(folder: Path, device: str) -> Any:
    transformers.logging.disable_progress_bar()
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    return model.to(device)


def times(model: Any, ids: list[int], count: int) -> list[float]:
    """The start, and then the moment of each of `count` tokens."""
    given, clock = torch.tensor([ids], device=model.device), _Clock()
    lengths = {"max_new_tokens": count, "min_new_tokens": count}
    model.generate(given, attention_mask=torch.ones_like(given), do_sample=False, streamer=clock, **lengths)
    return clock.times
