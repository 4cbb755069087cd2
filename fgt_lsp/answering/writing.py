"""Putting a question to the model, and having it write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fgt_lsp.answering.context import follow_up, places, prompt
from fgt_lsp.answering.context.choosing import Selection
from fgt_lsp.answering.context.prompt import Fitted, Turn
from fgt_lsp.answering.context.topic import Meant
from fgt_lsp.answering.rendering import markup
from fgt_lsp.answering.request import Callbacks, Means
from fgt_lsp.errors import FgtError, TooLong
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.models.answerer import ModelSession
from fgt_lsp.models.protocol import Generated, Message, Sampling
from fgt_lsp.question.kinds import Kind
from fgt_lsp.question.reading import Question
from fgt_lsp.settings.keys import Settings
from fgt_lsp.text import fenced, one_line

SHRUNK = "{tokens:,} tokens of code were more than the model has room for, so it reads half as many."
PINS_CUT = "The model can read only part of the code that you named; name less, or raise `context_tokens`."
CUT = "The server read only {tokens:,} tokens of the prompt; raise its context size, or lower `context_tokens`."
NO_WORDS = "{name} gave an empty answer; if it thinks first, raise `max_new_tokens`, or set `model` to another."
CUT_SHARE = 0.4  # of the estimate; no tokenizer needs so few tokens for code
MIN_CONTEXT = 128  # tokens of code, below which shrinking is no remedy
MAX_QUOTE_CHARS = 600  # a longer selection is only named, as the model reads its chunks anyway
MAX_BACKGROUND_CHARS = 1500

# Small models heed what comes last, so the instruction follows the question. An example answer would leak into theirs.
_USUAL = (
    "Answer in one short sentence, with the exact values and names from the code. "
    "If the code does not do what the question assumes, say so."
)
_INSTRUCTIONS: dict[Kind, str] = {
    "code": "Write only the new code, and say in one sentence where it goes.",
    "overview": "Answer in a few sentences.",
    "steps": "Answer with a list of two to five short steps, and name the function of each in backticks.",
    "place": "Answer in one sentence, which names the function.",
}


@dataclass(frozen=True)
class Task:
    """What the model gets. `background` is what the index knows of the question, in its own words."""

    question: Question
    meant: Meant
    background: str
    selection: Selection
    history: Sequence[Turn]
    muted: Sequence[Spot]

    @property
    def wording(self) -> str:
        """The question as the model reads it."""
        question, (here, subject, _) = self.question, self.meant
        about = _about(here) if here else f" (about {markup.code(subject.name)})" if subject else ""
        known = self.background
        known = (
            known if len(known) <= MAX_BACKGROUND_CHARS else known[:MAX_BACKGROUND_CHARS].rpartition("\n")[0] + "\n..."
        )
        known = f"\n\nThe index of the code says this, which may not be what was asked:\n{fenced(known)}" * bool(known)
        return f"{question.text}{about}{known}\n\n{_instruction(question)}"


class Written(NamedTuple):
    """The model's own words, unchecked."""

    text: str
    generated: Generated
    fitted: Fitted


def _about(spot: Spot) -> str:
    lines = f"lines {spot.start}-{spot.end}" if spot.end > spot.start else f"line {spot.start}"
    sentence = f"\n\nThe question is about {lines} of {one_line(spot.document.path)}"
    return f"{sentence}:\n{fenced(spot.text)}" if 0 < len(spot.text.strip()) <= MAX_QUOTE_CHARS else f"{sentence}."


def _instruction(question: Question) -> str:
    if question.query.is_foreign:
        return "Answer briefly, in the language of the question."
    if question.wants_example and question.kind != "code":
        return "Answer in one sentence. Then give a short example."
    return _INSTRUCTIONS.get(question.kind, _USUAL)


def sampling_for(chosen: Settings, max_new_tokens: int) -> Sampling:
    return Sampling(
        focus=chosen.focus,
        focus_mode=chosen.focus_mode,
        temperature=chosen.temperature,
        seed=chosen.seed,
        max_new_tokens=max_new_tokens,
    )


def fit(session: ModelSession, task: Task, means: Means, budget: int) -> Fitted:
    """The prompt. A follow-up goes on from the last prompt if it can."""
    chosen, room = task.selection, means.settings.max_new_tokens
    quotes = [each.quote() for each in chosen.passages]
    for last in task.history[-1:]:
        is_muted = any(places.touches(hit, spot) for hit in last.chunks for spot in task.muted)
        is_reusable = last.messages and not is_muted and all(map(means.view.is_current, last.chunks))
        arguments = (task.wording, chosen.items, chosen.pinned, budget, room)
        if is_reusable and (fitted := follow_up.continued(session, last, *arguments)):
            return prompt.focused(fitted, quotes)
    return prompt.focused(prompt.fit(session, task.wording, chosen.items, task.history, budget, room), quotes)


def write(session: ModelSession, task: Task, means: Means, callbacks: Callbacks) -> Written:
    """If the model has no room for the prompt, it gets half as much code, now and for later questions."""
    budget, pieces, chosen, question = means.budget, list[str](), task.selection, task.question
    # In other answers, a code block would only copy what the links show.
    blocks = question.kind == "code" or question.query.is_foreign or question.wants_example

    def keep(piece: str) -> None:
        pieces.append(piece)
        callbacks.on_text(piece)

    while True:
        fitted = fit(session, task, means, budget)
        if fitted.items[: chosen.pinned] != chosen.items[: chosen.pinned]:
            callbacks.notice(PINS_CUT)
        callbacks.on_chunks(fitted.chunks)
        sampling = sampling_for(means.settings, fitted.max_new_tokens) | {"blocks": blocks}
        try:
            generated = session.generate(fitted.messages, sampling, keep)
            break
        except TooLong:
            tokens = sum(session.count([hit.text for hit in fitted.chunks]))
            if pieces or tokens < 2 * MIN_CONTEXT:
                raise
            callbacks.notice(SHRUNK.format(tokens=tokens))
            budget = tokens // 2
            if not means.settings.context_tokens:
                means.model.context_tokens = max(budget, 8 * MIN_CONTEXT)
    if not "".join(pieces).strip():
        raise FgtError(NO_WORDS.format(name=session.name))
    if was_cut(session, fitted.messages, generated):
        callbacks.notice(CUT.format(tokens=generated["prompt_tokens"]))
    return Written("".join(pieces), generated, fitted)


def was_cut(session: ModelSession, messages: list[Message], generated: Generated) -> bool:
    """Some servers drop what exceeds their window without a word. Only their count of tokens shows it."""
    return generated["prompt_tokens"] < CUT_SHARE * session.measure(messages)
