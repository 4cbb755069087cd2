"""Which line of a hit a preview should show."""

from collections.abc import Sequence
from dataclasses import replace

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.question import frames
from fgt_lsp.question.query import Query
from fgt_lsp.results import Hit
from fgt_lsp.retrieval.ranked import Ranked
from fgt_lsp.retrieval.signals.cover import Cover


def with_matches(snapshot: Snapshot, query: Query, ranking: Sequence[Ranked]) -> list[Hit]:
    """The line that a traceback or a diff points at, else that which defines the name, else the one with most words."""
    cover, hits = Cover(snapshot, query), []
    for row, hit in ranking:
        document, name = snapshot.locate(row)[0], hit.path.rpartition("/")[2].lower()
        own = (each for each in query.frames if each.line and each.path[-1].lower() == name)
        lines = [frames.line_of(each, document) for each in own] if hit.signals.get("frame") else []
        if hit.signals.get("exact"):
            defined = document.chunks.definitions()[1:]
            inside = (each for each in defined if hit.start <= each.line <= hit.end)
            lines += (each.line for each in inside if query.whole.endswith(terms.folded(each.name) or " "))
        line = next((each for each in lines if hit.start <= each <= hit.end), None)
        if line is None:
            line = min(hit.end, hit.start + cover.best_line(hit.text))
        hits.append(replace(hit, match=line))
    return hits
