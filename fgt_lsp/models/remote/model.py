"""An answering model behind an OpenAI-compatible server. It has no way to bias attention."""

import json
import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from fgt_lsp.errors import TooLong, ToolsRefused, Unavailable
from fgt_lsp.events import POLL_SECONDS, Listener, check
from fgt_lsp.models.answerer import OnText, was_cut
from fgt_lsp.models.protocol import Generated, Message, Sampling, ToolCall, text_of, tools_in
from fgt_lsp.models.remote import chat, thoughts
from fgt_lsp.models.remote.endpoint import ABOUT_TOOLS, Endpoint, Rejected
from fgt_lsp.models.remote.servers import Served, Server
from fgt_lsp.models.repeats import Repeats
from fgt_lsp.models.written_calls import WrittenCalls
from fgt_lsp.results import ModelStatus

CONTEXT_TOKENS = 10_000
ASSUMED_WINDOW = 32_768  # where a server tells none; it says so if that is too much, or its count of tokens shows it
MIN_WINDOW = 1024
AT_ONCE = 4
MAX_TOKEN_CHARS = 16
# The server's tokenizer is out of reach. Code usually takes the first, and the second is safe for filling a window.
BYTES_PER_TOKEN, SAFE_BYTES_PER_TOKEN = 3.65, 3
TOKENS_PER_MESSAGE = 8


@dataclass(frozen=True)
class RemoteChoice:
    url: str
    name: str
    seconds: float
    context_tokens: int = 0  # if the user has set it, the window is taken to hold that


@dataclass(frozen=True)
class RemoteSession:
    name: str
    served: Served
    endpoint: Endpoint
    seconds: float
    cancel: threading.Event
    dialect: chat.Dialect
    assumed_window: int
    has_focus = False
    precision = "unknown"

    @property
    def identity(self) -> str:
        return self.name

    @property
    def window(self) -> int:
        return self.served.window or self.dialect.window or self.assumed_window

    @property
    def parameters(self) -> int:
        return self.served.parameters

    @property
    def advice(self) -> str:
        return self.served.advice

    @property
    def has_tools(self) -> bool:
        return self.served.has_tools and self.dialect.has_tools is not False

    def count(self, texts: list[str]) -> list[int]:
        return [math.ceil(len(text.encode()) / BYTES_PER_TOKEN) for text in texts]

    def measure(self, messages: list[Message]) -> int:
        return _estimate(messages, SAFE_BYTES_PER_TOKEN)

    def generate(self, messages: list[Message], sampling: Sampling, on_text: OnText) -> Generated:
        """The question is sent again only before any of its answer has been shown."""
        usual: dict[str, Any] = {
            "model": self.name,
            "messages": list(map(chat.as_sent, messages)),
            "tools": tools_in(messages) or None,
            "temperature": sampling["temperature"],
            "stream_options": {"include_usage": True},
            "seed": sampling["seed"],
        }
        dialect, room = self.dialect, self.window - self.measure(messages)
        quotes_closer = any(thoughts.CLOSER in text_of(message) for message in messages)
        while True:
            thinks, reply = dialect.thinks, _Reply(sampling["max_new_tokens"], sampling.get("tools", ()))
            request = dialect.request(usual, reply.limit, room)
            coming = self.endpoint.stream(partial(chat.pieces, request=request), self.seconds, self.cancel)
            try:
                with closing(coming):
                    reply.read(thoughts.apart(coming, dialect, quotes_closer=quotes_closer), on_text)
            except Rejected as error:
                if not reply.pieces and dialect.adapts_to(error.said, request):
                    continue
                if not usual["tools"]:
                    raise
                if dialect.has_tools is None and ABOUT_TOOLS.search(error.said):
                    dialect.has_tools = False
                raise ToolsRefused(str(error)) from error
            if not (reply.ending or reply.looped):
                raise self.endpoint.cut()
            dialect.has_tools = True if usual["tools"] else dialect.has_tools
            # Some servers hide the thoughts, and then only the spent tokens tell.
            dialect.thinks |= bool(reply.thoughts) or (not (reply.pieces or reply.calls) and reply.ending == "length")
            if reply.pieces or reply.calls or thinks == dialect.thinks:
                return self._uncut(reply.generated(_estimate(messages, BYTES_PER_TOKEN)), messages)

    def _uncut(self, generated: Generated, messages: list[Message]) -> Generated:
        """A server that tells no window, such as Ollama behind a proxy, may drop what does not fit without a word."""
        if not self.served.window and generated["prompt_tokens"] >= MIN_WINDOW and was_cut(self, messages, generated):
            self.dialect.window = generated["prompt_tokens"]
            raise TooLong(f"{self.endpoint.host} read only a part of the prompt; raise its context size.")
        return generated

    def follow(self, messages: list[Message], sampling: Sampling, answer: str) -> None:
        """The chat interface does not show the loss on a given text."""


def _estimate(messages: list[Message], bytes_per_token: float) -> int:
    more = [*tools_in(messages), *(each for message in messages for each in message.get("calls", ()))]
    size = sum(len(text.encode()) for text in (*map(text_of, messages), *map(json.dumps, more)))
    return math.ceil(size / bytes_per_token) + TOKENS_PER_MESSAGE * (len(messages) + 1)


@dataclass
class _Reply:
    """Counts what comes, and ends it at the `limit`, which a server may ignore."""

    limit: int
    tools: Sequence[str]
    started: float = field(default_factory=time.perf_counter)
    first: float = 0
    last: float = 0
    pieces: int = 0
    thoughts: int = 0
    ending: str = ""
    looped: bool = False
    usage: dict[str, Any] = field(default_factory=dict)
    calls: list[ToolCall] = field(default_factory=list)
    _fragments: list[object] = field(default_factory=list)
    _next: chat.Piece | None = None  # with which the text starts anew

    def read(self, coming: Iterator[chat.Piece], on_text: OnText) -> None:
        repeats, written = Repeats(), WrittenCalls(self.tools)
        texts = self._texts(coming)
        for text in repeats.without(written.without(texts) if self.tools else texts):
            on_text(text)
        self.looped, self.calls = repeats.looped, chat.joined(self._fragments) or written.found
        if piece := self._next:
            on_text(None)
            self._next, self.pieces, self.thoughts = None, 0, 0
            self.read(chain([piece._replace(anew=False)], coming), on_text)

    def _texts(self, coming: Iterable[chat.Piece]) -> Iterator[str]:
        chars = unseen = 0
        for piece in coming:
            if piece.anew:
                self._next = piece
                return
            self.ending, self.usage = piece.ending or self.ending, piece.usage or self.usage
            self._fragments += piece.calls
            self.thoughts += bool(piece.thought)
            unseen += len(piece.thought) + len(piece.calls)
            is_over = piece.text and _is_past(self.limit, self.pieces + 1, chars)
            if is_over or _is_past(self.limit + chat.THINKING_TOKENS, self.thoughts + len(self._fragments), unseen):
                self.ending = "length"
                return
            if piece.text:
                self.pieces, self.last, chars = self.pieces + 1, time.perf_counter(), chars + len(piece.text)
                self.first = self.first or self.last
                yield piece.text

    def generated(self, estimate: int) -> Generated:
        count = (0 if self.thoughts else chat.count_in(self.usage, "completion_tokens")) or self.pieces
        return Generated(
            prompt_tokens=chat.count_in(self.usage, "prompt_tokens") or estimate,
            cached_tokens=chat.count_in(self.usage, "prompt_tokens_details", "cached_tokens"),
            new_tokens=count,
            first_token_seconds=max(0, self.first - self.started),
            tokens_per_second=(count - 1) / (self.last - self.first) if self.last > self.first else 0.0,
            truncated=self.ending == "length",
            looped=self.looped,
            calls=self.calls,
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
        self._server = Server(self._endpoint, choice.seconds)
        self._dialect, self._turns = chat.Dialect(), threading.Semaphore(AT_ONCE)

    @contextmanager
    def session(self, cancel: threading.Event) -> Iterator[RemoteSession]:
        while not self._turns.acquire(timeout=POLL_SECONDS):
            check(cancel)
        try:
            entry = self._endpoint.served(None if self._choice.name == "auto" else self._choice.name, cancel)
            self._announce(replace(self.status, name=str(entry.get("id")), state="ready"))
            served, choice = self._server.about(entry, cancel), self._choice
            self._dialect.thinks |= served.thinks
            assumed = max(ASSUMED_WINDOW, 2 * choice.context_tokens)
            yield RemoteSession(
                self.status.name, served, self._endpoint, choice.seconds, cancel, self._dialect, assumed
            )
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
