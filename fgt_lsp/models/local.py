"""The answering model as the server sees it: chosen, fetched, loaded at the first need, and unloaded when idle."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from fgt_lsp.errors import Cancelled, FgtError
from fgt_lsp.events import POLL_SECONDS, Listener, Progress, check, working
from fgt_lsp.models import hub
from fgt_lsp.models.process import Process
from fgt_lsp.models.protocol import Generated, Hardware, Loaded, Message, Pooling, Sampling
from fgt_lsp.results import ModelState, ModelStatus

log = logging.getLogger(__name__)

LARGE_MODEL = "Qwen/Qwen2.5-7B-Instruct"
LARGE_MODEL_BYTES = 18 * 10**9  # 15.2 GB of bfloat16 weights, and room for the prompt
SMALL_MODELS = ("Qwen/Qwen2.5-Coder-1.5B-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct")


@dataclass(frozen=True)
class ModelChoice:
    """The settings that take a new process to change."""

    name: str
    device: str
    precision: str
    download: str


def candidates(name: str, hardware: Hardware) -> list[str]:
    """The models that `name` may stand for, best first."""
    if name != "auto":
        return [name]
    has_room = hardware["device"] == "cuda" and hardware["free_bytes"] >= LARGE_MODEL_BYTES
    return [LARGE_MODEL, *SMALL_MODELS] if has_room else list(SMALL_MODELS)


def inspect_hardware(device: str) -> Hardware:
    process = Process(lambda _: None)
    try:
        return cast(Hardware, process.call("hardware", {"device": device}, threading.Event()))
    finally:
        process.stop()


@dataclass(frozen=True)
class Session:
    """Sole use of the loaded model. `identity` differs whenever its hidden states would."""

    name: str
    identity: str
    device: str
    window: int
    process: Process
    cancel: threading.Event

    def count(self, texts: list[str]) -> list[int]:
        """The tokens in each plain text."""
        return cast(list[int], self.process.call("count", {"texts": texts}, self.cancel))

    def measure(self, messages: list[Message]) -> int:
        """The tokens in a whole prompt, the chat template's included."""
        return cast(int, self.process.call("measure", {"messages": messages}, self.cancel))

    def generate(self, messages: list[Message], sampling: Sampling, on_text: Callable[[str], None]) -> Generated:
        arguments = {"messages": messages, "sampling": sampling}
        return cast(Generated, self.process.call("generate", arguments, self.cancel, on_text))

    def probe(self, text: str, pooling: Pooling) -> list[float]:
        return cast(list[float], self.process.call("probe", {"text": text, "pooling": pooling}, self.cancel))


class LocalModel:
    def __init__(self, choice: ModelChoice, unload_after: float, listener: Listener) -> None:
        self.choice = choice
        self.unload_after = unload_after
        self.status = ModelStatus(choice.name, "unloaded", choice.device)
        self._listener = listener
        self._turn = threading.Lock()  # held for a session
        self._guard = threading.RLock()  # held to change the fields below, or the status
        self._process: Process | None = None
        self._loaded: tuple[str, Loaded] | None = None
        self._timer: threading.Timer | None = None
        self._closed = False

    @contextmanager
    def session(self, cancel: threading.Event) -> Iterator[Session]:
        """Wait for the model to be free, and load it if need be."""
        while not self._turn.acquire(timeout=POLL_SECONDS):
            check(cancel)
        try:
            check(cancel)
            if self._timer:
                self._timer.cancel()
            with self._guard:
                process, ready = self._process, self._loaded
            if process is None or ready is None:
                process, ready = self._start(cancel)
            yield Session(self.status.name, ready[0], ready[1]["device"], ready[1]["window"], process, cancel)
        finally:
            self._timer = threading.Timer(self.unload_after, self._unload_if_idle)
            self._timer.daemon = True
            if self._process:
                self._timer.start()
            self._turn.release()

    def unload(self, state: ModelState = "unloaded") -> None:
        """Returns once the memory is free. A session that is under way fails with a message."""
        with self._guard:
            process, self._process, self._loaded = self._process, None, None
            if process:
                process.stop()
            self._announce(state)

    def close(self) -> None:
        with self._guard:
            self._closed = True
            if self._timer:
                self._timer.cancel()
            self.unload()

    def _unload_if_idle(self) -> None:
        if self._turn.acquire(blocking=False):
            try:
                self.unload()
            finally:
                self._turn.release()

    def _start(self, cancel: threading.Event) -> tuple[Process, tuple[str, Loaded]]:
        try:
            if self.choice.name != "auto":  # a wrong name fails before torch is imported
                folder = self._fetch([self.choice.name], cancel)
            with self._guard:
                if self._closed:
                    raise Cancelled
                process = self._process = Process(self._on_exit)
                self._announce("loading")
            with working(self._listener, Progress("Starting the model's process")):
                hardware = process.call("hardware", {"device": self.choice.device}, cancel, interruptible=False)
            if self.choice.name == "auto":
                folder = self._fetch(candidates("auto", hardware), cancel)
            self._announce("loading")
            arguments = {"folder": str(folder), "device": self.choice.device, "precision": self.choice.precision}
            with working(self._listener, Progress(f"Loading {self.status.name}")):
                loaded: Loaded = process.call("load", arguments, cancel, interruptible=False)
            if loaded["device"] != hardware["device"]:
                self._listener.notice(
                    f"{self.status.name} does not fit the GPU's free memory and runs on the CPU; "
                    "free some, or set `model` to a smaller one."
                )
            ready = (f"{hub.fingerprint(folder, hub.DECODER)} {loaded['device']} {loaded['precision']}", loaded)
            with self._guard:
                if self._process is process:
                    self._loaded = ready
                    self._announce("ready", device=loaded["device"])
            return process, ready
        except BaseException as error:
            failed = isinstance(error, Exception) and not isinstance(error, Cancelled)
            self.unload("error" if failed and self.status.state != "unloaded" else "unloaded")
            raise

    def _fetch(self, names: list[str], cancel: threading.Event) -> Path:
        """The first that is on disk, or else the first that the hub gives out."""
        self._announce("loading")
        for name in names:
            if folder := hub.on_disk(name, hub.DECODER):
                self._announce("loading", name=name)
                return folder
        for name, following in zip(names, [*names[1:], None], strict=True):
            self._announce("downloading", name=name)
            try:
                return hub.download(name, hub.DECODER, self.choice.download, self._listener, cancel)
            except hub.Refused:
                if following is None:
                    raise
                self._listener.notice(f"The hub does not give out {name}, so `auto` moves on to {following}.")
        raise FgtError("There is no model to choose from; set `model`.")

    def _on_exit(self, process: Process) -> None:
        with self._guard:
            if self._process is process:
                self._process = self._loaded = None
                self._announce("unloaded" if process.stopped else "error")

    def _announce(self, state: ModelState, *, name: str = "", device: str = "") -> None:
        status = ModelStatus(name or self.status.name, state, device or self.status.device)
        if status != self.status:
            self.status = status
            log.info("%s is %s (%s)", status.name, state, status.device)
            self._listener.changed()
