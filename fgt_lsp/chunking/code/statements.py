"""Inside a definition: where its head ends, and between which statements it can be cut.

Grammars agree too little on node types for a list of statements, so both go by the shape of the tree.
"""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from fgt_lsp.chunking.chunk import MAX_CHUNK_CHARS, MAX_HEAD_LINES, Cut
from fgt_lsp.occurrences.reader import stop_row

MAX_BODY_DEPTH = 6  # as deep as in `const f = wrap(() => { ... })`
MAX_CUT_DEPTH = 60

_BODY = re.compile(r"(^|_)(block|body)$|^(body_statement|compound_statement|statements|then)$|declaration_list$")


class Leads:
    """The comments and attributes that start their lines. Each belongs to what is directly below it."""

    def __init__(self) -> None:
        self._firsts: dict[int, int] = {}  # by the row after the last
        self._stops: dict[int, int] = {}

    def add(self, first: int, stop: int) -> None:
        self._firsts[stop] = first
        self._stops[first] = stop

    def above(self, row: int, limit: int) -> int:
        """The first row of those that lead up to `row`, but not before `limit`."""
        while self._firsts.get(row, -1) >= limit:
            row = self._firsts[row]
        return row

    def below(self, row: int, limit: int) -> int:
        """The row after those that start at `row`, but not after `limit`."""
        while self._stops.get(row, limit + 1) <= limit:
            row = self._stops[row]
        return row


def head(node: Node, first: int, name_row: int, leads: Leads) -> tuple[int, int]:
    """The first and last line of the declaration, 1-based. `first` is the row where the definition starts."""
    first = leads.below(first, name_row)
    last = name_row
    if body := body_of(node):
        opener = body.child(0) if body.child_count else None
        before = opener if opener and opener.type == "{" else body.prev_sibling
        while before and before.is_extra:
            before = before.prev_sibling
        last = max(last, stop_row(before) - 1) if before else last
    first = max(first, name_row - MAX_HEAD_LINES // 2)
    return first + 1, min(last + 1, first + MAX_HEAD_LINES)


def body_of(node: Node) -> Node | None:
    for _ in range(MAX_BODY_DEPTH):
        children = node.named_children
        body = node.child_by_field_name("body") or next((each for each in children if _BODY.search(each.type)), None)
        if body or not children:
            return body
        node = max(children, key=_size)
    return None


def cuts(body: Node, first: int, leads: Leads, offsets: Sequence[int]) -> Iterator[Cut]:
    """The starts of the statements of a definition or a file, and of those inside any too large for a chunk.

    `first` is the row where it starts with its leading comments, and `offsets` says at which character each row starts.
    """
    waiting = [(body, first, min(stop_row(body), len(offsets) - 1), 0)]
    while waiting:
        node, first, stop, depth = waiting.pop()
        starts = _statements(node, first, leads)
        yield from (Cut(row, depth) for row, _ in starts[1:])
        for (row, largest), end in zip(starts, [*(row for row, _ in starts[1:]), stop], strict=False):
            if offsets[end] - offsets[row] > MAX_CHUNK_CHARS and depth < MAX_CUT_DEPTH:
                waiting.append((largest, row, end, depth + 1))


def _statements(node: Node, first: int, leads: Leads) -> list[tuple[int, Node]]:
    """The children in runs that each start a line: the run's first row, and its largest node.

    A body stays with the line that opens it, and so does its first statement.
    """
    runs: list[tuple[int, Node]] = []
    free = 0
    for child in node.children:
        if child.is_extra and not child.is_error:
            continue
        if child.is_named:
            row = child.start_point[0]
            if not runs:
                runs.append((first, child))
            elif row >= free and not _BODY.search(child.type) and not _is_attribute(runs[-1][1]):
                runs.append((leads.above(row, free), child))
            elif _size(child) > _size(runs[-1][1]):
                runs[-1] = (runs[-1][0], child)
        if child.is_named or child.type != "\n":
            free = stop_row(child)
    return runs


def _is_attribute(node: Node) -> bool:
    return node.type in ("attribute_item", "decorator")


def _size(node: Node) -> int:
    return node.end_byte - node.start_byte
