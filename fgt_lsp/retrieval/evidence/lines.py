"""Scoring the lines of the best chunks, and of the definitions that those use, for one question.

A linear model over named signals shares a probability out among the lines. `benchmarks/train_evidence.py` trains it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fgt_lsp.chunking.occurrences import model
from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.references import links
from fgt_lsp.references.graph import graph_of
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.evidence import kinds
from fgt_lsp.retrieval.evidence.layout import CONDITION, Layout, layout_of
from fgt_lsp.retrieval.query.parsing import Query
from fgt_lsp.retrieval.ranked import Ranked
from fgt_lsp.retrieval.signals.cover import Cover

CHUNKS = 40  # whose lines are scored
SEEDS = 5  # from which the second step starts
INHERITED = 0.3  # of a seed's score, for what it uses and for the rest of its function
NEIGHBOURS = 3  # lines on either side
RANKER_SIGNALS = ("encoder", "keyword", "used", "file")
MAX_LINES = 80  # of one chunk


class Source(NamedTuple):
    """A chunk whose lines are scored. `via` has the stems of the line that led to it, if the ranking did not."""

    row: int
    score: float
    via: frozenset[int] = frozenset()
    only: range | None = None
    signals: Mapping[str, float] = {}  # the ranker's, for the chunk that led to it


@dataclass(frozen=True)
class Lines:
    """`signals` have a value for each of `places`."""

    places: list[tuple[Layout, int]]
    signals: dict[str, Floats]

    def chances(self, weights: learned.Weights) -> Floats:
        logits = learned.logits(weights, self.signals)
        odds = np.exp(logits - logits.max())
        return np.asarray(odds / odds.sum(), np.float32)


def sources_of(snapshot: Snapshot, ranking: Sequence[Ranked]) -> list[Source]:
    best = max([1e-9, *(each.hit.score for each in ranking)])
    found = {
        each.row: Source(each.row, max(each.hit.score / best, 1e-4), signals=each.hit.signals)
        for each in ranking[:CHUNKS]
    }
    graph = graph_of(snapshot)
    for row, score, _, _, signals in list(found.values())[:SEEDS]:
        document, number = snapshot.locate(row)
        chunks = document.chunks
        for step in (-2, -1, 1, 2):
            if 0 <= number + step < len(chunks) and chunks[number + step].name == chunks[number].name != "":
                found.setdefault(row + step, Source(row + step, INHERITED * score, signals=signals))
        for link in (each for each in links.used_by(graph, row) if each.chance == 1 and each.row not in found):
            facts, via = link.target.facts, layout_of(document).stems(link.use.line, link.use.line)
            if facts.kind in ("function", "variable", "object", "class"):
                found[link.row] = Source(link.row, INHERITED * score, via, range(facts.line, facts.last + 1), signals)
    return [each for each in found.values() if snapshot.live[each.row]]


class Scorer:
    def __init__(self, snapshot: Snapshot, query: Query, question: str) -> None:
        self._snapshot, self._query, self._question = snapshot, query, question
        self.cover = Cover(snapshot, query)
        self._wanted, self._is_conditional = kinds.wanted_lines(question), kinds.is_conditional(question)
        self._is_for_a_place = kinds.asks_for_a_place(question)
        self._names = {name.spelled for name in query.names}

    def lines(self, sources: Sequence[Source]) -> Lines:
        rows = [each for source in sources for each in self._of(source)]
        names = list(rows[0][1]) if rows else []
        return Lines(
            [place for place, _ in rows], {name: np.array([own[name] for _, own in rows], np.float32) for name in names}
        )

    def _of(self, source: Source) -> Iterator[tuple[tuple[Layout, int], Mapping[str, float]]]:
        document, number = self._snapshot.locate(source.row)
        layout, chunk = layout_of(document), document.chunks[number]
        numbers = [
            each
            for each in range(chunk.start, chunk.end + 1)
            if layout.is_code(each) and each in (source.only or [each])
        ]
        numbers = [each for each in numbers if not layout.is_closer(each)][:MAX_LINES] or numbers[:1] or [chunk.start]
        numbers = [each for each in numbers if not (layout.is_comment(each) and self._question in layout.line(each))]
        is_wanted, contexts = (
            document.role == self._query.wanted,
            dict[Defined | None, tuple[frozenset[int], frozenset[int]]](),
        )
        shared = {
            "chunk": math.log(source.score),
            "best_chunk": source.score,
            **{name: source.signals.get(name, 0) for name in RANKER_SIGNALS},
            "crowd": math.log(max(1, len(numbers))),
            "reached": float(source.only is not None),
            "via": self.cover(source.via),
            "test": float(document.role == Role.TEST and not is_wanted),
            "aside": float(document.role not in (Role.SOURCE, Role.TEST) and not is_wanted),
        }
        for line in numbers:
            if (owner := layout.around(line)) not in contexts:
                described = layout.description(owner) if owner else range(0)
                named = frozenset(
                    terms.keys_in(Field.BODY, f"{document.path.rpartition('/')[2]} {owner.name if owner else ''}")
                )
                contexts[owner] = named, layout.stems(described.start, described.stop - 1)
            yield (layout, line), shared | self._signals(layout, line, owner, *contexts[owner])

    def _is_named(self, defined: Defined) -> bool:
        """A class's name stands for its constructor too."""
        is_constructor = defined.facts.flags & model.CONSTRUCTOR
        return defined.facts.name in self._names or bool(is_constructor and defined.parent.facts.name in self._names)

    def _signals(
        self, layout: Layout, line: int, owner: Defined | None, named: frozenset[int], described: frozenset[int]
    ) -> dict[str, float]:
        in_function = owner is not None and owner.facts.kind == "function"
        top, bottom = (owner.facts.first, owner.facts.last) if owner and in_function else (line, line)
        own = layout.stems(layout.comment_start(line, NEIGHBOURS), line)
        lines = [
            each
            for each in range(max(min(top, line), line - NEIGHBOURS), min(bottom, line + 2 * NEIGHBOURS) + 1)
            if each not in (layout.description(owner) if owner else ())
        ]
        near = own.union(
            *(layout.stems(each, each) for each in (*lines, *layout.heads(line, top if in_function else line - 40)))
        )
        text, code = layout.line(line), "\n".join(layout.line(each) for each in lines if layout.is_code(each))
        is_named = owner is not None and self._is_named(owner)

        def kind_of(held: str) -> float:
            return sum(bool(each.search(held)) for each in self._wanted) / max(1, len(self._wanted))

        return {
            "line": self.cover(own - named if in_function else own),
            "near": self.cover(near - named),
            "name": self.cover(named),
            "described": self.cover(described | named),
            "all": self.cover(near | named | described),
            "named": float(is_named),
            "spelled": float(
                any(
                    name in code or name in text
                    for name in self._names
                    if not (is_named and owner and name == owner.facts.name)
                )
            ),
            "kind": kind_of(text),
            "kind_near": kind_of(code),
            "condition": float(self._is_conditional and bool(CONDITION.match(text))),
            "value": float(bool(self._wanted) and not in_function and bool(kinds.HOLDS_A_VALUE.search(text))),
            "import": float(line in layout.imports),
            "unowned": float(owner is None),
            "outside": float(not in_function),
            "place": float(self._is_for_a_place and in_function),
            "signature": float(owner is not None and in_function and line <= owner.facts.line),
        }
