"""The forward pass of a Llama-style decoder, with focus.

transformers loads the weights and supplies the rotary table. The pass is ours because on a CPU its modules and its
growing cache cost more per token than the int8 products do. Tests hold it to transformers' own results.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fgt_lsp.models.worker.linear import Linear, MakeLinear

ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3")
FOCUS_SHARE = 10 / 28  # of the layers, counted from the last

# Gets a layer's number, its queries [key heads, group, new tokens, head size] and all its keys.
Watch = Callable[[int, Tensor, Tensor], None]


@dataclass(frozen=True)
class Layer:
    attention_norm: Tensor
    query_key_value: Linear
    query_norm: Tensor | None
    key_norm: Tensor | None
    output: Linear
    mlp_norm: Tensor
    gate_up: Linear
    down: Linear


@dataclass
class Cache:
    """Keys and values of the first `length` tokens, each [key heads, capacity, head size] per layer."""

    keys: list[Tensor]
    values: list[Tensor]
    length: int = 0


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    """Causal attention of the last tokens, with `bias` [all tokens] added to the logits.

    `query` and the result are [key heads, group, new tokens, head size]; `keys` and `values` lack the group.
    """
    group, count, total = query.shape[1], query.shape[2], keys.shape[1]
    if count == 1 and query.dtype == torch.float32 and query.is_cpu:  # two small products beat the fused kernel
        logits = torch.bmm(query.squeeze(2), keys.transpose(1, 2)).mul_(query.shape[3] ** -0.5)
        return torch.bmm((logits if bias is None else logits.add_(bias)).softmax(dim=-1), values).unsqueeze(2)
    mask = None if bias is None else bias[None]
    if count > 1 and (count < total or bias is not None):
        mask = query.new_full((count, total), -torch.inf).triu_(total - count + 1)
        mask = mask if bias is None else mask.add_(bias)
    keys, values = (each.unsqueeze(1).expand(-1, group, -1, -1) for each in (keys, values))
    return functional.scaled_dot_product_attention(query, keys, values, mask, is_causal=mask is None and count > 1)


class Decoder:
    def __init__(self, model: Any, make_linear: MakeLinear, dtype: torch.dtype) -> None:
        """Takes the layers out of a transformers `model` one by one, so that two copies never exist at once."""
        config, body = model.config, model.model
        self.dtype = dtype
        self._heads: int = config.num_attention_heads
        self._key_heads: int = config.num_key_value_heads
        self._head_size: int = body.layers[0].self_attn.head_dim
        self._epsilon: float = config.rms_norm_eps
        self._embedding: Tensor = body.embed_tokens.weight.detach()
        self.device = self._embedding.device
        self._rotary = body.rotary_emb
        self._norm: Tensor = body.norm.weight.detach().to(model.lm_head.weight.device, dtype)

        def fused(*modules: Any) -> Linear:
            weights = [each.weight.detach() for each in modules]
            bias = None if modules[0].bias is None else torch.cat([each.bias.detach() for each in modules])
            return make_linear(torch.cat(weights) if len(weights) > 1 else weights[0], bias)

        def scale(module: Any) -> Any:
            return None if module is None else module.weight.detach().to(dtype)

        self.layers: list[Layer] = []
        while len(body.layers):
            source = body.layers.pop(0)
            attention, mlp = source.self_attn, source.mlp
            self.layers.append(
                Layer(
                    scale(source.input_layernorm),
                    fused(attention.q_proj, attention.k_proj, attention.v_proj),
                    scale(getattr(attention, "q_norm", None)),
                    scale(getattr(attention, "k_norm", None)),
                    fused(attention.o_proj),
                    scale(source.post_attention_layernorm),
                    fused(mlp.gate_proj, mlp.up_proj),
                    fused(mlp.down_proj),
                )
            )
            source.to_empty(device="meta")  # accelerate's hooks would keep its weights alive
        self._head = fused(model.lm_head)
        self.first_focus_layer = len(self.layers) - max(1, round(len(self.layers) * FOCUS_SHARE))

    @property
    def cache_bytes_per_token(self) -> int:
        return 2 * len(self.layers) * self._key_heads * self._head_size * self.dtype.itemsize

    def new_cache(self, capacity: int) -> Cache:
        shape = (self._key_heads, capacity, self._head_size)
        keys = [layer.mlp_norm.new_empty(shape) for layer in self.layers]
        return Cache(keys, [torch.empty_like(each) for each in keys])

    def forward(
        self,
        ids: list[int],
        cache: Cache,
        bias: Tensor | None = None,
        depth: int | None = None,
        check: Callable[[], None] = lambda: None,
        watch: Watch | None = None,
    ) -> Tensor:
        """The states [tokens, hidden size] of `ids` after `depth` layers. They follow the tokens in `cache`.

        `bias` [capacity] tilts their attention in the focus layers. `check` runs before each layer and may raise.
        """
        start, stop = cache.length, cache.length + len(ids)
        x = functional.embedding(torch.tensor(ids, device=self.device), self._embedding).to(self.dtype)
        cos, sin = (each[0, :, None] for each in self._rotary(x, torch.arange(start, stop, device=self.device)[None]))
        half = self._head_size // 2
        sin = torch.cat([-sin[..., :half], sin[..., half:]], dim=-1)  # so that a roll does the rest of the rotation
        for number, layer in enumerate(self.layers[:depth]):
            check()
            keys, values = cache.keys[number], cache.values[number]
            if x.device != keys.device or cos.device != keys.device:  # the model is spread over several cards
                x, cos, sin = (each.to(keys.device) for each in (x, cos, sin))
            heads = layer.query_key_value(self._normed(x, layer.attention_norm)).view(len(ids), -1, self._head_size)
            turned, value = heads[:, : -self._key_heads], heads[:, -self._key_heads :]
            if layer.query_norm is not None and layer.key_norm is not None:
                query, key = turned[:, : self._heads], turned[:, self._heads :]
                turned = torch.cat([self._normed(query, layer.query_norm), self._normed(key, layer.key_norm)], dim=1)
            turned = torch.addcmul(turned * cos, turned.roll(half, -1), sin).transpose(0, 1)
            keys[:, start:stop], values[:, start:stop] = turned[self._heads :], value.transpose(0, 1)
            tilt = bias[:stop].to(keys.device) if bias is not None and number >= self.first_focus_layer else None
            query = turned[: self._heads].unflatten(0, (self._key_heads, -1))
            if watch:
                watch(number, query, keys[:, :stop])
            read = attend(query, keys[:, :stop], values[:, :stop], tilt)
            x = x + layer.output(read.permute(2, 0, 1, 3).reshape(len(ids), -1))
            gate, up = layer.gate_up(self._normed(x, layer.mlp_norm)).chunk(2, dim=-1)
            x = x + layer.down(functional.silu(gate).mul_(up))
        cache.length = stop
        return x

    def logits(self, states: Tensor) -> Tensor:
        return self._head(self._normed(states.to(self._norm.device), self._norm)).float()

    def _normed(self, x: Tensor, weight: Tensor) -> Tensor:
        return functional.rms_norm(x, weight.shape, weight, self._epsilon)
