"""Tool calls that a model writes into its text. A local model always does, and some servers pass them on unparsed."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from fgt_lsp.models.protocol import ToolCall

_MARKERS = ("<tool_call>", "<|tool_call|>", "[TOOL_CALLS]", "<|python_tag|>", "<function=")
# Where the marker is a special token, only the JSON is left. It counts at the start of the text alone.
_OPENINGS = ('{"', '[{"', "```json")
_TAGGED = re.compile(r"<function=(\w+)>(.*?)</function>", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=(\w+)>\s*(.*?)\s*</parameter>", re.DOTALL)
_NAMED = re.compile(r"\[TOOL_CALLS\]\s*(\w+)(?:\[ARGS\])?\Z")
MAX_OBJECTS = 200  # that are tried as JSON


class WrittenCalls:
    """`found` has the calls once `without` has ended. One that cannot be read has no name."""

    def __init__(self, tools: Iterable[str]) -> None:
        self.found: list[ToolCall] = []
        # After some words, JSON counts only if it opens a line with a tool's name.
        self._markers = [
            *_MARKERS,
            *(f'\n{start}"name": "{name}", "arguments"' for name in tools for start in ("{", "[{")),
        ]

    def without(self, pieces: Iterable[str]) -> Iterator[str]:
        """The text up to the first call. What may be the start of one is held back."""
        held, has_begun, rest = "", False, iter(pieces)
        for piece in rest:
            held += piece
            bare = "".join(held.split())
            places = [held.index(each) for each in self._markers if each in held]
            opens = not has_begun and bare.startswith(_OPENINGS)
            if places or opens:
                at = 0 if opens else min(places)
                yield from filter(None, [held[:at].rstrip()])
                held = held[at:] + "".join(rest)
                self.found = _parsed(held)
                if not self.found and (places or '"name"' in held):
                    self.found = [ToolCall(id="", name="", arguments=held)]
                held = "" if self.found else held
                break
            may_open = not has_begun and any(each.startswith(bare) for each in _OPENINGS)
            if not may_open:
                starts = (at for at in range(len(held)) if any(each.startswith(held[at:]) for each in self._markers))
                at = next(starts, len(held))
                yield from filter(None, [held[:at]])
                held, has_begun = held[at:], True
        yield from filter(None, [held])


def _parsed(text: str) -> list[ToolCall]:
    """JSON objects with a name and arguments, a name before its arguments (Mistral), or tags (Qwen3-Coder)."""
    found = [
        (name, json.dumps(dict(_PARAMETER.findall(body))) if "<parameter=" in body else body)
        for name, body in _TAGGED.findall(text)
    ]
    done, decoder = len(text) if found else 0, json.JSONDecoder(strict=False)
    for start in [each.start() for each in re.finditer(r"\{", text)][:MAX_OBJECTS]:
        with suppress(ValueError, RecursionError):
            if start >= done:
                value, done = decoder.raw_decode(text, start)
                if named := _NAMED.search(text, max(0, start - 80), start):
                    found.append((named[1], json.dumps(value)))
                elif isinstance(value.get("name"), str):
                    given = value.get("arguments", value.get("parameters", {}))
                    found.append((value["name"], given if isinstance(given, str) else json.dumps(given)))
    return [ToolCall(id="", name=name, arguments=arguments) for name, arguments in found]
