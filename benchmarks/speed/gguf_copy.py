"""A SmolLM2 or Granite model in llama.cpp's file format, with 16-bit weights, for the peer and the endpoint's tests."""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import torch
from safetensors.torch import load_file

from fgt_lsp.models import hub

_SIZES = {
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "block_count": "num_hidden_layers",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}
_NUMBERS = {
    "attention.layer_norm_rms_epsilon": "rms_norm_eps",
    "rope.freq_base": "rope_theta",
    "attention.scale": "attention_multiplier",
    "embedding_scale": "embedding_multiplier",
    "residual_scale": "residual_multiplier",
    "logit_scale": "logits_scaling",
}
_SPLITTERS = {"llama": "smollm", "granite": "refact"}  # llama.cpp's names for their pre-tokenizers


def write(folder: Path, target: Path) -> Path:
    def read(name: str) -> Any:
        return json.loads((folder / f"{name}.json").read_bytes())

    config, tokenizer = read("config"), read("tokenizer")
    file = gguf.GGUFWriter(target, family := config["model_type"])
    for theirs, ours in _SIZES.items():
        file.add_uint32(f"{family}.{theirs}", config[ours])
    for theirs, ours in _NUMBERS.items():
        if ours in config:
            file.add_float32(f"{family}.{theirs}", config[ours])
    markers = {each["content"]: each["id"] for each in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"] | markers
    words = sorted(vocabulary, key=vocabulary.get)
    about = {"model": "gpt2", "pre": _SPLITTERS[family], "tokens": words, "add_bos_token": False}
    about["token_type"] = [int(gguf.TokenType["CONTROL" if word in markers else "NORMAL"]) for word in words]
    about["merges"] = [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    for key, value in about.items():
        file.add_key_value(f"tokenizer.ggml.{key}", value, gguf.GGUFValueType.get_type(value))
    for key in ("bos_token_id", "eos_token_id"):
        file.add_uint32(f"tokenizer.ggml.{key}", config[key])
    file.add_string("tokenizer.chat_template", read("tokenizer_config")["chat_template"])
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    pairs = torch.arange(head_size).view(2, -1).t().flatten()  # its rotary pairs are neighbours
    for path in hub.weights_in(folder, hub.DECODER):
        for name, values in load_file(path).items():
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                values = values.unflatten(0, (-1, head_size))[:, pairs].flatten(0, 1)
            values = values.to(torch.float16 if values.dim() == 2 else torch.float32)
            file.add_tensor(f"{names[name.removesuffix('.weight')]}.weight", values.numpy())
    for step in (file.write_header_to_file, file.write_kv_data_to_file, file.write_tensors_to_file, file.close):
        step()
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model that is on this machine")
    parser.add_argument("target", type=Path)
    arguments = parser.parse_args()
    write(hub.on_disk(arguments.model, hub.DECODER) or parser.error("Ask a question with it first."), arguments.target)


if __name__ == "__main__":
    main()
