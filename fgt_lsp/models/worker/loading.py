"""From a folder of safetensors to a decoder on the best device that has room for it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate import init_empty_weights

from fgt_lsp.errors import FgtError, UsageError
from fgt_lsp.models import hub
from fgt_lsp.models.worker import hardware, linear
from fgt_lsp.models.worker.chat import Chat
from fgt_lsp.models.worker.decoder import ARCHITECTURES, Decoder
from fgt_lsp.models.worker.main import lacks_memory

WORKING_BYTES = 500_000_000  # for the activations of one piece of prefill, and a short prompt's cache
CACHE_SHARE = 0.7  # of the memory that is free after loading
MIN_WINDOW = 512

_WEIGHT_BYTES = {"int8": 1, "bfloat16": 2, "float32": 4}
_DTYPES = {"int8": torch.float32, "bfloat16": torch.bfloat16, "float32": torch.float32}  # of the activations


@dataclass(frozen=True)
class Model:
    decoder: Decoder
    chat: Chat
    stop_tokens: frozenset[int]
    precision: str
    window: int


def load(folder: Path, wanted_device: str, wanted_precision: str, between: Callable[[], None] = lambda: None) -> Model:
    transformers.logging.set_verbosity_error()
    # cuDNN's attention plans anew for each length of the cache, which is once per token.
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        config = _config(folder)
        device, precision = _placement(config, wanted_device, wanted_precision)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype="auto" if precision == "int8" else _DTYPES[precision],
            device_map="auto" if device == "cuda" else device,
            max_memory=_card_budgets() if device == "cuda" else None,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        model, report = loaded
        if report["missing_keys"]:  # transformers would fill them with random numbers
            raise ValueError(f"{min(report['missing_keys'])} is missing")
    except Exception as error:  # a cut or altered file raises something else in each library
        if isinstance(error, FgtError) or lacks_memory(error):
            raise
        raise hub.damaged(folder, error) from error
    ends = model.generation_config.eos_token_id
    stop_tokens = frozenset({*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None})
    decoder = build(model, precision, between)
    return Model(decoder, Chat(tokenizer), stop_tokens, precision, _window(config, decoder))


def build(model: Any, precision: str, between: Callable[[], None] = lambda: None) -> Decoder:
    """This takes `model` apart. `between` runs before each matrix."""
    dtype = _DTYPES[precision]
    make = linear.Int8Linear if precision == "int8" else linear.plain(dtype)

    def make_linear(weight: torch.Tensor, bias: torch.Tensor | None) -> linear.Linear:
        between()
        return make(weight, bias)

    return Decoder(model, make_linear, dtype)


def _config(folder: Path) -> Any:
    found, _ = transformers.PreTrainedConfig.get_config_dict(folder)
    kind = found.get("model_type", "unknown")
    if kind not in ARCHITECTURES or found.get("hidden_act", "silu") != "silu":
        raise UsageError(f"Models of type {kind} are not supported; set `model` to one of {', '.join(ARCHITECTURES)}.")
    if found.get("quantization_config"):
        raise UsageError("Weights that are quantised already are not supported; set `model` to the original.")
    return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def _placement(config: Any, wanted_device: str, wanted_precision: str) -> tuple[str, str]:
    """The device and the precision. With `device = "auto"`, a model that the GPU has no room for runs on the CPU."""
    device = hardware.choose_device("cpu" if (wanted_device, wanted_precision) == ("auto", "int8") else wanted_device)
    if wanted_precision == "int8" and device != "cpu":
        raise UsageError(f"int8 is not supported on {device} yet; set `precision` to auto, or `device` to cpu.")
    with init_empty_weights():
        outline = transformers.AutoModelForCausalLM.from_config(config)
    outline.tie_weights()
    count, embedding = outline.num_parameters(), outline.get_input_embeddings().weight.numel()
    for each in dict.fromkeys([device, "cpu"] if wanted_device == "auto" else [device]):
        precision = wanted_precision if wanted_precision != "auto" else "int8" if each == "cpu" else "bfloat16"
        needed = count * _WEIGHT_BYTES[precision] + embedding * 2 * (precision == "int8") + WORKING_BYTES
        if needed <= (free := hardware.free(each)):
            return each, precision
    raise FgtError(
        f"The model needs {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free; "
        "close other programs, or set `model` to a smaller one such as HuggingFaceTB/SmolLM2-360M-Instruct."
    )


def _card_budgets() -> dict[int, int]:
    """Naming only the cards keeps accelerate from leaving layers on the CPU, where our pass cannot reach them."""
    return {card: max(0, free - WORKING_BYTES) for card, free in hardware.free_per_card().items()}


def _window(config: Any, decoder: Decoder) -> int:
    if decoder.device.type == "cuda":
        torch.cuda.empty_cache()
    room = int(hardware.free(decoder.device.type) * CACHE_SHARE) // decoder.cache_bytes_per_token
    # Our attention never slides, so it is exact only inside a sliding window.
    native: int = min(config.max_position_embeddings, getattr(config, "sliding_window", None) or 10**9)
    if room < min(MIN_WINDOW, native):
        raise FgtError("The model leaves no memory for a question; close other programs, or set a smaller `model`.")
    return min(native, room)
