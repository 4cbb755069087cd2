"""The parts that the folders and settings call for, kept in step with them: index, embedder and model."""

import gc
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fgt_lsp import settings
from fgt_lsp.errors import FgtError, UsageError
from fgt_lsp.events import Listener
from fgt_lsp.index.live import LiveIndex
from fgt_lsp.models import hub
from fgt_lsp.models.answerer import Answerer
from fgt_lsp.models.encoder import Embedder, Encoder, Probe
from fgt_lsp.models.local import LocalModel, ModelChoice
from fgt_lsp.models.remote import RemoteChoice, RemoteEncoder, RemoteModel
from fgt_lsp.settings import Settings
from fgt_lsp.workspace.folder import Folder


def collect_garbage_rarely() -> None:
    """For our own programs. An index is millions of objects without cycles, and each full pass over them stalls."""
    gc.set_threshold(100_000, 50, 100)


@dataclass(frozen=True)
class Configuration:
    """The first folder's `settings` apply to all, but each has its own `include` and `exclude`.

    What `errors` and `warnings` name is left out of it. If it is `unattended`, nobody can agree to a large download.
    """

    settings: Settings
    folders: list[Folder] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unattended: bool = False

    @classmethod
    def read(cls, roots: Sequence[Path], given: Mapping[str, object], source: str) -> "Configuration":
        """`given` holds flags or client settings, and `source` names them in messages."""
        errors: list[str] = []
        distinct: dict[Path, Path] = {}
        for root in (Path(os.path.abspath(each)) for each in roots):
            if not os.path.isdir(root):
                errors.append(f"There is no folder {root}; name the folder that holds the code.")
            elif not os.access(root, os.R_OK | os.X_OK):
                errors.append(f"{root} cannot be read; check its permissions.")
            else:
                distinct.setdefault(root.resolve(), root)
        loaded = [settings.load(root, given, source) for root in distinct.values() or [None]]
        elsewhere = [*distinct, loaded[0].settings.cache_dir]
        folders = [Folder(root, own.settings, elsewhere) for root, own in zip(distinct.values(), loaded, strict=False)]
        errors += dict.fromkeys(error for each in loaded for error in each.errors)
        warnings = list(dict.fromkeys(warning for each in loaded for warning in each.warnings))
        return cls(loaded[0].settings, folders, errors, warnings)

    def checked(self) -> "Configuration":
        if self.errors:
            raise UsageError(self.errors[0])
        return self

    @property
    def model(self) -> ModelChoice | RemoteChoice:
        chosen = self.settings
        if chosen.endpoint:
            return RemoteChoice(chosen.endpoint, chosen.model, chosen.endpoint_timeout)
        download = hub.UNATTENDED if self.unattended and chosen.download == "ask" else chosen.download
        return ModelChoice(chosen.model, chosen.device, chosen.precision, download)

    @property
    def embedder(self) -> object:
        """Equal for configurations that can share an embedder."""
        chosen = self.settings
        if chosen.embedder == "probe":
            return (self.model, chosen.ranker)
        return (chosen.embedder, chosen.download, chosen.embedding_endpoint)

    def new_model(self, listener: Listener) -> Answerer:
        if isinstance(choice := self.model, RemoteChoice):
            return RemoteModel(choice, listener)
        return LocalModel(choice, self.settings.unload_after, listener)

    def new_embedder(self, model: Answerer, listener: Listener) -> Embedder | None:
        chosen = self.settings
        if chosen.embedder == "none":
            return None
        if chosen.embedder == "probe":
            assert isinstance(model, LocalModel)
            return Probe(model, pools_questions=chosen.ranker != "paper")
        if chosen.embedding_endpoint:
            name = None if chosen.embedder == Settings.embedder else chosen.embedder
            return RemoteEncoder(chosen.embedding_endpoint, name)
        return Encoder(chosen.embedder, chosen.download, listener)

    @property
    def index(self) -> object:
        """Equal for configurations that can share an index."""
        return (
            self.embedder,
            self.settings.cache_dir,
            self.settings.cache_mb,
            [folder.identity for folder in self.folders],
        )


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
        self._buffers: dict[Path, str] = {}
        self._closed = False
        self._parts = self._build(configuration, None)

    @property
    def parts(self) -> Parts:
        if self._closed:
            raise FgtError("This engine is closed; make a new one.")
        return self._parts

    def configure(self, configuration: Configuration) -> None:
        """Replace only the parts that the change touches. The store makes a new index cheap."""
        with self._lock:
            old = self.parts
            self._parts = self._build(configuration, old)
        if self._parts.model is not old.model:
            old.model.close()
        if self._parts.index is not old.index:
            old.index.close()
        self.listener.changed()

    def set_buffer(self, path: Path, content: str | None) -> None:
        """An editor's text for a file, which wins over the disk until it is set to None."""
        with self._lock:
            if content is None:
                self._buffers.pop(path, None)
            else:
                self._buffers[path] = content
            self._parts.index.set_buffer(path, content)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._parts.index.stop()
        self._parts.model.close()
        self._parts.index.close()

    def _build(self, new: Configuration, old: Parts | None) -> Parts:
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
        for path, content in self._buffers.items():
            index.set_buffer(path, content)
        index.pause(bool(old and old.index.paused))
        index.start()
        return Parts(new, model, embedder, index)
