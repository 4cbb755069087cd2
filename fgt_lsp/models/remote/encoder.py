"""An embedder behind an OpenAI-compatible server."""

import hashlib
import threading
from typing import TYPE_CHECKING

import numpy as np

from fgt_lsp.errors import TooLong, Unavailable
from fgt_lsp.models.embedding.embedder import Reads, Vector, unit
from fgt_lsp.models.remote.endpoint import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

CHUNK_SECONDS, QUESTION_SECONDS = 60, 5
EMBEDDED_CHARS = 2000


class RemoteEncoder:
    """Without a `name`, it takes the server's only model."""

    reads: Reads = "titled text"
    threads = 8

    def __init__(self, url: str, name: str | None) -> None:
        self._endpoint = Endpoint(url, "embedding_endpoint", "embedder")
        self._wanted, self._name, self._size = name, "", 0

    def prepare(self, cancel: threading.Event) -> str:
        self._name, self._size = str(self._endpoint.served(self._wanted, cancel).get("id")), 0
        trial = self.embed_chunk("def trial(): return 1", cancel)
        self._size = len(trial)
        # Another model may come to be served under the same name. The largest entries tell, and outlast any jitter.
        mark = hashlib.blake2b(repr(sorted(np.argsort(-np.abs(trial))[:3].tolist())).encode(), digest_size=8)
        return f"endpoint {self._endpoint.url} {self._name} {self._size} {mark.hexdigest()}"

    def embed_chunk(self, text: str, cancel: threading.Event) -> Vector:
        return self._embed(text[:EMBEDDED_CHARS], CHUNK_SECONDS, 3, cancel)

    def embed_question(self, text: str, cancel: threading.Event) -> Vector:
        return self._embed(text[:EMBEDDED_CHARS], QUESTION_SECONDS, 0, cancel)

    def _embed(self, text: str, seconds: float, retries: int, cancel: threading.Event) -> Vector:
        async def request(client: "AsyncOpenAI") -> Vector:
            embeddings = client.with_options(max_retries=retries if self._size else 0).embeddings
            reply = await embeddings.create(model=self._name, input=[text or " "], encoding_format="float")
            return np.array(reply.data[0].embedding, dtype=np.float32)

        try:
            vector = self._endpoint.call(request, seconds, cancel)
        except TooLong:
            if len(text) < 64:
                raise
            return self._embed(text[: len(text) // 2], seconds, retries, cancel)
        if vector.ndim != 1 or not vector.any() or self._size not in (0, len(vector)) or not np.isfinite(vector).all():
            raise Unavailable(
                f"{self._endpoint.host} sent a vector that is zero or does not fit its others; check it, and reindex."
            )
        return unit(vector)
