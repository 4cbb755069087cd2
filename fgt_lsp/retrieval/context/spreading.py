"""Passing the weight of some chunks on to others: along calls, in either direction, and to the rest of a function."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping

from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.references import links
from fgt_lsp.references.graph import Graph

MAX_USERS = 30  # chunks of source; with more, using a name tells nothing of any one
MAX_NAMES = 8  # that one chunk defines
MAX_PARTS = 8  # of a function, on either side of a chunk

Mass = Mapping[int, float]  # by row


def heaviest(mass: Mass, count: int) -> Mass:
    return dict(sorted(mass.items(), key=lambda each: -each[1])[:count])


def spread(mass: Mass, targets: Callable[[int], Mass]) -> Mass:
    """`targets` gives the chance of each link from a row. A row with many gives each less."""
    result = defaultdict[int, float](float)
    for row, weight in mass.items():
        own = {target: chance for target, chance in targets(row).items() if target != row}
        share = weight / math.sqrt(1 + sum(own.values()))
        for target, chance in own.items():
            result[target] += share * chance
    return result


def used(graph: Graph, row: int, *, functions: bool) -> Mass:
    """The functions that a chunk calls, or else the values and types that it names."""
    found = (each for each in links.used_by(graph, row) if (each.target.facts.kind == "function") == functions)
    return {each.row: each.chance for each in sorted(found, key=lambda each: each.chance)}


def users(graph: Graph, row: int) -> Mass:
    """By name, since resolving every use would take longer than all the rest. Namesakes share the chance."""
    snapshot, found = graph.snapshot, dict[int, float]()
    for name in (each.facts.name for each in links.defined_in(*snapshot.locate(row))[:MAX_NAMES]):
        rows = snapshot.postings(Field.USES, name)[0]
        if len(rows := rows[snapshot.roles[rows] == Role.SOURCE]) <= MAX_USERS:
            chance = 1 / max(1, graph.namesakes(name))
            found |= {each: max(chance, found.get(each, 0)) for each in rows.tolist()}
    return found


def function_rows(snapshot: Snapshot, row: int) -> range:
    """Those of the function that a chunk is a part of. Else that chunk's alone."""
    document, number = snapshot.locate(row)
    chunks = document.chunks
    own = chunks[number]

    def reach(step: int) -> int:
        others = [each for each in range(number + step, number + step * MAX_PARTS, step) if 0 <= each < len(chunks)]
        return next((count for count, each in enumerate(others) if chunks[each].name != own.name), len(others))

    return range(row - reach(-1), row + reach(1) + 1) if own.kind == "function" and own.name else range(row, row + 1)
