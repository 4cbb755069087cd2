"""File system events for one folder. An event only means "look at this path again"."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from watchdog import events

# Called from the watcher's thread with a relative path, and whether only its content changed. "" means everything.
OnEvent = Callable[[str, bool], None]


class Watcher:
    """This base class watches nothing, for commands that end after one request."""

    failure: OSError | None = None  # set when events may be missed, so that the folder has to be polled

    def watch(self, directory: str) -> None:
        """Make sure that changes directly inside `directory` are reported."""

    def unwatch(self, directory: str) -> None:
        """Changes inside `directory` no longer matter."""

    def close(self) -> None:
        """Release every watch."""


class RecursiveWatcher(Watcher, events.FileSystemEventHandler):
    """For macOS and Windows, where one watch covers a tree at no cost per directory."""

    def __init__(self, root: Path, on_event: OnEvent) -> None:
        from watchdog.observers import Observer

        self._root = root
        self._on_event = on_event
        self._observer = Observer()
        kinds = [events.FileCreatedEvent, events.FileDeletedEvent, events.FileModifiedEvent, events.FileMovedEvent]
        others = [events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent, events.EventsLostEvent]
        self._observer.schedule(self, str(root), recursive=True, event_filter=[*kinds, *others])
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # An exception here would silently end the observer's thread.
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if path.is_relative_to(self._root):
                self._on_event(
                    "/".join(path.relative_to(self._root).parts), isinstance(event, events.FileModifiedEvent)
                )

    def close(self) -> None:
        self._observer.stop()


def start_watcher(root: Path, on_event: OnEvent) -> Watcher:
    watcher = Watcher()
    try:
        if sys.platform == "linux":
            from fgt_lsp.workspace.inotify import InotifyWatcher

            watcher = InotifyWatcher(root, on_event)
        else:
            watcher = RecursiveWatcher(root, on_event)
    except OSError as error:
        watcher.failure = error
    return watcher
