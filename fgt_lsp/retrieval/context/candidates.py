"""The chunks that could be read, and the chance that an answer needs each. `benchmarks/train_context.py` trains it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.question.reading import Question
from fgt_lsp.references.graph import graph_of
from fgt_lsp.references.symbols import is_in_tests
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.context import spreading
from fgt_lsp.retrieval.context.spreading import Mass, heaviest, spread
from fgt_lsp.retrieval.evidence.layout import layout_of
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.ranked import Ranked, Signals

RANKED = 300  # chunks, at the least
SEEDS = 24  # of the best, whose links are followed
SECOND_SEEDS = 16  # of those that they link to, whose links are followed too
FLATTENING = 0.7  # the power of a seed's share, since the ranker is too sure of its first
NEIGHBOURS = 12  # chunks on either side of a seed
SCALE = 300  # a signal is the logarithm of a weight in these units
RANKER_SIGNALS = ("keyword", "encoder", "name", "path")
FLOW_SIGNALS = ("ranked", "function", "uses", "called_next", "calling_next", "between")  # weigh otherwise for a flow


class Candidates(NamedTuple):
    """`signals` have a value for each of `rows`."""

    rows: list[int]
    signals: Signals

    def chances(self, weights: learned.Weights) -> Floats:
        return learned.chance(learned.logits(weights, self.signals))


def candidates(
    snapshot: Snapshot, question: Question, ranking: Sequence[Ranked], evidence: Sequence[Passage]
) -> Candidates:
    masses, seeds = _masses(snapshot, ranking, evidence)
    hits, places = dict(ranking), {each.row: place for place, each in enumerate(ranking)}
    files = defaultdict[int, float](float)
    for row, weight in seeds.items():
        files[int(snapshot.files[row])] += weight
    rows = sorted(row for row in set[int]().union(*masses.values()) if snapshot.live[row])
    masses["file"] = {row: files[int(snapshot.files[row])] for row in rows}
    located, wanted = list(map(snapshot.locate, rows)), question.query.wanted
    values = {name: [math.log1p(SCALE * mass.get(row, 0)) for row in rows] for name, mass in masses.items()} | {
        "place": [math.log1p(places.get(row, 2 * max(RANKED, len(places)))) for row in rows],
        "test": [wanted != Role.TEST and _is_test(snapshot, row) for row in rows],
        "aside": [document.role not in (Role.SOURCE, Role.TEST, wanted) for document, _ in located],
        "function": [document.chunks[number].kind == "function" for document, number in located],
        "uses": [math.log1p(len(document.chunks.uses(number))) for document, number in located],
        **{name: [hits[row].signals.get(name, 0) if row in hits else 0 for row in rows] for name in RANKER_SIGNALS},
    }
    signals = {name: np.array(each, np.float32) for name, each in values.items()}
    # What the best chunks call, and what also calls one of them, lies on a chain between the two.
    below, above = (signals[name] + signals[f"{name}_next"] for name in ("called", "calling"))
    signals |= {"between": np.sqrt(below * above), "flow": np.full(len(rows), question.kind == "steps", np.float32)}
    return Candidates(rows, signals | {f"flow_{name}": signals["flow"] * signals[name] for name in FLOW_SIGNALS})


def _masses(snapshot: Snapshot, ranking: Sequence[Ranked], evidence: Sequence[Passage]) -> tuple[dict[str, Mass], Mass]:
    """By the way in which each row is reached, and the seeds."""
    graph, total = graph_of(snapshot), sum(each.hit.score for each in ranking) or 1
    ranked, quoted = {each.row: each.hit.score / total for each in ranking}, defaultdict[int, float](float)
    for passage in evidence:
        quoted[graph.row_at(passage.document, passage.line)] += passage.score / max(
            1, sum(own.score for own in evidence)
        )
    best = heaviest({row: ranked.get(row, 0) + quoted.get(row, 0) for row in (*ranked, *quoted)}, SEEDS)
    seeds = {row: share**FLATTENING for row, share in best.items()}
    callees, callers = partial(spreading.used, graph, functions=True), partial(spreading.users, graph)
    called, calling = spread(seeds, callees), spread(seeds, callers)
    below, above = heaviest(called, SECOND_SEEDS), heaviest(calling, SECOND_SEEDS)

    def neighbours(row: int) -> Mass:
        others = range(max(0, row - NEIGHBOURS), min(snapshot.size, row + NEIGHBOURS + 1))
        return {each: 1 / (1 + abs(each - row)) for each in others if snapshot.files[each] == snapshot.files[row]}

    return {
        "ranked": ranked,
        "quoted": quoted,
        "called": called,
        "calling": calling,
        "called_next": spread(below, callees),
        "calling_next": spread(above, callers),
        "named": spread(seeds, partial(spreading.used, graph, functions=False)),
        "rest": spread(
            {**below, **above, **seeds}, lambda row: dict.fromkeys(spreading.function_rows(snapshot, row), 1)
        ),
        "beside": spread(seeds, neighbours),
    }, seeds


def _is_test(snapshot: Snapshot, row: int) -> bool:
    """Rust keeps tests in its source files."""
    document, number = snapshot.locate(row)
    owner = layout_of(document).around(document.chunks[number].end) if document.language == "rust" else None
    return document.role == Role.TEST or bool(owner and is_in_tests(owner))
