"""The default ranker's first stage: which chunks are candidates, and how each matches the question by itself.

Every signal has a name, and lies roughly between 0 and 1.
"""

import numpy as np

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Floats, Mask, Rows
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.question import frames
from fgt_lsp.question.query import Query
from fgt_lsp.retrieval.ranked import Signals, candidates, spread, union
from fgt_lsp.retrieval.signals.dense import DenseRetrieval
from fgt_lsp.retrieval.signals.keywords import Keywords
from fgt_lsp.retrieval.signals.mentions import Mentions
from fgt_lsp.retrieval.signals.spelling import spell

CANDIDATES = 120  # per source of evidence
SHORTLIST_FACTOR = 3  # so many times as many vectors get their true cosine
_RELATIVE = ("keyword", "title", "pair", "name", "owner", "path", "file_keyword")  # to the best candidate's
# These weigh differently for a short query, which looks for a place and not for an explanation,
BRIEF_SIGNALS = ("keyword", "pair", "module", "file_keyword", "encoder", "used", "size")
BRIEF_WORDS = (14, 24)  # wholly, and no longer
# and these for a bug report, whose tracebacks and quotations point less surely at what is wanted.
REPORT_SIGNALS = ("keyword", "encoder", "frame", "quote", "named_file", "path", "used", "head", "size")


def weights_of(signal: str) -> tuple[str, ...]:
    """Its own, and the corrections that it may have."""
    return signal, f"brief_{signal}", f"report_{signal}"


def _in_folder(snapshot: Snapshot, rows: Rows, stems: frozenset[str]) -> Mask:
    """Whether the folders above each row have all of `stems`, if there are any."""
    if not stems:
        return np.zeros(len(rows), bool)
    folders = [snapshot.locate(row)[0].path.rpartition("/")[0] for row in rows.tolist()]
    meant = {each for each in set(folders) if stems.issubset(terms.stemmed(terms.pieces(each)))}
    return np.array([each in meant for each in folders], bool)


class Matches:
    """`signals`, `cosines` and `held` are those of `rows`, which are in order. `snapshot` is not empty."""

    def __init__(self, snapshot: Snapshot, query: Query, dense: DenseRetrieval, count: int = CANDIDATES) -> None:
        self.snapshot, self.query, self.dense = snapshot, query, dense
        self.spelling = spell(snapshot, query)
        self.words = Keywords(snapshot, self.spelling.stems, query)
        self.mentions = Mentions(snapshot, query, self.spelling, self.words)
        self.at_lines, self.files = frames.locate(snapshot, query.frames)
        if query.is_overview:
            self.files |= frames.front_pages(snapshot)
        roles = [Role.SOURCE, *filter(None, [query.wanted])]
        starts, stops = snapshot.file_rows(np.array(list(self.files), np.intp))
        self.rows = union(
            snapshot.size,
            *candidates(snapshot, self.words.rows, self.words.strength, count, roles),
            *dense.best(count, roles),
            self.mentions.rows,
            np.array(list(self.at_lines), np.intp),
            *(np.arange(start, min(stop, start + count)) for start, stop in zip(starts, stops, strict=True)),
        )
        self._scales: dict[str, float] = {}
        self.signals, self.cosines, self.held = self.of(self.rows)

    def of(self, rows: Rows) -> tuple[Signals, Floats, Floats]:
        """The signals of any rows, their cosines, and [row, stem] for how strongly each holds the question's stems."""
        snapshot, query = self.snapshot, self.query
        signals, held = self.words.signals(rows)
        for name in _RELATIVE:
            best = self._scales.setdefault(name, max(float(signals[name].max(initial=0)), 1e-9))
            signals[name] = np.minimum(1, signals[name] / best)  # a row that joins later may be better
        cosines, roles, (tops, _) = self.dense.cosines(rows), snapshot.roles[rows], snapshot.file_rows(rows)
        is_test, is_docs, is_wanted = roles == Role.TEST, roles == Role.DOCS, roles == (query.wanted or -1)
        in_file, nearness = spread(self.files, tops), self.dense.nearness(rows, cosines)
        signals |= self.mentions.signals(rows) | {
            "frame": spread(self.at_lines, rows),
            "named_file": in_file * (1 + 1 / (1 + rows - tops)) / 2,
            "named_folder": _in_folder(snapshot, tops, query.folder),
            "encoder": nearness,
            "agreement": nearness * signals["keyword"],
            "test": is_test & ~is_wanted & (in_file == 0),
            "docs": is_docs & ~is_wanted & (in_file == 0),
            "aside": (roles != Role.SOURCE) & ~(is_test | is_docs) & (in_file == 0),
            "wanted": is_wanted * np.sqrt(signals["keyword"]),
        }
        return {name: values.astype(np.float32, copy=False) for name, values in signals.items()}, cosines, held

    def corrected(self, signals: Signals) -> Signals:
        """With copies that count only for this form of question, so that each form has weights of its own."""
        query = self.query
        brevity = float(np.interp(len(query.text.split()), BRIEF_WORDS, (1, 0))) * (not query.asks_for_flow)
        forms = (("brief", brevity, BRIEF_SIGNALS), ("report", float(bool(query.title)), REPORT_SIGNALS))
        return signals | {
            f"{form}_{name}": share * signals[name] for form, share, names in forms for name in names if name in signals
        }
