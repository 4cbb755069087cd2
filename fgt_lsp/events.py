"""How the parts tell a face (command line or editor) what is going on, and how a face stops them."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from fgt_lsp.errors import Cancelled, FgtError

POLL_SECONDS = 0.02  # how often a waiting request looks whether it was cancelled


def check(cancel: threading.Event) -> None:
    if cancel.is_set():
        raise Cancelled


@dataclass(frozen=True)
class Progress:
    """One piece of long work, identified by its title. `total` is 0 when it is unknown."""

    title: str
    unit: Literal["files", "chunks", "bytes", "trials", ""] = ""
    done: int = 0
    total: int = 0
    finished: bool = False
    seconds_left: float = 0

    @property
    def amount(self) -> str:
        if self.unit == "bytes":
            return f"{size_in_words(self.done)} of {size_in_words(self.total)}"
        left = f", about {math.ceil(self.seconds_left / 60):,} min left" if self.seconds_left else ""
        return f"{self.done:,} of {self.total:,} {self.unit}{left}" if self.total else ""


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


class Listener:
    """Receives events from any thread, and must return quickly. This base class ignores them all."""

    def notice(self, message: str) -> None:
        """Something that the user should hear once."""

    def progress(self, progress: Progress) -> None:
        """Long work began, advanced or ended."""

    def changed(self) -> None:
        """The status may have changed."""

    def settings_changed(self) -> None:
        """A workspace's settings file was saved or removed."""

    def embedder_failed(self, error: FgtError) -> None:
        """Search goes on without vectors."""
        self.notice(f"Searching by keywords alone: {error}")

    def allow_download(self, name: str, size: int) -> bool:
        """Whether to fetch `size` bytes of a model when `download` is "ask". This call may block."""
        return True

    def offer(self, better: str, kept: str) -> bool:
        """Whether to fetch a `better` model than the one on disk. This call may block."""
        self.notice(
            f"{better} answers better on this machine than {kept}, which is used; "
            f"ask once with `--set download=always` to fetch it, or set `model` to {kept} to keep that."
        )
        return False


class LoggingListener(Listener):
    def notice(self, message: str) -> None:
        logging.getLogger("fgt_lsp").warning("%s", message)


@contextmanager
def working(listener: Listener, progress: Progress) -> Iterator[Callable[[int, int], None]]:
    """Report a piece of work from its start to its end, however it ends. Yields `report(done, total)`."""
    listener.progress(progress)
    try:
        yield lambda done, total: listener.progress(replace(progress, done=done, total=total))
    finally:
        listener.progress(replace(progress, finished=True))
