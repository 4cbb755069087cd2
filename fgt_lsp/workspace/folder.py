"""One workspace folder: walking it, and deciding for each entry whether it counts."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from fgt_lsp.errors import brief
from fgt_lsp.settings import Settings
from fgt_lsp.text import well_formed
from fgt_lsp.workspace import policy
from fgt_lsp.workspace.ignore_rules import Rules, rules_for

_MOUNT_POINT = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT


class Entry(NamedTuple):
    """`path` is relative, with forward slashes, and "" is the folder itself. A `reason` says why it is left out."""

    path: str
    is_directory: bool
    reason: str | None = None
    stamp: tuple[int, ...] = ()  # differs after a write


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def child_of(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory else name


class Folder:
    """Links are never followed, so a walk stays inside the folder and meets each file once."""

    def __init__(self, root: Path, settings: Settings, elsewhere: Collection[Path] = ()) -> None:
        """`elsewhere` holds folders that are not part of this one even if they lie inside: other roots, the cache."""
        self.root = root
        self.real_root = root.resolve()
        self._settings = settings
        self._include = GitIgnoreSpec.from_lines(map(well_formed, settings.include))
        self._exclude = GitIgnoreSpec.from_lines(map(well_formed, settings.exclude))
        inner = (each.resolve() for each in elsewhere)
        self._elsewhere = {relative for each in inner if (relative := self.relative(each))}
        self._rules: dict[str, tuple[str, Rules]] = {}

    @property
    def identity(self) -> object:
        """Equal for folders that hold the same files."""
        chosen = self._settings
        return self.root, chosen.include, chosen.include_trusted, chosen.exclude, self._elsewhere

    def relative(self, path: Path) -> str | None:
        for root in (self.root, self.real_root):
            if path.is_relative_to(root):
                return "/".join(path.relative_to(root).parts)
        return None

    def look(self, path: str) -> Entry | None:
        """What is at `path` on disk, before any rule is applied."""
        try:
            info = os.lstat(os.path.join(self.real_root, path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return Entry(path, False, unreadable(error))
        # Windows junctions look like directories, and can lead anywhere.
        if stat.S_ISLNK(info.st_mode) or getattr(info, "st_reparse_tag", 0) == _MOUNT_POINT:
            return Entry(path, False, policy.LINK)
        if stat.S_ISDIR(info.st_mode):
            return Entry(path, True)
        if not stat.S_ISREG(info.st_mode):
            return Entry(path, False, policy.SPECIAL)
        return Entry(path, False, None, (info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))

    def walk(self, starts: Iterable[str]) -> Iterator[Entry]:
        """Every entry at or below `starts`, whose parents must count. A directory that is left out is not entered.

        A directory is yielded before it is listed, so that a watch set then misses nothing.
        """
        self._rules.clear()  # repositories come and go
        level = list(starts)
        while level:
            entries = self.judge([entry for path in level if (entry := self.look(path))])
            level = []
            for entry in entries:
                yield entry
                if entry.is_directory and not entry.reason:
                    try:
                        with suppress(FileNotFoundError, NotADirectoryError):
                            names = sorted(os.listdir(self.real_root / entry.path))
                            level += (child_of(entry.path, name) for name in names)
                    except OSError as error:
                        yield entry._replace(reason=unreadable(error))

    def judge(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries with their reasons, asking each repository once. What is not ours at all is dropped."""
        ours = [entry for entry in entries if self._is_ours(entry.path)]
        asked: defaultdict[tuple[str, Rules], list[str]] = defaultdict(list)
        for entry in ours:
            if entry.path and not entry.reason:
                top, rules = self._rules_in(parent_of(entry.path))
                asked[top, rules].append(entry.path.removeprefix(child_of(top, "")))
        ignored = {child_of(top, path) for (top, rules), paths in asked.items() for path in rules.ignored(paths)}
        return [
            entry if entry.reason or not entry.path else entry._replace(reason=self._reason(entry, ignored))
            for entry in ours
        ]

    def would_count(self, path: str) -> bool:
        """Whether a file that is not on disk would count if it were saved."""
        if not all(self._is_ours(step) for step in accumulate(path.split("/"), child_of)):
            return False
        top, rules = self._rules_in(parent_of(path))
        ignored = {path} if rules.would_ignore(path.removeprefix(child_of(top, ""))) else set()
        return self._reason(Entry(path, False), ignored) is None

    def user_includes(self, path: str) -> bool:
        return self._settings.include_trusted and self._include.match_file(well_formed(path))

    def _is_ours(self, path: str) -> bool:
        return path.rpartition("/")[2] not in policy.VERSION_CONTROL and path not in self._elsewhere

    def _rules_in(self, directory: str) -> tuple[str, Rules]:
        """The innermost repository around `directory`, or the root, with its rules."""
        if directory not in self._rules:
            path = self.real_root / directory
            is_top = not directory or os.path.exists(path / ".git")
            self._rules[directory] = (directory, rules_for(path)) if is_top else self._rules_in(parent_of(directory))
        return self._rules[directory]

    def _reason(self, entry: Entry, ignored: set[str]) -> str | None:
        path = entry.path + "/" if entry.is_directory else entry.path
        spelled = well_formed(path)  # as a pattern spells it, whatever the locale
        if self._exclude.match_file(spelled) and not (entry.is_directory and self._exception_below(spelled[:-1])):
            return policy.EXCLUDED
        included = self._include.match_file(spelled) or (entry.is_directory and self._included_below(spelled[:-1]))
        if included and self._settings.include_trusted:
            return None
        if entry.path in ignored:
            return policy.IGNORED
        if policy.is_secret(entry.path, entry.is_directory):
            return policy.SECRET
        if included:
            return None
        if not policy.TOOL_FOLDERS.isdisjoint(path.split("/")[:-1]):
            return policy.TOOL_FOLDER
        if entry.is_directory:
            return policy.TOOL_FOLDER if os.path.exists(self.real_root / path / "pyvenv.cfg") else None
        return policy.GENERATED if policy.is_generated(path) else None

    def _included_below(self, directory: str) -> bool:
        return any(_leads_into(pattern, directory) for pattern in self._settings.include)

    def _exception_below(self, directory: str) -> bool:
        return any(_leads_into(line[1:], directory) for line in self._settings.exclude if line.startswith("!"))


def unreadable(error: OSError) -> str:
    return f"cannot be read: {brief(error)}"


def _leads_into(pattern: str, directory: str) -> bool:
    """Whether `pattern` spells a path through `directory`. As in git, a bare name opens no closed directory."""
    steps = well_formed(pattern).strip("/").split("/")[:-1]
    for step, name in zip([*steps, None], directory.split("/"), strict=False):
        if step == "**":
            return True
        if step is None or not fnmatchcase(name, step):
            return False
    return True
