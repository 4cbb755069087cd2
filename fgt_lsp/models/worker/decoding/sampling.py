"""From the logits to the next token."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

MAX_REDRAWS = 200

Ban = Callable[[int], bool]  # whether a token may not come next


def sample(logits: Tensor, temperature: float, random: torch.Generator, ban: Ban | None = None) -> int:
    """A banned token is drawn again, so the ban is asked about few tokens and never about the whole vocabulary."""
    for _ in range(MAX_REDRAWS):
        token = _drawn(logits, temperature, random)
        if not (ban and ban(token)):
            break
        logits = logits.index_fill(0, torch.tensor(token, device=logits.device), -math.inf)
    return token


def _drawn(logits: Tensor, temperature: float, random: torch.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    shifted = (logits - logits.max()).cpu().double()  # so that no temperature, however small, overflows
    return int(torch.multinomial((shifted / temperature).softmax(dim=0), 1, generator=random))
