"""The parts that a configuration calls for, kept in step with it: index, embedder and model."""

import atexit
import gc
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fgt_lsp.engine.configuration import Configuration
from fgt_lsp.errors import FgtError
from fgt_lsp.events import Listener
from fgt_lsp.index.live import LiveIndex
from fgt_lsp.models.answerer import Answerer
from fgt_lsp.models.embedding.embedder import Embedder
from fgt_lsp.models.local import LocalModel
from fgt_lsp.settings.keys import Settings


def collect_garbage_rarely() -> None:
    """For our own programs. An index is millions of objects without cycles, and each full pass over them stalls."""
    gc.set_threshold(100_000, 50, 100)


@dataclass(frozen=True)
class Parts:
    """A request uses one set from start to end."""

    configuration: Configuration
    model: Answerer
    embedder: Embedder | None
    index: LiveIndex

    @property
    def settings(self) -> Settings:
        return self.configuration.settings


class Runtime:
    def __init__(self, configuration: Configuration, listener: Listener, *, watch: bool) -> None:
        self.listener = listener
        self.watch = watch
        self._lock = threading.Lock()
        self._closed = False
        self._parts = self._build(configuration, None, {})
        # A thread that returns from a C++ library, such as RE2, to an interpreter that has ended aborts the process.
        atexit.register(self.close)

    @property
    def parts(self) -> Parts:
        if self._closed:
            raise FgtError("This engine is closed; make a new one.")
        return self._parts

    def replaced(self, parts: Parts) -> bool:
        """Whether other parts with another index took their place. It waits for a change that is under way."""
        with self._lock:
            return self.parts.index is not parts.index

    def switch(self, configuration: Configuration, buffers: Mapping[Path, str]) -> Parts:
        """Replace only the parts that the change touches, and return the old set. A new index starts with `buffers`."""
        with self._lock:
            old = self.parts
            self._parts = self._build(configuration, old, buffers)
        return old

    def retire(self, old: Parts) -> None:
        """Close what `switch` replaced, which can take seconds."""
        if self._parts.model is not old.model:
            old.model.close()
        if self._parts.index is not old.index:
            old.index.close()
        self.listener.changed()

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            self._closed = True
        self._parts.index.stop()
        self._parts.model.close()
        self._parts.index.close()

    def _build(self, new: Configuration, old: Parts | None, buffers: Mapping[Path, str]) -> Parts:
        chosen = new.settings
        same_model = old and old.configuration.model == new.model
        model = old.model if old and same_model else new.new_model(self.listener)
        if isinstance(model, LocalModel):
            model.unload_after = chosen.unload_after
        same_embedder = old and old.configuration.embedder == new.embedder
        embedder = old.embedder if old and same_embedder else new.new_embedder(model, self.listener)
        if old and old.configuration.index == new.index:
            return Parts(new, model, embedder, old.index)
        if old:
            old.index.stop()
        index = LiveIndex(new.folders, chosen, embedder, self.watch, self.listener)
        for path, content in buffers.items():
            index.set_buffer(path, content)
        index.pause(bool(old and old.index.paused))
        index.start()
        return Parts(new, model, embedder, index)
