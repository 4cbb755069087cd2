"""What goes into the pipeline: a question as its asker put it, the means to answer it, and who hears of progress."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fgt_lsp.answering.context.prompt import Turn
from fgt_lsp.answering.context.topic import Topic
from fgt_lsp.history.messages import MessageIndex
from fgt_lsp.index.view import View
from fgt_lsp.models.answerer import Answerer
from fgt_lsp.question.reading import Question
from fgt_lsp.results import Hit, Place, Preview
from fgt_lsp.settings.keys import Settings


@dataclass(frozen=True)
class Request:
    """`history` has the earlier turns of its conversation. With `force`, it is answered even if nothing is found.

    It is about the code at `location` in any case, and about that at `cursor` only if it says "this" or "here".
    """

    question: Question
    id: str = ""
    history: Sequence[Turn] = ()
    location: Place | None = None
    cursor: Place | None = None
    pin: Sequence[Place] = ()
    mute: Sequence[Place] = ()
    force: bool = False

    @property
    def topic(self) -> Topic | None:
        return self.history[-1].topic if self.history else None


@dataclass(frozen=True)
class Means:
    """One snapshot, with the settings and the model that go with it."""

    view: View
    settings: Settings
    model: Answerer
    cancel: threading.Event = field(default_factory=threading.Event)
    messages: MessageIndex = field(default_factory=MessageIndex)

    @property
    def budget(self) -> int:
        """The tokens of code that the model may read. Loading a model may change it."""
        return self.settings.context_tokens or self.model.context_tokens


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Callbacks:
    """`on_preview` gets the evidence, then `on_chunks` what the answer is made from, and `on_text` each piece of it.

    `on_turn` gets what there is so far for a follow-up to go on from, since one may come before the end.
    """

    notice: Callable[[str], object] = _ignore
    on_preview: Callable[[Preview], object] = _ignore
    on_chunks: Callable[[list[Hit]], object] = _ignore
    on_text: Callable[[str], object] = _ignore
    on_turn: Callable[[Turn], object] = _ignore
