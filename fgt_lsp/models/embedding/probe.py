"""Text to vectors, by the answering model's probe layer."""

import threading

import numpy as np

from fgt_lsp.errors import FgtError
from fgt_lsp.models.embedding.embedder import Reads, Vector, unit
from fgt_lsp.models.local import LocalModel


class Probe:
    """The paper's hidden signal: the mean state of a chunk's tokens, and the state of a question's last one.

    The default ranker does better with the mean for a question too, which `pools_questions` asks for.
    """

    reads: Reads = "text"
    threads = 1

    def __init__(self, model: LocalModel, *, pools_questions: bool) -> None:
        self._model = model
        self._pools_questions = pools_questions
        self._identity = ""

    def prepare(self, cancel: threading.Event) -> str:
        with self._model.session(cancel) as session:
            self._identity = session.identity
        return f"probe {self._identity}"

    def embed_chunk(self, text: str, cancel: threading.Event) -> Vector:
        return self._embed(text, cancel, last=False)

    def embed_question(self, text: str, cancel: threading.Event) -> Vector:
        return self._embed(text, cancel, last=not self._pools_questions)

    def _embed(self, text: str, cancel: threading.Event, *, last: bool) -> Vector:
        with self._model.session(cancel) as session:
            if session.identity != self._identity:
                raise FgtError("The model was loaded in another form than the index was built with; reindex.")
            return unit(np.array(session.probe(text, "last" if last else "mean"), dtype=np.float32))
