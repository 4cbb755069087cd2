"""The default ranker's evidence that a chunk is needed. Each signal has a name and lies roughly between 0 and 1."""

import math
from dataclasses import dataclass

import numpy as np

from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Mask, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.query import Query

# BM25: how soon repeats of a term stop counting, and how much a chunk's length counts against it.
SATURATION = 1.2
LENGTH_SHARE = 0.6
CANDIDATES = 200  # per source of evidence
FILE_CHUNKS = 3  # a file is judged by this many of its best chunks


@dataclass(frozen=True)
class Evidence:
    """`signals` has a value for each of `rows`. `matched` gives, for each stem, all rows that hold it."""

    rows: Rows
    signals: dict[str, Floats]
    matched: dict[str, Rows]


def rarity(snapshot: Snapshot, count: int) -> float:
    """BM25's inverse document frequency of a term that `count` chunks hold."""
    return math.log(1 + (snapshot.chunk_count - count + 0.5) / (count + 0.5))


def _relative(values: Floats) -> Floats:
    return values / max(float(values.max(initial=0)), 1e-9)


def _top(values: Floats, count: int) -> Rows:
    cut = np.partition(values, -count)[-count] if count < len(values) else 0
    return np.flatnonzero((values >= cut) & (values > 0))


def gather(snapshot: Snapshot, query: Query, vector: Floats | None, limit: int = 0) -> Evidence:
    keyword, coverage, name, path, mention = np.zeros((5, snapshot.size), np.float32)
    mean_length = max(1.0, float(snapshot.lengths[snapshot.live].mean()))
    matched: dict[str, Rows] = {}
    total = 1e-9
    for stem in query.stems:
        rows, counts = snapshot.postings(Field.BODY, stem)
        weight = rarity(snapshot, len(rows))
        damping = SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * snapshot.lengths[rows] / mean_length)
        keyword[rows] += weight * counts / (counts + damping)
        coverage[rows] += weight
        matched[stem] = rows
        total += weight
        for field, values in ((Field.NAME, name), (Field.PATH, path)):
            rows, _ = snapshot.postings(field, stem)
            values[rows] += rarity(snapshot, len(rows))
    for each in query.names:
        rows, _ = snapshot.postings(Field.DEFINES, each)
        mention[rows] = np.maximum(mention[rows], 1 / math.sqrt(max(1, len(rows))))

    keyword, name, path = _relative(keyword), _relative(name), _relative(path)
    words = keyword + (name + path) / 3 + mention
    cosines = np.zeros_like(keyword) if vector is None else snapshot.cosines(vector)
    near = _nearness(cosines, snapshot.embedded) if vector is not None else cosines
    # Source gets candidates of its own, or tests and docs could crowd it out of a large workspace.
    is_source = snapshot.roles == Role.SOURCE
    tops = [_top(values * kept, max(CANDIDATES, limit)) for values in (words, cosines) for kept in (True, is_source)]
    rows = np.unique(np.concatenate(tops))
    roles = snapshot.roles[rows]
    signals = {
        "keyword": keyword[rows],
        "coverage": coverage[rows] / total,
        "encoder": cosines[rows],
        "nearest": near[rows],
        "name": name[rows],
        "path": path[rows],
        "mention": mention[rows],
        "file": _file_support(snapshot.files[rows], (words + near)[rows]),
        "length": np.log2(snapshot.chars[rows] + 1) / 12,
        "test": (roles == Role.TEST) & (not query.about_tests),
        "asked_test": (roles == Role.TEST) & query.about_tests,
        "docs": (roles == Role.DOCS) & (not query.about_docs),
        "aside": (roles == Role.EXAMPLE) | (roles == Role.OTHER),
    }
    return Evidence(rows, {label: values.astype(np.float32) for label, values in signals.items()}, matched)


def _nearness(cosines: Floats, embedded: Mask) -> Floats:
    """0 for the median chunk and 1 for the nearest, since each embedder has its own range of cosines."""
    if not embedded.any():
        return cosines
    return _relative(np.maximum(0, cosines - np.median(cosines[embedded])) * embedded)


def _file_support(files: Rows, strength: Floats) -> Floats:
    """How well the best few chunks of each row's file match, each counting half as much as the one before."""
    order = np.lexsort((-strength, files))
    _, starts, group = np.unique(files[order], return_index=True, return_inverse=True)
    rank = np.arange(len(order)) - starts[group]
    support = np.empty_like(strength)
    support[order] = np.bincount(group, strength[order] * (rank < FILE_CHUNKS) * 0.5**rank)[group]
    return _relative(support)
