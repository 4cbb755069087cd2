"""What the index needs of an embedder."""

import threading
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
# Of a chunk: its bare text; that with its name, class and path; or the same as plain words, without the syntax.
Reads = Literal["text", "titled text", "words"]


class Embedder(Protocol):
    """Vectors have length 1, and each depends on its own text alone. Call `prepare` first."""

    reads: Reads
    threads: int  # how many chunks are worth embedding at once

    def prepare(self, cancel: threading.Event) -> str:
        """Fetch and load what is needed. Vectors can be compared only if they share the identity returned."""

    def embed_chunk(self, text: str, cancel: threading.Event) -> Vector: ...

    def embed_question(self, text: str, cancel: threading.Event) -> Vector: ...


def unit(vector: Vector) -> Vector:
    return (vector / max(float(np.linalg.norm(vector)), 1e-12)).astype(np.float32)
