"""The thread that gives each chunk its vector: from the store if it is there, else from the embedder."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from weakref import WeakSet

import numpy as np

from fgt_lsp.errors import Cancelled, FgtError, Unavailable, brief
from fgt_lsp.events import Listener, Progress, check
from fgt_lsp.index.data import embedded_texts
from fgt_lsp.index.data.analysis import digest
from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.index.data.current import Current
from fgt_lsp.index.data.document import Document
from fgt_lsp.index.data.embedded_texts import EmbeddedText
from fgt_lsp.index.data.segment import Segment
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.storage.store import Store
from fgt_lsp.index.update import priority
from fgt_lsp.index.update.updater import Updater
from fgt_lsp.models.embedding.embedder import Embedder, unit

log = logging.getLogger(__name__)

SLICE_SECONDS = 1.0  # vectors are stored and published this often
SLICE_CHUNKS = 200
TYPING_SECONDS = 0.5  # an edited chunk waits this long for the next keystroke
HEAD_START_SECONDS = 0.05  # for a search that waited for the scan, since loading an encoder holds up every thread
MANY_CHUNKS = 50  # fewer are embedded without a progress bar
NICENESS = 15
_STORED = np.dtype("<f4")
_ROWS_AT_ONCE = 4096

_Chunk = tuple[Document, int]


class _Wanted:
    """Chunks without a vector. `texts` are those of theirs that have none yet, by their keys in the store."""

    def __init__(self) -> None:
        self.texts: dict[bytes, EmbeddedText] = {}
        self._weights: dict[_Chunk, dict[bytes, float]] = {}
        self._vectors: dict[bytes, Floats] = {}

    def add(self, chunk: _Chunk, weights: dict[EmbeddedText, float], scope: str) -> None:
        keyed = {digest(scope, "\0".join(each).encode()): each for each in weights}
        self.texts |= keyed
        self._weights[chunk] = dict(zip(keyed, weights.values(), strict=True))

    def complete(self, vectors: dict[bytes, Floats]) -> dict[_Chunk, Floats]:
        """Takes the vectors of some texts, and gives those of the chunks that now have them all."""
        self._vectors |= vectors
        self.texts = {key: each for key, each in self.texts.items() if key not in vectors}
        whole = [chunk for chunk, own in self._weights.items() if own.keys() <= self._vectors.keys()]
        return {
            chunk: unit(
                np.add.reduce([weight * self._vectors[key] for key, weight in self._weights.pop(chunk).items()])
            )
            for chunk in whole
        }


class Embedding:
    def __init__(self, embedder: Embedder, updater: Updater, current: Current, store: Store, listener: Listener):
        self.embedder = embedder
        self.identity = ""  # empty until the embedder is ready
        self.failure: FgtError | None = None
        self.restored = False  # whether the store has been searched for every chunk once
        self.paused = False
        self._updater = updater
        self._current = current
        self._store = store
        self._listener = listener
        self._requests = 0
        self._is_away = False
        self._probing = threading.Lock()
        self._shows_progress = False
        self._looked_up: WeakSet[Segment] = WeakSet()
        self._pool = ThreadPoolExecutor(embedder.threads, "embedder", _lower_priority)
        self._thread = threading.Thread(target=self._run, name="embedding", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def retry(self) -> None:
        with self._current.condition:
            self.failure, self._is_away = None, False
            self._current.condition.notify_all()

    def pause(self, paused: bool) -> None:
        """While paused, vectors still come back from the store."""
        self.paused = paused
        self._current.announce()

    def embed_question(self, question: str, cancel: threading.Event) -> Floats | None:
        """None while the embedder is not ready. If its server is away, search goes on by keywords."""
        if not self.identity or self.failure:
            return None
        if self._is_away:  # so only the first search waits for a server that has stalled
            if self._probing.acquire(blocking=False):
                threading.Thread(target=self._probe, name="embedder", daemon=True).start()
            return None
        try:
            return self.embedder.embed_question(question, cancel)
        except Unavailable as error:
            self._is_away = True
            self._listener.embedder_failed(error)
            return None

    def _probe(self) -> None:
        try:
            with suppress(FgtError):
                self.embedder.embed_question("Is the server back?", self._current.closed)
                self._is_away = False
        finally:
            self._probing.release()

    @contextmanager
    def quiet(self) -> Iterator[None]:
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
                    self._prepare()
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
            self._report(finished=True)
            self._current.announce()
        self._pool.shutdown()

    def _wait_for_work(self) -> bool:
        current = self._current

        def has_work() -> bool:
            snapshot = current.snapshot
            is_behind = not self.paused and snapshot.embedded_count < snapshot.chunk_count
            can_start = not (self.failure or self._updater.scanning) and snapshot.chunk_count > 0
            return can_start and (is_behind or not self.restored)

        with current.condition:
            current.condition.wait_for(lambda: current.closed.is_set() or has_work())
            if self.restored:
                current.condition.wait_for(lambda: current.closed.is_set() or self._updater.waiting, TYPING_SECONDS)
        return not current.closed.is_set()

    def _prepare(self) -> None:
        self._current.closed.wait(HEAD_START_SECONDS)
        identity = self.embedder.prepare(self._current.closed)
        self._current.use_embedder(identity)
        self.identity = identity
        self._current.announce()

    def _fill(self) -> None:
        """Each slice is chosen anew, so a file that was just opened or changed comes next."""
        current = self._current
        while True:
            with current.condition:
                current.condition.wait_for(lambda: current.closed.is_set() or not self._updater.scanning)
            self._restore(current.snapshot)
            self.restored = True
            current.announce()
            snapshot = current.snapshot
            if self.paused or snapshot.embedded_count == snapshot.chunk_count:
                return
            self._report(finished=False)
            self._embed(
                self._from_store(snapshot, priority.next_rows(snapshot, self._updater.open_files, SLICE_CHUNKS))
            )

    def _restore(self, snapshot: Snapshot) -> None:
        for part, first in zip(snapshot.parts, snapshot.firsts, strict=False):
            if part.segment not in self._looked_up:
                rows = first + np.flatnonzero(part.live & ~part.embedded)
                for start in range(0, len(rows) if self._store.has("vectors") else 0, _ROWS_AT_ONCE):
                    check(self._current.closed)
                    self._from_store(snapshot, rows[start : start + _ROWS_AT_ONCE])
                self._looked_up.add(part.segment)

    def _from_store(self, snapshot: Snapshot, rows: Rows) -> _Wanted:
        """Publishes what the store has for these rows, and returns the rest."""
        wanted, scope = _Wanted(), f"{self.identity} {self.embedder.reads} {embedded_texts.VERSION}"
        for chunk in map(snapshot.locate, rows.tolist()):
            wanted.add(chunk, embedded_texts.texts_of(*chunk, self.embedder.reads), scope)
        stored = self._store.get("vectors", wanted.texts)
        self._publish({key: np.frombuffer(value, _STORED) for key, value in stored.items()}, wanted)
        return wanted

    def _embed(self, wanted: _Wanted) -> None:
        current, deadline = self._current, time.monotonic() + SLICE_SECONDS
        vectors: dict[bytes, Floats] = {}

        def embed(place: int, key: bytes) -> None:
            with current.condition:
                current.condition.wait_for(lambda: current.closed.is_set() or not self._is_in_the_way())
            is_late = place >= embedded_texts.MOST and time.monotonic() > deadline  # so one chunk is always completed
            if not (current.closed.is_set() or self.paused or is_late):
                text = wanted.texts[key].as_read(self.embedder.reads)
                vectors[key] = self.embedder.embed_chunk(text, current.closed)

        try:
            outcomes = self._pool.map(embed, count(), list(wanted.texts))
        except RuntimeError:  # the program is ending without having closed its engine
            current.closed.set()
            raise Cancelled from None
        try:
            list(outcomes)
        finally:
            self._store.put("vectors", {key: each.astype(_STORED).tobytes() for key, each in vectors.copy().items()})
        check(current.closed)
        self._publish(vectors, wanted)

    def _is_in_the_way(self) -> bool:
        return bool(self._requests or self._updater.pending or self._updater.scanning)

    def _publish(self, vectors: dict[bytes, Floats], wanted: _Wanted) -> None:
        if placed := wanted.complete(vectors):
            self._current.replace(lambda snapshot: snapshot.with_vectors(placed))

    def _report(self, *, finished: bool) -> None:
        done, total = self._current.snapshot.embedded_count, self._current.snapshot.chunk_count
        if self._shows_progress or (not finished and total - done >= MANY_CHUNKS):
            self._listener.progress(Progress("Embedding", "chunks", done, total, finished))
            self._shows_progress = not finished


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)
