"""Which paths git would ignore, with or without a repository."""

import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import ignore
import ignore.overrides

from fgt_lsp.workspace.policy import TOOL_FOLDERS, VERSION_CONTROL

log = logging.getLogger(__name__)

GIT_SECONDS = 60
# Set inside git hooks, where they would point every call at the hook's repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class Rules(Protocol):
    def ignored(self, paths: Sequence[str]) -> set[str]:
        """Those of `paths` that are ignored now. They are relative to the rules' folder, with forward slashes."""

    def would_ignore(self, path: str) -> bool:
        """The same for a file that does not exist."""


class GitFailed(Exception):
    """git is missing, the folder is no work tree, or git distrusts the repository's owner."""


def _git(folder: Path, *arguments: str, paths: Sequence[str] = ()) -> list[str]:
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            # A repository's config can name a program as its fsmonitor, or as the transport of a lazy fetch.
            ["git", "-C", str(folder), "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", *arguments],
            input=b"".join(os.fsencode(path) + b"\0" for path in paths),
            capture_output=True,
            env=environment | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"},
            timeout=GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(error) from error
    if done.returncode not in (0, 1):  # check-ignore exits with 1 for "none"
        raise GitFailed(done.stderr.decode(errors="replace"))
    return [os.fsdecode(name) for name in done.stdout.split(b"\0") if name]


def _check_ignore(folder: Path, paths: Sequence[str]) -> set[str]:
    # "./" keeps a name that starts with ":" literal. Without --no-index, each path costs a pass over git's index.
    names = _git(folder, "check-ignore", "--no-index", "-z", "--stdin", paths=[f"./{path}" for path in paths])
    return {name.removeprefix("./") for name in names}


def work_tree_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


class GitRules:
    """git's own answer, which includes global excludes and never ignores a tracked file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def ignored(self, paths: Sequence[str]) -> set[str]:
        try:
            matched = _check_ignore(self._folder, paths)
            tracked = _git(self._folder, "ls-files", "-zci", "--exclude-standard") if matched else []
        except GitFailed as error:
            log.info("git cannot list %s, so its .gitignore files are read directly: %s", self._folder, error)
            return PlainRules(self._folder).ignored(paths)
        for path in tracked:
            while path:
                matched.discard(path)
                path = path.rpartition("/")[0]
        return matched

    def would_ignore(self, path: str) -> bool:
        return bool(self.ignored([path]))


class PlainRules:
    """The `.gitignore` files at and below a folder that is no work tree."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def ignored(self, paths: Sequence[str]) -> set[str]:
        # The library can only walk, so a path is ignored when a walk to its depth does not reach it.
        # It also spells names in UTF-8, whatever the locale.
        folder = Path(os.fsencode(self._folder).decode(errors="surrogateescape"))
        pruned = ignore.overrides.OverrideBuilder(folder)
        for name in TOOL_FOLDERS | VERSION_CONTROL:
            pruned.add(f"!**/{name}/*")
        builder = ignore.WalkBuilder(folder).overrides(pruned.build()).require_git(False)
        builder.hidden(False).ignore(False).parents(False).git_global(False).git_exclude(False)
        walk = builder.max_depth(max(path.count("/") for path in paths) + 1).build()
        reached: set[str] = set()
        while True:
            with suppress(ignore.Error, ignore.IOError):  # an unreadable or vanished entry; the walk goes on
                if (entry := next(walk, None)) is None:
                    break
                reached.add(os.fsdecode(str(entry.path()).encode(errors="surrogateescape")))
        return {path for path in paths if os.path.join(self._folder, path.replace("/", os.sep)) not in reached}

    def would_ignore(self, path: str) -> bool:
        # A walk only meets what exists, so it gets a scratch copy of the file and of the rules above it.
        with tempfile.TemporaryDirectory() as scratch, suppress(OSError):
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, path).touch()
            for rules in (directory / ".gitignore" for directory in Path(path).parents):
                if (self._folder / rules).is_file():
                    shutil.copyfile(self._folder / rules, scratch / rules)
            return bool(PlainRules(Path(scratch)).ignored([path]))
        return True


def rules_for(folder: Path) -> Rules:
    """The rules that apply inside `folder`.

    A folder that its enclosing repository ignores was opened on purpose, so it stands on its own.
    """
    folder = folder.resolve()
    top = work_tree_around(folder)
    if top == folder or (top and not GitRules(top).ignored([folder.relative_to(top).as_posix()])):
        return GitRules(folder)
    return PlainRules(folder)
