"""Picking and ordering rows, and turning them into hits."""

import numpy as np

from fgt_lsp.index.document import Document
from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.results import Hit

DIGITS = 4  # scores that agree to here are a tie, whatever order their sums were added in


def hit_of(document: Document, number: int, score: float, signals: dict[str, float], why: str) -> Hit:
    chunk = document.chunks[number]
    signals = {name: round(float(value), DIGITS) for name, value in signals.items()}
    start, end = map(document.line_in_file, (chunk.start, chunk.end))
    where = (document.path, document.uri, start, end, chunk.kind, chunk.name)
    return Hit(*where, round(float(score), DIGITS + 2), signals, why, document.text_of(number))


def best_first(snapshot: Snapshot, rows: Rows, scores: Floats, limit: int) -> list[int]:
    """Indexes into `rows`. Ties go by path and line, so the order does not depend on the history of the index."""
    logs = np.round(np.log(np.maximum(np.abs(scores), 1e-30)), DIGITS)  # relative, as probabilities can be tiny
    order = np.where(scores < 0, -200 - logs, logs)
    cut = np.partition(order, -limit)[-limit] if limit < len(order) else -np.inf

    def place(index: int) -> tuple[float, str, str, int]:
        document, number = snapshot.locate(int(rows[index]))
        return -order[index], document.key.path, str(document.key.root), number

    return sorted(np.flatnonzero(order >= cut).tolist(), key=place)[:limit]


def candidates(snapshot: Snapshot, rows: Rows, values: Floats, count: int) -> list[Rows]:
    """The best of all, and the best of the source, which tests and docs could crowd out of a large workspace."""
    in_source = snapshot.roles[rows] == Role.SOURCE
    return [_top(rows, values, count), _top(rows[in_source], values[in_source], count)]


def _top(rows: Rows, values: Floats, count: int) -> Rows:
    """The rows with the highest values, and all that tie with the last."""
    cut = np.partition(values, -count)[-count] if count < len(values) else 0
    return rows[(values >= cut) & (values > 0)]


def union(size: int, *groups: Rows) -> Rows:
    present = np.zeros(size, bool)
    for rows in groups:
        present[rows] = True
    return np.flatnonzero(present)
