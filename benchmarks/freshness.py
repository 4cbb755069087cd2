"""Seconds from a change until a search over LSP shows it, beside the time of a search alone. It works on a copy."""

import argparse
import asyncio
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from lsprotocol import types
from pygls.lsp.client import LanguageClient

GIVE_UP_SECONDS = 30


async def _command(client: LanguageClient, name: str, **fields: object) -> Any:
    return await client.workspace_execute_command_async(types.ExecuteCommandParams(name, arguments=[fields]))


async def _until(client: LanguageClient, word: str, present: bool, started: float) -> float:
    while any(word in hit["text"] for hit in (await _command(client, "fgt.search", query=word))["hits"]) != present:
        if time.perf_counter() - started > GIVE_UP_SECONDS:
            sys.exit(f"The change to {word} never showed.")
    return time.perf_counter() - started


async def _round(client: LanguageClient, edited: Path, number: int) -> dict[str, float]:
    original, new = edited.read_text(encoding="utf-8"), edited.with_name(f"fresh_{number}.py")
    # Unique, so that no earlier run has left their chunks in the store.
    created, saved, typed = (f"{word}{number}x{time.time_ns()}" for word in ("quokka", "wombat", "numbat"))
    times = {}
    started = time.perf_counter()
    new.write_text(f"def {created}(): pass\n")
    times["created file"] = await _until(client, created, True, started)
    times["search alone"] = await _until(client, created, True, time.perf_counter())
    started = time.perf_counter()
    new.unlink()
    times["deleted file"] = await _until(client, created, False, started)
    started = time.perf_counter()
    edited.write_text(f"{original}\ndef {saved}(): pass\n", encoding="utf-8")
    times["saved file"] = await _until(client, saved, True, started)
    uri = edited.as_uri()
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 1, original)))
    await _until(client, saved, False, time.perf_counter())
    started = time.perf_counter()
    change = types.TextDocumentContentChangeWholeDocument(f"def {typed}(): pass\n{original}")
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), [change])
    )
    times["unsaved edit"] = await _until(client, typed, True, started)
    client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
    return times


async def _measure(root: Path, rounds: int) -> None:
    client = LanguageClient("freshness", "1")
    client.feature("fgt/status")(lambda _: None)
    await client.start_io(str(Path(sys.executable).with_name("fgt-lsp")))
    options = {"download": "always"}
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri(), initialization_options=options)
    )
    client.initialized(types.InitializedParams())
    while (status := await _command(client, "fgt.status"))["state"] == "scanning":
        await asyncio.sleep(0.1)
    await asyncio.sleep(3)  # for stored vectors to come back
    status = await _command(client, "fgt.status")
    edited = max(root.rglob("*.py"), key=lambda path: path.stat().st_size)
    print(f"{status['files']:,} files, {status['state']}; editing the largest, of {edited.stat().st_size:,} bytes\n")
    times = defaultdict(list)
    for number in range(rounds):
        for name, seconds in (await _round(client, edited, number)).items():
            times[name].append(seconds)
    print("| | median, s | worst, s |\n|---|---|---|")
    for name, values in times.items():
        print(f"| {name} | {median(values):.3f} | {max(values):.3f} |")
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a project with Python files")
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(_measure(shutil.copytree(arguments.root, Path(scratch, "copy"), symlinks=True), arguments.rounds))


if __name__ == "__main__":
    main()
