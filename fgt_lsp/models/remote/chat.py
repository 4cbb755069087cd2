"""One streamed chat completion, read so that the ways in which servers differ do not lose the answer."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from fgt_lsp.models.protocol import Message, ToolCall, text_of
from fgt_lsp.models.remote.endpoint import Reported

if TYPE_CHECKING:
    from openai import AsyncOpenAI

THINKING_TOKENS = 4096  # beyond the answer's own, for a model that thinks first
DRAIN_SECONDS = 0.5
_OPTIONAL = ("stream_options", "chat_template_kwargs", "reasoning_effort", "temperature", "seed")
# llama.cpp and vLLM heed the first, and Ollama the second.
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}


class Piece(NamedTuple):
    text: str
    thought: str
    ending: str
    usage: dict[str, Any]
    calls: Sequence[object] = ()  # fragments of tool calls
    anew: bool = False


@dataclass
class Dialect:
    """What a server's replies have shown it to need."""

    limit: str = "max_tokens"
    refused: set[str] = field(default_factory=set)
    thinks: bool = False
    opens_thought: bool = False  # in its template, so that the reply starts inside one
    has_tools: bool | None = None  # until a request with some has shown it
    window: int = 0  # where it has cut a prompt without a word

    def request(self, usual: dict[str, Any], limit: int, room: int) -> dict[str, Any]:
        """A model that thinks is asked not to. In case it does, it gets more of the `room` that the window has left."""
        most = max(limit, min(room, limit + THINKING_TOKENS * self.thinks))
        fields = usual | (_NO_THINKING if self.thinks else {}) | {self.limit: most}
        return {name: value for name, value in fields.items() if name not in self.refused and value is not None}

    def adapts_to(self, complaint: str, request: dict[str, Any]) -> bool:
        """Whether it names a field of the request that can be left out, or given under another name."""
        if "max_completion_tokens" in complaint and "max_tokens" in request:
            self.limit = "max_completion_tokens"
            return True
        named = {name for name in _OPTIONAL if name in request and re.search(_spellings(name), complaint)}
        self.refused |= named
        return bool(named)


def _spellings(name: str) -> str:
    """Servers also complain of "reasoning.effort", or of its "think value"."""
    return r"(?i)reasoning|think" if name == "reasoning_effort" else rf"\b{name}\b"


async def pieces(client: "AsyncOpenAI", request: dict[str, Any]) -> AsyncIterator[Piece]:
    """Only events that say something, so that a keep-alive counts as silence.

    The library's own reader stops at [DONE], which costs the connection.
    """
    own = {name: request[name] for name in ("model", "messages")}
    completions = client.chat.completions.with_streaming_response
    async with completions.create(**own, stream=True, extra_body=request) as response:
        async for line in (lines := response.iter_lines()):
            if line.startswith("data:") and (data := line[5:].strip()) == "[DONE]":
                break
            if line.startswith("data:") and data and any(piece := _piece(json.loads(data))):
                yield piece
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                async for _ in lines:
                    pass


def _piece(event: dict[str, Any]) -> Piece:
    if event.get("error"):
        raise Reported(event["error"])
    choice = (event.get("choices") or [{}])[0]
    delta, usage = choice.get("delta") or {}, event.get("usage")
    thought = delta.get("reasoning_content") or delta.get("reasoning") or ""
    if isinstance(content := delta.get("content") or "", list):  # Mistral's, whose thoughts are parts of another type
        thought = thought or "".join(str(each) for each in content if each.get("type") != "text")
        content = "".join(each.get("text", "") for each in content if each.get("type") == "text")
    text = str(content).encode(errors="replace").decode()  # JSON can hold half a surrogate pair
    calls = delta["tool_calls"] if isinstance(delta.get("tool_calls"), list) else ()
    ending = str(choice.get("finish_reason") or "")
    return Piece(text, str(thought), ending, usage if isinstance(usage, dict) else {}, calls)


def joined(fragments: Iterable[object]) -> list[ToolCall]:
    """A call comes in fragments with one `index`. Some servers give every call the same, and only the ids differ."""
    calls, latest = list[ToolCall](), dict[str, ToolCall]()
    for each in (each for each in fragments if isinstance(each, dict) and isinstance(each.get("function"), dict)):
        index, id, function = str(each.get("index")), str(each.get("id") or ""), each["function"]
        if index not in latest or (id != latest[index]["id"] if id else function.get("name") and latest[index]["name"]):
            latest[index] = ToolCall(id=id, name="", arguments="")
            calls.append(latest[index])
        given = function.get("arguments") or ""
        latest[index]["name"] = latest[index]["name"] or str(function.get("name") or "")
        latest[index]["arguments"] += given if isinstance(given, str) else json.dumps(given)
    return calls


def as_sent(message: Message) -> dict[str, Any]:
    calls = [
        {"id": each["id"], "type": "function", "function": {"name": each["name"], "arguments": each["arguments"]}}
        for each in message.get("calls", ())
    ]
    more = {"tool_calls": calls, "tool_call_id": message.get("answers")}
    return {"role": message["role"], "content": text_of(message)} | {key: each for key, each in more.items() if each}


def count_in(usage: object, *path: str) -> int:
    """0 unless it is a sound number."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 < usage < 1e14 else 0
