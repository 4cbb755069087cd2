"""What a change reaches: the definitions that use the changed ones, their users in turn, and the tests among them."""

import heapq
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from fgt_lsp.index.data.document import Document
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.terms import Field
from fgt_lsp.occurrences import model
from fgt_lsp.references.graph import Grade, Graph, Reference
from fgt_lsp.references.languages import rules_of
from fgt_lsp.references.symbols import is_test, symbol_of
from fgt_lsp.references.values import Defined, definitions_in
from fgt_lsp.results import Affected, Impact, Symbol

MAX_CHUNKS = 12_000  # that are searched for uses, in all; it takes a few seconds
LOOKUP_COST = 5  # of each definition, in chunks
_SETS_UP = re.compile(r"(?i)set_?up|tear_?down|before|after")


class Link(NamedTuple):
    """`user` depends on `via`, on one of its lines."""

    user: Defined
    via: Symbol
    line: int
    grade: Grade


def link_of(reference: Reference) -> Link:
    """Outside functions, a use belongs to the variable that it gives a value."""
    user, line = reference.owner, reference.use.line
    if user.facts.kind != "function":
        inner = (each for each in definitions_in(user.document) if each.facts.parent == user.number)
        variables = (each for each in inner if each.facts.kind in ("variable", "object", "alias") and each.facts.name)
        user = next((each for each in variables if each.facts.first <= line <= each.facts.last), user)
    return Link(user, symbol_of(reference.target), line, reference.grade)


def _runs(document: Document) -> bool:
    """Prose and data only mention a name, so no change reaches them."""
    return document.role not in (Role.DOCS, Role.OTHER) or rules_of(document).is_resolved


def _only_reads(reference: Reference) -> bool:
    return reference.use.role != model.CALL and reference.use.expr[0] == model.MEMBER


def _links(graph: Graph, used: Defined, cancel: threading.Event) -> Iterator[Link]:
    facts, parent = used.facts, used.parent
    if not used.number or is_test(used):
        return
    found = (each for each in graph.references(used, cancel) if each.use.role != model.IMPORTS)
    if facts.kind == "function" and not facts.flags & model.PROPERTY and graph.namesakes(facts.name) > 1:
        # As for callees, a mere `thing.name` goes by name only if that is unique. Mostly it reads a field.
        found = (each for each in found if each.grade != Grade.BY_NAME or not _only_reads(each))
    yield from map(link_of, found)
    if parent.facts.kind == "function":
        yield Link(parent.main, symbol_of(used), facts.line, Grade.SURE)
    elif parent.facts.kind == "class" and not facts.flags & model.CONSTRUCTOR:  # no call spells these
        if facts.name.startswith("__") and facts.name.endswith("__"):
            yield Link(parent.main, symbol_of(used), facts.line, Grade.BY_NAME)
        elif used.document.role == Role.TEST and _SETS_UP.match(facts.name):
            tests = (
                each for each in definitions_in(used.document) if each.facts.parent == parent.number and is_test(each)
            )
            yield from (Link(each, symbol_of(used), each.facts.line, Grade.SURE) for each in tests)


def impact(
    graph: Graph,
    changed: Sequence[Defined],
    complete: bool,
    cancel: threading.Event,
    removed: Sequence[Symbol] = (),
    links: Iterable[Link] = (),
) -> Impact:
    """`links` lead to what was `removed`. Sure chains come first, and a chain has at most one step by name alone."""
    order, budget, more = count(), MAX_CHUNKS, 0
    waiting: list[tuple[Grade, int, Role, int, Link]] = []
    reached: dict[Defined, Affected | None] = dict.fromkeys(changed)

    def offer(found: Iterable[Link], grade: Grade, depth: int) -> None:
        for link in found:
            document = link.user.document
            if link.user not in reached and _runs(document) and not grade == link.grade == Grade.BY_NAME:
                heapq.heappush(waiting, (max(grade, link.grade), depth, document.role, next(order), link))

    def follow(used: Defined, grade: Grade, depth: int) -> None:
        nonlocal budget, more
        cost = LOOKUP_COST + int(graph.snapshot.frequencies(Field.USES, [used.facts.name])[0])
        if is_test(used) or not used.number:
            return
        if budget < cost and (depth or budget <= 0):
            more += 1
        else:
            budget -= cost
            offer(_links(graph, used, cancel), grade, depth + 1)

    offer(links, Grade.SURE, 1)
    for each in changed:
        follow(each, Grade.SURE, 0)
    while waiting:
        grade, depth, *_, link = heapq.heappop(waiting)
        if link.user not in reached:
            line = link.user.document.line_in_file(link.line)
            reached[link.user] = Affected(symbol_of(link.user), depth, grade == Grade.SURE, link.via, line)
            follow(link.user, grade, depth)
    tests = [each for each in reached if is_test(each) or (not each.number and each.document.role == Role.TEST)]
    affected = [each for each in reached.values() if each]
    return Impact(
        [*map(symbol_of, changed), *removed], affected, list(map(symbol_of, tests)), list(removed), more, complete
    )
