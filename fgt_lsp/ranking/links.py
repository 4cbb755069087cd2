"""The references between the best few chunks, the seeds, and the rest. `seeds` maps each one's row to its weight."""

import numpy as np

from fgt_lsp.chunking.chunk import Chunk
from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.related import MAX_DEFINITIONS, MAX_NAMES
from fgt_lsp.ranking.words import rarity


def summed(rows: Rows, linked: Rows, worth: Floats) -> Floats:
    """For each of `rows`, the worth of its links, from 0 towards 1."""
    places = np.minimum(rows.searchsorted(linked), len(rows) - 1)
    sums = np.bincount(places, worth * (rows[places] == linked), minlength=len(rows))
    return (1 - np.exp(-2 * sums)).astype(np.float32)


def used_by(snapshot: Snapshot, seeds: dict[int, float], chunks: dict[int, Chunk]) -> tuple[Rows, Floats]:
    """The chunks that define what the seeds use, once for each link, and the links' worth."""
    pairs = [(row, name) for row in seeds for name in chunks[row].uses[:MAX_NAMES]]
    sources = np.array([row for row, _ in pairs], np.intp)
    numbers, rows, _ = snapshot.postings_of(Field.DEFINES, [name for _, name in pairs])
    reachable = (snapshot.roles[rows] == Role.SOURCE) | (snapshot.files[rows] == snapshot.files[sources[numbers]])
    counts = np.bincount(numbers[reachable], minlength=len(pairs))
    kept = reachable & (counts[numbers] <= MAX_DEFINITIONS) & (rows != sources[numbers])
    links = [pairs[number] for number in numbers[kept].tolist()]
    names = list(dict.fromkeys(name for _, name in links))
    uses = np.bincount(snapshot.postings_of(Field.USES, names)[0], minlength=len(names)).tolist()
    shares = {name: rarity(snapshot, count) / rarity(snapshot, 1) for name, count in zip(names, uses, strict=True)}
    return rows[kept], np.array([seeds[row] * shares[name] for row, name in links], np.float32) / counts[numbers[kept]]


def users_of(snapshot: Snapshot, seeds: dict[int, float], chunks: dict[int, Chunk]) -> tuple[Rows, Floats]:
    """The chunks that use what the seeds define, likewise."""
    names = [chunks[row].name.rpartition(".")[2] for row in seeds]
    namesakes = np.bincount(snapshot.postings_of(Field.DEFINES, names)[0], minlength=len(names))
    numbers, rows, _ = snapshot.postings_of(Field.USES, names)
    uses = np.bincount(numbers, minlength=len(names))
    worth = np.array(list(seeds.values())) * (namesakes > 0) / np.maximum(1, namesakes * np.sqrt(uses))
    kept = rows != np.array(list(seeds), np.intp)[numbers]
    return rows[kept], worth[numbers[kept]].astype(np.float32)
