"""How well each chunk's text, name and path match the words of a question."""

import math

import numpy as np

from fgt_lsp.index.segment import Floats, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.query import Query
from fgt_lsp.ranking.ranked import union

# BM25: how soon repeats of a term stop counting, and how much a chunk's length counts against it.
SATURATION = 1.2
LENGTH_SHARE = 0.6
NAME_REPEATS = 2  # a word of a chunk's qualified name counts as so many in its text
PATH_REPEATS = 1  # and one of its path


def rarity(snapshot: Snapshot, count: int) -> float:
    """BM25's inverse document frequency of a term that `count` chunks hold."""
    return math.log(1 + (snapshot.chunk_count - count + 0.5) / (count + 0.5))


class Words:
    """How each row matches the question's words. `rows` are those that do at all."""

    def __init__(self, snapshot: Snapshot, query: Query) -> None:
        stems, size = list(query.stems), snapshot.size
        body, name, path = (snapshot.postings_of(field, stems) for field in (Field.BODY, Field.NAME, Field.PATH))
        self.keyword, self.name, self.path, self.mention, frequency = np.zeros((5, size), np.float32)
        self.matched: dict[str, Rows] = {}
        damped = body[2] / (1 - LENGTH_SHARE + LENGTH_SHARE / snapshot.mean_length * snapshot.lengths[body[1]])
        groups = (_grouped(each[0], len(stems)) for each in (body, name, path))
        for stem, in_body, in_name, in_path in zip(stems, *groups, strict=True):
            rows, named, filed = body[1][in_body], name[1][in_name], path[1][in_path]
            self.matched[stem] = rows
            # BM25F: a chunk's text spells neither its class nor its file, so its name and path count as text too.
            frequency[rows], either = damped[in_body], rows
            for more, repeats in ((named, NAME_REPEATS), (filed, PATH_REPEATS)):
                either = np.concatenate([either, more[frequency[more] == 0]])
                frequency[more] += repeats
            self.keyword[either] += rarity(snapshot, len(rows)) / (1 + SATURATION / frequency[either])
            frequency[either] = 0
            self.name[named] += rarity(snapshot, len(named))
            self.path[filed] += rarity(snapshot, len(filed))
        numbers, defining, _ = snapshot.postings_of(Field.DEFINES, query.names)
        np.maximum.at(self.mention, defining, (1 / np.sqrt(np.bincount(numbers)[numbers])).astype(np.float32))
        self.rows = union(size, body[1], name[1], path[1], defining)
        self._scales = [
            max(float(each[self.rows].max(initial=0)), 1e-9) for each in (self.keyword, self.name, self.path)
        ]

    def signals(self, rows: Rows) -> dict[str, Floats]:
        scaled = zip(("keyword", "name", "path"), (self.keyword, self.name, self.path), self._scales, strict=True)
        return {label: values[rows] / scale for label, values, scale in scaled} | {"mention": self.mention[rows]}

    def strength(self, rows: Rows) -> Floats:
        own = self.signals(rows)
        return own["keyword"] + (own["name"] + own["path"]) / 3 + own["mention"]


def _grouped(numbers: Rows, count: int) -> list[Rows]:
    """For each number below `count`, where it stands in `numbers`."""
    order, stops = np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers, minlength=count)).tolist()
    return [order[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
