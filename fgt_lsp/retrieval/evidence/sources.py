"""The chunks whose lines may be evidence: the best of a ranking, and the definitions that those use."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.references import links
from fgt_lsp.references.graph import graph_of
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval.evidence.layout import layout_of
from fgt_lsp.retrieval.ranked import Ranked

CHUNKS = 60  # of the ranking
SEEDS = 5  # of those, which bring in the definitions that they use
USERS = 12  # and whose uses are followed at all
INHERITED = 0.3  # of a seed's score, for what it uses and for the rest of its function


class Source(NamedTuple):
    """`score` is a share of the best one, and `signals` are the ranker's. `only` limits the chunk's lines."""

    row: int
    score: float
    signals: Mapping[str, float] = {}
    only: range | None = None


class Sources(NamedTuple):
    """`used` has, for a definition, the score of the best chunk that uses it, times the chance that it does."""

    chunks: list[Source]
    used: dict[Defined, float]


def sources_of(snapshot: Snapshot, ranking: Sequence[Ranked]) -> Sources:
    best = max([1e-9, *(each.hit.score for each in ranking)])
    found = {row: Source(row, max(hit.score / best, 1e-4), hit.signals) for row, hit in ranking[:CHUNKS]}
    graph, used = graph_of(snapshot), dict[Defined, float]()
    for place, (row, score, signals, _) in enumerate(list(found.values())[:USERS]):
        document, number = snapshot.locate(row)
        chunks, layout, is_seed = document.chunks, layout_of(document), place < SEEDS
        for step in (-2, -1, 1, 2) if is_seed else ():
            if 0 <= number + step < len(chunks) and chunks[number + step].name == chunks[number].name != "":
                found.setdefault(row + step, Source(row + step, INHERITED * score, signals))
        for link in (each for each in links.used_by(graph, row) if each.target != layout.around(each.use.line)):
            facts, used[link.target] = link.target.facts, max(used.get(link.target, 0), score * link.chance)
            if is_seed and link.chance == 1 and facts.kind in ("function", "variable", "object", "class"):
                found.setdefault(link.row, Source(link.row, INHERITED * score, only=range(facts.line, facts.last + 1)))
    return Sources([each for each in found.values() if snapshot.live[each.row]], used)
