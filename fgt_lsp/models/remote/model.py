"""An answering model behind an OpenAI-compatible server. It has no way to bias attention."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from fgt_lsp.errors import Unavailable
from fgt_lsp.events import POLL_SECONDS, Listener, check
from fgt_lsp.models.protocol import Generated, Message, Sampling, text_of
from fgt_lsp.models.remote import chat
from fgt_lsp.models.remote.endpoint import Endpoint, Rejected
from fgt_lsp.models.repeats import Repeats
from fgt_lsp.results import ModelStatus

CONTEXT_TOKENS = 8192
# Where a server lists no window. Ollama has the small one, and silently drops the start of a longer prompt.
SMALL_WINDOW, LARGE_WINDOW = 4096, 32_768
AT_ONCE = 4
MAX_TOKEN_CHARS = 16
BYTES_PER_TOKEN = 3  # on the safe side for code, since the server's tokenizer is out of reach
TOKENS_PER_MESSAGE = 8


@dataclass(frozen=True)
class RemoteChoice:
    url: str
    name: str
    seconds: float
    has_own_context: bool = False  # whether the user has set `context_tokens`


@dataclass(frozen=True)
class RemoteSession:
    name: str
    window: int
    endpoint: Endpoint
    seconds: float
    cancel: threading.Event
    dialect: chat.Dialect
    has_focus = False
    precision = "unknown"

    @property
    def identity(self) -> str:
        return self.name

    def count(self, texts: list[str]) -> list[int]:
        return [-(-len(text.encode()) // BYTES_PER_TOKEN) for text in texts]

    def measure(self, messages: list[Message]) -> int:
        return sum(self.count(list(map(text_of, messages)))) + TOKENS_PER_MESSAGE * (len(messages) + 1)

    def generate(self, messages: list[Message], sampling: Sampling, on_text: Callable[[str], None]) -> Generated:
        """The question is sent again only before any of its answer has been shown."""
        usual: dict[str, Any] = {
            "model": self.name,
            "messages": [{"role": message["role"], "content": text_of(message)} for message in messages],
            "temperature": sampling["temperature"],
            "stream_options": {"include_usage": True},
            "seed": sampling["seed"],
        }
        while True:
            thinks, reply = self.dialect.thinks, _Reply(sampling["max_new_tokens"])
            request = self.dialect.request(usual, reply.limit)
            coming = self.endpoint.stream(partial(chat.pieces, request=request), self.seconds, self.cancel)
            try:
                with closing(coming):
                    for text in (repeats := Repeats()).without(reply.texts(coming)):
                        on_text(text)
            except Rejected as error:
                if self.dialect.adapts_to(error.said, request):
                    continue
                raise
            if not (reply.ending or repeats.looped):
                raise self.endpoint.cut()
            # Some servers hide the thoughts, and then only the spent tokens tell.
            self.dialect.thinks |= bool(reply.thoughts) or (not reply.pieces and reply.ending == "length")
            if reply.pieces or thinks == self.dialect.thinks:
                return reply.generated(self.measure(messages), repeats.looped)

    def follow(self, messages: list[Message], sampling: Sampling, answer: str) -> None:
        """The chat interface does not show the loss on a given text."""


@dataclass
class _Reply:
    """Counts what comes, and ends it at the `limit`, which a server may ignore."""

    limit: int
    started: float = field(default_factory=time.perf_counter)
    first: float = 0
    last: float = 0
    pieces: int = 0
    thoughts: int = 0
    ending: str = ""
    usage: dict[str, Any] = field(default_factory=dict)

    def texts(self, coming: Iterable[chat.Piece]) -> Iterator[str]:
        chars = thought = 0
        for piece in chat.with_thoughts_apart(coming):
            self.ending, self.usage = piece.ending or self.ending, piece.usage or self.usage
            self.thoughts, thought = self.thoughts + bool(piece.thought), thought + len(piece.thought)
            is_over = piece.text and _is_past(self.limit, self.pieces + 1, chars)
            if is_over or _is_past(self.limit + chat.THINKING_TOKENS, self.thoughts, thought):
                self.ending = "length"
                return
            if piece.text:
                self.pieces, self.last, chars = self.pieces + 1, time.perf_counter(), chars + len(piece.text)
                self.first = self.first or self.last
                yield piece.text

    def generated(self, estimate: int, looped: bool) -> Generated:
        count = (0 if self.thoughts else chat.count_in(self.usage, "completion_tokens")) or self.pieces
        return Generated(
            prompt_tokens=chat.count_in(self.usage, "prompt_tokens") or estimate,
            cached_tokens=chat.count_in(self.usage, "prompt_tokens_details", "cached_tokens"),
            new_tokens=count,
            first_token_seconds=max(0, self.first - self.started),
            tokens_per_second=(count - 1) / (self.last - self.first) if self.last > self.first else 0.0,
            truncated=self.ending == "length",
            looped=looped,
        )


def _is_past(tokens: int, pieces: int, chars: int) -> bool:
    """A piece is mostly one token, but may be one character or a paragraph."""
    return (pieces > tokens and chars > 2 * tokens) or chars > MAX_TOKEN_CHARS * tokens


class RemoteModel:
    """A few questions may be under way at once, and the others wait. `status.device` is "endpoint"."""

    is_quick = True

    def __init__(self, choice: RemoteChoice, listener: Listener) -> None:
        self.status = ModelStatus(choice.name, "unloaded", "endpoint")
        self.context_tokens = CONTEXT_TOKENS
        self._choice, self._listener = choice, listener
        self._endpoint = Endpoint(choice.url, "endpoint", "model")
        self._dialect, self._turns = chat.Dialect(), threading.Semaphore(AT_ONCE)

    @contextmanager
    def session(self, cancel: threading.Event) -> Iterator[RemoteSession]:
        while not self._turns.acquire(timeout=POLL_SECONDS):
            check(cancel)
        try:
            entry = self._endpoint.served(None if self._choice.name == "auto" else self._choice.name, cancel)
            self._announce(replace(self.status, name=str(entry.get("id")), state="ready"))
            window = _window(entry) or (LARGE_WINDOW if self._choice.has_own_context else SMALL_WINDOW)
            yield RemoteSession(self.status.name, window, self._endpoint, self._choice.seconds, cancel, self._dialect)
        except Unavailable:
            self._announce(replace(self.status, state="error"))
            raise
        finally:
            self._turns.release()

    def prepare(self) -> None:
        """The server holds the model."""

    def unload(self) -> None:
        self._announce(replace(self.status, state="unloaded"))

    def close(self) -> None:
        """Each call ends with its request."""

    def _announce(self, status: ModelStatus) -> None:
        if status != self.status:
            self.status = status
            self._listener.changed()


def _window(entry: dict[str, Any]) -> int:
    """vLLM and SGLang report the first, and llama.cpp the others. 0 if there is none."""
    meta = entry["meta"] if isinstance(entry.get("meta"), dict) else {}
    offered = (entry.get("max_model_len"), meta.get("n_ctx"), meta.get("n_ctx_train"))
    return next((each for each in offered if isinstance(each, int) and each > 0), 0)
