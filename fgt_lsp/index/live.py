"""The index as the engine uses it: a snapshot to read, and ways to wait for a better one."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from fgt_lsp.errors import FgtError
from fgt_lsp.events import POLL_SECONDS, Listener, check
from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.current import Current
from fgt_lsp.index.data.document import FileKey
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.storage import checkpoint
from fgt_lsp.index.storage.checkpointer import Checkpointer
from fgt_lsp.index.storage.store import Store
from fgt_lsp.index.update.embedding import Embedding
from fgt_lsp.index.update.updater import LONG_SCAN_FILES, Updater
from fgt_lsp.models.embedding.embedder import Embedder
from fgt_lsp.results import IndexState, Skipped
from fgt_lsp.settings.keys import Settings
from fgt_lsp.text import well_formed
from fgt_lsp.workspace import policy
from fgt_lsp.workspace.folder import Folder

CLOSE_SECONDS = 2.0
CHECKPOINT_SECONDS = 10.0  # closing waits this long for one that is being written


class LiveIndex:
    def __init__(
        self, folders: Sequence[Folder], settings: Settings, embedder: Embedder | None, watch: bool, listener: Listener
    ) -> None:
        self.folders = folders
        self._skipped: tuple[list[dict[str, str]], list[Skipped]] = [], []
        self._current = Current(listener.changed)
        self._store = Store(settings.cache_dir, settings.cache_mb * 10**6, listener.notice)
        path = checkpoint.path_for(settings.cache_dir, folders, settings.embedder)
        checkpointer = Checkpointer(path, [folder.root for folder in folders], self._current, self._store)
        self._updater = Updater(folders, watch, self._current, self._store, checkpointer, listener)
        self._embedding = embedder and Embedding(embedder, self._updater, self._current, self._store, listener)

    def start(self) -> None:
        self._updater.start()
        if self._embedding:
            self._embedding.start()

    def stop(self) -> None:
        """Tell the threads to end, without waiting for them."""
        self._current.closed.set()
        self._current.announce()

    def close(self) -> None:
        self.stop()
        self._updater.join(CHECKPOINT_SECONDS)
        if self._embedding:
            self._embedding.join(CLOSE_SECONDS)
        self._store.close()

    @property
    def snapshot(self) -> Snapshot:
        return self._current.snapshot

    @property
    def closed(self) -> bool:
        return self._current.closed.is_set()

    @property
    def has_embedder(self) -> bool:
        return self._embedding is not None

    @property
    def embedder_identity(self) -> str:
        return self._embedding.identity if self._embedding else ""

    @property
    def embedder_failure(self) -> FgtError | None:
        return self._embedding.failure if self._embedding else None

    def read(self) -> tuple[Snapshot, bool, bool]:
        """The newest snapshot, whether it has every file and vector, and whether it has every file."""
        with self._current.condition:
            scanned = not (self._updater.scanning or self._updater.failure)
            snapshot = self.snapshot
        if not (self._embedding and snapshot.chunk_count):
            return snapshot, scanned, scanned
        # A checkpoint brings its vectors, but a question has none until the embedder is ready.
        is_embedded = bool(self._embedding.identity) and snapshot.embedded_count == snapshot.chunk_count
        return snapshot, scanned and is_embedded, scanned

    def state(self) -> tuple[IndexState, str]:
        """With what is wrong. Without its embedder the index is ready for keywords, and never complete."""
        with self._current.condition:
            trouble, scanning = self._updater.failure, self._updater.scanning
        if trouble or scanning:
            return "error" if trouble else "scanning", trouble
        if failure := self.embedder_failure:
            return "ready", str(failure)
        return "ready" if self.read()[1] else "embedding", ""

    @property
    def missing_vectors(self) -> int:
        """How many the embedder is working on. 0 while it is not ready."""
        snapshot = self.snapshot
        return snapshot.chunk_count - snapshot.embedded_count if self._embedding and self._embedding.identity else 0

    @property
    def paused(self) -> bool:
        return bool(self._embedding and self._embedding.paused)

    def pause(self, paused: bool) -> None:
        if self._embedding:
            self._embedding.pause(paused)

    def left_out(self) -> dict[FileKey, str]:
        return self._updater.left_out()

    def skipped(self) -> list[Skipped]:
        """Without what git ignores. A status is made several times a second, and this seldom changes."""
        now, (before, skipped) = [tree.left_out() for tree in self._updater.trees.values()], self._skipped
        if now != before:
            listed = sorted(each for paths in now for each in paths.items() if each[1] != policy.IGNORED)
            self._skipped = now, (skipped := [Skipped(well_formed(path), reason) for path, reason in listed])
        return skipped.copy()

    def key_for(self, path: Path) -> FileKey | None:
        """The innermost folder that holds an absolute path."""
        for candidate in (path, path.resolve()):
            keys = [FileKey(each.root, name) for each in self.folders if (name := each.relative(candidate)) is not None]
            if keys:
                return min(keys, key=lambda key: len(key.path))
        return None

    def set_buffer(self, path: Path, content: str | None) -> None:
        if (key := self.key_for(path)) and key.path:
            self._updater.set_buffer(key, content)

    def rescan(self) -> None:
        self._updater.rescan()
        if self._embedding:
            self._embedding.retry()

    def embed_question(self, question: str, cancel: threading.Event) -> Floats | None:
        """None while there is no embedder to ask."""
        return self._embedding.embed_question(question, cancel) if self._embedding else None

    def quiet(self) -> AbstractContextManager[None]:
        """No chunk is embedded inside this."""
        return self._embedding.quiet() if self._embedding else nullcontext()

    def await_edits(self, seconds: float | None, cancel: threading.Event) -> None:
        self._await(lambda: not self._updater.pending, seconds, cancel)

    def await_files(self, seconds: float | None, cancel: threading.Event, stems: Collection[str] = ()) -> None:
        """With `stems`, a long scan is waited for only until the files that are likeliest to hold them are in."""
        updater = self._updater
        updater.check_rules()
        if stems:
            updater.hurry(stems)

        def ready() -> bool:
            return not updater.pending and (
                not updater.scanning or (bool(stems) and updater.backlog >= LONG_SCAN_FILES)
            )

        self._await(ready, seconds, cancel)

    def await_stored_vectors(self, seconds: float | None, cancel: threading.Event) -> None:
        """Until the embedder is ready, and the vectors of earlier runs are back."""
        embedding = self._embedding
        if embedding and self.snapshot.chunk_count:
            self._await(lambda: embedding.restored or bool(embedding.failure), seconds, cancel)

    def await_vectors(self, seconds: float | None, cancel: threading.Event) -> None:
        """Until every chunk has its vector. The stored ones come first, and `seconds` applies to each of the two."""
        self.await_stored_vectors(seconds, cancel)
        self._await(lambda: self._has_vectors() or self.paused, seconds, cancel)

    def _has_vectors(self) -> bool:
        """Or all that it will get."""
        snapshot = self.snapshot
        return not self._embedding or bool(self._embedding.failure) or snapshot.embedded_count == snapshot.chunk_count

    def _await(self, ready: Callable[[], bool], seconds: float | None, cancel: threading.Event) -> None:
        deadline = float("inf") if seconds is None else time.monotonic() + seconds
        with self._current.condition:
            if ready():
                return
            self._updater.waiting += 1
            self._current.condition.notify_all()
            try:
                while not (ready() or self.closed) and time.monotonic() < deadline:
                    check(cancel)
                    self._current.condition.wait(POLL_SECONDS)
            finally:
                self._updater.waiting -= 1
