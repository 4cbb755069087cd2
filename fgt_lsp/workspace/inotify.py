"""Watching on Linux, where each directory costs one of the user's limited inotify watches.

watchdog's recursive observer cannot skip `node_modules`, and its flat one starts a thread per directory. So this uses
the inotify reader beneath both, and watches exactly the directories that count.
"""

import errno
import os
import threading
from pathlib import Path

from watchdog.observers.inotify_c import CallbackId, InotifyConstants, InotifyEvent, InotifyFD, Mask, WatchDescriptor

from fgt_lsp.workspace.folder import child_of
from fgt_lsp.workspace.watcher import OnEvent, Watcher

_MASK = Mask(
    InotifyConstants.IN_MODIFY
    | InotifyConstants.IN_ATTRIB
    | InotifyConstants.IN_CREATE
    | InotifyConstants.IN_DELETE
    | InotifyConstants.IN_MOVE
    | InotifyConstants.IN_DELETE_SELF
    | InotifyConstants.IN_MOVE_SELF
    | InotifyConstants.IN_DONT_FOLLOW
)


class InotifyWatcher(Watcher):
    def __init__(self, root: Path, on_event: OnEvent) -> None:
        self._root = root
        self._on_event = on_event
        self._lock = threading.Lock()
        # A moved directory keeps its descriptor, so for a moment one descriptor can stand for two paths.
        self._watches: dict[str, tuple[WatchDescriptor, CallbackId]] = {}
        self._directories: dict[WatchDescriptor, set[str]] = {}
        self._last_id = 0
        self._reader = InotifyFD()
        self._reader.start()

    def watch(self, directory: str) -> None:
        # Always asks the kernel, because the directory may have been replaced under the same name.
        with self._lock:
            self._last_id += 1
            callback = CallbackId(self._last_id)
            try:
                descriptor = self._reader.add_callback(
                    os.fsencode(os.path.join(self._root, directory)), _MASK, self, callback
                )
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                    self.failure = error
                return
            self._drop(directory)
            if descriptor >= 0:  # watchdog gives -1 for a directory that may not be read
                self._watches[directory] = (descriptor, callback)
                self._directories.setdefault(descriptor, set()).add(directory)

    def unwatch(self, directory: str) -> None:
        with self._lock:
            self._drop(directory)

    def close(self) -> None:
        self._reader.stop()

    def _drop(self, directory: str) -> None:
        if (watch := self._watches.pop(directory, None)) is not None:
            self._reader.remove_callbacks([watch])
            self._directories[watch[0]].discard(directory)
            if not self._directories[watch[0]]:
                del self._directories[watch[0]]

    def on_event(self, event: InotifyEvent) -> None:
        with self._lock:
            directories = list(self._directories.get(event.wd, ()))
        for directory in directories:
            if event.name:
                self._on_event(child_of(directory, os.fsdecode(event.name)), event.is_modify)
            elif not directory:  # any other directory is reported by its parent
                self._on_event("", False)

    def on_events_lost(self) -> None:
        self._on_event("", False)

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        """Nothing to do: the parent's event leads to `unwatch`."""

    def on_queue_overflow(self) -> None:
        """Nothing to do: `on_events_lost` follows."""
