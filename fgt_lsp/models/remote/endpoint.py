"""Calls to an OpenAI-compatible server that can be cancelled at any moment, with its failures put in plain words."""

import asyncio
import os
import queue
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from fgt_lsp.errors import FgtError, TooLong, Unavailable, UsageError, brief
from fgt_lsp.events import POLL_SECONDS, check

if TYPE_CHECKING:
    from openai import AsyncOpenAI

KEY_VARIABLE = "FGT_API_KEY"
CONNECT_SECONDS = 10
LISTING_SECONDS = 15
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|max_model_len|maximum model length|too (long|large)|too many tokens"
)

ABOUT_TOOLS = re.compile(r"(?i)\btool|function.call|failed to parse")

_Result = TypeVar("_Result")


class Reported(Exception):
    """An error inside a stream. Its argument is the server's description."""


class Rejected(Unavailable):
    """The server finds the request wrong, and `said` why."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A blocked read cannot be interrupted from another thread, but a task can, and that closes its connection."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="endpoint", daemon=True).start()
    return loop


class Endpoint:
    """`setting` names the URL in messages, and `name_setting` the model."""

    def __init__(self, url: str, setting: str, name_setting: str) -> None:
        self.url = url
        parts = urlsplit(url)
        self.host, self.is_loopback = parts.netloc, parts.hostname in _LOOPBACK
        self._setting, self._name_setting = setting, name_setting
        self._key = os.environ.get(KEY_VARIABLE, "").strip()

    @cached_property
    def _client(self) -> "AsyncOpenAI":
        import openai

        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds a character that no key has; set it again.")
        # Code goes to this server alone, and what the user has set up for OpenAI's own service does not.
        http = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not self.is_loopback)
        foreign = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
        headers: dict[str, Any] = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *foreign], openai.omit)
        key = self._key or "none"
        headers = {name: value for name, value in headers.items() if name.lower() not in ("", "authorization")}
        headers["Authorization"] = f"Bearer {key}"
        return openai.AsyncOpenAI(
            base_url=self.url, api_key=key, max_retries=0, http_client=http, default_headers=headers
        )

    def stream(
        self, start: Callable[["AsyncOpenAI"], AsyncIterator[_Result]], seconds: float, cancel: threading.Event
    ) -> Generator[_Result, None, None]:
        """What `start` yields. Each item has to come within `seconds`."""
        import openai

        items: queue.SimpleQueue[_Result] = queue.SimpleQueue()
        client = self._client.with_options(timeout=openai.Timeout(None, connect=min(seconds / 2, CONNECT_SECONDS)))

        async def run() -> None:
            async with asyncio.timeout(seconds) as limit:
                async for item in start(client):
                    items.put(item)
                    limit.reschedule(asyncio.get_running_loop().time() + seconds)

        task = asyncio.run_coroutine_threadsafe(run(), _loop())
        task.add_done_callback(lambda _: items.put(_END))
        try:
            while True:
                check(cancel)
                try:
                    item = items.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if item is _END:
                    break
                yield item
            if error := task.exception():
                raise self._explained(error, seconds) from error
        finally:
            task.cancel()

    def call(
        self, start: Callable[["AsyncOpenAI"], Awaitable[_Result]], seconds: float, cancel: threading.Event
    ) -> _Result:
        async def once(client: "AsyncOpenAI") -> AsyncIterator[_Result]:
            yield await start(client)

        [result] = self.stream(once, seconds, cancel)
        return result

    def native(
        self, path: str, cancel: threading.Event, body: object = None, seconds: float = LISTING_SECONDS
    ) -> dict[str, Any]:
        """The reply of an interface of the server's own, which lies beside /v1. Empty if it has no such."""
        import openai

        async def ask(client: "AsyncOpenAI") -> dict[str, Any]:
            url, reply = f"{self.url.removesuffix('/v1')}/{path}", None
            with suppress(openai.APIError, ValueError):
                reply = await (client.post(url, cast_to=object, body=body) if body else client.get(url, cast_to=object))
            return reply if isinstance(reply, dict) else {}

        return self.call(ask, seconds, cancel)

    def listed(self, cancel: threading.Event, *, must: bool = True) -> list[dict[str, Any]]:
        """The server's models. Unless it `must` list them, it is no error if it cannot."""
        import openai

        async def listing(client: "AsyncOpenAI") -> list[dict[str, Any]]:
            try:
                return [each.to_dict(warnings=False) for each in (await client.models.list()).data or ()]
            except (openai.APIStatusError, AttributeError, TypeError, ValueError):
                if must:
                    raise
                return []

        return self.call(listing, LISTING_SECONDS, cancel)

    def served(self, name: str | None, cancel: threading.Event) -> dict[str, Any]:
        """The server's entry for a model; without a name, for its only one. A named one need not be listed."""
        entries = self.listed(cancel, must=name is None)
        if name is not None:
            only = entries[0] if len(entries) == 1 else {}  # llama.cpp answers to any name
            return next((each for each in entries if each.get("id") == name), only | {"id": name})
        if len(entries) != 1:
            names = ", ".join(str(each.get("id"))[:80] for each in entries[:8]) or "no model"
            raise UsageError(f"{self.host} serves {names}; set `{self._name_setting}` to the one to use.")
        return entries[0]

    def cut(self) -> FgtError:
        return Unavailable(f"{self.host} broke off in the middle of its reply; see its log, and ask again.")

    def _explained(self, error: BaseException, seconds: float) -> FgtError:
        import openai

        if isinstance(error, FgtError):
            return error
        kinds = " ".join(type(each).__name__ for each in (error, error.__cause__))
        if "Timeout" in kinds and "ConnectTimeout" not in kinds:
            return Unavailable(
                f"{self.host} timed out after {seconds:g} s of silence; if it is slow to read, lower `context_tokens`."
            )
        if "RemoteProtocolError" in kinds or "ReadError" in kinds:
            return self.cut()
        if isinstance(error, openai.APIConnectionError):
            cause = brief(error.__cause__ or error)
            return Unavailable(
                f"{self.host} cannot be reached ({cause}); start the server, or correct `{self._setting}`."
            )
        if not isinstance(error, openai.APIError | Reported):
            return Unavailable(
                f"{self.host} does not reply like an OpenAI-compatible server; "
                f"set `{self._setting}` to a base URL, which mostly ends in /v1."
            )
        body = error.args[0] if isinstance(error, Reported) else error.body
        said = str(body.get("message", body) if isinstance(body, dict) else body or error)
        said = said.replace(self._key, "...") if self._key else said
        response = error.response if isinstance(error, openai.APIStatusError) else None
        status, words = response.status_code if response else 0, brief(Exception(said))
        if status in (401, 403):
            problem = "refuses the key" if self._key else "needs a key"
            return Unavailable(f"{self.host} {problem} (HTTP {status}); set {KEY_VARIABLE} to one that it accepts.")
        if response and status == 429:
            wait = response.headers.get("retry-after", "")
            advice = f"try again in {wait} s" if wait.isdecimal() else "wait a little and try again"
            return Unavailable(f"{self.host} has hit a rate limit ({words}); {advice}.")
        if status == 413 or _TOO_LONG.search(said.lower()):
            return TooLong(
                f"The prompt is too long for {self.host} ({words}); lower `context_tokens` or `max_new_tokens`."
            )
        if (status == 404 and not ABOUT_TOOLS.search(said)) or 300 <= status < 400:
            return UsageError(
                f"{self.host} has no such model or path (HTTP {status}: {words}); "
                f"check `{self._name_setting}`, and that `{self._setting}` is the base URL, which mostly ends in /v1."
            )
        message = f"{self.host} failed ({f'HTTP {status}: ' if status else ''}{words}); see its log."
        return Rejected(message, said) if status in (400, 422) or ABOUT_TOOLS.search(said) else Unavailable(message)


_END: Any = object()
