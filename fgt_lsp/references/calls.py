"""Who calls a definition, and what it calls."""

import threading
from collections.abc import Iterable

from fgt_lsp.occurrences import model
from fgt_lsp.occurrences.model import CALL, VALUE, Use
from fgt_lsp.references.graph import Grade, Graph, Reference
from fgt_lsp.references.symbols import call_of, is_in_tests, symbol_of
from fgt_lsp.references.values import Defined
from fgt_lsp.results import Calls

MAX_NAMESAKES = 12  # where a callee could be any of more, they are counted and not listed


def callers(graph: Graph, target: Defined, cancel: threading.Event) -> list[Reference]:
    return ordered(each for each in graph.references(target, cancel) if each.is_call)


def callees(graph: Graph, target: Defined) -> tuple[list[Reference], int]:
    """Also those of the functions inside it, with the number of possible ones that are not listed."""
    uses = [use for use in graph.uses_in(target, nested=True) if use.role in (CALL, VALUE)]
    found = [each for use in uses for each in called(graph, target, use, MAX_NAMESAKES)]
    found = [
        each
        for each in found
        if not (each.target.facts.flags & model.CONSTRUCTOR and each.use.name != each.target.facts.name)
    ]
    unknown = {use.name for use in uses if use.role == CALL and graph.meaning(target.document, use).is_open}
    return ordered(found), sum(count for count in map(graph.namesakes, unknown) if count > MAX_NAMESAKES)


def called(graph: Graph, owner: Defined, use: Use, most: int) -> list[Reference]:
    """The code that a use runs or hands over. A mere `thing.name` goes by name only if that is unique."""
    found = graph.targets(owner.document, use, most if use.role == CALL else 1)
    code = [each for each in found if each.target.facts.kind in ("function", "class")]
    return code or [each for each in found if use.role == CALL and each.grade == Grade.SURE]


def ordered(found: Iterable[Reference]) -> list[Reference]:
    """Source, tests, and then the possible ones. A line that calls the same thing twice is listed once."""
    lines: dict[object, Reference] = {}
    for each in sorted(found, key=lambda each: (each.grade, is_in_tests(each.owner))):
        lines.setdefault((each.document, each.use.line, each.target), each)
    return list(lines.values())


def result_of(target: Defined, found: list[Reference], limit: int, complete: bool, unlisted: int = 0) -> Calls:
    total = len(found) + unlisted
    return Calls(symbol_of(target), list(map(call_of, found[:limit])), total, total - len(found[:limit]), complete)
