"""The default ranker's second stage: the support that each chunk gets from the best matches, the seeds.

An answer needs more than the chunks that share the question's words: what they call, what calls them, and their class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgt_lsp.index.data.analysis import split_name
from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.references import links
from fgt_lsp.references.graph import Graph, graph_of
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval.ranked import Signals, best_first, union
from fgt_lsp.retrieval.signals.matches import Matches

SEEDS = 12
FAINT = 0.02  # a match that is so much less likely than the best supports nothing
NEW_WORTH = 0.005  # a link that is worth less brings in no new candidate
FEW_USERS = 30  # so many become candidates for using a seed alone
MANY_USERS = 300  # with more, using it is worth too little to be worked out


class Edges(NamedTuple):
    """Links between seeds and other rows. Each has a name, a chance of being real and a worth."""

    seeds: Rows
    rows: Rows
    names: list[str]
    chances: Floats
    worth: Floats


@dataclass(frozen=True)
class Support:
    """`signals` and `cosines` have a value for each of `rows`, which are in order."""

    rows: Rows
    signals: Signals
    cosines: Floats
    seeds: Rows
    used: Edges
    using: Edges


def gather(matches: Matches, logits: Floats, anchors: Sequence[int] = ()) -> Support:
    """`logits` are the first stage's. `anchors` are the rows that the question points at, which count as the best."""
    snapshot = matches.snapshot
    odds = np.exp(logits - logits.max(initial=-100))
    best = [index for index in best_first(snapshot, matches.rows, odds, SEEDS) if odds[index] > FAINT]
    by_row = dict(zip(matches.rows[best].tolist(), odds[best].tolist(), strict=True))
    if anchors:
        by_row = {row: value / 3 for row, value in by_row.items()} | dict.fromkeys(anchors[:SEEDS], 1.0)
    seeds, weights = np.array(list(by_row), np.intp), np.array(list(by_row.values()), np.float32)
    shares = weights / max(float(weights.sum()), 1e-9)
    used, using = _used(snapshot, seeds, shares), _using(snapshot, seeds, shares, matches.rows)
    parents = snapshot.parents(seeds)
    added = union(snapshot.size, *(each.rows[each.worth > NEW_WORTH] for each in (used, using)), parents, seeds)
    added = added[snapshot.live[added] & ~snapshot.among(added, matches.rows)]
    more, cosines, _ = matches.of(added)
    order = np.argsort(rows := np.concatenate([matches.rows, added]))
    rows = rows[order]
    signals = {name: np.concatenate([values, more[name]])[order] for name, values in matches.signals.items()}
    files, own_parents = snapshot.files[rows], snapshot.parents(rows)
    file_mass = np.bincount(snapshot.files[matches.rows], odds * (odds > FAINT), len(snapshot.file_lengths))
    file_best = np.zeros_like(snapshot.file_lengths)
    np.maximum.at(file_best, snapshot.files[matches.rows], odds)
    signals |= {
        "used": np.minimum(1, 2 * np.sqrt(_summed(rows, used.rows, used.worth))),
        "using": np.sqrt(_summed(rows, using.rows, using.worth)),
        "head": np.sqrt(_summed(rows, parents, shares * (parents != seeds))),
        "member": np.sqrt((own_parents[:, None] == seeds) @ shares * (own_parents != rows)),
        "file": np.sqrt(file_mass[files] / max(file_mass.max(), 1e-9)),
        "file_best": np.sqrt(file_best[files]),
        "size": np.log((snapshot.chars[rows] + 100) / 100) / 3,
    }
    signals = {name: values.astype(np.float32, copy=False) for name, values in signals.items()}
    return Support(rows, signals, np.concatenate([matches.cosines, cosines])[order], seeds, used, using)


def _summed(rows: Rows, linked: Rows, worth: NDArray[np.floating]) -> Floats:
    """For each of `rows`, which are in order, the worth of its entries in `linked`."""
    places = rows.searchsorted(linked)
    is_there = np.append(rows, -1)[places] == linked
    return np.bincount(places[is_there], worth[is_there], len(rows)).astype(np.float32)


def _used(snapshot: Snapshot, seeds: Rows, shares: Floats) -> Edges:
    """To the definitions that the seeds use. A seed that uses many gives each less of its share."""
    graph = graph_of(snapshot)
    found = [graph.resolver.once(("targets", row), partial(_targets, graph, row)) for row in seeds.tolist()]
    sizes = np.array([len(each) for each in found], np.intp)
    owners, keys = np.repeat(np.arange(len(seeds)), sizes), [key for each in found for key in each]
    chances = np.array([chance for each in found for chance in each.values()], np.float32)
    worth = (shares / np.sqrt(sizes + 2))[owners] * chances
    rows = np.array([row for row, _ in keys], np.intp)
    return Edges(seeds[owners], rows, [name for _, name in keys], chances, worth.astype(np.float32))


def _targets(graph: Graph, row: int) -> dict[tuple[int, str], float]:
    """By the row and the name of each definition that a chunk uses, the highest chance."""
    chances: dict[tuple[int, str], float] = {}
    for link in links.used_by(graph, row):
        if link.row != row and not _is_field(link.target):
            key = link.row, link.target.facts.name
            chances[key] = max(chances.get(key, 0), link.chance)
    return chances


def _is_field(defined: Defined) -> bool:
    """Where a field is first assigned says little about it."""
    return defined.facts.kind == "variable" and defined.parent.facts.kind != "module"


def _using(snapshot: Snapshot, seeds: Rows, shares: Floats, rows: Rows) -> Edges:
    """From the chunks that use a seed's name: any of `rows`, or one of a few.

    Namesakes share the chance. Resolving each use would take longer than the rest of a search, and ranks no better.
    """
    owners: dict[str, int] = {}
    for seed, (document, number) in enumerate(map(snapshot.locate, seeds.tolist())):
        chunk = document.chunks[number]
        for name in [split_name(chunk)[1]] if chunk.name else chunk.defines[:SEEDS]:
            owners.setdefault(name, seed)
    names, by_name = list(owners), np.array(list(owners.values()), np.intp)
    which, users, _ = snapshot.postings_of(Field.USES, names)
    counts, namesakes = np.bincount(which, minlength=len(names))[which], snapshot.frequencies(Field.DECLARES, names)
    kept = (counts <= FEW_USERS) | ((counts <= MANY_USERS) & snapshot.among(users, rows))
    kept &= (users != seeds[by_name[which]]) & (namesakes[which] > 0)
    which, chances = which[kept], (1 / namesakes[which[kept]]).astype(np.float32)
    worth = (shares[by_name[which]] * chances / np.sqrt(counts[kept])).astype(np.float32)
    return Edges(seeds[by_name[which]], users[kept], [names[each] for each in which.tolist()], chances, worth)
