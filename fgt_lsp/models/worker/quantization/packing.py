"""Which kernel 8-bit weights move to on a CPU. Their speeds differ severalfold between processors, so each is timed."""

import time

import torch

from fgt_lsp.models.worker.quantization import kernels
from fgt_lsp.models.worker.quantization.kernels import Kernel
from fgt_lsp.models.worker.quantization.weight_cache import WeightCache
from fgt_lsp.models.worker.quantization.weights import Quantized

# An answer's products, as tokens and how many there are: prefill, then steps with a draft.
TYPICAL_ANSWER = ((256, 2), (3, 40))
COPY_COST = 1.1  # a kernel that needs its own copy of the weights has to be so much faster
_TRIAL_SHAPE = (8192, 2048)
_ROUNDS = 4


def best_kernel(weight_cache: WeightCache) -> Kernel | None:
    """None if the weights are best read where they lie. The choice is kept, since it can change the rounding."""
    options = [kernels.on_x86(each) for each in (kernels.FBGEMM, kernels.ONEDNN)]
    if not any(options):
        return None

    def ranked() -> list[int]:
        seconds = [COPY_COST * _seconds(each) if each else float("inf") for each in options]
        seconds += [_seconds(kernels.product_of)] if kernels.has_integer_kernel(torch.device("cpu")) else []
        return sorted(range(len(seconds)), key=seconds.__getitem__)

    name = f"kernels-{torch.backends.cpu.get_cpu_capability()}-{torch.__version__}"
    return [*options, None][weight_cache.numbers(name, ranked)[0]]


def _seconds(kernel: Kernel) -> float:
    outputs, inputs = _TRIAL_SHAPE
    product = kernel(Quantized(torch.ones(_TRIAL_SHAPE, dtype=torch.int8), torch.ones(outputs), torch.ones(inputs)))

    def once(tokens: int) -> float:
        x, started = torch.ones(tokens, inputs), time.perf_counter()
        product(x)
        return time.perf_counter() - started

    return sum(count * min(once(tokens) for _ in range(_ROUNDS)) for tokens, count in TYPICAL_ANSWER)
