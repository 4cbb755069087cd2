"""What a question spells out: names that the workspace defines, and runs of words that it holds, as in a message."""

from collections import defaultdict
from itertools import compress, pairwise

import numpy as np

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Rows
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field, Reach
from fgt_lsp.index.data.ties import Tie
from fgt_lsp.question import lexicon
from fgt_lsp.question.query import Query
from fgt_lsp.retrieval.ranked import Signals, best_first, spread
from fgt_lsp.retrieval.signals.keywords import Keywords
from fgt_lsp.retrieval.signals.spelling import Spelling

MAX_NAMESAKES = 200
RESPELLED = 0.7  # what a name in another case style is worth, if none is spelled as in the question
MINOR = 0.5  # and a field or an inner function, beside a definition of its own
MIN_PAIRS = 2  # of neighbouring words that make a quotation
QUOTING_CHUNKS = 12  # only the best matches are read for one
_FULL_PAIRS = 3
_MAX_QUOTE_WORDS = 60  # from the end, where a traceback has its message
_SHOWN_WORDS = 6


class Mentions:
    """`defined` has the folded names that each row defines, and `quoted` the longest run of words that it shares."""

    def __init__(self, snapshot: Snapshot, query: Query, spelling: Spelling, words: Keywords) -> None:
        self._snapshot = snapshot
        self.defined: dict[int, list[str]] = defaultdict(list)
        self.quoted: dict[int, str] = {}
        self._mention: dict[int, float] = {}
        self._exact: dict[int, float] = {}
        self._quote: dict[int, float] = {}
        self._find_names(query, spelling)
        if query.may_quote:
            self._find_quotes(query, words)
        self.rows: Rows = np.array([*self._mention, *self._quote], np.intp)

    @property
    def is_exact(self) -> bool:
        """Whether the question is nothing but the name of a definition."""
        return bool(self._exact)

    def signals(self, rows: Rows) -> Signals:
        found = {"mention": self._mention, "exact": self._exact, "quote": self._quote}
        return {name: spread(worth, rows) for name, worth in found.items()}

    def _find_names(self, query: Query, spelling: Spelling) -> None:
        snapshot, whole = self._snapshot, spelling.mended(query.whole)
        wanted = [(name.spelled, spelling.mended(terms.folded(name.spelled)), name.owner) for name in query.names]
        if whole and whole not in (folded for _, folded, _ in wanted):
            wanted.append(("", whole, ""))
        if not wanted:
            return
        spelled = snapshot.postings_of(Field.DEFINES, [name for name, _, _ in wanted])
        respelled = snapshot.postings_of(Field.FOLDED, [folded for _, folded, _ in wanted])
        for number in np.unique(respelled[0]).tolist():
            _, folded, owner = wanted[number]
            rows, reaches = (column[spelled[0] == number] for column in spelled[1:])
            worth = np.where((reaches == Reach.FIELD) | (reaches == Reach.LOCAL), MINOR, 1)
            if not len(rows):
                rows = respelled[1][respelled[0] == number]
                worth = np.full(len(rows), RESPELLED)
            if owner and (is_owned := snapshot.ties[rows, Tie.SCOPE] == terms.key_of(Field.USES, owner)).any():
                rows, worth = rows[is_owned], worth[is_owned]
            if len(rows) > MAX_NAMESAKES:
                continue
            is_all = whole in (folded, terms.folded(owner) + folded)
            for row, value in zip(rows.tolist(), worth.tolist(), strict=True):
                self.defined[row].append(folded)
                self._mention[row] = max(self._mention.get(row, 0), value / len(rows) ** 0.5)
                if is_all:
                    self._exact[row] = value / worth.max()

    def _find_quotes(self, query: Query, words: Keywords) -> None:
        """Pairs of words are compared, since the values that a program fills in break longer runs."""
        asked = terms.words(query.gist.lower())[-_MAX_QUOTE_WORDS:]
        pairs = [f" {first} {second} " for first, second in pairwise(asked)]
        if len(pairs) < MIN_PAIRS:
            return
        counts = [int(not lexicon.STOP_WORDS.issuperset(pair.split())) for pair in pairs]
        for row in words.rows[best_first(self._snapshot, words.rows, words.strength, QUOTING_CHUNKS)].tolist():
            document, number = self._snapshot.locate(row)
            text = f" {' '.join(terms.words(document.text_of(number).lower()))} "
            is_shared = [pair in text for pair in pairs]
            if (shared := sum(compress(counts, is_shared))) >= MIN_PAIRS:
                self.quoted[row] = _longest_run(asked, is_shared.index(True), text)
                self._quote[row] = min(1, (shared - 1) / _FULL_PAIRS) * (1 if document.role == Role.SOURCE else MINOR)


def _longest_run(asked: list[str], first: int, text: str) -> str:
    """Of the question's words from `first` on, that `text` holds in a row."""
    best: list[str] = []
    for start in range(first, len(asked)):
        while len(best) < min(_SHOWN_WORDS, len(asked) - start):
            if f" {' '.join(longer := asked[start : start + len(best) + 1])} " not in text:
                break
            best = longer
    return " ".join(best)
