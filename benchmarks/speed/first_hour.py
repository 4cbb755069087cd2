"""The time of `fgt map` and `fgt history`, and the tokens of replies over MCP, each beside a peer."""

import argparse
import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters
from mcp.types import TextContent
from tokenizers import Tokenizer

from benchmarks.common import folder_of, spread
from benchmarks.engines import engine_for

FGT = str(Path(sys.executable).with_name("fgt"))
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
RUNS = 5
COMMITS, FILES, FUNCTIONS, BUSY_SHARE = 10_000, 300, 150, 0.1
QUERIES = {
    "a name": ["ensure_sync", "url_for", "SecureCookieSessionInterface", "make_response", "Blueprint"],
    "a concept": [
        "how is the session cookie signed",
        "choosing an error handler",
        "loading configuration from environment variables",
        "streaming a template",
        "cleaning up after a request",
    ],
    "something else": [
        "how does the raft leader election work",
        "GPU shader compilation",
        "kafka partition rebalancing",
    ],
}


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _timed(root: Path, *command: str) -> None:
    def run() -> None:
        subprocess.run(command, cwd=root, check=True, capture_output=True)

    run()  # so that the caches are warm
    print(f"{Path(command[0]).name} {' '.join(command[1:])}: {spread(_seconds(run) for _ in range(RUNS))} s")


def maps(root: Path) -> None:
    _timed(root, FGT, "map")
    _timed(root, FGT, "map", "--path=nothing")  # only the start
    _timed(root, "grep", "-rcE", r"^\s*(class|def|func|fn|function) ", ".")
    with engine_for(root, {"embedder": "none"}) as engine:
        engine.reindex()
        print(f"in a running engine: first {_seconds(engine.map):.2f} s, again {_seconds(engine.map):.2f} s")


def _repository(root: Path) -> None:
    """Each commit changes one function. A tenth of them fall on one file of 1,500 lines, which is renamed halfway."""
    chance, values, stream = random.Random(0), dict[tuple[int, int], int](), list[str]()

    def saved(file: int, name: str) -> str:
        lines = (
            f"def step_{file}_{each}(load):\n    limit = {values.get((file, each), 0)}\n"
            + "".join(f"    load = load.part_{each}_{row}(limit)\n" for row in range(6))
            + "    return load\n\n"
            for each in range(FUNCTIONS if file == 0 else FUNCTIONS // 10)
        )
        return f"M 100644 inline {name}\ndata <<END\n{''.join(lines)}END\n"

    for number in range(COMMITS):
        file = 0 if chance.random() < BUSY_SHARE else chance.randrange(1, FILES)
        values[file, chance.randrange(FUNCTIONS if file == 0 else FUNCTIONS // 10)] = number
        names = {each: f"p{each % 20}/m{each}.py" for each in range(FILES)} | (
            {0: "busy.py"} if number >= COMMITS // 2 else {}
        )
        message = f"Raise limit {number} of module {file}\n\n{' '.join(chance.choices(__doc__.split(), k=30))}"
        stream.append(
            f"commit refs/heads/main\ncommitter A <a@b> {10**9 + 600 * number} +0000\ndata <<END\n{message}\nEND\n"
        )
        stream += ["R p0/m0.py busy.py\n"] * (number == COMMITS // 2)
        stream += (saved(each, names[each]) for each in ([file] if number else names))
    for command, given in (("init -b main", ""), ("fast-import", "".join(stream)), ("reset --hard", ""), ("gc", "")):
        subprocess.run(["git", *command.split()], cwd=root, input=given.encode(), check=True, capture_output=True)


def histories() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _repository(root := Path(scratch))
        for name, path in (("step_0_70", "busy.py"), ("step_7_3", "p7/m7.py")):
            _timed(root, FGT, "history", name, "--limit=1000")
            _timed(root, "git", "log", "-s", f"-L:{name}(:{path}")
        _timed(root, FGT, "history", "--search", "limit 4242")
        _timed(root, "git", "log", "--grep", "limit 4242")


async def tokens(root: Path) -> None:
    tokenizer = Tokenizer.from_file(str(folder_of(TOKENIZER) / "tokenizer.json"))

    def report(title: str, kind: str, texts: Sequence[str]) -> None:
        counts = [len(tokenizer.encode(each).ids) for each in texts]
        print(f"{title}, {kind}: median {median(counts):.0f}, most {max(counts)} tokens")

    subprocess.run([FGT, "index"], cwd=root, check=True, capture_output=True)
    for flags in (["--compact"], []):
        server = StdioServerParameters(command=FGT, args=["mcp", f"--root={root}", *flags], env=dict(os.environ))
        async with Client(server) as client:
            for kind, queries in QUERIES.items():
                replies = [(await client.call_tool("search", {"query": each})).content[0] for each in queries]
                report(
                    f"fgt mcp {' '.join(flags)}", kind, [each.text for each in replies if isinstance(each, TextContent)]
                )
    grep = (subprocess.run(["grep", "-rnIw", each], cwd=root, capture_output=True) for each in QUERIES["a name"])
    report("grep", "a name", [each.stdout.decode() for each in grep])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path, help="a project to map, such as django")
    parser.add_argument("flask", type=Path, help="a copy of flask, which the queries are about")
    arguments = parser.parse_args()
    maps(arguments.large.resolve())
    histories()
    asyncio.run(tokens(arguments.flask.resolve()))


if __name__ == "__main__":
    main()
