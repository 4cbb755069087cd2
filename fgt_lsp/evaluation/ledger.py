"""Finished trials, one line each, so that a run resumes where it stopped."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fgt_lsp.errors import UsageError, brief
from fgt_lsp.index.storage.checkpoint import BUILD

FILE = "trials.jsonl"
FORMAT = 1
PIPELINE = BUILD.hex()[:12]  # stands for all of fgt's code and weights. Earlier releases wrote 2, or nothing for 1


@dataclass(frozen=True)
class Entry:
    """`setup` stands for the models and the settings, `code` for the files, and `labels` for the question's."""

    setup: str
    workspace: str
    code: str
    experiment: str = ""
    arm: str = ""
    question: str = ""
    labels: str = ""
    kind: str = ""
    fits: bool = True
    values: dict[str, float] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT
    pipeline: str | int = PIPELINE

    @property
    def is_outdated(self) -> bool:
        return self.pipeline != PIPELINE

    @property
    def key(self) -> tuple[str, ...]:
        return self.workspace, self.experiment, self.arm, self.question


class Ledger:
    """`entries` are the latest with this `setup`, or else outdated ones. No line ever leaves the file."""

    def __init__(self, path: Path, setup: str) -> None:
        self._path = path
        self.entries: dict[tuple[str, ...], Entry] = {}
        content = path.read_bytes() if path.exists() else b""
        self._is_cut = not content.endswith(b"\n") and bool(content)
        for line in content.splitlines():
            with suppress(ValueError, TypeError):  # a line that a kill cut short is only run again
                entry = Entry(**{"pipeline": 1, **json.loads(line)})
                if entry.key not in self.entries if entry.is_outdated else entry.setup == setup:
                    self._keep(entry)

    def add(self, entry: Entry) -> None:
        with self._path.open("ab") as file:
            file.write(b"\n" * self._is_cut + json.dumps(asdict(entry)).encode() + b"\n")
        self._is_cut = False
        self._keep(entry)

    def _keep(self, entry: Entry) -> None:
        self.entries.pop(entry.key, None)  # so that they stay in the order of writing
        self.entries[entry.key] = entry

    def current(self, workspace: str, code: str) -> list[Entry]:
        """Those on this `code` of this `workspace`, and on the latest code of each other."""
        latest = {each.workspace: each.code for each in self.entries.values()} | {workspace: code}
        return [each for each in self.entries.values() if each.code == latest[each.workspace]]


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Sole use of the folder. It ignores itself, or else its answers would be indexed with the code around it."""
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        if (
            folder.is_dir()
            and not (folder / FILE).exists()
            and any(not each.name.startswith(".") for each in folder.iterdir())
        ):
            raise UsageError(f"{folder} holds other files; set --out to a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        (folder / FILE).touch()
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_bytes(b"*\n")
    except Timeout:
        raise UsageError(f"Another run is writing to {folder}; wait for it, or set --out to another folder.") from None
    except OSError as error:
        raise UsageError(f"{folder} cannot be written ({brief(error)}); set --out to another folder.") from error
    try:
        yield
    finally:
        lock.release()
