"""A follow-up that goes on from the prompt before it, so that the model need not read the same code again."""

from collections.abc import Sequence
from dataclasses import replace

from fgt_lsp.answering.context import packing, prompt
from fgt_lsp.answering.context.packing import Item
from fgt_lsp.answering.context.prompt import Fitted, Frame, Turn
from fgt_lsp.models.answerer import ModelSession
from fgt_lsp.results import Hit

NEEDED = 2  # of its own best chunks, a follow-up must get so many
EARLIER = "read for an earlier question"


def continued(
    session: ModelSession, frame: Frame, last: Turn, items: Sequence[Item], pinned: int, budget: int
) -> Fitted | None:
    """The last prompt and its answer, then the needed code that it lacks. None if that does not fit."""
    needed = list(items[: pinned + NEEDED])
    lacking = [item for item in needed if not any(_shows(old, item.hit) for old in last.chunks)]
    if lacking[:1] and lacking[0] in needed[:pinned]:  # what the user names is read first
        return None
    new = [hit for hit in packing.arranged(lacking) if not any(_shows(old, hit) for old in last.chunks)]
    chunks = [*(rescored(old, items) for old in last.chunks), *new]
    messages = [
        frame.system,
        *last.messages[1:],
        prompt.said("assistant", last.answer),
        prompt.asking(frame.question, new, chunks),
    ]
    fits = sum(session.count([hit.text for hit in chunks])) <= budget
    if fits and session.measure(messages) + frame.max_new_tokens <= session.window:
        return Fitted(messages, needed, chunks, frame.max_new_tokens)
    return None


def _shows(outer: Hit, inner: Hit) -> bool:
    return outer.uri == inner.uri and outer.start <= inner.start and inner.end <= outer.end and inner.text in outer.text


def rescored(old: Hit, items: Sequence[Item]) -> Hit:
    """Focus follows the new question."""
    best = next((item.hit for item in items if _shows(old, item.hit)), None)
    if best is None:
        return replace(old, score=0.0, signals={}, why=EARLIER)
    return replace(old, score=best.score, signals=best.signals, why=best.why)
