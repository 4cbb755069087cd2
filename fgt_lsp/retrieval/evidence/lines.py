"""Scoring lines for one question.

A linear model over named signals shares a probability out among the lines. `benchmarks/train_evidence.py` trains it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.occurrences import model
from fgt_lsp.question.reading import Question
from fgt_lsp.references.symbols import is_in_tests
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.evidence import kinds
from fgt_lsp.retrieval.evidence.layout import CONDITION, Layout, layout_of
from fgt_lsp.retrieval.evidence.sources import Source, Sources
from fgt_lsp.retrieval.signals.cover import Cover

NEIGHBOURS = 3  # lines on either side
ABOVE = 8  # lines, which tell when a line runs
RANKER_SIGNALS = ("encoder", "head", "using", "size")
MAX_LINES = 80  # of one chunk


class _Owner(NamedTuple):
    """What the lines of one definition, or those outside any, have in common.

    `named` has the stems of its name and its file's, and `described` those of the lines of its `description`.
    """

    function: model.Definition | None
    named: frozenset[int]
    description: range
    described: frozenset[int]
    signals: dict[str, float]


@dataclass(frozen=True)
class Lines:
    """`signals` have a value for each of `places`."""

    places: list[tuple[Layout, int]]
    signals: dict[str, Floats]

    def chances(self, weights: learned.Weights) -> Floats:
        logits = learned.logits(weights, self.signals)
        odds = np.exp(logits - logits.max())
        return np.asarray(odds / odds.sum(), np.float32)


class Scorer:
    def __init__(self, snapshot: Snapshot, question: Question) -> None:
        self._snapshot, self._query, self.question = snapshot, question.query, question
        self.cover = Cover(snapshot, question.query)
        self._is_for_a_place = question.kind == "place"
        self._wanted = [kinds.HOLDS[each] for each in question.lines]
        self._names = {name.spelled for name in question.query.names}

    def lines(self, sources: Sources) -> Lines:
        rows = [each for source in sources.chunks for each in self._of(source, sources.used)]
        names = list(rows[0][1]) if rows else []
        return Lines(
            [place for place, _ in rows], {name: np.array([own[name] for _, own in rows], np.float32) for name in names}
        )

    def _of(
        self, source: Source, used: Mapping[Defined, float]
    ) -> Iterator[tuple[tuple[Layout, int], Mapping[str, float]]]:
        document, number = self._snapshot.locate(source.row)
        layout, chunk = layout_of(document), document.chunks[number]
        numbers = [
            each
            for each in range(chunk.start, chunk.end + 1)
            if layout.is_code(each) and each in (source.only or [each])
        ]
        numbers = [each for each in numbers if not layout.is_closer(each)][:MAX_LINES] or numbers[:1] or [chunk.start]
        numbers = [
            each for each in numbers if not (layout.is_comment(each) and self.question.text in layout.line(each))
        ]
        shared = {
            "chunk": math.log(source.score),
            **{name: source.signals.get(name, 0) for name in RANKER_SIGNALS},
            "place_encoder": self._is_for_a_place * source.signals.get("encoder", 0),
            "crowd": math.log(max(1, len(numbers))),
            "reached": float(source.only is not None),
            "aside": float(document.role not in (Role.SOURCE, Role.TEST, self._query.wanted)),
        }
        for defined, own in groupby(numbers, layout.around):
            owner = self._owner(layout, defined, used.get(defined, 0) if defined else 0)
            yield from (((layout, line), shared | owner.signals | self._signals(layout, line, owner)) for line in own)

    def _owner(self, layout: Layout, defined: Defined | None, used: float) -> _Owner:
        document, name = layout.document, defined.facts.name if defined else ""
        title = f"{document.path.rpartition('/')[2]} {defined.name if defined else ''}"
        named = frozenset(terms.keys_in(Field.BODY, title))
        stems = terms.stemmed(terms.pieces(name))
        function = defined.facts if defined and defined.facts.kind == "function" else None
        description = layout.description(defined) if defined else range(0)
        is_test = is_in_tests(defined) if defined else document.role == Role.TEST
        signals = {
            "test": float(is_test and self._query.wanted != Role.TEST),
            "name": self.cover(named),
            "name_share": sum(each in self._query.stems for each in stems) / max(1, len(stems)),
            "named": float(defined is not None and self._is_named(defined)),
            "constant": float(name.isupper()),
            "unowned": float(defined is None),
            "outside": float(function is None),
            "place": float(self._is_for_a_place and function is not None),
            "used": used,
            "place_used": self._is_for_a_place * used,
        }
        return _Owner(function, named, description, layout.stems(description.start, description.stop - 1), signals)

    def _is_named(self, defined: Defined) -> bool:
        """A class's name stands for its constructor too."""
        is_constructor = defined.facts.flags & model.CONSTRUCTOR
        return defined.facts.name in self._names or bool(is_constructor and defined.parent.facts.name in self._names)

    def _signals(self, layout: Layout, line: int, owner: _Owner) -> dict[str, float]:
        function = owner.function
        top, bottom = (min(function.first, line), function.last) if function else (line, line)
        own = layout.stems(layout.comment_start(line, NEIGHBOURS), line)
        lines = range(max(top, line - NEIGHBOURS), min(bottom, line + 2 * NEIGHBOURS) + 1)
        nearby = [each for each in lines if each not in owner.description]
        heads = layout.heads(line, top if function else line - 40)
        near = own.union(*(layout.stems(each, each) for each in (*nearby, *heads)))
        text, code = layout.line(line), "\n".join(layout.line(each) for each in nearby if layout.is_code(each))

        def kind_of(held: str) -> float:
            return sum(bool(each.search(held)) for each in self._wanted) / max(1, len(self._wanted))

        return {
            "code": self.cover(layout.stems(line, line) | owner.named),
            "line": self.cover(own - owner.named if function else own),
            "above": self.cover(own | layout.stems(max(top, line - ABOVE), line)),
            "near": self.cover(near - owner.named),
            "all": self.cover(near | owner.named | owner.described),
            "kind": kind_of(text),
            "kind_near": kind_of(code),
            "value": float(bool(self._wanted) and not function and bool(kinds.HOLDS_A_VALUE.search(text))),
            "number": float(bool(kinds.HOLDS_A_NUMBER.search(text))),
            "condition": float(bool(CONDITION.match(text))),
            "call": float("(" in text),
            "outcome": float(self.question.is_conditional and bool(kinds.FAILS.search(text))),
            "depth": float(len(heads) if self.question.is_conditional and function else 0),
            "import": float(line in layout.imports),
            "signature": float(function is not None and line <= function.line),
        }
