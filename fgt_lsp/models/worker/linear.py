"""Matrix products, which take nearly all of a decoder's time: plain, or on int8 weights for a CPU."""

import math
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

# Maps [tokens, inputs] to [tokens, outputs].
Linear = Callable[[Tensor], Tensor]
MakeLinear = Callable[[Tensor, Tensor | None], Linear]

ROTATION_BLOCK = 64
FEW_TOKENS = 8  # past this, the weight-only kernel is slower than expanding the weights once
_ROWS_AT_ONCE = 2048  # bounds the float copy of a matrix


def plain(dtype: torch.dtype) -> MakeLinear:
    def make(weight: Tensor, bias: Tensor | None) -> Linear:
        weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
        return lambda x: functional.linear(x, weight, bias)

    return make


def has_integer_kernel() -> bool:
    """Without AVX-512 VNNI, `torch._int_mm` falls back to a plain loop that is far slower than floats."""
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_vnni_supported())


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / math.sqrt(size)


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """int8 values and one scale a row. This overwrites `rows`."""
    scale = rows.abs().amax(dim=1, keepdim=True).clamp_min_(1e-12).div_(127)
    return rows.div_(scale).round_().to(torch.int8), scale


class Int8Linear:
    """float32 in and out, on int8 weights with a scale per output.

    A few activations are a hundred times larger than the rest, and one scale per token would round the rest away.
    So weights and activations are both turned by the same orthogonal matrix, which spreads those outliers over a
    block and leaves the product as it was.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, integer_kernel: bool | None = None) -> None:
        self._rotation = _hadamard(math.gcd(weight.shape[1], ROTATION_BLOCK))
        values, scales = zip(
            *(_rounded(self._rotated(rows.float())) for rows in weight.split(_ROWS_AT_ONCE)), strict=True
        )
        self._weight, self._scale = torch.cat(values), torch.cat(scales).squeeze(1)
        self._bias = None if bias is None else bias.float()
        self._integer_kernel = has_integer_kernel() if integer_kernel is None else integer_kernel

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)

    def __call__(self, x: Tensor) -> Tensor:
        x = self._rotated(x)
        if self._integer_kernel:
            values, scale = _rounded(x)
            # With the weights as the left operand, the kernel reads them in place and does not repack them.
            sums = torch._int_mm(self._weight, values.t()).t()
            y = sums.to(torch.float32, memory_format=torch.contiguous_format).mul_(scale)
        elif len(x) <= FEW_TOKENS and len(self._rotation) >= 16:  # the kernel reads 16 inputs at a time
            ones = torch.ones(len(self._weight), dtype=torch.bfloat16)
            y = torch._weight_int8pack_mm(x.bfloat16(), self._weight, ones).float()
        else:
            y = torch.cat([x @ rows.float().t() for rows in self._weight.split(_ROWS_AT_ONCE)], dim=1)
        y.mul_(self._scale)
        return y if self._bias is None else y.add_(self._bias)
