"""A language server process, as the benchmarks drive it."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient


class Client(LanguageClient):
    def __init__(self) -> None:
        super().__init__("benchmark", "1")
        self.started = time.perf_counter()
        self.status: Any = None
        self.has_text = asyncio.Event()
        self.feature("fgt/status")(lambda status: setattr(self, "status", status))
        self.feature("fgt/answerDelta")(lambda delta: self.has_text.set() if hasattr(delta, "text") else None)
        self.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: print(params.message, file=sys.stderr))

    @property
    def age(self) -> float:
        return time.perf_counter() - self.started

    @property
    def processes(self) -> list[psutil.Process]:
        assert self._server
        own = psutil.Process(self._server.pid)
        return [own, *own.children()]

    @property
    def megabytes(self) -> float:
        total = 0
        for each in self.processes:
            with suppress(psutil.NoSuchProcess):  # a parser ends when the scan does
                total += each.memory_info().rss
        return total / 1e6

    async def command(self, name: str, **fields: object) -> Any:
        return await self.workspace_execute_command_async(types.ExecuteCommandParams(name, arguments=[fields]))

    async def leave(self, *states: str) -> None:
        """Until the index is in none of these."""
        while not self.status or self.status.state in states:
            await asyncio.sleep(0.01)

    def open(self, path: Path, text: str) -> None:
        item = types.TextDocumentItem(path.as_uri(), "python", 1, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, path: Path, text: str) -> None:
        document = types.VersionedTextDocumentIdentifier(2, path.as_uri())
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, path: Path) -> None:
        self.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(path.as_uri())))


@asynccontextmanager
async def serving(root: Path, **settings: object) -> AsyncIterator[Client]:
    client = Client()
    await client.start_io(str(Path(sys.executable).with_name("fgt-lsp")))
    options = {"download": "always"} | settings
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri(), initialization_options=options)
    )
    client.initialized(types.InitializedParams())
    try:
        yield client
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await LanguageClient.stop(client)
