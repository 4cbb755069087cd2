"""Putting a question to the model, and having it write."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fgt_lsp.answering.context import follow_up, instructions, packing, places, prompt, wide
from fgt_lsp.answering.context.choosing import Selection
from fgt_lsp.answering.context.numbered import Entry
from fgt_lsp.answering.context.packing import Item
from fgt_lsp.answering.context.prompt import Fitted, Frame, Turn
from fgt_lsp.answering.context.topic import Meant
from fgt_lsp.answering.context.wide import Reading
from fgt_lsp.answering.rendering import markup
from fgt_lsp.answering.request import MIN_BUDGET, Callbacks, Means, Tools
from fgt_lsp.answering.steps.rounds import Rounds, without_tools
from fgt_lsp.errors import FgtError, TooLong, ToolsRefused
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.models.answerer import ModelSession, was_cut
from fgt_lsp.models.protocol import Generated, Message, Part, Sampling
from fgt_lsp.question.reading import Question
from fgt_lsp.results import Hit, Step
from fgt_lsp.settings.keys import Settings
from fgt_lsp.text import fenced, one_line

SHRUNK = "{tokens:,} tokens of code were more than the model has room for, so it reads half as many."
PINS_CUT = "The model can read only part of the code that you named; name less, or raise `context_tokens`."
CUT = "The server read only {tokens:,} tokens of the prompt; raise its context size, or lower `context_tokens`."
NARROW = "{name} has a window of only {window:,} tokens, so it reads less code than it should; {advice}."
STILL_LOOKING = "The model only asked for more look-ups. The quoted lines are the likeliest to hold the answer."
NO_WORDS = "{name} gave an empty answer; if it thinks first, raise `max_new_tokens`, or set `model` to another."
MIN_CONTEXT = 64  # tokens of code, below which shrinking is no remedy
MAX_QUOTE_CHARS = 600  # a longer selection is only named, as the model reads its chunks anyway
MAX_BACKGROUND_CHARS = 1500
# The parameters from which a model answers in full, and from which it takes steps. A server that tells none has enough.
FULL_FROM, STEPS_FROM = 3.5e9, 13e9
STEPS_WINDOW = 6000  # tokens; in a smaller one, the tools and their results would crowd the code out
ROUNDS = 4
STEP_SHARE = 0.6  # of the budget, which all steps together may read on top of it


@dataclass(frozen=True)
class Task:
    """What the model gets. `background` is what the index knows of the question, in its own words."""

    question: Question
    meant: Meant
    background: str
    selection: Selection
    history: Sequence[Turn]
    muted: Sequence[Spot]
    diff: Sequence[Entry] = ()

    def expected(self, budget: int) -> list[Hit]:
        """What stands for the model's reading until there is a model: the evidence, and what the user named."""
        items = self.selection.items
        return packing.expected([*items, *packing.quoted(self.selection.passages if self.diff else (), items)], budget)

    def wording(self, manner: "Manner") -> str:
        """The question as the model reads it."""
        question, (here, subject, _) = self.question, self.meant
        about = _about(here) if here else f" (about {markup.code(subject.name)})" if subject else ""
        known = self.background
        known = (
            known if len(known) <= MAX_BACKGROUND_CHARS else known[:MAX_BACKGROUND_CHARS].rpartition("\n")[0] + "\n..."
        )
        known = f"\n\nThe index of the code says this, which may not be what was asked:\n{fenced(known)}" * bool(known)
        ending = instructions.LOOKING_BRIEFLY * bool(manner.is_brief and manner.rounds)
        ending += instructions.after(question, is_brief=manner.is_brief)
        return f"{question.text}{about}{known}\n\n{ending}".rstrip()


class Written(NamedTuple):
    """The model's own words, unchecked. `told` is what it was given beside the question and its chunks.

    It `is_free_to_choose` its lines if it read wide, and was asked to cite them.
    """

    text: str
    generated: Generated
    fitted: Fitted
    steps: Sequence[Step] = ()
    told: Sequence[str] = ()
    is_free_to_choose: bool = False


class Manner(NamedTuple):
    """How a model is asked: whether it reads wide, whether it answers in one sentence, and its rounds of look-ups."""

    is_wide: bool
    is_brief: bool
    rounds: int

    @classmethod
    def of(cls, session: ModelSession, task: Task, means: Means) -> "Manner":
        size, rounds = session.parameters or math.inf, means.settings.max_steps
        is_wide = bool(task.diff or (task.selection.context and means.has_time))
        if rounds is None:
            rounds = ROUNDS * (is_wide and size >= STEPS_FROM and session.window >= STEPS_WINDOW)
        return cls(is_wide, size < FULL_FROM, rounds * bool(means.tools and session.has_tools))

    def system(self, tools: Tools | None) -> Message:
        text = instructions.BRIEF if self.is_brief else instructions.FULL + instructions.CITING * self.is_wide
        if not (tools and self.rounds):
            return prompt.said("system", text)
        return Message(role="system", parts=[Part(text=text + instructions.LOOKING)], tools=list(tools.offered))


def _about(spot: Spot) -> str:
    lines = f"lines {spot.start}-{spot.end}" if spot.end > spot.start else f"line {spot.start}"
    sentence = f"\n\nThe question is about {lines} of {one_line(spot.document.path)}"
    return f"{sentence}:\n{fenced(spot.text)}" if 0 < len(spot.text.strip()) <= MAX_QUOTE_CHARS else f"{sentence}."


def sampling_for(chosen: Settings, max_new_tokens: int) -> Sampling:
    return Sampling(
        focus=chosen.focus,
        focus_mode=chosen.focus_mode,
        temperature=chosen.temperature,
        seed=chosen.seed,
        max_new_tokens=max_new_tokens,
    )


def fit(session: ModelSession, task: Task, means: Means, budget: int) -> Fitted:
    """The first prompt. A follow-up goes on from the last one if it can."""
    chosen, manner = task.selection, Manner.of(session, task, means)
    wording, quotes = task.wording(manner), [each.quote() for each in chosen.passages]
    frame = Frame(manner.system(means.tools), wording, task.history, means.settings.max_new_tokens)
    last = next((each for each in task.history[-1:] if _is_reusable(each, task, means)), None)
    if manner.is_wide and chosen.context:
        reading = Reading(chosen.items, chosen.context, quotes, task.diff, not manner.is_brief)
        spare = _step_tokens(budget) * bool(manner.rounds)
        # A new topic needs a context of its own, and what the user names is read first.
        goes_on = last and task.question.pointer and not task.diff and _has_pins(reading.held_by(last.chunks), chosen)
        fitted = wide.continued(session, frame, reading, last, budget, spare) if last and goes_on else None
        fitted = fitted or wide.fit(session, frame, reading, budget, spare)
        if fitted.chunks or task.diff:  # else not even one quote fits whole, and the other form cuts it
            return fitted
    fitted = follow_up.continued(session, frame, last, chosen.items, chosen.pinned, budget) if last else None
    return prompt.focused(fitted or prompt.fit(session, frame, chosen.items, budget), quotes)


def _has_pins(items: list[Item], chosen: Selection) -> bool:
    return items[: chosen.pinned] == chosen.items[: chosen.pinned]


def _is_reusable(last: Turn, task: Task, means: Means) -> bool:
    is_muted = any(places.touches(hit, spot) for hit in last.chunks for spot in task.muted)
    return bool(last.messages) and not is_muted and all(map(means.view.is_current, last.chunks))


def _step_tokens(budget: int) -> int:
    return max(MIN_BUDGET, int(STEP_SHARE * budget))


def window_warnings(session: ModelSession, budget: int) -> list[str]:
    """Only where the user can do something about it."""
    is_narrow = bool(session.advice) and session.window < budget
    return [NARROW.format(name=session.name, window=session.window, advice=session.advice)] * is_narrow


def write(session: ModelSession, task: Task, means: Means, callbacks: Callbacks) -> Written:
    """If the model has no room for the prompt, it gets half as much code, now and for later questions."""
    budget, chosen = means.budget, task.selection
    for warning in window_warnings(session, budget) if chosen.context else ():
        callbacks.notice(warning)
    while True:
        fitted = fit(session, task, means, budget)
        if not _has_pins(fitted.items, chosen):
            callbacks.notice(PINS_CUT)
        callbacks.on_chunks(fitted.chunks)
        try:
            written = _answer(session, task, means, fitted, _step_tokens(budget), callbacks)
            break
        except TooLong:
            tokens = sum(session.count([hit.text for hit in fitted.chunks]))
            if tokens < 2 * MIN_CONTEXT:
                raise
            callbacks.notice(SHRUNK.format(tokens=tokens))
            budget = tokens // 2
            if not means.settings.context_tokens:
                means.model.context_tokens = budget
    if not written.text.strip():
        raise FgtError(NO_WORDS.format(name=session.name))
    if not written.steps and was_cut(session, written.fitted.messages, written.generated):
        callbacks.notice(CUT.format(tokens=written.generated["prompt_tokens"]))
    return written


def _answer(
    session: ModelSession, task: Task, means: Means, fitted: Fitted, tokens: int, callbacks: Callbacks
) -> Written:
    """Rounds of look-ups, until the model writes. If it may not or cannot call any more, it is asked without tools."""
    manner, question, pieces, started = Manner.of(session, task, means), task.question, list[str](), time.monotonic()
    rounds = Rounds(session, means, task.muted, manner.rounds, tokens)
    # In other answers, a code block would only copy what the links show.
    blocks = question.kind == "code" or question.query.is_foreign or question.wants_example
    sampling = sampling_for(means.settings, fitted.max_new_tokens) | {"blocks": blocks}
    if means.tools and manner.rounds:
        sampling["tools"] = [each["name"] for each in means.tools.offered]

    def keep(piece: str | None) -> None:
        if piece is not None:
            pieces.append(piece)
            callbacks.on_text(piece)
        elif pieces:
            pieces.clear()
            callbacks.on_discard()

    while True:
        if not rounds.left:
            fitted = replace(fitted, messages=without_tools(fitted.messages, manner.system(None)))
        waited = time.monotonic() - started
        try:
            generated = session.generate(fitted.messages, sampling, keep)
        except ToolsRefused:
            generated = None
        except TooLong:
            keep(None)
            raise
        if generated and not (rounds.left and (generated["calls"] or not "".join(pieces).strip())):
            if generated["calls"] and not "".join(pieces).strip():
                keep(STILL_LOOKING)
            generated = generated | {"first_token_seconds": waited + generated["first_token_seconds"]}
            told = [*rounds.told, *(each.text for each in task.diff)]
            return Written(
                "".join(pieces), generated, fitted, rounds.steps, told, manner.is_wide and not manner.is_brief
            )
        keep(None)
        if generated and generated["calls"]:
            fitted = rounds.take(fitted, generated["calls"], callbacks)
        else:
            rounds.left = 0
