"""The thread that gives each chunk its vector: from the store if it is there, else from the embedder."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from fgt_lsp.errors import Cancelled, FgtError, brief
from fgt_lsp.events import Listener, Progress, check
from fgt_lsp.index.current import Current
from fgt_lsp.index.document import Document, digest
from fgt_lsp.index.segment import Floats
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.store import Store
from fgt_lsp.index.updater import Updater
from fgt_lsp.models.encoder import Embedder

log = logging.getLogger(__name__)

SLICE_SECONDS = 0.5  # vectors are stored and published this often
TYPING_SECONDS = 0.5  # an edited chunk waits this long for the next keystroke
MANY_CHUNKS = 50  # fewer are embedded without a progress bar
NICENESS = 10
_STORED = np.dtype("<f4")
_ROWS_AT_ONCE = 256

_Chunks = list[tuple[Document, int]]


class Embedding:
    def __init__(self, embedder: Embedder, updater: Updater, current: Current, store: Store, listener: Listener):
        self.embedder = embedder
        self.identity = ""  # empty until the embedder is ready
        self.failure: FgtError | None = None
        self.restored = False  # whether the store has been searched for every chunk once
        self._updater = updater
        self._current = current
        self._store = store
        self._listener = listener
        self._requests = 0
        self._total = 0
        self._thread = threading.Thread(target=self._run, name="embedding", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def retry(self) -> None:
        with self._current.condition:
            self.failure = None
            self._current.condition.notify_all()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the processor to a request."""
        with self._current.condition:
            self._requests += 1
        try:
            yield
        finally:
            with self._current.condition:
                self._requests -= 1
                self._current.condition.notify_all()

    def _run(self) -> None:
        while self._wait_for_work():
            try:
                if not self.identity:
                    self.identity = self.embedder.prepare(self._current.closed)
                    self._current.announce()
                self._fill()
            except Cancelled:
                pass
            except Exception as error:
                log.info("Embedding failed", exc_info=True)
                if not isinstance(error, FgtError):
                    error = FgtError(f"The embedder failed ({brief(error)}); reindex, or set `embedder` to another.")
                if not self._current.closed.is_set():
                    self._listener.embedder_failed(error)
                self.failure = error
            self._report(0)
            self._current.announce()

    def _wait_for_work(self) -> bool:
        current = self._current

        def has_work() -> bool:
            return not self.failure and current.snapshot.embedded_count < current.snapshot.chunk_count

        with current.condition:
            current.condition.wait_for(lambda: current.closed.is_set() or has_work())
            if self.restored:
                current.condition.wait_for(lambda: current.closed.is_set() or self._updater.waiting, TYPING_SECONDS)
        return not current.closed.is_set()

    def _fill(self) -> None:
        """Embed what is missing now, source first. The files that change meanwhile wait for the next round."""
        with self._current.condition:
            self._current.condition.wait_for(lambda: self._current.closed.is_set() or not self._updater.scanning)
        wanted: dict[bytes, _Chunks] = {}
        for document, number in _missing(self._current.snapshot):
            text = document.text_to_embed(number, self.embedder.titled)
            wanted.setdefault(digest(self.identity, text), []).append((document, number))
        keys = list(wanted)
        for start in range(0, len(keys), _ROWS_AT_ONCE * 16):
            stored = self._store.get("vectors", keys[start : start + _ROWS_AT_ONCE * 16])
            self._publish({key: np.frombuffer(value, _STORED) for key, value in stored.items()}, wanted)
        self.restored = True
        self._current.announce()
        self._total = len(wanted) if len(wanted) >= MANY_CHUNKS else 0
        while wanted:
            self._report(len(wanted))
            self._embed_slice(wanted)

    def _embed_slice(self, wanted: dict[bytes, _Chunks]) -> None:
        current = self._current
        _lower_priority()
        vectors: dict[bytes, Floats] = {}
        deadline = time.monotonic() + SLICE_SECONDS
        outdated = []
        try:
            for key, chunks in wanted.items():
                with current.condition:
                    current.condition.wait_for(lambda: current.closed.is_set() or not self._is_in_the_way())
                check(current.closed)
                if not any(_is_current(current.snapshot, document) for document, _ in chunks):
                    outdated.append(key)
                    continue
                text = chunks[0][0].text_to_embed(chunks[0][1], self.embedder.titled)
                vectors[key] = self.embedder.embed_chunk(text, current.closed)
                if time.monotonic() > deadline:
                    break
        finally:
            self._store.put("vectors", {key: vector.astype(_STORED).tobytes() for key, vector in vectors.items()})
        self._publish(vectors, wanted)
        for key in outdated:
            del wanted[key]

    def _is_in_the_way(self) -> bool:
        return bool(self._requests or self._updater.pending)

    def _publish(self, vectors: dict[bytes, Floats], wanted: dict[bytes, _Chunks]) -> None:
        if placed := {chunk: vector for key, vector in vectors.items() for chunk in wanted.pop(key)}:
            self._current.replace(lambda snapshot: snapshot.with_vectors(placed))

    def _report(self, left: int) -> None:
        if self._total:
            self._listener.progress(Progress("Embedding", "chunks", self._total - left, self._total, not left))
        if not left:
            self._total = 0


def _missing(snapshot: Snapshot) -> _Chunks:
    rows = np.flatnonzero(snapshot.live & ~snapshot.embedded)
    return [snapshot.locate(row) for row in rows[np.argsort(snapshot.roles[rows], kind="stable")].tolist()]


def _is_current(snapshot: Snapshot, document: Document) -> bool:
    found = snapshot.find(document.key)
    return found is not None and found[0] is document


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)
