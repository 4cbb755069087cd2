"""Progress and notices on standard error: bars on a terminal, and a few plain lines elsewhere."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

from fgt_lsp.errors import FgtError, UsageError
from fgt_lsp.events import Listener, Progress
from fgt_lsp.results import Hit
from fgt_lsp.text import printable

if TYPE_CHECKING:
    import rich.progress

LINE_SECONDS = 5  # between plain lines on one piece of work


class Reporter(Listener):
    def __init__(self, *, needs_vectors: bool) -> None:
        self._needs_vectors = needs_vectors
        self._lock = threading.RLock()
        self._said: set[str] = set()
        self._hidden = False
        self._running: dict[str, Progress] = {}
        self._next_line: dict[str, float] = {}
        self._bars = _bars() if sys.stderr.isatty() else None
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()

    def hide(self) -> None:
        """Results follow, so no progress is shown any more."""
        with self._lock:
            self._hidden = True
            if self._bars and self._bars.live.is_started:
                self._bars.stop()

    def show(self) -> None:
        """A new request begins, which may need the same notices again, and may wait for work that began unseen."""
        with self._lock:
            self._hidden = False
            self._said.clear()
            while self._bars and self._tasks:
                self._bars.remove_task(self._tasks.popitem()[1])
            for progress in list(self._running.values()):
                self.progress(progress)

    def notice(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self._line(f"fgt: {message}")

    def embedder_failed(self, error: FgtError) -> None:
        if not (self._needs_vectors or isinstance(error, UsageError)):  # else it ends the command, and is said then
            super().embedder_failed(error)

    def reading(self, chunks: list[Hit]) -> None:
        with self._lock:
            if chunks and self._bars and not self._hidden:
                self._draw(self._bars, Progress(f"Reading {len(chunks)} chunks"))

    def progress(self, progress: Progress) -> None:
        with self._lock:
            self._running[progress.title] = progress
            if progress.finished:
                del self._running[progress.title]
            if self._hidden:
                return
            if self._bars:
                self._draw(self._bars, progress)
                return
            # Quick work passes without a word, but a download is always announced.
            now = time.monotonic()
            due = self._next_line.setdefault(progress.title, now if progress.unit == "bytes" else now + LINE_SECONDS)
            if now >= due and not progress.finished:
                self._next_line[progress.title] = now + LINE_SECONDS
                self._line(f"{progress.title}: {progress.amount}")

    def _draw(self, bars: "rich.progress.Progress", progress: Progress) -> None:
        if progress.title not in self._tasks:
            self._tasks[progress.title] = bars.add_task(printable(progress.title), total=None, amount="")
        task = self._tasks[progress.title]
        bars.update(task, completed=progress.done, total=progress.total or None, amount=progress.amount)
        if progress.finished:
            bars.remove_task(self._tasks.pop(progress.title))
        else:
            bars.start()

    def _line(self, text: str) -> None:
        if self._bars and self._bars.live.is_started:
            self._bars.console.out(printable(text), highlight=False)
        else:
            print(printable(text), file=sys.stderr, flush=True)


def _bars() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.fields[amount]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
