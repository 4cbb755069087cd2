"""What the engine needs of an answering model, whether it runs here or behind an endpoint."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from fgt_lsp.models.protocol import Generated, Message, Sampling
from fgt_lsp.results import ModelStatus

CUT_SHARE = 0.4  # of the estimate; no tokenizer needs so few tokens for code

# It gets each piece of the text. None takes back all the pieces so far, which turned out to be no part of the answer.
OnText = Callable[[str | None], None]


class ModelSession(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """It differs whenever the model does, as far as can be told."""

    @property
    def window(self) -> int:
        """The most tokens of prompt and answer together."""

    @property
    def precision(self) -> str: ...

    @property
    def has_focus(self) -> bool: ...

    @property
    def has_tools(self) -> bool:
        """Whether it may be offered some, as far as is known so far."""

    @property
    def parameters(self) -> int:
        """0 if a server does not tell."""

    @property
    def advice(self) -> str:
        """How the user can give it a larger window, if there is a way."""

    def count(self, texts: list[str]) -> list[int]:
        """The tokens in each plain text."""

    def measure(self, messages: list[Message]) -> int:
        """The tokens in a whole prompt, the chat template's included."""

    def generate(self, messages: list[Message], sampling: Sampling, on_text: OnText) -> Generated: ...

    def follow(self, messages: list[Message], sampling: Sampling, answer: str) -> float | None:
        """The loss on `answer`, in nats a token, as far as `max_new_tokens`. None if the model cannot tell."""


class Answerer(Protocol):
    status: ModelStatus
    context_tokens: int  # how much code is worth its wait, as far as is known so far

    @property
    def is_quick(self) -> bool:
        """Whether it answers in seconds, as a server or a GPU does. It loads no model to tell."""

    def session(self, cancel: threading.Event) -> AbstractContextManager[ModelSession]: ...

    def prepare(self) -> None:
        """Start to get ready for a question. It returns at once, downloads nothing, and reports no failure."""

    def unload(self) -> None: ...

    def close(self) -> None: ...


def was_cut(session: ModelSession, messages: list[Message], generated: Generated) -> bool:
    """Some servers drop what exceeds their window without a word. Only their count of tokens shows it.

    A later round is not judged, since some count only what their cache did not hold.
    """
    is_first = all(message["role"] != "assistant" for message in messages)
    return is_first and generated["prompt_tokens"] < CUT_SHARE * session.measure(messages)
