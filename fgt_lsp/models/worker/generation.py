"""Prefill, the decode loop and sampling, and the probe."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from fgt_lsp.models.protocol import Sampling
from fgt_lsp.models.worker.chat import Prompt
from fgt_lsp.models.worker.decoder import Cache, Decoder

PIECE_TOKENS = 512  # prefill goes in pieces, so that its memory grows in step with the prompt
MAX_PROBE_TOKENS = 2048


def focus_bias(decoder: Decoder, prompt: Prompt, focus: float, capacity: int) -> Tensor | None:
    """What each token's attention logit gains: beta times the relevance of its chunk."""
    if not focus or not any(prompt.relevance):
        return None
    relevance = torch.tensor(prompt.relevance + [0.0] * (capacity - len(prompt.ids)))
    return (focus * relevance).to(decoder.device, decoder.dtype)


def prefill(decoder: Decoder, prompt: Prompt, cache: Cache, bias: Tensor | None, check: Callable[[], None]) -> Tensor:
    """The state [1, hidden size] of the prompt's last token. The context is read without the bias."""
    for ids, tilt in ((prompt.ids[: prompt.question_start], None), (prompt.ids[prompt.question_start :], bias)):
        for start in range(0, len(ids), PIECE_TOKENS):
            states = decoder.forward(ids[start : start + PIECE_TOKENS], cache, tilt, check=check)
    return states[-1:]


def generate(decoder: Decoder, prompt: Prompt, sampling: Sampling, check: Callable[[], None]) -> Iterator[int]:
    """Up to `max_new_tokens` tokens. The caller stops reading at a token that ends the answer."""
    capacity = len(prompt.ids) + sampling["max_new_tokens"]
    cache = decoder.new_cache(capacity)
    bias = focus_bias(decoder, prompt, sampling["focus"], capacity)
    random = torch.Generator()
    random.manual_seed(random.seed() if sampling["seed"] is None else sampling["seed"])
    state = prefill(decoder, prompt, cache, bias, check)
    for left in reversed(range(sampling["max_new_tokens"])):
        token = sample(decoder.logits(state)[0], sampling["temperature"], random)
        yield token
        if left:
            state = decoder.forward([token], cache, bias, check=check)


def sample(logits: Tensor, temperature: float, random: torch.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    shifted = (logits - logits.max()).cpu().double()  # so that no temperature, however small, overflows
    return int(torch.multinomial((shifted / temperature).softmax(dim=0), 1, generator=random))


def probe(decoder: Decoder, ids: list[int], check: Callable[[], None]) -> Tensor:
    """The states [tokens, hidden size] that leave the last layer but one. The pass stops there."""
    cache = decoder.new_cache(len(ids))
    pieces = (ids[start : start + PIECE_TOKENS] for start in range(0, len(ids), PIECE_TOKENS))
    return torch.cat(
        [decoder.forward(piece, cache, depth=len(decoder.layers) - 1, check=check) for piece in pieces]
    ).float()
