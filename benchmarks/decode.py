"""Prefill and decode speed with focus on, beside stock transformers in bfloat16: same weights, prompt and run."""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import Any

import torch
import transformers

from benchmarks import random_model
from fgt_lsp.events import Listener
from fgt_lsp.models import hub
from fgt_lsp.models.protocol import Message, Part, Sampling
from fgt_lsp.models.worker import generation, hardware, loading
from fgt_lsp.models.worker.chat import Prompt

CHUNKS = 5
FOCUS = 0.15
LOSS_TOKENS = 512


class _Clock:
    """A streamer that notes when each token left `generate`. The first call hands over the prompt."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, value: object) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


def _prompt(model: loading.Model, tokens: int) -> Prompt:
    """Real code, this project's own, in chunks of falling relevance."""
    source = "".join(path.read_text(encoding="utf-8") for path in sorted(Path(loading.__file__).parent.glob("*.py")))
    chars = int(tokens * len(source) / len(model.chat.plain(source))) // CHUNKS
    parts = [
        Part(text=source[each * chars : (each + 1) * chars], relevance=1 - each / CHUNKS) for each in range(CHUNKS)
    ]
    question = Part(text="\nExplain at length how this code works.", question=True)
    return model.chat.encode([Message(role="user", parts=[*parts, question])])


def _ours(model: loading.Model, prompt: Prompt, count: int) -> list[float]:
    sampling = Sampling(focus=FOCUS, temperature=0, seed=0, max_new_tokens=count)
    start = time.perf_counter()
    return [start, *(time.perf_counter() for _ in generation.generate(model.decoder, prompt, sampling, lambda: None))]


def _stock(model: Any, prompt: Prompt, count: int) -> list[float]:
    ids, clock = torch.tensor([prompt.ids], device=model.device), _Clock()
    lengths = {"max_new_tokens": count, "min_new_tokens": count}
    model.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, streamer=clock, **lengths)
    return clock.times


def _losses(model: loading.Model, stock: Any, prompt: Prompt) -> list[float]:
    """Mean loss per token on the start of the prompt, which shows what the number format costs."""
    ids, decoder = prompt.ids[:LOSS_TOKENS], model.decoder
    given = torch.tensor(ids, device=stock.device)
    both = (decoder.logits(decoder.forward(ids, decoder.new_cache(len(ids)))), stock(given[None]).logits[0].float())
    return [float(torch.nn.functional.cross_entropy(logits[:-1].to(given.device), given[1:])) for logits in both]


def _spread(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return f"{median(ordered):.1f} ({ordered[0]:.1f}-{ordered[-1]:.1f})"


def compare(folder: Path, arguments: argparse.Namespace) -> None:
    model = loading.load(folder, arguments.device, arguments.precision)
    device = model.decoder.device.type
    stock = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16, device_map=device)
    prompt = _prompt(model, arguments.prompt)
    runners: dict[str, Callable[[int], list[float]]] = {
        f"fgt, {model.precision}, focus {FOCUS}": lambda count: _ours(model, prompt, count),
        f"transformers {transformers.__version__}, bfloat16": lambda count: _stock(stock, prompt, count),
    }
    for run in runners.values():
        run(2)
    rounds = [[run(arguments.tokens) for run in runners.values()] for _ in range(arguments.rounds)]
    print(f"{arguments.model}: {len(prompt.ids)} tokens in, {arguments.tokens} out, {arguments.rounds} rounds in turn")
    print(f"{device}: {hardware.inspect(device)['description']}\n")
    print("| | prefill, tokens/s | decode, tokens/s | loss |\n|---|---|---|---|")
    decodes = []
    for name, runs, loss in zip(runners, zip(*rounds, strict=True), _losses(model, stock, prompt), strict=True):
        decodes.append([(len(times) - 2) / (times[-1] - times[1]) for times in runs])
        prefills = (len(prompt.ids) / (times[1] - times[0]) for times in runs)
        print(f"| {name} | {_spread(prefills)} | {_spread(decodes[-1])} | {loss:.3f} |")
    print(f"\nDecoding is {median(decodes[0]) / median(decodes[1]):.2f} times as fast.")
    started = time.perf_counter()
    generation.probe(model.decoder, prompt.ids, lambda: None).sum().item()
    print(f"The probe reads {len(prompt.ids) / (time.perf_counter() - started):.0f} tokens/s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    shapes = ", ".join(random_model.SHAPES)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help=f"or a random Qwen2: {shapes}")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--prompt", type=int, default=1200, help="about this many tokens in")
    parser.add_argument("--tokens", type=int, default=64, help="tokens out")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    name = arguments.model
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        if name in random_model.SHAPES:
            folder = random_model.save(random_model.make(name).bfloat16(), Path(scratch))
        else:
            found = hub.on_disk(name, hub.DECODER)
            folder = found or hub.download(name, hub.DECODER, "always", Listener(), threading.Event())
        with torch.inference_mode():
            compare(folder, arguments)


if __name__ == "__main__":
    main()
