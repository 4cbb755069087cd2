"""The thread that turns file events and edits into new snapshots."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from fgt_lsp.chunking.chunker import format_of
from fgt_lsp.errors import brief
from fgt_lsp.events import Listener, Progress
from fgt_lsp.index.current import Current
from fgt_lsp.index.document import Analysis, Document, FileKey, analyse, analysis_key
from fgt_lsp.index.store import Store
from fgt_lsp.settings import WORKSPACE_FILE
from fgt_lsp.workspace.folder import Folder
from fgt_lsp.workspace.tree import Tree
from fgt_lsp.workspace.watcher import Watcher, start_watcher

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.1  # a save or a burst of typing is several events; a waiting request cuts this short
SLICE_SECONDS = 0.2  # the longest that a scan keeps a fresh edit waiting
RESCAN_SECONDS = 2.0  # between looks at a folder that cannot be watched; more if a look takes long
MANY_FILES = 50  # this many changes at once are a scan, with progress, and not an edit


@dataclass
class _Events:
    written: set[FileKey] = field(default_factory=set)
    moved: set[FileKey] = field(default_factory=set)
    buffers: dict[FileKey, str | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.written or self.moved or self.buffers)


class Updater:
    """Read `pending`, `scanning` and `failure` while holding `current.condition`."""

    def __init__(self, folders: Sequence[Folder], watch: bool, current: Current, store: Store, listener: Listener):
        self._current = current
        self._store = store
        self._listener = listener
        self._watch = watch
        self._events = _Events(moved={FileKey(folder.root, "") for folder in folders})
        self._backlog: dict[FileKey, None] = {}  # an ordered set
        self._scan_total = 0
        self._applying = False
        self._failed: dict[FileKey, str] = {}
        self._polled: set[Path] = set()
        self._rescan_seconds = RESCAN_SECONDS
        self.waiting = 0  # requests that wait for `pending` to clear
        self.scanning = True
        self.failure = ""
        self.trees = {
            folder.root: Tree(
                folder, start_watcher(folder.real_root, partial(self._on_event, folder.root)) if watch else Watcher()
            )
            for folder in folders
        }
        self._thread = threading.Thread(target=self._run, name="updater", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    @property
    def pending(self) -> bool:
        """Whether a change that was reported is not in the snapshot yet. A scan's backlog does not count."""
        return bool(self._events or self._applying)

    def left_out(self) -> dict[FileKey, str]:
        listed = {
            FileKey(root, path): why for root, tree in self.trees.items() for path, why in tree.left_out().items()
        }
        return listed | self._failed.copy()

    def set_buffer(self, key: FileKey, content: str | None) -> None:
        with self._current.condition:
            self._events.buffers[key] = content
            self._current.condition.notify_all()

    def rescan(self) -> None:
        for root in self.trees:
            self._on_event(root, "", False)

    def _on_event(self, root: Path, path: str, written: bool) -> None:
        with self._current.condition:
            (self._events.written if written else self._events.moved).add(FileKey(root, path))
            self._current.condition.notify_all()

    def _run(self) -> None:
        while not self._current.closed.is_set():
            try:
                self._step()
            except Exception as error:
                log.exception("The index could not be updated")
                self.failure = f"The index could not be updated ({brief(error)}); reindex, or restart."
                self._listener.notice(self.failure)
                self._backlog.clear()
            with self._current.condition:
                self._applying = False
                self.scanning = bool(self._backlog)
            self._report()
            self._current.announce()
            self._wait_for_work()
        self._backlog.clear()
        self._report()
        for tree in self.trees.values():
            tree.watcher.close()

    def _wait_for_work(self) -> None:
        condition, closed = self._current.condition, self._current.closed
        with condition:
            if self._backlog:
                return
            if condition.wait_for(
                lambda: self._events or closed.is_set(), self._rescan_seconds if self._polled else None
            ):
                condition.wait_for(lambda: self.waiting or closed.is_set(), GATHER_SECONDS)
            else:
                self._events.moved.update(FileKey(root, "") for root in self._polled)

    def _step(self) -> None:
        with self._current.condition:
            events, self._events = self._events, _Events()
            self._applying = bool(events)
        for key, content in events.buffers.items():
            self.trees[key.root].set_buffer(key.path, content)
        changed = [key for root in self.trees for key in self._refresh(root, events)]
        urgent = dict.fromkeys(events.buffers)
        if len(changed) < MANY_FILES:
            urgent.update(dict.fromkeys(changed))
        else:
            self._backlog.update(dict.fromkeys(changed))
            self._scan_total += len(changed)
            self.scanning = True
        deadline = time.monotonic() + SLICE_SECONDS
        changes = self._read(list(urgent))
        while self._backlog and time.monotonic() < deadline:
            batch = list(islice(self._backlog, 16))
            for key in batch:
                del self._backlog[key]
            changes |= self._read(batch)
        if changes:
            self._current.replace(lambda snapshot: snapshot.with_files(changes))
        if any(key.path == WORKSPACE_FILE for key in events.written | events.moved):
            self._listener.settings_changed()

    def _refresh(self, root: Path, events: _Events) -> list[FileKey]:
        tree = self.trees[root]
        written, moved = ([key.path for key in keys if key.root == root] for keys in (events.written, events.moved))
        if not written and not moved:
            return []
        if self.failure and "" in moved:  # nothing that the tree remembers can be trusted to be in the snapshot
            written += tree.paths()
        started = time.monotonic()
        paths = tree.refresh(written, moved)
        if "" in moved:
            self.failure = ""
            self._rescan_seconds = max(RESCAN_SECONDS, 20 * (time.monotonic() - started))
        if self._watch and tree.watcher.failure and root not in self._polled:
            self._polled.add(root)
            self._listener.notice(
                f"{root} cannot be watched ({brief(tree.watcher.failure)}), so changes show later; run `fgt doctor`."
            )
        return [FileKey(root, path) for path in paths]

    def _read(self, keys: list[FileKey]) -> dict[FileKey, Document | None]:
        """The new version of each of these files that differs from the snapshot's."""
        changes: dict[FileKey, Document | None] = {}
        contents: dict[FileKey, tuple[str, bytes]] = {}
        for key in keys:
            self._failed.pop(key, None)
            content, before = self.trees[key.root].read(key.path), self._current.snapshot.find(key)
            if content != (before[0].content if before else None):
                changes[key] = None
                if content is not None:
                    contents[key] = content, analysis_key(content, format_of(key.path))
        stored = self._store.get("analyses", {digest for _, digest in contents.values()})
        fresh: dict[bytes, bytes] = {}
        for key, (content, digest) in contents.items():
            try:
                if digest in stored:
                    analysis = Analysis.from_bytes(stored[digest])
                else:
                    analysis = analyse(content, format_of(key.path))
                    if not self.trees[key.root].is_open(key.path):  # or each keystroke would be stored
                        fresh[digest] = analysis.to_bytes()
                changes[key] = Document(key, content, analysis)
            except Exception as error:  # one file never stops the index
                log.exception("%s could not be chunked", key.path)
                self._failed[key] = f"cannot be chunked: {brief(error)}"
        self._store.put("analyses", fresh)
        return changes

    def _report(self) -> None:
        if self._scan_total:
            done = self._scan_total - len(self._backlog)
            self._listener.progress(Progress("Indexing", "files", done, self._scan_total, not self._backlog))
        if not self._backlog:
            self._scan_total = 0
