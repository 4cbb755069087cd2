"""Qwen2 models with random weights, for checks that must not download anything."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

_LAYOUT = {"num_hidden_layers": 28, "max_position_embeddings": 32_768}
SHAPES: dict[str, dict[str, Any]] = {
    # The layers and grouped queries of the real ones. Weights this large make attention far from uniform.
    "tiny": {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4, "num_key_value_heads": 2}
    | {"vocab_size": 320, "initializer_range": 0.1},
    "1.5B": {"hidden_size": 1536, "intermediate_size": 8960, "num_attention_heads": 12, "num_key_value_heads": 2}
    | {"vocab_size": 151_936, "tie_word_embeddings": True},
    "7B": {"hidden_size": 3584, "intermediate_size": 18_944, "num_attention_heads": 28, "num_key_value_heads": 4}
    | {"vocab_size": 152_064, "rope_parameters": {"rope_type": "default", "rope_theta": 1e6}},
}
_MARKERS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)


def make(shape: str, kind: str = "qwen2", dtype: torch.dtype = torch.float32, **changes: Any) -> Any:
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **(_LAYOUT | SHAPES[shape] | changes))
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    with torch.no_grad():
        for name, values in model.named_parameters():
            if name.endswith("bias") or "norm" in name:  # they start as 0 and 1, which would hide their misuse
                values.add_(torch.randn_like(values) * 0.1)
    return model


def save(model: Any, folder: Path) -> Path:
    """With a tokenizer in which each byte is a token."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({char: number for number, char in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(_MARKERS)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=_MARKERS[-1])
    wrapped.chat_template = _TEMPLATE
    wrapped.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder
