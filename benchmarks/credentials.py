"""Lists each line in which a value is masked, to be read for false masks. With --cost, times indexing instead."""

import argparse
import os
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks import common
from benchmarks.engines import engine_for
from fgt_lsp.workspace import contents
from fgt_lsp.workspace.credentials.masking import masked

ROUNDS = 5
SHOWN_CHARS = 200


def clocks() -> dict[str, float]:
    """Processor time has that of the parser processes too, once they have ended."""
    return {"wall": time.perf_counter(), "processor": sum(os.times()[:4])}


def index(root: Path, *, masks: bool) -> tuple[dict[str, float], dict[str, str]]:
    """The seconds from an empty cache to keyword search on all files, and their texts."""
    unmasked = nullcontext() if masks else patch.object(contents, "masked", lambda text, path: text)
    with unmasked, tempfile.TemporaryDirectory() as cache:
        started = clocks()
        with engine_for(root, {"embedder": "none", "cache_dir": cache}) as engine:
            engine.reindex()
            texts = {each.path: each.content for each in engine.session.runtime.parts.index.snapshot.documents()}
        return {name: now - started[name] for name, now in clocks().items()}, texts


def list_masks(root: Path) -> None:
    count, (_, texts) = 0, index(root, masks=False)
    for path, text in sorted(texts.items()):
        for number, (line, shown) in enumerate(zip(text.split("\n"), masked(text, path).split("\n"), strict=True), 1):
            if line != shown:
                count += 1
                print(f"{path}:{number}: {line.strip()[:SHOWN_CHARS]}")
    lines = sum(text.count("\n") for text in texts.values())
    print(f"{root.name}: {count:,} of {lines:,} lines in {len(texts):,} files have a mask")


def compare(root: Path) -> None:
    rounds = [[index(root, masks=masks)[0] for masks in (False, True)] for _ in range(ROUNDS)]
    for name in ("wall", "processor"):
        pairs = [(first[name], second[name]) for first, second in rounds]
        without, with_masks = map(common.spread, zip(*pairs, strict=True))
        more = median(second / first - 1 for first, second in pairs)
        print(f"{name} time: {without} s without masks, {with_masks} s with them, {more:+.1%} in the median pair")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", type=Path, nargs="+")
    parser.add_argument("--cost", action="store_true")
    arguments = parser.parse_args()
    for root in arguments.roots:
        (compare if arguments.cost else list_masks)(root.resolve())


if __name__ == "__main__":
    main()
