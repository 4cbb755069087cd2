"""One question, put to the ranker that the settings choose."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.view import View
from fgt_lsp.question.query import Query
from fgt_lsp.question.reading import Question
from fgt_lsp.retrieval.ranked import Ranked, with_matched_part
from fgt_lsp.retrieval.rankers import default, presence
from fgt_lsp.retrieval.rankers.intent import intent_of
from fgt_lsp.retrieval.signals.dense import DenseRetrieval
from fgt_lsp.retrieval.signals.matches import CANDIDATES, SHORTLIST_FACTOR, Matches
from fgt_lsp.settings.keys import Settings


class Ranking(NamedTuple):
    """`on_topic` is the probability that the workspace holds anything on the question."""

    best: list[Ranked]
    on_topic: float

    @property
    def found(self) -> bool:
        return self.on_topic >= presence.FOUND

    @property
    def is_sure(self) -> bool:
        return self.on_topic >= presence.SURE


@dataclass(frozen=True)
class Searcher:
    """A question that `is_on_topic` is known to be about the workspace, or is to be treated so."""

    question: Question
    vector: Floats | None
    settings: Settings
    is_on_topic: bool = False

    @classmethod
    def of(cls, view: View, settings: Settings, question: Question, cancel: threading.Event) -> "Searcher":
        wanted = view.scope.role or question.query.wanted  # or the scope's chunks would all count as asides
        query = replace(question.query, wanted=wanted)
        vector = view.index.embed_question(query.text if settings.ranker == "paper" else query.gist, cancel)
        return cls(replace(question, query=query), vector, settings, is_on_topic=question.kind == "code")

    @property
    def query(self) -> Query:
        return self.question.query

    @property
    def intent(self) -> str:
        """One of the paper's six. Only its ranker acts on it, so only there does the classifier run."""
        return intent_of(self.question.text) if self.settings.ranker == "paper" else self.question.intent

    def is_complete(self, view: View) -> bool:
        """Whether nothing is missing from a ranking: no file, no chunk's vector, and not the question's own."""
        needs_vector = view.index.has_embedder and view.snapshot.chunk_count
        return view.complete and not (needs_vector and self.vector is None)

    def search(self, snapshot: Snapshot, limit: int, anchors: Sequence[int] = (), *, explains: bool = True) -> Ranking:
        """`anchors` are the rows that the question is about. Unless it `explains`, hits have no reason."""
        if not snapshot.chunk_count:
            return Ranking([], 0)
        is_paper, count = self.settings.ranker == "paper", max(CANDIDATES, limit)
        vector = None if is_paper else self.vector
        dense = DenseRetrieval(snapshot, vector, SHORTLIST_FACTOR * count, centred=self.settings.embedder == "probe")
        matches = Matches(snapshot, self.query, dense, count)
        on_topic = presence.on_topic(matches, trusts_cosines=self.settings.has_usual_embedder)
        if is_paper:
            from fgt_lsp.retrieval.rankers import paper  # scikit-learn takes a second to import

            best = paper.rank(snapshot, self.query.text, self.vector, limit)
        else:
            best = default.rank(matches, limit, 1 if self.is_on_topic else on_topic, anchors, explains=explains)
        return Ranking([with_matched_part(snapshot, self.query, each) for each in best], on_topic)
