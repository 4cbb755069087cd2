"""Picking and ordering rows, and turning them into hits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.index.data.document import MAX_SHOWN_CHARS, Document
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.question.query import Query
from fgt_lsp.results import Hit

DIGITS = 4  # scores that agree to here are a tie, whatever order their sums were added in
LEAD_CHARS = 80
_SIDES: tuple[Literal["left"], Literal["right"]] = ("left", "right")

Signals = dict[str, Floats]  # by name, a value for each of some rows


class Ranked(NamedTuple):
    row: int
    hit: Hit


def hit_of(document: Document, number: int, score: float, signals: dict[str, float], why: str) -> Hit:
    chunk = document.chunks[number]
    signals = dict(zip(signals, np.array(list(signals.values()), float).round(DIGITS).tolist(), strict=True))
    start, end = map(document.line_in_file, (chunk.start, chunk.end))
    where = (document.path, document.uri, start, end, chunk.kind, chunk.name)
    return Hit(*where, round(float(score), DIGITS + 2), signals, why, document.text_of(number))


def with_matched_part(snapshot: Snapshot, query: Query, ranked: Ranked) -> Ranked:
    """Of a line that is too long to show, the part from just before the question's rarest word."""
    if len(ranked.hit.text) < MAX_SHOWN_CHARS:
        return ranked
    document, number = snapshot.locate(ranked.row)
    line, pieces = document.whole_text_of(number), [each.piece for each in query.stems.values()]
    by_rarity = sorted(
        zip(snapshot.frequencies(Field.BODY, list(query.stems)).tolist(), query.stems, pieces, strict=True)
    )
    found = (
        re.search(f"{re.escape(stem)}|{re.escape(piece)}", line, re.I) for count, stem, piece in by_rarity if count
    )
    at = next((each.start() for each in found if each), 0)
    start = 0 if at < LEAD_CHARS else min(at - LEAD_CHARS, len(line) - MAX_SHOWN_CHARS)
    return ranked._replace(hit=replace(ranked.hit, text=line[start : start + MAX_SHOWN_CHARS]))


def best_first(snapshot: Snapshot, rows: Rows, scores: Floats, limit: int) -> list[int]:
    """Indexes into `rows`. Ties go by path and line, so the order does not depend on the history of the index."""
    logs = np.round(np.log(np.maximum(np.abs(scores), 1e-30)), DIGITS)  # relative, as probabilities can be tiny
    order = np.where(scores < 0, -200 - logs, logs)
    cut = np.partition(order, -limit)[-limit] if limit < len(order) else -np.inf

    def place(index: int) -> tuple[float, str, str, int]:
        document, number = snapshot.locate(int(rows[index]))
        return -order[index], document.key.path, str(document.key.root), number

    return sorted(np.flatnonzero(order >= cut).tolist(), key=place)[:limit]


def candidates(snapshot: Snapshot, rows: Rows, values: Floats, count: int, roles: Sequence[Role]) -> list[Rows]:
    """The best of all, and the best in each of `roles`, which the others could crowd out of a large workspace."""
    own = snapshot.roles[rows]
    return [_top(rows, values, count), *(_top(rows[own == role], values[own == role], count) for role in roles)]


def _top(rows: Rows, values: Floats, count: int) -> Rows:
    """The rows with the highest values, and all that tie with the last."""
    cut = np.partition(values, -count)[-count] if count < len(values) else 0
    return rows[(values >= cut) & (values > 0)]


def union(size: int, *groups: Rows) -> Rows:
    present = np.zeros(size, bool)
    for rows in groups:
        present[rows] = True
    return np.flatnonzero(present)


def spread(values: Mapping[int, float], rows: Rows) -> Floats:
    """The value of each of `rows`, which are in order; 0 where there is none."""
    result = np.zeros(len(rows), np.float32)
    if values:
        wanted = np.array(list(values), np.intp)
        for start, stop, value in zip(
            *(rows.searchsorted(wanted, side) for side in _SIDES), values.values(), strict=True
        ):
            result[start:stop] = value
    return result
