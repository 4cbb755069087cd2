"""One client's state: its unsaved buffers, its conversations, and how long its requests wait for the index."""

import threading
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from fgt_lsp.answering.context.prompt import MAX_TURNS, Turn
from fgt_lsp.engine.configuration import Configuration
from fgt_lsp.engine.runtime import Parts, Runtime
from fgt_lsp.errors import FgtError, UsageError
from fgt_lsp.events import check
from fgt_lsp.history.messages import MessageIndex
from fgt_lsp.history.repository import Repository
from fgt_lsp.index.view import View
from fgt_lsp.question.query import parse

REMEMBERED_ANSWERS = 200
MESSAGES_DELAY_SECONDS = 3
FEW_VECTORS = 200  # a request waits for so few, which take about two seconds
STOPPED = "The index has stopped, so it would not follow the files; restart."


class Patience(NamedTuple):
    """The seconds that a request waits for the index to catch up. None is no limit."""

    files: float | None = None
    stored_vectors: float | None = None
    new_vectors: float = 10
    skims: bool = False  # whether, in a long scan, the files that hold the question's words will do


class Conversations:
    """The turns up to each of the latest answers, by the answer's id."""

    def __init__(self) -> None:
        self._turns: OrderedDict[str, list[Turn]] = OrderedDict()
        self._numbers = count(1)
        self._lock = threading.Lock()

    def new_id(self) -> str:
        """A name for an answer that no remembered one has."""
        with self._lock:
            return next(name for number in self._numbers if (name := f"a{number}") not in self._turns)

    def turns(self, id: str) -> list[Turn]:
        """Empty if that answer is not remembered."""
        with self._lock:
            return self._turns.get(id, [])

    def remember(self, id: str, turns: list[Turn]) -> None:
        with self._lock:
            self._turns.pop(id, None)
            self._turns[id] = turns[-MAX_TURNS:]
            if len(self._turns) > REMEMBERED_ANSWERS:
                self._turns.popitem(last=False)


class Session:
    """Any thread may use it. `search_patience` applies to every request but a question to the model."""

    search_patience = ask_patience = Patience()

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.conversations = Conversations()
        self._buffers: dict[Path, str] = {}
        self._lock = threading.Lock()
        self.messages = MessageIndex()
        if runtime.watch:
            threading.Thread(target=self._index_messages, name="commits", daemon=True).start()

    def _index_messages(self) -> None:
        """Once, after the first scan, so that it delays no search. A request does what is left, and reports faults."""
        with suppress(FgtError):
            time.sleep(MESSAGES_DELAY_SECONDS)
            while (parts := self.runtime.parts).index.state()[0] == "scanning":
                time.sleep(MESSAGES_DELAY_SECONDS)
            for folder in parts.index.folders:
                self.messages.of(Repository.around(folder), parts.settings.max_commits, threading.Event())

    def set_buffer(self, path: Path, content: str | None) -> None:
        """An editor's text for a file, which wins over the disk until it is set to None."""
        with self._lock:
            if content is None:
                self._buffers.pop(path, None)
            else:
                self._buffers[path] = content
            self.runtime.parts.index.set_buffer(path, content)

    def configure(self, configuration: Configuration) -> None:
        with self._lock:
            old = self.runtime.switch(configuration, self._buffers)
        self.runtime.retire(old)

    def files(self, cancel: threading.Event) -> View:
        """For a request that needs no vectors. The view is complete once it has every file."""
        _, view = self.read(Patience(self.ask_patience.files, 0, 0), cancel)
        return replace(view, complete=view.has_all_files)

    def read(self, patience: Patience, cancel: threading.Event, text: str = "") -> tuple[Parts, View]:
        """A view that has caught up as far as `patience` goes. `text` is the question."""
        while True:
            check(cancel)
            configuration = self.runtime.parts.configuration
            if any(each.is_replaced for each in self.runtime.parts.index.folders):
                self.configure(configuration.for_roots([each.root for each in configuration.folders]))
            parts = self.runtime.parts
            index = parts.index
            skims = patience.skims and index.state()[0] == "scanning"
            index.await_files(patience.files, cancel, parse(text).stems if skims else ())
            index.await_stored_vectors(patience.stored_vectors, cancel)
            if 0 < index.missing_vectors <= FEW_VECTORS:
                index.await_vectors(patience.new_vectors, cancel)
            if not index.closed:
                break
            if not self.runtime.replaced(parts):
                raise FgtError(STOPPED)
        state, message = index.state()
        if state == "error" and not index.snapshot.chunk_count:
            raise FgtError(message)
        # A caller who waited for the embedder learns of a wrong name here. An editor has been told, and goes on.
        if patience.stored_vectors is None and isinstance(failure := index.embedder_failure, UsageError):
            raise failure
        return parts, View(index, *index.read())
