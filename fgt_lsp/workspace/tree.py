"""What is known of one folder: its entries as last seen, with the editor's buffers over them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable

from fgt_lsp import text
from fgt_lsp.workspace import policy
from fgt_lsp.workspace.folder import Entry, Folder, parent_of, unreadable
from fgt_lsp.workspace.watcher import Watcher

_RULE_NAMES = (".gitignore", ".git", "pyvenv.cfg")


class Tree:
    """Turns "these paths may have changed" into the files to read again. One thread uses it; any may list it."""

    def __init__(self, folder: Folder, watcher: Watcher) -> None:
        self.folder = folder
        self.watcher = watcher
        self._entries: dict[str, Entry] = {}
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        self._left_out: dict[str, str] = {}
        self._buffers: dict[str, str] = {}

    def left_out(self) -> dict[str, str]:
        """Path to reason. A directory ends with a slash and stands for all that it holds."""
        return self._left_out.copy()

    def paths(self) -> list[str]:
        """The files that count by their names. Their content may still leave them out."""
        return [path for path in self._entries if self._counts(path)]

    def is_open(self, path: str) -> bool:
        return path in self._buffers

    def set_buffer(self, path: str, content: str | None) -> None:
        if content is None:
            self._buffers.pop(path, None)
        else:
            self._buffers[path] = content

    def refresh(self, written: Collection[str] = (), moved: Collection[str] = ()) -> list[str]:
        """Look at the disk again, and return the paths whose `read` may have changed.

        `written` paths had only their content changed. `moved` ones may have appeared, gone or changed type; ""
        rescans the whole folder.
        """
        starts = {parent_of(path) for path in (*written, *moved) if path.rpartition("/")[2] in _RULE_NAMES}
        starts.update(path for path in written if path not in self._entries)
        starts.update(path for path in moved if not self._is_still_a_file(path))
        changed = [path for path in (*written, *moved) if self._counts(path)]
        return changed + self._rescan({start for path in starts if (start := self._start_for(path)) is not None})

    def read(self, path: str) -> str | None:
        """The text at `path` now, or None if there is nothing to index there."""
        content = self._buffers.get(path)
        if not self._counts(path) and not (content is not None and self._would_count(path)):
            return None
        reason = None
        if content is None:
            content, reason = self._read_disk(path)
        if reason := reason or self._objection(path, content or ""):
            if path in self._entries:
                self._left_out[path] = reason
            return None
        self._left_out.pop(path, None)
        return content

    def _read_disk(self, path: str) -> tuple[str | None, str | None]:
        # The file may have been swapped for a link or a pipe since it was listed.
        guards = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        try:
            with open(
                self.folder.real_root / path, "rb", opener=lambda name, flags: os.open(name, flags | guards)
            ) as file:
                if os.fstat(file.fileno()).st_size > policy.MAX_FILE_BYTES:
                    return None, policy.TOO_LARGE
                data = file.read()
        except FileNotFoundError:
            return None, None
        except OSError as error:
            return None, unreadable(error)
        return (None, policy.BINARY) if text.is_binary(data) else (text.decode(data), None)

    def _objection(self, path: str, content: str) -> str | None:
        if len(content) > policy.MAX_FILE_BYTES:
            return policy.TOO_LARGE
        if policy.is_minified(content):
            return policy.MINIFIED
        if policy.holds_private_key(content) and not self.folder.user_includes(path):
            return policy.SECRET
        return None

    def _counts(self, path: str) -> bool:
        entry = self._entries.get(path)
        return entry is not None and not entry.is_directory and not entry.reason

    def _is_still_a_file(self, path: str) -> bool:
        now = self.folder.look(path) if self._counts(path) else None
        return now is not None and not now.is_directory and not now.reason

    def _would_count(self, path: str) -> bool:
        """For a buffer that has no file yet."""
        return path not in self._entries and self._start_for(path) is not None and self.folder.would_count(path)

    def _start_for(self, path: str) -> str | None:
        """The topmost unknown path on the way to `path`, or None if it lies in a directory that is left out."""
        while path and parent_of(path) not in self._entries:
            path = parent_of(path)
        parent = self._entries[parent_of(path)] if path else None
        return path if parent is None or (parent.is_directory and not parent.reason) else None

    def _rescan(self, starts: set[str]) -> list[str]:
        starts = {path for path in starts if starts.isdisjoint(_ancestors(path))}
        before = {path: self._entries[path] for start in starts for path in self._below(start)}
        changed = [path for path in self._buffers if path in starts or not starts.isdisjoint(_ancestors(path))]
        for entry in self.folder.walk(sorted(starts)):
            if before.pop(entry.path, None) != entry:
                self._forget(entry.path)
                self._remember(entry)
                changed.append(entry.path)
            if entry.is_directory and not entry.reason:
                self.watcher.watch(entry.path)
        for path in before:
            self._forget(path)
        return changed + list(before)

    def _below(self, start: str) -> list[str]:
        paths = [start] if start in self._entries else []
        for path in paths:
            paths.extend(self._children.get(path, ()))
        return paths

    def _remember(self, entry: Entry) -> None:
        self._entries[entry.path] = entry
        if entry.path:
            self._children[parent_of(entry.path)].add(entry.path)
        if entry.reason:
            self._left_out[_label(entry)] = entry.reason

    def _forget(self, path: str) -> None:
        if (entry := self._entries.pop(path, None)) is None:
            return
        self._left_out.pop(_label(entry), None)
        self._children[parent_of(path)].discard(path)
        if not self._children[parent_of(path)]:
            del self._children[parent_of(path)]
        if entry.is_directory:
            self.watcher.unwatch(path)


def _label(entry: Entry) -> str:
    return f"{entry.path or '.'}/" if entry.is_directory else entry.path


def _ancestors(path: str) -> Iterable[str]:
    while path:
        path = parent_of(path)
        yield path
