"""Sparse retrieval by BM25: how well each chunk's text, name and path match the words of a question."""

from collections.abc import Mapping

import numpy as np

from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.index.data.ties import Tie
from fgt_lsp.question.query import Query, Term

# BM25: how soon repeats of a term stop counting, and how much a chunk's length counts against it.
SATURATION = 0.8
FILE_SATURATION = 1.5
LENGTH_SHARE = 0.7
# A chunk's text spells neither its class nor its file, nor what they are for. So a word counts as so many in its text
NAME_REPEATS = 2.0  # if it is in its qualified name,
PATH_REPEATS = 1.0  # in its path,
PARENT_REPEATS = 0.6  # in the chunk that opens its class,
TOP_REPEATS = 0.3  # or in the first chunk of its file.

_FIELDS = (Field.BODY, Field.NAME, Field.OWNER, Field.PATH)
_QUICK_SHARES = (1, 0.5, 0.4, 0.3)  # of a word in each field, for choosing candidates


def rarity(counts: Rows, total: int) -> Floats:
    """BM25's inverse document frequency of terms that `counts` of `total` chunks or files hold."""
    return np.log1p((total - counts + 0.5) / (counts + 0.5)).astype(np.float32)


def _length_norm(lengths: Floats, mean: float) -> Floats:
    return 1 - LENGTH_SHARE + LENGTH_SHARE / mean * lengths


class Keywords:
    """`rows` are those that match at all, and `strength` is a quick measure of how well.

    `frequencies` is [text, name, owner or path; stem]: how many chunks hold each there.
    """

    def __init__(self, snapshot: Snapshot, stems: Mapping[str, Term], query: Query) -> None:
        """`stems` are the query's, with their other spellings."""
        self._snapshot, self.stems, count = snapshot, list(stems), len(stems)
        # A cell is a field and a stem.
        self._cells, self._rows, self._counts = cells, rows, counts = snapshot.postings_in(_FIELDS, self.stems)
        self.frequencies = np.bincount(cells, minlength=len(_FIELDS) * count).reshape(len(_FIELDS), count)
        self._rarity = rarity(self.frequencies[0], snapshot.chunk_count)
        emphasis = np.array([term.weight for term in stems.values()], np.float32)
        self.weights = self._rarity * emphasis
        self._title = self.weights * np.array([stem in query.title for stem in stems], bool)
        places = {stem: number for number, stem in enumerate(stems)}
        self._pairs = np.array([places[stem] for pair in query.pairs for stem in pair], np.intp).reshape(-1, 2).T
        in_text, in_path = cells < count, np.flatnonzero(cells >= 3 * count)
        files = np.bincount(cells[in_path] - 3 * count, snapshot.ties[rows[in_path], Tie.NUMBER] == 0, count)
        # How well each stem singles a file out: `xhr` does, and not `adapter`, which its whole folder has.
        self._singling = self.weights / max(self.weights.max(initial=0), 1e-9) / np.sqrt(files.clip(1))
        text_rows, repeats = rows[in_text], counts[in_text]
        self._of_files = _file_scores(snapshot, cells[in_text], text_rows, repeats, emphasis)
        repeats /= _length_norm(snapshot.lengths[text_rows], snapshot.mean_length)
        counts[in_text], worth = repeats, np.outer(_QUICK_SHARES, self.weights).ravel()[cells]
        worth[in_text] *= repeats / (repeats + SATURATION)
        strength = np.bincount(rows, worth, snapshot.size)
        self.rows = np.flatnonzero(strength > 0)
        self.strength = strength[self.rows].astype(np.float32)

    def counts(self, rows: Rows) -> Floats:
        """[text, name, owner or path; row; stem]. 0 where a stem is missing. `rows` are distinct."""
        kept = np.flatnonzero(self._snapshot.among(self._rows, rows))
        places = np.empty(self._snapshot.size, np.int32)
        places[rows] = np.arange(len(rows))
        table, counts = np.zeros((len(rows), self.frequencies.size), np.float32), self._counts[kept]
        table[places[self._rows[kept]], self._cells[kept]] = np.where(counts, counts, np.inf)
        return table.reshape(len(rows), *self.frequencies.shape).transpose(1, 0, 2)

    def signals(self, rows: Rows) -> tuple[dict[str, Floats], Floats]:
        """They are not scaled yet. With them comes [row, stem], how strongly each stem is there, from 0 to 1."""
        parents, (tops, _) = self._snapshot.parents(rows), self._snapshot.file_rows(rows)
        needed, places = np.unique(np.concatenate([rows, parents, tops]), return_inverse=True)
        own, parent, top = places.reshape(3, -1)
        table = self.counts(needed)
        present, (name, owner, path) = np.minimum(1, table[0]), table[1:, own]
        repeats = table[0, own] + NAME_REPEATS * ((name > 0) | (owner > 0)) + PATH_REPEATS * (path > 0)
        repeats += PARENT_REPEATS * present[parent] * (parents != rows)[:, None] + TOP_REPEATS * present[top]
        held = (repeats / (repeats + SATURATION)).astype(np.float32)
        in_module, (first, second) = (path > 0) & np.isfinite(path), self._pairs
        signals = {
            "keyword": _summed(held, self.weights),
            "title": _summed(held, self._title),
            "pair": _summed(held[:, first] * held[:, second], self.weights[self._pairs].min(axis=0)),
            "name": _covered(name) * _summed(name > 0, self._rarity),
            "owner": _covered(owner) * _summed(owner > 0, self._rarity),
            "path": _summed(path > 0, self._rarity),
            "module": _covered(path) * np.sqrt((in_module * self._singling).max(axis=1, initial=0)),
            "file_keyword": self._of_files[self._snapshot.files[rows]],
        }
        return signals, held


def _file_scores(snapshot: Snapshot, stems: Rows, rows: Rows, counts: Floats, emphasis: Floats) -> Floats:
    """BM25 of each whole file, from the postings of its chunks."""
    lengths, count = snapshot.file_lengths, max(1, len(emphasis))
    table = np.bincount(snapshot.files[rows] * count + stems, counts)
    files, stems = np.divmod(cells := np.flatnonzero(table > 0), count)
    weights = emphasis * rarity(np.bincount(stems, minlength=len(emphasis)), snapshot.file_count)
    mean_length = snapshot.mean_length * snapshot.chunk_count / snapshot.file_count
    repeats = table[cells] / _length_norm(lengths[files], mean_length)
    return np.bincount(files, weights[stems] * repeats / (repeats + FILE_SATURATION), len(lengths)).astype(np.float32)


def _summed(table: np.ndarray[tuple[int, ...], np.dtype[np.generic]], weights: Floats) -> Floats:
    return np.asarray(np.einsum("ij,j->i", table.astype(np.float32, copy=False), weights))


def _covered(shares: Floats) -> Floats:
    """How much of each name the stems make up."""
    return np.asarray(np.minimum(1, np.reciprocal(shares, where=shares > 0, out=np.zeros_like(shares)).sum(axis=1)))
