"""The second step from a passage: to the lines that set the values that it names, or that use the one that it sets."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.occurrences import model
from fgt_lsp.references.graph import Grade, Graph
from fgt_lsp.references.symbols import is_in_tests
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval.evidence.kinds import HOLDS_A_NUMBER, HOLDS_A_VALUE
from fgt_lsp.retrieval.evidence.layout import layout_of
from fgt_lsp.retrieval.evidence.passages import Passage, around

MAX_LINES = 5
MAX_HOLDERS = 60  # chunks that spell a name, which are searched for its value
MAX_SETTERS = 2  # a name that more lines set has no one value
SIGNATURE_LINES = 10
USE_LINES = 6
_COMPOUND = re.compile(r"\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\b")
_NO_CODE = re.compile(r"""(["']).*?\1|\s(?:#|//).*""")  # a string, or a comment at the end of a line
_KEY = re.compile(r"""["']([A-Za-z]\w*(?:_\w+|[a-z][A-Z]\w*)|[A-Z]{4,})["']""")  # of a setting


def named_by(graph: Graph, passage: Passage) -> Iterator[tuple[str, int, Passage]]:
    """Each name, the line that uses it, and the passage that sets it."""
    document, layout = passage.document, layout_of(passage.document)
    numbers = Spot(document, range(0), passage.first, passage.last).numbers
    uses = [
        use for number in numbers for use in document.chunks.uses(number) if passage.first <= use.line <= passage.last
    ]
    for use in (use for use in uses if use.role in (model.VALUE, model.TYPE)):
        found = graph.targets(document, use, 1)
        variables = [
            each.target
            for each in found
            if each.target.facts.kind == "variable" and (each.grade == Grade.SURE or len(found) == 1)
        ]
        defining = map(_defining, variables)
        setting = [
            each for each in defining if HOLDS_A_VALUE.search(layout_of(each.document).text(each.first, each.last))
        ]
        if not setting and (
            variables or (not found and use.expr[0] == model.MEMBER and graph.meaning(document, use).is_open)
        ):
            setting = _setters(graph, use.name)
        yield from ((use.name, use.line, each) for each in setting)
    for use in (use for use in uses if use.role == model.CALL):
        called = (each.target for each in graph.targets(document, use, 1) if each.grade == Grade.SURE)
        yield from ((use.name, use.line, _defining(each)) for each in called if _gives_a_number(each))
    owner = passage.owner
    signature = layout.text(owner.facts.line, owner.facts.line + SIGNATURE_LINES) if owner else ""
    for line in filter(layout.is_code, range(passage.first, passage.last + 1)):
        for name in _COMPOUND.findall(layout.line(line)):
            yield from ((name, line, each) for each in (_constants_for(graph, name) if name in signature else ()))
        for key in _KEY.findall(layout.line(line)):
            yield from ((key, line, each) for each in _setters(graph, key))


def uses_of(graph: Graph, passage: Passage) -> list[Passage]:
    """If the passage sets a variable outside functions: where source code reads it, which tell what it is for."""
    owner = passage.owner
    if not owner or owner.facts.kind != "variable":
        return []
    if graph.snapshot.frequencies(terms.Field.USES, [owner.facts.name])[0] > MAX_HOLDERS:
        return []
    return [
        replace(around(layout_of(each.document), each.use.line, USE_LINES), why=f"uses {owner.facts.name}")
        for each in graph.references(owner)
        if each.grade != Grade.BY_NAME and each.use.role == model.VALUE
        if each.document.role == Role.SOURCE and not is_in_tests(each.owner)
    ]


def _gives_a_number(function: Defined) -> bool:
    """A function that short serves as a constant."""
    facts, layout = function.facts, layout_of(function.document)
    code = (_NO_CODE.sub("", layout.line(each)) for each in range(facts.line, facts.last + 1) if layout.is_code(each))
    return facts.kind == "function" and facts.last - facts.line < MAX_LINES and any(map(HOLDS_A_NUMBER.search, code))


def _constants_for(graph: Graph, parameter: str) -> list[Passage]:
    """A caller often fills `lock_timeout` from `LOCK_TIMEOUT`."""
    found = [
        each
        for each in graph.resolver.declared("_".join(terms.parts(parameter)[:-1]).upper())
        if each.document.role == Role.SOURCE
    ]
    return [_defining(found[0])] if len(found) == 1 else []


def _defining(defined: Defined) -> Passage:
    return _setting(Passage(defined.document, defined.facts.line, defined.facts.last, defined.facts.line))


def _setting(passage: Passage) -> Passage:
    return replace(passage, last=min(passage.last, passage.first + MAX_LINES - 1))


def _setters(graph: Graph, name: str) -> list[Passage]:
    """The lines of source or configuration that set a name to a literal, as a table of defaults does."""
    snapshot, stems = graph.snapshot, terms.stems(name)
    if not (len(stems) > 1 or (stems and name.isupper())):
        return []
    holders = min((snapshot.postings(terms.Field.BODY, stem)[0] for stem in stems), key=len).tolist()
    rows = [row for row in holders if snapshot.roles[row] in (Role.SOURCE, Role.OTHER)]
    sets = re.compile(
        rf"""\s*(?:\w+\.)?["']?{re.escape(name)}["']?(?: *: *[\w\[\], |]+?)? *[:=] *(?:-?\d|["'\[]|(?i:true"""
        r"""|false)\b|\w*[A-Z]\w*,?$)"""
    )
    found = []
    for document, number in map(snapshot.locate, rows if len(rows) <= MAX_HOLDERS else ()):
        for line, text in enumerate(document.text_of(number).split("\n"), document.chunks[number].start):
            if sets.match(text) and layout_of(document).is_code(line):
                found.append(_setting(Passage(document, line, layout_of(document).block_end(line), line)))
    return sorted(found, key=lambda each: (each.document.key, each.line)) if len(found) <= MAX_SETTERS else []
