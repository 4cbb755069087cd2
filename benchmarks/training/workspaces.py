"""Indexed projects, and questions as the ranker meets them there."""

import threading
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from fgt_lsp.evaluation.questions import Lines, Question
from fgt_lsp.events import Listener
from fgt_lsp.index.data.analysis import Column
from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.live import LiveIndex
from fgt_lsp.models.embedding.encoder import Encoder
from fgt_lsp.question.query import parse
from fgt_lsp.retrieval.signals.dense import DenseRetrieval
from fgt_lsp.retrieval.signals.matches import CANDIDATES, SHORTLIST_FACTOR, Matches
from fgt_lsp.settings import keys, sources
from fgt_lsp.workspace.folder import Folder

_NEVER = threading.Event()


@cache
def _encoder() -> Encoder:
    encoder = Encoder(keys.Settings.embedder, "always", Listener())
    encoder.prepare(_NEVER)
    return encoder


@cache
def _vector(text: str) -> Floats:
    return _encoder().embed_question(text, _NEVER)


@dataclass(frozen=True, eq=False)
class Workspace:
    snapshot: Snapshot

    @classmethod
    def read(cls, root: Path, exclude: tuple[str, ...] = ()) -> "Workspace":
        chosen = sources.load(None, {"exclude": exclude}, "").settings
        index = LiveIndex([Folder(root.resolve(), chosen)], chosen, _encoder(), False, Listener())
        index.start()
        index.await_files(None, _NEVER)
        index.await_vectors(None, _NEVER)
        index.close()
        return cls(index.snapshot)

    def without(self, paths: frozenset[str]) -> "Workspace":
        return Workspace(
            self.snapshot.with_files({each.key: None for each in self.snapshot.documents() if each.path in paths})
        )

    def only(self, paths: frozenset[str]) -> "Workspace":
        return self.without(frozenset(each.path for each in self.snapshot.documents()) - paths)

    def matches(self, text: str, model: str) -> Matches:
        parsed = parse(text)
        vector = _vector(parsed.gist) if model == "with_vector" else None
        return Matches(self.snapshot, parsed, DenseRetrieval(self.snapshot, vector, SHORTLIST_FACTOR * CANDIDATES))

    @cached_property
    def places(self) -> dict[int, Lines]:
        """Of each live row."""
        found = {}
        for document in self.snapshot.documents():
            located = self.snapshot.find(document.key)
            lines = (document.chunks.column(each) for each in (Column.FIRST_LINE, Column.LAST_LINE))
            for row, first, last in zip(located[1] if located else (), *lines, strict=True):
                found[row] = Lines(document.path, first, last)
        return found

    @cached_property
    def _rows_by_path(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, place in self.places.items():
            rows.setdefault(place.path, []).append(row)
        return rows

    def rows_in(self, paths: frozenset[str]) -> Rows:
        return np.array([row for path in paths for row in self._rows_by_path.get(path, ())], np.intp)

    def gains(self, question: Question) -> dict[int, float]:
        """For each row that is needed, how much of a labelled definition it shows."""
        gains: dict[int, float] = {}
        for span in question.spans:
            shown = {row: min(1, span.shown_by(self.places[row])) for row in self._rows_by_path.get(span.path, ())}
            for row in filter(shown.__getitem__, shown):
                gains[row] = gains.get(row, 0) + shown[row] / max(1, sum(shown.values()))
        return gains
