"""The paper's ranker: `0.8 * hidden + w * keyword + 0.15 * structure`."""

import threading

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from fgt_lsp.index.segment import Floats, Part
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.ranking import structure
from fgt_lsp.ranking.ranked import Ranked, best_first, ranked

HIDDEN_WEIGHT = 0.8
STRUCTURE_WEIGHT = 0.15


def keyword_weight(keyword: Floats) -> Floats:
    """Rises from 0.1 to 0.5, so that a strong literal match can outweigh the hidden signal."""
    return (0.1 + 0.4 / (1 + np.exp(-15 * (keyword - 0.2)))).astype(np.float32)


def score(hidden: Floats, keyword: Floats, shape: Floats) -> Floats:
    return HIDDEN_WEIGHT * hidden + keyword_weight(keyword) * keyword + STRUCTURE_WEIGHT * shape


class _Corpus:
    """Trigram vectors and pattern kinds of all chunks. Any edit changes every IDF, so it is fitted anew."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.rows = np.flatnonzero(snapshot.live)
        texts = [document.text_of(number) for document, number in map(snapshot.locate, self.rows.tolist())]
        self.kinds = [structure.kinds_in_code(text) for text in texts]
        self._vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), dtype=np.float32)
        try:
            self._matrix = self._vectorizer.fit_transform(texts)
        except ValueError:  # no chunk is three characters long
            self._matrix = None

    def cosines(self, question: str) -> Floats:
        if self._matrix is None:
            return np.zeros(len(self.rows), np.float32)
        return np.asarray(self._matrix @ self._vectorizer.transform([question]).toarray()[0], np.float32)


class PaperRanker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fitted: tuple[tuple[Part, ...], _Corpus] | None = None

    def _corpus(self, snapshot: Snapshot) -> _Corpus:
        def files(parts: tuple[Part, ...]) -> list[tuple[int, int]]:
            return [(id(part.segment), id(part.current)) for part in parts]  # new vectors change neither

        with self._lock:
            if self._fitted is None or files(self._fitted[0]) != files(snapshot.parts):
                self._fitted = snapshot.parts, _Corpus(snapshot)
            return self._fitted[1]

    def rank(self, snapshot: Snapshot, question: str, vector: Floats | None, limit: int) -> list[Ranked]:
        """A chunk that has no vector yet has a hidden signal of 0."""
        corpus = self._corpus(snapshot)
        asked = structure.kinds_in_question(question)
        keyword = corpus.cosines(question)
        hidden = np.zeros_like(keyword) if vector is None else snapshot.cosines(vector)[corpus.rows]
        shape = np.array([structure.jaccard(asked, kinds) for kinds in corpus.kinds], np.float32)
        scores = score(hidden, keyword, shape)
        results = []
        for index in best_first(snapshot, corpus.rows, scores, limit):
            signals = {"hidden": hidden[index], "keyword": keyword[index], "structure": shape[index]}
            why = ", ".join(f"{name} {value:.2f}" for name, value in signals.items())
            results.append(ranked(*snapshot.locate(int(corpus.rows[index])), scores[index], signals, why))
        return results
