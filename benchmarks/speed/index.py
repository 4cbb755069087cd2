"""How soon the index is there, how quick it is and what it costs, over LSP, beside semble. It works on a copy."""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median, quantiles

from lsprotocol import types

from benchmarks import common
from benchmarks.engines import engine_for
from benchmarks.speed.client import Client, serving
from fgt_lsp import Engine
from fgt_lsp.index.data.roles import Role
from fgt_lsp.workspace.folder import SETTLE_NANOSECONDS

# Model-written, for django. The first has to find a file that matches USEFUL among its first five hits.
QUERIES = [
    "How are passwords hashed and verified?",
    "Where is the CSRF token checked?",
    "How does a queryset turn filters into SQL?",
    "How are migrations ordered by their dependencies?",
    "resolve a URL pattern to a view",
    "template inheritance blocks",
    "get_or_create",
    "How does the cache middleware build its keys from the request headers?",
    "What happens when a transaction inside a savepoint fails?",
    "file upload handlers",
]
USEFUL = "auth/hashers.py"
ROUNDS = 5
IDLE_SECONDS = 20
GIVE_UP_SECONDS = 30
_numbers = count(time.time_ns())  # so that no edit is in the store already


def row(label: str, value: str) -> None:
    print(f"| {label} | {value} |", flush=True)


def spread(seconds: list[float]) -> str:
    return f"{1000 * median(seconds):.1f} ms, 95th percentile {1000 * quantiles(seconds, n=20)[-1]:.1f} ms"


async def first_useful(client: Client) -> float:
    while not any(USEFUL in hit["path"] for hit in (await client.command("fgt.search", query=QUERIES[0]))["hits"][:5]):
        if client.status and client.status.state != "scanning" and client.age > GIVE_UP_SECONDS:
            sys.exit(f"No search found {USEFUL}; this benchmark is for django.")
    return client.age


async def searches(client: Client, pause: float = 0) -> list[float]:
    times = []
    for query in QUERIES * ROUNDS:
        await asyncio.sleep(pause)
        started = time.perf_counter()
        await client.command("fgt.search", query=query)
        times.append(time.perf_counter() - started)
    return times


async def hovers(client: Client, files: list[Path]) -> list[float]:
    """On names that are called or defined, in random files."""
    chance, times = random.Random(0), []
    for path in chance.choices(files, k=200):
        lines = enumerate(path.read_text(encoding="utf-8").split("\n"))
        spots = [types.Position(row, name.start()) for row, line in lines for name in re.finditer(r"\w+\(", line)]
        if spots:
            await asyncio.sleep(0.02)
            params = types.HoverParams(types.TextDocumentIdentifier(path.as_uri()), chance.choice(spots))
            started = time.perf_counter()
            await client.text_document_hover_async(params)
            times.append(time.perf_counter() - started)
    return times


async def until(client: Client, word: str, present: bool, change: Callable[[], object]) -> float:
    started = time.perf_counter()
    change()
    while any(word in hit["text"] for hit in (await client.command("fgt.search", query=word))["hits"]) != present:
        if time.perf_counter() - started > GIVE_UP_SECONDS:
            sys.exit(f"The change to {word} never showed.")
    return time.perf_counter() - started


async def edit(client: Client, path: Path) -> dict[str, float]:
    original, new = path.read_text(encoding="utf-8"), path.with_name("fresh.py")
    created, saved, typed = (f"quokka{next(_numbers)}" for _ in range(3))
    times = {
        "created": await until(client, created, True, lambda: new.write_text(f"def {created}(): pass\n")),
        "deleted": await until(client, created, False, new.unlink),
        "saved": await until(client, saved, True, lambda: path.write_text(f"{original}\ndef {saved}(): 1\n", "utf-8")),
    }
    await until(client, saved, False, lambda: client.open(path, original))
    times["typed"] = await until(client, typed, True, lambda: client.change(path, f"def {typed}(): pass\n{original}"))
    path.write_text(original, encoding="utf-8")
    await until(client, typed, False, lambda: client.close(path))
    return times


async def edits(client: Client, files: list[Path]) -> None:
    times = defaultdict(list)
    for path in random.Random(0).sample(files, 40):
        for name, seconds in (await edit(client, path)).items():
            times[name].append(seconds)
    for name, values in times.items():
        row(f"Until searchable: {name}", spread(values))
    largest = max(files, key=lambda path: path.stat().st_size)
    saves = [(await edit(client, largest))["saved"] for _ in range(ROUNDS)]
    row(
        f"Until searchable: the largest file ({largest.stat().st_size // 1000} KB), saved",
        f"{1000 * median(saves):.0f} ms",
    )


async def many_edits(client: Client, files: list[Path], total: int) -> None:
    chosen, sizes = random.Random(1).sample(files, 50), []
    texts = {path: path.read_text(encoding="utf-8") for path in chosen}
    for path, text in texts.items():
        client.open(path, text)
    for number in range(total):
        path = chosen[number // 20 % len(chosen)]
        client.change(path, f"{texts[path]}\ndef quokka{next(_numbers)}(): pass\n")
        await client.command("fgt.search", query="quokka")
        if (number + 1) % max(1, total // 5) == 0:
            sizes.append(f"{client.megabytes:.0f}")
    row(f"Memory after each {max(1, total // 5):,} edits", f"{', '.join(sizes)} MB")


def source_chunks(root: Path, cache: str) -> int:
    with engine_for(root, {"embedder": "none", "cache_dir": cache}) as engine:
        engine.reindex()
        snapshot = engine.session.runtime.parts.index.snapshot
        return int((snapshot.live & (snapshot.roles == Role.SOURCE)).sum())


async def embedding(client: Client, source: int) -> None:
    during, peak, said = await searches(client, pause=0.1), 0.0, False
    while client.status.state == "embedding":
        if client.status.embedded >= source and not said:
            said = True
            row(f"Embedded: source ({source:,} chunks)", f"{client.age:.0f} s")
        peak = max(peak, client.megabytes)
        await asyncio.sleep(0.5)
    row(f"Embedded: all ({client.status.chunks:,} chunks)", f"{client.age:.0f} s")
    row("Search while embedding", spread(during))
    row("Search afterwards, at the same pace", spread(await searches(client, pause=0.1)))
    row("Memory while embedding, at most", f"{max(peak, client.megabytes):.0f} MB")


async def idle(client: Client) -> None:
    await asyncio.sleep(3)
    before = sum(sum(each.cpu_times()[:2]) for each in client.processes)
    await asyncio.sleep(IDLE_SECONDS)
    spent = sum(sum(each.cpu_times()[:2]) for each in client.processes) - before
    row("Idle: memory; processor", f"{client.megabytes:.0f} MB; {100 * spent / IDLE_SECONDS:.2f}%")


async def generating(client: Client, files: list[Path]) -> None:
    answer = asyncio.ensure_future(client.command("fgt.ask", question=QUERIES[0]))
    await client.has_text.wait()
    row("Hover during generation", spread(await hovers(client, files)))
    if answer.done():
        sys.exit("The answer ended before the hovers did.")
    await client.command("fgt.stop")
    await asyncio.gather(answer, return_exceptions=True)
    await client.command("fgt.unload")


async def measure(root: Path, cache: Path, arguments: argparse.Namespace) -> None:
    files = sorted(path for path in root.rglob("*.py") if path.stat().st_size and path.read_bytes().isascii())
    endless = {"model": common.MODEL, "max_new_tokens": 2000, "temperature": 10, "seed": 1}
    settings: dict[str, object] = {"cache_dir": str(cache), **endless}
    cold = []
    for number in range(ROUNDS if arguments.copies == 1 else 1):
        async with serving(root, **settings | {"cache_dir": f"{cache}-{number}"}) as client:
            useful = await first_useful(client)
            await client.leave("scanning")
            cold.append((useful, client.age, client.megabytes))
    row("Files, chunks", f"{client.status.files:,}; {client.status.chunks:,}")
    for label, values in zip(
        ("first useful result, s", "keyword index, s", "memory, MB"), zip(*cold, strict=True), strict=True
    ):
        row(f"Cold start: {label}", common.spread(values))
    source = source_chunks(root, f"{cache}-0")
    if arguments.keywords_only:
        settings |= {"embedder": "none", "cache_dir": f"{cache}-0"}
    async with serving(root, **settings) as client:
        await client.leave("scanning")
        if not arguments.keywords_only:
            await embedding(client, source)
    warm = []
    for _ in range(ROUNDS):
        async with serving(root, **settings) as client:
            warm.append(await first_useful(client))
    row("Warm start: first useful result, s", common.spread(warm))
    async with serving(root, **settings) as client:
        await client.leave("scanning", "embedding")
        row("Search over LSP", spread(await searches(client)))
        row("Hover", spread(await hovers(client, files)))
        await edits(client, files)
        await idle(client)
        if not arguments.keywords_only:
            await generating(client, files)
        if arguments.edits:
            await many_edits(client, files, arguments.edits)
    with Engine(root, settings) as engine:
        engine.reindex()
        times = []
        for query in QUERIES * ROUNDS:
            started = time.perf_counter()
            engine.search(query)
            times.append(time.perf_counter() - started)
        row("Search in process", spread(times))


def copy(source: Path, root: Path, copies: int) -> None:
    """Past the first, each copy gets its own mark on every long word, so that no file or chunk is shared."""
    for number in range(copies):
        target = shutil.copytree(source, root / f"copy{number}" if copies > 1 else root, symlinks=True)
        for path in target.rglob("*") if number else ():
            if path.is_file() and not path.is_symlink() and b"\0" not in (data := path.read_bytes()):
                times = path.stat()
                path.write_bytes(re.sub(rb"\b[a-z]+_[a-z_]+\b", rb"\g<0>%d" % number, data) + b"\n# %d\n" % number)
                os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def peer(root: Path, python: str, model: str, scratch: str) -> None:
    command = [python, "-P", str(Path(__file__).with_name("semble_peer.py")), str(root), model, *QUERIES]
    runs = [
        json.loads(subprocess.check_output(command, env=os.environ | {"XDG_CACHE_HOME": f"{scratch}/semble-{number}"}))
        for number in range(3)
    ]
    row(f"semble: index ({runs[0]['chunks']:,} chunks), s", f"{median(run['index'] for run in runs):.2f}")
    row("semble: search in process", f"{1000 * median(run['search'] for run in runs):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="django")
    parser.add_argument("--semble", nargs=2, metavar=("PYTHON", "MODEL"), help="a Python that has it, and its model")
    parser.add_argument("--copies", type=int, default=1, help="make the workspace this many times larger")
    parser.add_argument("--keywords-only", action="store_true", help="without the embedder, after the cold starts")
    parser.add_argument("--edits", type=int, default=0, help="also follow the memory through this many edits")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy(arguments.root, root := Path(scratch, "workspace"), arguments.copies)
        time.sleep(SETTLE_NANOSECONDS / 1e9)  # files that were only just written are read again at the next start
        if arguments.semble:
            peer(root, arguments.semble[0], arguments.semble[1], scratch)
        asyncio.run(measure(root, Path(scratch, "cache"), arguments))


if __name__ == "__main__":
    main()
