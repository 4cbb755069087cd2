"""The default ranker's evidence that a chunk is needed. Each signal has a name and lies roughly between 0 and 1."""

import math
from dataclasses import dataclass

import numpy as np

from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Mask, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.query import Query
from fgt_lsp.ranking.ranked import best_first
from fgt_lsp.ranking.related import MAX_DEFINITIONS, MAX_NAMES

# BM25: how soon repeats of a term stop counting, and how much a chunk's length counts against it.
SATURATION = 1.2
LENGTH_SHARE = 0.6
NAME_REPEATS = 2  # a word of a chunk's qualified name counts as so many in its text
CANDIDATES = 200  # per source of evidence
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


def rarity(snapshot: Snapshot, count: int) -> float:
    """BM25's inverse document frequency of a term that `count` chunks hold."""
    return math.log(1 + (snapshot.chunk_count - count + 0.5) / (count + 0.5))


def _relative(values: Floats) -> Floats:
    return values / max(float(values.max(initial=0)), 1e-9)


def _top(values: Floats, count: int) -> Rows:
    cut = np.partition(values, -count)[-count] if count < len(values) else 0
    return np.flatnonzero((values >= cut) & (values > 0))


def gather(snapshot: Snapshot, query: Query, vector: Floats | None, limit: int = 0) -> Evidence:
    """The candidates and their signals. `snapshot` is not empty."""
    keyword, name, path, mention = np.zeros((4, snapshot.size), np.float32)
    mean_length = max(1.0, float(snapshot.lengths[snapshot.live].mean()))
    matched: dict[str, Rows] = {}
    for stem in query.stems:
        rows, counts = snapshot.postings(Field.BODY, stem)
        matched[stem] = rows
        # BM25F: a method's text does not spell its class, so the qualified name counts as text too.
        frequency = np.zeros(snapshot.size, np.float32)
        frequency[rows] = counts / (1 - LENGTH_SHARE + LENGTH_SHARE * snapshot.lengths[rows] / mean_length)
        frequency[snapshot.postings(Field.NAME, stem)[0]] += NAME_REPEATS
        keyword += rarity(snapshot, len(rows)) * frequency / (frequency + SATURATION)
        for field, values in ((Field.NAME, name), (Field.PATH, path)):
            rows, _ = snapshot.postings(field, stem)
            values[rows] += rarity(snapshot, len(rows))
    for each in query.names:
        rows, _ = snapshot.postings(Field.DEFINES, each)
        mention[rows] = np.maximum(mention[rows], 1 / math.sqrt(max(1, len(rows))))
    keyword, name, path = _relative(keyword), _relative(name), _relative(path)
    cosines = np.zeros_like(keyword) if vector is None else snapshot.cosines(vector)
    encoder = _nearness(cosines, snapshot.embedded)

    # A rough first ranking picks the candidates, and the chunks whose files and references lend support.
    is_source, is_test, is_docs = (snapshot.roles == role for role in (Role.SOURCE, Role.TEST, Role.DOCS))
    favoured = is_source | (is_test & query.about_tests) | (is_docs & query.about_docs)
    words = keyword + (name + path) / 3 + mention
    rough = _relative((words + encoder) * np.where(favoured, np.float32(1), np.float32(ASIDE_SHARE)))
    used, using = _links(snapshot, rough)
    # Source gets candidates of its own, or tests and docs could crowd it out of a large workspace.
    tops = [_top(values * kept, max(CANDIDATES, limit)) for values in (words, encoder) for kept in (True, is_source)]
    rows = np.unique(np.concatenate([*tops, np.flatnonzero(used)]))
    signals = {
        "keyword": keyword[rows],
        "encoder": encoder[rows],
        "name": name[rows],
        "path": path[rows],
        "mention": mention[rows],
        "file": _file_support(snapshot.files[rows], rough[rows] ** 2) * rough[rows],
        "used": used[rows],
        "using": using[rows],
        "test": is_test[rows] & (not query.about_tests),
        "asked_test": is_test[rows] & query.about_tests,
        "docs": is_docs[rows] & (not query.about_docs),
        "aside": ~(is_source | is_test | is_docs)[rows],
    }
    return Evidence(rows, {label: each.astype(np.float32) for label, each in signals.items()}, matched, cosines[rows])


def _nearness(cosines: Floats, embedded: Mask) -> Floats:
    """0 for the median chunk and 1 for the nearest, since each embedder has its own range of cosines."""
    if not cosines.any():
        return cosines
    return _relative(np.maximum(0, cosines - np.median(cosines[embedded])) * embedded)


def _links(snapshot: Snapshot, rough: Floats) -> tuple[Floats, Floats]:
    """How far each chunk is used by the best few, and how far it uses them."""
    used, using = np.zeros((2, snapshot.size), np.float32)
    for seed in best_first(snapshot, candidates := _top(rough, SEEDS), rough[candidates], SEEDS):
        row = int(candidates[seed])
        document, number = snapshot.locate(row)
        chunk, weight = document.chunks[number], rough[row] ** 4
        for name in chunk.uses[:MAX_NAMES]:
            rows, _ = snapshot.postings(Field.DEFINES, name)
            rows = rows[(snapshot.roles[rows] == Role.SOURCE) | (snapshot.files[rows] == snapshot.files[row])]
            if 0 < len(rows) <= MAX_DEFINITIONS:
                share = rarity(snapshot, len(snapshot.postings(Field.USES, name)[0])) / rarity(snapshot, 1)
                used[rows[rows != row]] += weight * share / len(rows)
        own = chunk.name.rpartition(".")[2]
        rows, namesakes = snapshot.postings(Field.USES, own)[0], len(snapshot.postings(Field.DEFINES, own)[0])
        if len(rows) and namesakes:
            using[rows[rows != row]] += weight / namesakes / math.sqrt(len(rows))
    return 1 - np.exp(-2 * used), 1 - np.exp(-2 * using)


def _file_support(files: Rows, strength: Floats) -> Floats:
    """How well the best few chunks of each row's file match, each counting half as much as the one before."""
    order = np.lexsort((-strength, files))
    _, starts, group = np.unique(files[order], return_index=True, return_inverse=True)
    rank = np.arange(len(order)) - starts[group]
    support = np.empty_like(strength)
    support[order] = np.bincount(group, strength[order] * (rank < FILE_CHUNKS) * 0.5**rank)[group]
    return _relative(support)
