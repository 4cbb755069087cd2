"""What decides git's ignore rules from outside the watched folders: its index, its excludes, and rules further up."""

from pathlib import Path

from fgt_lsp.workspace.ignore_rules import GitRules

_Stamps = list[tuple[int, int, int] | None]


def _stamps(paths: list[Path]) -> _Stamps:
    stamps: _Stamps = []
    for path in paths:
        try:
            info = path.stat()
            stamps.append((info.st_mtime_ns, info.st_size, info.st_ino))
        except OSError:
            stamps.append(None)
    return stamps


class _Repository:
    def __init__(self, rules: GitRules) -> None:
        self.rules = rules
        self.files = rules.outer_files()
        self.stamps = _stamps(self.files)
        self.tracked = rules.tracked_though_ignored()


class OuterRules:
    """Looking costs a few `stat`s, so it is done before each request, and nothing has to be polled."""

    def __init__(self) -> None:
        self._repositories: dict[str, _Repository] = {}

    def follow(self, directory: str, rules: GitRules) -> None:
        """Call this before `rules` are first asked."""
        if not ((known := self._repositories.get(directory)) and known.files):
            self._repositories[directory] = _Repository(rules)

    def may_have_changed(self) -> bool:
        """Any thread may ask."""
        return any(_stamps(each.files) != each.stamps for each in self._repositories.copy().values())

    def have_changed(self) -> bool:
        """Since the last call. git rewrites its index at each `git status`, which alone changes nothing."""
        changed = False
        for directory, old in self._repositories.copy().items():
            if _stamps(old.files) != old.stamps:
                new = self._repositories[directory] = _Repository(old.rules)
                changed |= (new.files, new.stamps[1:], new.tracked) != (old.files, old.stamps[1:], old.tracked)
        return changed
