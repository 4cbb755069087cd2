"""A model's calls, round by round: each is run, or answered with what is wrong with it, and the prompt grows."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from fgt_lsp.answering.context import numbered
from fgt_lsp.answering.context.instructions import LOOKING_BRIEFLY
from fgt_lsp.answering.context.numbered import Entry
from fgt_lsp.answering.context.prompt import Fitted
from fgt_lsp.answering.rendering.finding import counted
from fgt_lsp.answering.request import Callbacks, Means
from fgt_lsp.answering.steps.results import CUT, MUTED, Giving
from fgt_lsp.errors import Cancelled, FgtError
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.models.answerer import ModelSession
from fgt_lsp.models.protocol import Message, Part, ToolCall
from fgt_lsp.results import Hit, Step
from fgt_lsp.text import shortened, well_formed

MAX_CALLS, MAX_TARGETS = 8, 12  # in one round, and in one call
ROUND_SHARE = 0.6  # of the tokens that are left, unless it is the last round
MIN_TOKENS = 100  # with fewer left, there is no further round
MAX_ARGUMENT_CHARS = 2000
NOTE_TOKENS = 60  # for a call, and the notes around its result
GO_ON = "\nAnswer now if you can. Rounds of look-ups left: {left}."
LAST = (
    "\nThere are no more look-ups. Answer the question above from what you have read, and say what you could not find."
)


@dataclass
class Rounds:
    """They share `tokens`. `told` is all that the results said beside code."""

    session: ModelSession
    means: Means
    muted: Sequence[Spot]
    left: int
    tokens: int
    steps: list[Step] = field(default_factory=list)
    told: list[str] = field(default_factory=list)

    def take(self, fitted: Fitted, calls: Sequence[ToolCall], callbacks: Callbacks) -> Fitted:
        """The prompt with the calls and their results. It offers no more tools if that was the last round."""
        calls = [_sound(each, len(self.steps) + number) for number, each in enumerate(calls[:MAX_CALLS])]
        messages, chunks = [*fitted.messages, Message(role="assistant", parts=[], calls=calls)], list(fitted.chunks)
        room = self.session.window - fitted.max_new_tokens - self.session.measure(messages)
        self.left, self.tokens = self.left - 1, min(self.tokens, int(0.75 * room) - NOTE_TOKENS * (len(calls) + 1))
        kept, has_news = int((1 - ROUND_SHARE) * self.tokens) * bool(self.left), False
        for number, call in enumerate(calls):
            arguments = json.loads(call["arguments"])
            is_repeat = any((each.tool, each.arguments) == (call["name"], arguments) for each in self.steps)
            title = shortened(" ".join([call["name"], *map(_spelled, arguments.items())]), 100)
            entries, outcome = (
                ([Entry("You have asked for that before.\n")], "asked before")
                if is_repeat
                else self._run(call["name"], arguments, title, chunks, (self.tokens - kept) // (len(calls) - number))
            )
            first, has_news = len(chunks), has_news or not is_repeat
            chunks += (each.hit for each in entries if each.hit)
            self.tokens -= sum(self.session.count([each.text for each in entries]))
            self.told += (each.text for each in entries)
            self.steps.append(Step(call["name"], arguments, f"{title}: {outcome}", _numbers(entries, chunks, first)))
            messages.append(Message(role="tool", parts=[each.part for each in entries], answers=call["id"]))
            callbacks.on_chunks(list(chunks))
            callbacks.on_step(self.steps[-1])
        self.left *= has_news and self.tokens >= MIN_TOKENS
        # The focus stays where the question had it.
        relevance = next(part["relevance"] for each in messages[::-1] for part in each["parts"] if "relevance" in part)
        messages[-1]["parts"].append(
            Part(text=GO_ON.format(left=self.left) if self.left else LAST, relevance=relevance)
        )
        return replace(fitted, messages=messages, chunks=chunks)

    def _run(
        self, tool: str, arguments: dict[str, Any], title: str, read: Sequence[Hit], allowance: int
    ) -> tuple[list[Entry], str]:
        """Each target of `show` is looked up by itself, so that one wrong name does not cost the others."""
        tools = self.means.tools
        assert tools, "none were offered"
        targets, entries, outcomes = arguments.get("target"), list[Entry](), list[str]()
        is_split = tool == "show" and isinstance(targets, list) and 1 < len(targets) <= MAX_TARGETS
        for own in [arguments | {"target": each} for each in targets or ()] if is_split else [arguments]:
            left = allowance - sum(self.session.count([each.text for each in entries]))
            given = [*read, *(each.hit for each in entries if each.hit)]
            giving = Giving(self.means.view, self.muted, given, self.session.count, left, f"looked up: {title}")
            try:
                found, outcome = giving.of(tool, tools.run(tool, own, self.means.cancel))
            except Cancelled:
                raise
            except FgtError as error:
                found, outcome = [Entry(f"{shortened(str(error), max(100, 2 * left))}\n")], shortened(str(error), 80)
            entries += found
            outcomes += filter(None, [outcome])
        lines = sum(each.hit.end - each.hit.start + 1 for each in entries if each.hit)
        texts = {each.text for each in entries}
        news = [f"read {counted(lines, 'new line')}"] * bool(lines and tool in ("show", "search"))
        notes = [*news, *outcomes[:1], *["muted"] * (MUTED in texts), *["no room for more"] * (CUT in texts)]
        return entries, "; ".join(notes) or "nothing new"


def _numbers(entries: Sequence[Entry], chunks: Sequence[Hit], first: int) -> list[int]:
    """The new chunks, from the number `first` on, and then the earlier ones that the result points to."""
    recalled = [each.recalled for each in entries if each.recalled]
    earlier = (
        number for number, hit in enumerate(chunks[:first]) if any(numbered.overlap(hit, own) for own in recalled)
    )
    return [*range(first, len(chunks)), *earlier]


def _sound(call: ToolCall, number: int) -> ToolCall:
    """A server refuses a prompt that repeats a malformed call. Mistral's template wants an id of nine characters."""
    arguments = "{}"
    with suppress(ValueError, RecursionError):
        given = json.loads(call["arguments"], strict=False, parse_constant=str)
        if isinstance(given, dict) and len(call["arguments"]) <= MAX_ARGUMENT_CHARS:
            arguments = well_formed(json.dumps(given, ensure_ascii=False))
    name = call["name"] if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call["name"]) else "unknown"
    return ToolCall(id=well_formed(call["id"]) or f"call{number:05}", name=name, arguments=arguments)


def _spelled(argument: tuple[str, object]) -> str:
    name, value = argument
    return (
        f"({name})" * value
        if isinstance(value, bool)
        else " ".join(map(str, value if isinstance(value, list) else [value]))
    )


def without_tools(messages: Sequence[Message], system: Message) -> list[Message]:
    """For a model that has to answer now. Each result joins the question before it, as plain text."""
    result, calls = [system], dict[str, ToolCall]()
    for message in messages[1:]:
        calls |= {each["id"]: each for each in message.get("calls", ())}
        if message["role"] == "tool":
            call = calls[message["answers"]]
            title = Part(text=f"\n\nThe result of {call['name']} {call['arguments']}:\n")
            result[-1] = Message(role="user", parts=[*result[-1]["parts"], title, *message["parts"]])
        elif "calls" not in message:
            parts = [each | {"text": each["text"].replace(LOOKING_BRIEFLY, "")} for each in message["parts"]]
            result.append(message | {"parts": parts})
    return result
