"""The folders and settings of one engine, and which model and embedder they call for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fgt_lsp.errors import UsageError
from fgt_lsp.events import Listener
from fgt_lsp.models import hub
from fgt_lsp.models.answerer import Answerer
from fgt_lsp.models.embedding.embedder import Embedder
from fgt_lsp.models.embedding.encoder import Encoder
from fgt_lsp.models.embedding.probe import Probe
from fgt_lsp.models.local import LocalModel, ModelChoice
from fgt_lsp.models.remote.encoder import RemoteEncoder
from fgt_lsp.models.remote.model import RemoteChoice, RemoteModel
from fgt_lsp.settings import sources
from fgt_lsp.settings.keys import Settings
from fgt_lsp.workspace.folder import Folder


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
    embeds: bool = True  # false for a command that needs no vectors
    given: Mapping[str, object] = field(default_factory=dict)
    source: str = ""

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
        loaded = [sources.load(root, given, source) for root in distinct.values() or [None]]
        elsewhere = [*distinct, loaded[0].settings.cache_dir]
        folders = [Folder(root, own.settings, elsewhere) for root, own in zip(distinct.values(), loaded, strict=False)]
        errors += dict.fromkeys(error for each in loaded for error in each.errors)
        warnings = list(dict.fromkeys(warning for each in loaded for warning in each.warnings))
        return cls(loaded[0].settings, folders, errors, warnings, given=given, source=source)

    def for_roots(self, roots: Sequence[Path]) -> "Configuration":
        return replace(self.read(roots, self.given, self.source), unattended=self.unattended, embeds=self.embeds)

    def checked(self) -> "Configuration":
        if self.errors:
            raise UsageError(self.errors[0])
        return self

    @property
    def model(self) -> ModelChoice | RemoteChoice:
        chosen = self.settings
        if chosen.endpoint:
            return RemoteChoice(chosen.endpoint, chosen.model, chosen.endpoint_timeout, chosen.context_tokens or 0)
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
        if chosen.embedder == "none" or not self.embeds:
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
