"""How control gets from one place to another, where each end is named or only described."""

import heapq
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from fgt_lsp.answering.lookups.finding import Finding, Sentence, Word
from fgt_lsp.events import check
from fgt_lsp.index.data.roles import Role
from fgt_lsp.occurrences import model
from fgt_lsp.references import targets, trace
from fgt_lsp.references.graph import Grade, Graph, Reference
from fgt_lsp.references.symbols import is_in_tests
from fgt_lsp.references.trace import Path
from fgt_lsp.references.values import Defined, definitions_in
from fgt_lsp.retrieval.evidence import passages
from fgt_lsp.retrieval.evidence.layout import layout_of
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.query.parsing import parse
from fgt_lsp.retrieval.ranked import Ranked
from fgt_lsp.retrieval.signals.cover import Cover
from fgt_lsp.text import IDENTIFIER

Search = Callable[[str], Sequence[Ranked]]
Costs = dict[Defined, float]  # in nats: how much less likely each is meant than the likeliest

OPTIONS = 14  # definitions that a described end may mean
MAX_EXPLORED = 400  # definitions; twice as many between two names
MAX_STEPS = 7
MAX_COST = 4.5  # a chain that is less likely than this is not shown
STEP_COSTS = {Grade.SURE: 0.3, Grade.ALTERNATIVE: 0.4, Grade.BY_NAME: 0.9}
HANDING_COST = 0.3  # of a step that is no call
ON_TOPIC = 3.0  # a step costs less if it leads to a function that the question's own ranking has within this
GOAL_WEIGHT = 1.3  # a wrong goal makes a wrong answer, while a wrong start only makes it longer or shorter
CALLER_COST = 0.7  # "after X" is often told by the function that calls X
SHORT_COST = 1.5  # of a single step, which few would ask for a chain about
SMALL_COST, SMALL_LINES = 1.0, 3  # a getter holds the question's words, and is seldom what it describes
COVER_WEIGHT = 2.0  # of the share of an end's words that a function holds
READ_LINES = 200  # of a function, in which they are looked for
LINES = 76  # of all passages


class _End(NamedTuple):
    costs: Costs
    is_named: bool


def find(graph: Graph, question: str, start: str, goal: str, search: Search, cancel: threading.Event) -> Finding:
    """Empty if no likely chain is found. Then the question may well be about something else than calls."""
    whole = functions_of(graph, search(question))
    starts, goals = (_end(graph, each, whole, search, cancel) for each in (start, goal))
    if not starts.is_named:
        starts = _End(_with_callers(graph, starts.costs, cancel), False)
    is_guess = not (starts.is_named and goals.is_named)
    if not (path := _likeliest(graph, starts.costs, goals.costs, whole, is_guess, cancel)):
        return Finding()
    first, last = path[0].owner, path[-1].target
    most = max(3, min(passages.LINES, LINES // (len(path) + 1)))
    sentences = [Sentence(["The likeliest chain of calls is from " if is_guess else "From ", first, " to ", last, ":"])]
    for number, step in enumerate(path, 1):
        verb = " calls " if step.grade == Grade.SURE else " may call "
        words: list[Word] = [step.owner, verb if step.use.role == model.CALL else " hands over ", step.target, " at"]
        passage = passages.around(layout_of(step.document), step.use.line, most)
        passage = replace(passage, why=f"step {number}: to {step.target.name}")
        sentences.append(Sentence(words, passage, f"{number}."))
    return Finding(sentences, first, is_guess, [_ending(graph, last, goal, most)])


def _ending(graph: Graph, last: Defined, goal: str, most: int) -> Passage:
    """The part of the last function that holds the most of the goal's words."""
    layout, facts, cover = layout_of(last.document), last.facts, Cover(graph.snapshot, parse(goal))
    lines = [each for each in range(facts.line + 1, facts.last + 1)[:READ_LINES] if layout.is_code(each)]
    line = max(lines, key=lambda each: cover(layout.stems(each, each)), default=facts.line)
    return replace(passages.around(layout, line, most), why="where it ends")


def functions_of(graph: Graph, ranking: Sequence[Ranked]) -> Costs:
    """Those of a ranking's source chunks, best first."""
    costs: Costs = {}
    source = [each for each in ranking if graph.snapshot.roles[each.row] == Role.SOURCE]
    for row, hit in source:
        functions = (each for each in definitions_in(graph.snapshot.locate(row)[0]) if each.facts.kind == "function")
        inside = [each.main for each in functions if each.facts.first <= hit.end and hit.start <= each.facts.last]
        for each in (each for each in inside if not is_in_tests(each)):
            is_own = each.facts.name == hit.name.rpartition(".")[2] or len(inside) == 1
            cost = math.log(max(source[0].hit.score, 1e-9) / max(hit.score, 1e-9)) + 0.7 * (not is_own)
            costs.setdefault(each, cost + SMALL_COST * _is_small(each))
    return dict(sorted(costs.items(), key=lambda pair: pair[1]))


def _is_small(function: Defined) -> bool:
    layout = layout_of(function.document)
    return sum(map(layout.is_code, range(function.facts.line, function.facts.last + 1)[:60])) <= SMALL_LINES


def _end(graph: Graph, text: str, whole: Costs, search: Search, cancel: threading.Event) -> _End:
    own = functions_of(graph, search(text))
    worst = [max(each.values(), default=0) + 1 for each in (own, whole)]
    costs = {each: 0.7 * own.get(each, worst[0]) + 0.3 * whole.get(each, worst[1]) for each in {**own, **whole}}
    if named := [each for each in _named(graph, text, cancel) if not is_in_tests(each)][: 3 * OPTIONS]:
        return _End({each: min(costs.get(each, 4), 4) / 4 for each in named}, True)
    cover = Cover(graph.snapshot, parse(text))
    costs = {each: cost - COVER_WEIGHT * cover(_stems_of(each)) for each, cost in costs.items()}
    best = sorted(costs, key=lambda each: costs[each])[:OPTIONS]
    return _End({each: costs[each] - costs[best[0]] for each in best}, False)


def _stems_of(function: Defined) -> frozenset[int]:
    """Those of its text and of the comment above it. They tell the functions of one chunk apart."""
    layout, facts = layout_of(function.document), function.facts
    first = min(facts.first, layout.description(function).start)
    return layout.stems(first, min(facts.last, facts.line + READ_LINES))


def _named(graph: Graph, text: str, cancel: threading.Event) -> list[Defined]:
    """The functions of its last name. A library's function is stood for by those that call it."""
    names = [".".join(filter(None, name[::-1])) for name in parse(text, " ").names]
    names += [word for word in IDENTIFIER.findall(text) if word.isupper()]
    is_bare = len(text.split()) == 1
    for name in [text.strip("`'\"").removesuffix("()")] if is_bare else reversed(names):
        own = name.rpartition(".")[2]
        found = targets.named(graph, name) or targets.inherited(graph, name) or targets.named(graph, own) * is_bare
        if is_bare and not found:
            return [Reference(*each, Defined(each[0], 0), Grade.BY_NAME).owner for each in graph.uses_of(own, cancel)]
        if found := [each for each in found if each.facts.kind == "function" or is_bare]:
            return [start for each in found for start in trace.starts(graph, each)]
    return []


def _with_callers(graph: Graph, costs: Costs, cancel: threading.Event) -> Costs:
    more = dict(costs)
    for callee in (each for each in list(costs)[:4] if graph.namesakes(each.facts.name) <= OPTIONS):
        calls = (each for each in graph.references(callee, cancel) if each.is_call and each.grade != Grade.BY_NAME)
        for caller in (each.owner for each in calls if each.owner.facts.kind == "function"):
            if not is_in_tests(caller):
                more[caller] = min(more.get(caller, math.inf), costs[callee] + CALLER_COST)
    return more


def _likeliest(
    graph: Graph, starts: Costs, goals: Costs, whole: Costs, is_guess: bool, cancel: threading.Event
) -> Path:
    """One search from all starts at once, for the chain whose ends and steps cost the least together."""
    order, best, limit = count(), Path(), MAX_COST if is_guess else math.inf
    waiting = sorted((cost, next(order), each, Path()) for each, cost in starts.items())
    opened: set[tuple[Defined, int]] = set()
    known: dict[Defined, list[Reference]] = {}
    while waiting and waiting[0][0] < limit and len(known) < MAX_EXPLORED * (1 if is_guess else 2):
        check(cancel)
        cost, _, here, path = heapq.heappop(waiting)
        total = cost + GOAL_WEIGHT * goals.get(here, math.inf) + SHORT_COST * (len(path) == 1 and is_guess)
        if path and total < limit:
            best, limit = path, total
        if (here, min(len(path), 2)) not in opened and (len(path) < MAX_STEPS or not is_guess):
            opened.add((here, min(len(path), 2)))
            if here not in known:
                known[here] = trace.next_steps(graph, here)
            seen = {here, *(each.owner for each in path)}
            for each in (each for each in known[here] if each.target not in seen):
                step = STEP_COSTS[each.grade] + HANDING_COST * (each.use.role != model.CALL)
                step *= 0.4 + 0.6 * min(1, whole.get(each.target, ON_TOPIC) / ON_TOPIC)
                heapq.heappush(waiting, (cost + step, next(order), each.target, (*path, each)))
    return best
