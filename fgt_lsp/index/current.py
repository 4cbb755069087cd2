"""The newest snapshot, which two threads replace and any may read or wait for."""

import threading
from collections.abc import Callable

from fgt_lsp.index.snapshot import Snapshot


class Current:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.snapshot = Snapshot()
        # Guards the state of the threads that feed the index, and is notified whenever any of it changes.
        self.condition = threading.Condition()
        self.closed = threading.Event()
        self._writing = threading.Lock()
        self._on_change = on_change

    def replace(self, change: Callable[[Snapshot], Snapshot]) -> None:
        with self._writing:
            self.snapshot = change(self.snapshot)
        self.announce()

    def announce(self) -> None:
        with self.condition:
            self.condition.notify_all()
        self._on_change()
