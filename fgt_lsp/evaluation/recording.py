"""Stands between the pipeline and the model in a trial: it takes the loss, and never puts one prompt twice."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

from fgt_lsp.models.answerer import Answerer, ModelSession, OnText
from fgt_lsp.models.protocol import Generated, Message, Sampling

REFERENCE_TOKENS = 128  # the loss is taken on so many
_NO_WORDS = "…"  # an empty answer is a wrong one here, and no reason to stop


class Response(NamedTuple):
    """What the model made of one prompt: its words, the seconds they took, and its loss on the reference answer."""

    text: str
    generated: Generated
    seconds: float
    loss: float | None


class Recorder:
    """An `Answerer` and its session. Unless it `writes`, the model gives one token, and only the loss counts.

    `known` has the responses to this question so far, since arms often come to the same prompt.
    `extra_seconds` are those that a user would not have waited; a known response makes them negative.
    """

    def __init__(self, model: Answerer, known: dict[str, Response], reference: str, *, writes: bool) -> None:
        self.status, self.context_tokens, self.is_quick = model.status, model.context_tokens, model.is_quick
        self.prepare, self.unload, self.close = model.prepare, model.unload, model.close
        self.writes, self.extra_seconds = writes, 0.0
        self.response: Response | None = None
        self._model, self._known, self._reference = model, known, reference

    @contextmanager
    def session(self, cancel: threading.Event) -> Iterator[ModelSession]:
        with self._model.session(cancel) as self._session:
            yield cast(ModelSession, self)

    advice = ""  # a report gives the window itself

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    def generate(self, messages: list[Message], sampling: Sampling, on_text: OnText) -> Generated:
        started, key, pieces = time.monotonic(), json.dumps([messages, sampling, self.writes]), list[str]()
        if key not in self._known:
            session, most = self._session, sampling["max_new_tokens"]
            sampled = sampling | {"max_new_tokens": most if self.writes else 1}
            generated = session.generate(
                messages, sampled, lambda text: pieces.clear() if text is None else pieces.append(text)
            )
            seconds, short = time.monotonic() - started, sampling | {"max_new_tokens": min(REFERENCE_TOKENS, most)}
            loss = session.follow(messages, short, self._reference) if self._reference else None
            self._known[key] = Response("".join(pieces), generated, seconds, loss)
        self.response = response = self._known[key]
        self.extra_seconds += time.monotonic() - started - response.seconds
        on_text(response.text if response.text.strip() else _NO_WORDS)
        return response.generated
