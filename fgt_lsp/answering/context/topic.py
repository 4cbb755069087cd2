"""What a conversation is about, and so what "it", "this" and "here" mean in its next question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fgt_lsp.answering.verification.definitions import whole_word
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.index.view import View
from fgt_lsp.question.reading import Question
from fgt_lsp.references import targets
from fgt_lsp.references.values import Defined, definitions_in
from fgt_lsp.results import Place, Symbol
from fgt_lsp.retrieval.evidence.passages import Passage


@dataclass(frozen=True)
class Topic:
    """The latest `question` that stood on its own, and the one definition that the conversation is about."""

    question: str
    subject: Symbol | None

    def defined(self, view: View) -> Defined | None:
        """The subject as it stands after any edits. Its old line only tells overloads apart."""
        if not (subject := self.subject):
            return None
        own = (each for spot in view.spots(Place(subject.uri)) for each in definitions_in(spot.document))
        found = (each.main for each in own if each.name == subject.name and each.facts.kind != "extension")
        return min(found, key=lambda each: abs(each.facts.line - subject.line), default=None)


class Meant(NamedTuple):
    """What a question points at: the code `here`, or the conversation's `subject` and the `earlier` question."""

    here: Spot | None = None
    subject: Defined | None = None
    earlier: str = ""

    @property
    def defined(self) -> Defined | None:
        return targets.at_line(self.here.document, self.here.start) if self.here else self.subject


def meant(question: Question, view: View, topic: Topic | None, location: Place | None, cursor: Place | None) -> Meant:
    """A bare "this" is the subject if there is one, unless lines are selected."""
    earlier, pointer = topic.question if topic else "", question.pointer
    if location:
        return Meant(view.spot(location), None, earlier)
    subject = topic.defined(view) if topic and pointer else None
    spots = view.spots(cursor) if cursor and pointer in ("this", "here") else []
    here = next((each for each in spots if each.start <= each.document.line_count), None)
    if here and (pointer == "here" or here.end > here.start or not subject):
        return Meant(here, subject)
    return Meant(None, subject, earlier if pointer else "")


def subject_of(question: Question, evidence: Sequence[Passage], text: str) -> Defined | None:
    """Of the definitions around the evidence: the first that holds a name which the question spells, else the one
    that the answer's `text` names first, else the best.
    """
    owners = [(each, each.owner) for each in evidence if each.owner and each.owner.facts.name]
    asked = [whole_word(name.spelled) for name in question.query.names]
    holding = [owner for each, owner in owners if any(name.search(each.quote().text) for name in asked)]
    said = {owner: at for _, owner in owners if (at := text.find(f"{owner.facts.name}`")) >= 0}
    options = [*holding, *sorted(said, key=lambda each: said[each]), *(owner for _, owner in owners)]
    return options[0].main if options else None
