"""What stands in for the ranker in an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.question.query import parse
from fgt_lsp.retrieval.ranked import Ranked, best_first, hit_of
from fgt_lsp.retrieval.searcher import Ranking, Searcher
from fgt_lsp.retrieval.signals.keywords import SATURATION, Keywords

_CANDIDATES = 5000


def bm25(snapshot: Snapshot, text: str, limit: int) -> list[Ranked]:
    """The peer: BM25 alone, over the same chunks and stems."""
    query = parse(text)
    words = Keywords(snapshot, {stem: term._replace(weight=1) for stem, term in query.stems.items()}, query)
    counts = words.counts(words.rows)[0]
    scores = (counts / (counts + SATURATION)) @ words.weights
    best = ((int(words.rows[index]), float(scores[index])) for index in best_first(snapshot, words.rows, scores, limit))
    return [Ranked(row, hit_of(*snapshot.locate(row), score, {}, "BM25")) for row, score in best]


@dataclass(frozen=True)
class Variant(Searcher):
    """Ranks by BM25, or by one `signal`, or as usual. With `rows`, it gives only those."""

    by_bm25: bool = False
    signal: str = ""
    rows: frozenset[int] | None = None

    def search(self, snapshot: Snapshot, limit: int, anchors: Sequence[int] = (), *, explains: bool = True) -> Ranking:
        if self.by_bm25:
            return Ranking(bm25(snapshot, self.query.text, limit), 1)
        if not self.signal and self.rows is None:
            return super().search(snapshot, limit, anchors, explains=explains)
        best, on_topic = super().search(snapshot, _CANDIDATES, anchors, explains=explains)
        if self.signal:  # a tie must not keep the order of the combined score
            best = [Ranked(row, replace(hit, score=hit.signals.get(self.signal, 0))) for row, hit in best]
            best = sorted(
                (each for each in best if each.hit.score),
                key=lambda each: (-each.hit.score, each.hit.uri, each.hit.start),
            )
        return Ranking([each for each in best if self.rows is None or each.row in self.rows][:limit], on_topic)
