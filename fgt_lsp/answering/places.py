"""The places that a request names: finding them in a snapshot, pinning and muting."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from fgt_lsp.errors import UsageError
from fgt_lsp.index.document import FileKey
from fgt_lsp.index.live import LiveIndex
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.ranking.ranked import hit_of
from fgt_lsp.ranking.related import Spot
from fgt_lsp.results import Hit, Place
from fgt_lsp.text import one_line


@dataclass(frozen=True)
class Places:
    index: LiveIndex
    snapshot: Snapshot

    def spot(self, place: Place) -> Spot:
        """The one indexed file that `place` names."""
        spots, shown = self.spots(place), one_line(place.path)[:200]
        if len(spots) > 1:
            raise UsageError(f"More than one workspace folder holds {shown}; give its absolute path.")
        if not spots:
            left_out = self.index.left_out()
            paths = (FileKey(key.root, name) for key in self._keys(place) for name in _with_folders(key.path))
            if reason := next((left_out[key] for key in paths if key in left_out), None):
                raise UsageError(f"{shown} is left out of the index ({reason}); see `include` in the settings.")
            raise UsageError(f"The workspace has no file {shown}; give a path that `fgt index --list` shows.")
        if spots[0].start > spots[0].document.line_count:
            raise UsageError(f"{shown} ends before line {spots[0].start}; give a line inside it.")
        return spots[0]

    def spots(self, place: Place) -> list[Spot]:
        start = 1 if place.start is None else place.start
        if start < 1 or (place.end is not None and place.end < start):
            raise UsageError("Lines count from 1, and `end` cannot come before `start`; correct them.")
        found = filter(None, map(self.snapshot.find, self._keys(place)))
        return [Spot(each, rows, start, place.end or place.start or each.line_count) for each, rows in found]

    def _keys(self, place: Place) -> list[FileKey]:
        if "\0" in place.path:
            return []
        paths = (Path(os.path.normpath(folder.root / place.path)) for folder in self.index.folders)
        return list(dict.fromkeys(filter(None, map(self.index.key_for, paths))))


def _with_folders(path: str) -> list[str]:
    return [path, *(path[: offset + 1] for offset, char in enumerate(path) if char == "/")]


def without(hits: Sequence[Hit], spots: Sequence[Spot]) -> list[Hit]:
    """The hits that touch none of `spots`."""

    def touches(hit: Hit, spot: Spot) -> bool:
        return hit.uri == spot.document.uri and hit.start <= spot.end and spot.start <= hit.end

    return [hit for hit in hits if not any(touches(hit, spot) for spot in spots)]


def pinned(spots: Sequence[Spot], ranking: Sequence[Hit], why: str) -> list[Hit]:
    """The chunks at `spots`, scored like the best hit.

    In case the budget cuts them short, the spots take turns, and each offers its most relevant chunks first.
    """
    order = {(hit.uri, hit.start): place for place, hit in enumerate(ranking)}
    score = ranking[0].score if ranking and ranking[0].score > 0 else 1.0
    groups = []
    for spot in spots:
        hits = [hit_of(spot.document, number, 0, {}, why) for number in spot.numbers]
        groups.append(sorted(hits, key=lambda hit: order.get((hit.uri, hit.start), len(order))))
    return [replace(hit, score=score) for turn in zip_longest(*groups) for hit in turn if hit]


def distinct(hits: Sequence[Hit]) -> list[Hit]:
    first: dict[tuple[str, int, str], Hit] = {}
    for hit in hits:
        first.setdefault((hit.uri, hit.start, hit.text), hit)
    return list(first.values())
