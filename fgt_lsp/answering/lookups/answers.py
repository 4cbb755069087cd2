"""From a question to what the index can say of it, and to the rest, which is left for the model."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fgt_lsp.answering.lookups import facts, flows, parsing
from fgt_lsp.answering.lookups.commits import HistoryLookups
from fgt_lsp.answering.lookups.finding import Code, Finding, Sentence, Told
from fgt_lsp.answering.lookups.overviews import Overviews
from fgt_lsp.answering.lookups.parsing import Kind, Lookup
from fgt_lsp.history.queries import Histories
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.occurrences import model
from fgt_lsp.references import targets
from fgt_lsp.references.graph import Graph
from fgt_lsp.references.symbols import is_in_tests
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval.query.parsing import parse
from fgt_lsp.text import IDENTIFIER, looks_like_code

MAX_NAMESAKES = 3  # that each get their answer; of more, the user has to choose
_PRONOUN = re.compile(r"it|this|that|them|these|those|they|function|method|class", re.IGNORECASE)
_FACTS: dict[Kind, Callable[[Graph, Defined, threading.Event], Finding]] = {
    "definition": facts.definition,
    "callers": facts.callers,
    "uses": facts.uses,
    "tests": facts.tests,
    "callees": facts.callees,
    "subtypes": facts.heirs,
}


class Known(NamedTuple):
    """`rest` is what is still to be answered, and `subject` what "it" means there."""

    finding: Finding
    rest: str
    subject: Defined | None = None


@dataclass
class Lookups:
    """`subject` is what "it" means at the start of a question, and `search` ranks the chunks for some words.

    `here` is the code that it was asked at.
    """

    graph: Graph
    subject: Defined | None
    search: flows.Search
    histories: Histories
    here: Spot | None
    cancel: threading.Event

    def answer(self, question: str) -> Known:
        total, rest = Finding(), list[str]()
        overviews = Overviews(self.histories.view, self.cancel)
        history = HistoryLookups(self.histories, self.here, self._named)
        for part in parsing.parts(question):
            told = history.answer(part, self.subject) or overviews.answer(part) or self._look_up(part)
            finding = told.finding if told else Finding()
            total, self.subject = total + finding, finding.subject or self._first_named(part) or self.subject
            if not (told and told.is_all):
                rest.append(part)
        return Known(total, " ".join(rest), self.subject) if total.sentences else Known(total, question)

    def _look_up(self, part: str) -> Told | None:
        tried = (Told(self._find(each, part), each.is_all) for each in parsing.lookups(part))
        return next((each for each in tried if each.finding.sentences), None)

    def _find(self, lookup: Lookup, part: str) -> Finding:
        name, fact = lookup.subject.removesuffix("()"), _FACTS.get(lookup.kind)
        if self.subject and _PRONOUN.fullmatch(name):
            if fact:
                return fact(self.graph, self.subject, self.cancel)
            name = self.subject.name
        if not fact:
            return flows.find(self.graph, part, name, lookup.goal, self.search, self.cancel)
        if " " in name:
            described = self._described(name) if lookup.kind != "definition" else None
            return replace(fact(self.graph, described, self.cancel), is_guess=True) if described else Finding()
        match = IDENTIFIER.search(name)
        is_code = bool(
            match and (match[0] != name or looks_like_code(match) or name[0].isupper() or f"`{name}" in part)
        )
        # In "Which function calls back when ...?", a plain word is no name, even if something is called so.
        if _PRONOUN.fullmatch(name) or not (is_code or lookup.is_all):
            return Finding()
        if found := self._named(name):
            return self._each(lookup.kind, name, found)
        return self._undefined(lookup.kind, name) if is_code and lookup.is_all else Finding()

    def _named(self, name: str) -> list[Defined]:
        """Tests count only if nothing else has the name. In `c.JSON`, the first part is a variable."""
        *owners, own = re.split(r"\.|::|->", name)
        found = targets.named(self.graph, name) or targets.inherited(self.graph, name)
        if (
            not found
            and owners
            and not (targets.named(self.graph, owners[-1]) or facts.is_imported(self.graph, owners[0]))
        ):
            found = targets.named(self.graph, own)
        return [each for each in found if not is_in_tests(each)] or found

    def _each(self, kind: Kind, name: str, found: list[Defined]) -> Finding:
        if len(found) > 1 and kind == "definition":
            return facts.namesakes(name, found)
        bodies = [each for each in found if each.facts.kind == "function" and not _is_signature(each)]
        if kind == "subtypes" and len(bodies) > 1:
            return facts.namesakes(name, bodies)
        if len(found) > MAX_NAMESAKES:
            return facts.namesakes(name, found, "; ask again with one of them")
        return sum((_FACTS[kind](self.graph, each, self.cancel) for each in found), Finding())

    def _undefined(self, kind: Kind, name: str) -> Finding:
        owner, _, own = name.rpartition(".")
        if (
            owner
            and any(each.facts.kind == "class" for each in targets.named(self.graph, owner))
            and (others := self._named(own))
        ):
            return Finding([Sentence([Code(owner), " defines no ", Code(own), "."])]) + facts.namesakes(own, others)
        return facts.by_name(self.graph, name, self.cancel) if kind in ("callers", "uses") else Finding()

    def _described(self, words: str) -> Defined | None:
        return next(iter(flows.functions_of(self.graph, self.search(words))), None)

    def _first_named(self, part: str) -> Defined | None:
        options = (self._named(".".join(filter(None, name[::-1]))) for name in parse(part).names[:3])
        return next((each[0] for each in options if len(each) == 1), None)


def _is_signature(method: Defined) -> bool:
    return bool(method.facts.flags & model.SIGNATURE or method.parent.facts.flags & model.INTERFACE)
