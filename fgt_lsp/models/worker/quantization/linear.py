"""A decoder's matrices, which take nearly all of its time, as functions: plain, or on quantized weights."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from fgt_lsp.models.worker.quantization import kernels
from fgt_lsp.models.worker.quantization.weights import Quantized, rotation


@dataclass(frozen=True)
class Matrix:
    """`read` gives the weights [outputs, inputs] as they were published. `device` is where they belong."""

    name: str
    read: Callable[[], Tensor]
    bias: Tensor | None
    device: torch.device
    is_head: bool = False


# Maps [tokens, inputs] to [tokens, outputs].
Linear = Callable[[Tensor], Tensor]
MakeLinear = Callable[[Matrix], Linear]


def plain(matrix: Matrix, dtype: torch.dtype) -> Linear:
    weight = matrix.read().to(matrix.device, dtype)
    bias = None if matrix.bias is None else matrix.bias.to(matrix.device, dtype)
    return lambda x: functional.linear(x, weight, bias)


class QuantizedLinear:
    def __init__(self, matrix: Quantized, bias: Tensor | None, dtype: torch.dtype) -> None:
        device = matrix.values.device
        self.size = matrix.values.numel()
        self._unbalance = matrix.balance.reciprocal().to(dtype)
        self._rotation = rotation(len(matrix.balance), 8 if matrix.steps is None else 4, device, dtype)
        self._block = len(self._rotation)
        self._bias = None if bias is None else bias.to(device, dtype)
        self._product = kernels.product_of(matrix)
        self._unpacked = matrix if device.type == "cpu" and matrix.steps is None else None

    def __call__(self, x: Tensor) -> Tensor:
        y = self._product(torch.mm((x * self._unbalance).view(-1, self._block), self._rotation).view_as(x))
        return y if self._bias is None else y.add_(self._bias)

    def pack(self, kernel: kernels.Kernel) -> None:
        """Move 8-bit weights on a CPU to `kernel`, and let go of the old ones."""
        if self._unpacked:
            self._product, self._unpacked = kernel(self._unpacked), None
