"""A program in a real terminal, driven by its keys and read from its screen."""

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

PATIENCE = 90  # seconds


class Terminal:
    def __init__(
        self, command: Sequence[str], folder: Path, variables: Mapping[str, str], size: tuple[int, int] = (170, 45)
    ) -> None:
        self.tmux = ["tmux", "-u", "-f", os.devnull, "-L", f"fgt-{os.getpid()}-{time.monotonic_ns()}"]
        self._variables = {**os.environ, "LC_ALL": "C.UTF-8", "COLORTERM": "truecolor", **variables}
        self._variables.pop("TMUX", None)
        options = ["set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";"]
        self._call(*options, "new", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(folder), "env", *command)
        self.process = psutil.Process(int(self._call("display", "-p", "#{pane_pid}")))

    def _call(self, *arguments: str) -> str:
        command = [*self.tmux, *arguments]
        return subprocess.run(command, env=self._variables, check=True, capture_output=True, encoding="utf-8").stdout

    def press(self, *keys: str) -> None:
        """Keys by tmux's names for them, such as Enter or C-w."""
        for key in keys:
            self._call("send-keys", key)
            time.sleep(0.1 if key == "Escape" else 0)  # or it would be read as Alt with the next key

    def type(self, text: str) -> None:
        self._call("send-keys", "-l", "--", text)

    def enter(self, text: str) -> None:
        self.type(text)
        self.press("Enter")

    @property
    def screen(self) -> str:
        return self._call("capture-pane", "-p")

    def wait(self, pattern: str, *, gone: bool = False, patience: float = PATIENCE) -> str:
        """The first screen that has the pattern, or has it no more."""
        deadline = time.monotonic() + patience
        while bool(re.search(pattern, screen := self.screen)) == gone:
            assert time.monotonic() < deadline, f"{pattern!r} {'stayed' if gone else 'never came'}:\n{screen}"
            time.sleep(0.05)
        return screen

    def close(self) -> None:
        subprocess.run([*self.tmux, "kill-server"], env=self._variables, capture_output=True)
