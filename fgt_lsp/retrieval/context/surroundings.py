"""From the candidates to whole definitions, in the order in which they should fill a model's budget."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from fgt_lsp.chunking import notebook
from fgt_lsp.index.data import terms
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.references.graph import Graph, graph_of
from fgt_lsp.results import Hit
from fgt_lsp.retrieval.context.candidates import Candidates
from fgt_lsp.retrieval.context.spreading import function_rows
from fgt_lsp.retrieval.evidence import values
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.learned import Weights
from fgt_lsp.retrieval.ranked import hit_of

WHOLE_CHARS = 2400  # a longer function is read in parts,
QUOTED_CHARS = 6000  # but the one around the best quote is whole up to here
TITLE_CHARS = 60
BREVITY = 0.6  # a definition costs that power of its size
VALUES_OF, MAX_VALUES = 25, 6  # so many of the best definitions each come with so many of their constants
_REASONS = {
    "quoted": "around the evidence",
    "called": "called by one of the best matches",
    "calling": "uses one of the best matches",
    "named": "named by one of the best matches",
    "ranked": "matches the question",
    "between": "lies between the best matches",
    "beside": "beside one of the best matches",
}


def surroundings(
    snapshot: Snapshot, found: Candidates, weights: Weights, evidence: Sequence[Passage], stems: Collection[str]
) -> Iterator[Hit]:
    """Each next one adds the most chance for its length. Its score is that chance, and it may overlap earlier ones."""
    graph, chances = graph_of(snapshot), found.chances(weights).tolist()
    first = [graph.row_at(each.document, each.line) for each in evidence[:1]]
    units: dict[range, list[int]] = {}
    for at, row in enumerate(found.rows):
        rows = function_rows(snapshot, row)
        is_whole = _chars(snapshot, rows) <= (QUOTED_CHARS if any(each in rows for each in first) else WHOLE_CHARS)
        units.setdefault(rows if is_whole else range(row, row + 1), []).append(at)

    def order(rows: range) -> tuple[bool, float, str, int]:
        merit = sum(chances[at] for at in units[rows]) / (TITLE_CHARS + _chars(snapshot, rows)) ** BREVITY
        document, number = snapshot.locate(rows.start)
        return not any(each in rows for each in first), -float(f"{merit:.4g}"), document.uri, number

    for place, rows in enumerate(sorted(units, key=order)):
        best, (document, number) = max(units[rows], key=lambda at: chances[at]), snapshot.locate(rows.start)
        hit = hit_of(
            document, number, chances[best], {}, _REASONS[max(_REASONS, key=lambda name: found.signals[name][best])]
        )
        if document.format == notebook.FORMAT:  # its chunks are not neighbours in the file
            yield from (hit_of(document, number + each, hit.score, {}, hit.why) for each in range(len(rows)))
            continue
        end = document.chunks[number + len(rows) - 1].end
        yield replace(hit, end=end, text=Spot(document, rows, hit.start, end).text) if len(rows) > 1 else hit
        constants = _constants(graph, Passage(document, hit.start, end, hit.start), stems) if place < VALUES_OF else ()
        yield from (replace(each, score=hit.score).hit() for each in islice(constants, MAX_VALUES))


def _constants(graph: Graph, passage: Passage, stems: Collection[str], depth: int = 2) -> Iterator[Passage]:
    """What sets the constants that it names, and the fields that the question does. Each may name another."""
    for setting, name in {own: name for name, _, own in values.named_by(graph, passage)}.items():
        owner = setting.owner
        if (
            owner
            and owner.facts.kind != "function"
            and not (setting.document is passage.document and passage.first <= setting.line <= passage.last)
        ):
            is_asked = any(each in stems for each in terms.stems(name))
            if name.isupper() or is_asked:
                yield replace(setting, why=f"sets {name}")
                yield from _constants(graph, setting, stems, depth - 1) if depth > 1 else ()


def _chars(snapshot: Snapshot, rows: range) -> float:
    return float(snapshot.chars[rows.start : rows.stop].sum())
