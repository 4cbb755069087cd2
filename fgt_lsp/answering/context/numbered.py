"""Code for a model that reads wide: file by file, in the order of its lines, and each line with its number."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, islice
from typing import NamedTuple

from fgt_lsp.answering.verification.definitions import line_at
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.models.protocol import Part
from fgt_lsp.results import Hit, Quote
from fgt_lsp.text import one_line

MISSES = 12  # excerpts in a row that do not fit, after which the budget counts as full
BATCH = 64  # that are counted at once

Count = Callable[[list[str]], list[int]]


class Entry(NamedTuple):
    """A piece of a diff or of a look-up's result. `hit` is the code that it shows, and `path` its file.

    `recalled` is code that it only points to, since the model has read it.
    """

    text: str
    hit: Hit | None = None
    path: str = ""
    recalled: Hit | None = None

    @property
    def part(self) -> Part:
        return Part(text=self.text, excerpt=bool(self.hit))


def first_entries(entries: Sequence[Entry], count: Count, budget: int) -> list[Entry]:
    texts = [each.text for each in entries[:budget]]
    return list(entries[: bisect_right(list(accumulate(count(texts))), budget)])


def start_of(hit: Hit, count: Count, budget: int) -> Hit | None:
    """As many of its first lines as `budget` holds."""
    lines = hit.text.split("\n")[: max(0, budget)]

    def cut(rows: int) -> Hit:
        return replace(hit, text="\n".join(lines[:rows]), end=line_at(hit, rows - 1))

    rows = bisect_right(range(1, len(lines) + 1), budget, key=lambda rows: count([written(cut(rows))])[0])
    return cut(rows) if rows else None


def lines_of(hit: Hit) -> list[tuple[int, str]]:
    """Without blank lines, and without the indentation that all share."""
    lines = [(line_at(hit, row), line.rstrip()) for row, line in enumerate(hit.text.split("\n")) if line.strip()]
    indent = min((len(line) - len(line.lstrip()) for _, line in lines), default=0)
    return [(number, line[indent:]) for number, line in lines]


def written(hit: Hit, before: Hit | None = None) -> str:
    """Its file if that is new, its name, then the code. Those lines have numbers, so none can pass for a title."""
    title = (
        f"\nFile {one_line(hit.path)}" * (not before or before.uri != hit.uri) + f"\n@ {one_line(hit.name)}".rstrip()
    )
    return "\n".join([title, *(f"{number} {line}" for number, line in lines_of(hit))]) + "\n"


def overlap(one: Hit | Quote, other: Hit) -> bool:
    return one.uri == other.uri and one.start <= other.end and other.start <= one.end


def without(hit: Hit, others: Iterable[tuple[str, int, int]]) -> list[Hit]:
    """What is left of it without some lines, each given as a URI, the first and the last."""
    cuts = [range(first, last + 1) for uri, first, last in others if uri == hit.uri]
    if not any(each.start <= hit.end and hit.start < each.stop for each in cuts):
        return [hit]
    rows = [(line_at(hit, row), line) for row, line in enumerate(hit.text.split("\n"))]
    runs = (list(own) for is_cut, own in groupby(rows, lambda row: any(row[0] in each for each in cuts)) if not is_cut)
    pieces = (replace(hit, start=run[0][0], end=run[-1][0], text="\n".join(line for _, line in run)) for run in runs)
    return [each for each in pieces if each.text.strip()]


def unmuted(hits: Iterable[Hit], muted: Sequence[Spot]) -> Iterable[Hit]:
    cuts = [(spot.document.uri, spot.start, spot.end) for spot in muted]
    return (piece for hit in hits for piece in without(hit, cuts))


def unread(hit: Hit, read: Iterable[Hit]) -> list[Hit]:
    """The lines of a notebook, and one that is too long to show, are not told apart by their numbers."""
    own = [each for each in read if each.uri == hit.uri]
    if is_whole(hit):
        return without(hit, ((each.uri, each.start, each.end) for each in own))
    return [] if any(hit.text in each.text for each in own) else [hit]


def affordable(offered: Iterable[Hit], costs: Callable[[list[Hit]], list[int]], budget: int) -> list[Hit]:
    """In order, those that add lines within `budget`. Of copies, such as vendored ones, the first will do."""
    result, misses, rest = list[Hit](), 0, iter(offered)
    texts = set[tuple[str, str]]()
    while misses < MISSES and (batch := list(islice(rest, BATCH))):
        for hit, tokens in zip(batch, costs(batch), strict=True):
            new, key = unread(hit, result), (hit.name, "".join(hit.text.split()))
            is_new_file = all(each.uri != hit.uri for each in result)
            cost = (
                tokens * sum(len(each.text) for each in new) // max(1, len(hit.text)) + is_new_file * len(hit.path) // 3
            )
            if new and key not in texts and misses < MISSES:
                misses = (misses + 1) * (cost > budget)
                if not misses:
                    budget -= cost
                    result.append(hit)
                    texts.add(key)
    return result


def arranged(taken: Sequence[Hit]) -> list[Hit]:
    """Files in the order of their first excerpt. Those that overlap become one, with the first's score and reason."""
    places = {uri: place for place, uri in reversed(list(enumerate(hit.uri for hit in taken)))}
    runs: list[tuple[int, Hit]] = []
    for place, hit in sorted(enumerate(taken), key=lambda each: (places[each[1].uri], each[1].start, -each[1].end)):
        first, last = runs[-1] if runs else (place, None)
        if last and last.uri == hit.uri and hit.start <= last.end and is_whole(last) and is_whole(hit):
            text = "\n".join([last.text, *hit.text.split("\n")[last.end + 1 - hit.start :]])
            best, larger = last if first < place else hit, max(last, hit, key=lambda each: each.end - each.start)
            joined = replace(best, start=last.start, end=max(last.end, hit.end), text=text)
            runs[-1] = min(first, place), replace(joined, name=larger.name, kind=larger.kind)
        else:
            runs.append((place, hit))
    return [hit for _, hit in runs]


def is_whole(hit: Hit) -> bool:
    """Whether its text has a row for each of its lines."""
    return hit.text.count("\n") == hit.end - hit.start
