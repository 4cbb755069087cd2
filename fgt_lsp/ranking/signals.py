"""The default ranker's evidence that a chunk is needed. Each signal has a name and lies roughly between 0 and 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.ranking.links import summed, used_by, users_of
from fgt_lsp.ranking.meaning import Meaning
from fgt_lsp.ranking.query import Query
from fgt_lsp.ranking.ranked import best_first, candidates, union
from fgt_lsp.ranking.words import Words

CANDIDATES = 200  # per source of evidence
SHORTLIST_FACTOR = 2  # so many times as many vectors get their true cosine
SEEDS = 10  # the chunks whose references are followed
ASIDE_SHARE = 0.7  # what a match outside the source is worth in the rough ranking
FILE_CHUNKS = 3  # a file is judged by this many of its best chunks


@dataclass(frozen=True)
class Evidence:
    """`signals` and `cosines` have a value for each of `rows`. `matched` has all the rows that hold each stem."""

    rows: Rows
    signals: dict[str, Floats]
    matched: dict[str, Rows]
    cosines: Floats


def _relative(values: Floats) -> Floats:
    return values / max(float(values.max(initial=0)), 1e-9)


def gather(snapshot: Snapshot, query: Query, vector: Floats | None, limit: int = 0) -> Evidence:
    """The candidates and their signals. `snapshot` is not empty."""
    count = max(CANDIDATES, limit)
    words, meaning = Words(snapshot, query), Meaning(snapshot, vector, SHORTLIST_FACTOR * count)
    by_words = candidates(snapshot, words.rows, words.strength(words.rows), count)
    rows = union(snapshot.size, *by_words, *meaning.best(count))

    def roughly(rows: Rows, cosines: Floats) -> Floats:
        roles = snapshot.roles[rows]
        is_asked_for = (roles == Role.TEST) & query.about_tests | (roles == Role.DOCS) & query.about_docs
        shares = np.where((roles == Role.SOURCE) | is_asked_for, np.float32(1), np.float32(ASIDE_SHARE))
        return _relative((words.strength(rows) + meaning.nearness(rows, cosines)) * shares)

    # A rough first ranking picks the chunks whose files and references lend support.
    cosines = meaning.cosines(rows)
    rough = roughly(rows, cosines)
    seeds = {int(rows[index]): float(rough[index]) ** 4 for index in best_first(snapshot, rows, rough, SEEDS)}
    chunks = {row: document.chunks[number] for row in seeds for document, number in [snapshot.locate(row)]}
    (used_rows, used), (using_rows, using) = used_by(snapshot, seeds, chunks), users_of(snapshot, seeds, chunks)
    if len(added := np.unique(used_rows[~snapshot.among(used_rows, rows)])):
        rows, cosines = np.concatenate([rows, added]), np.concatenate([cosines, meaning.cosines(added)])
        rows, cosines = rows[order := np.argsort(rows)], cosines[order]
        rough = roughly(rows, cosines)
    is_source, is_test, is_docs = (snapshot.roles[rows] == role for role in (Role.SOURCE, Role.TEST, Role.DOCS))
    signals = words.signals(rows) | {
        "encoder": meaning.nearness(rows, cosines),
        "file": _file_support(snapshot.files[rows], rough**2) * rough,
        "used": summed(rows, used_rows, used),
        "using": summed(rows, using_rows, using),
        "test": is_test & (not query.about_tests),
        "asked_test": is_test & query.about_tests,
        "docs": is_docs & (not query.about_docs),
        "aside": ~(is_source | is_test | is_docs),
    }
    return Evidence(rows, {label: each.astype(np.float32) for label, each in signals.items()}, words.matched, cosines)


def _file_support(files: NDArray[np.int32], strength: Floats) -> Floats:
    """How well the best few chunks of each row's file match, each counting half as much as the one before."""
    order = np.lexsort((-strength, files))
    _, starts, group = np.unique(files[order], return_index=True, return_inverse=True)
    rank = np.arange(len(order)) - starts[group]
    support = np.empty_like(strength)
    support[order] = np.bincount(group, strength[order] * (rank < FILE_CHUNKS) * 0.5**rank)[group]
    return _relative(support)
