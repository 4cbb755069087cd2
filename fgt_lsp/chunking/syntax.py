"""The outline of source code, from its syntax tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node, Parser, QueryCursor

from fgt_lsp.chunking import statements
from fgt_lsp.chunking.chunk import MAX_CHUNK_CHARS, Heads, Outline, Region
from fgt_lsp.chunking.languages import Language, compiled
from fgt_lsp.chunking.statements import Leads, stop_row
from fgt_lsp.results import Kind

MAX_INDENT_WIDTHS = 200  # the Python grammar crashes the process at about 500 levels of indentation
MAX_QUERY_DEPTH = 200
MAX_NAME_CHARS = 200

_KINDS: tuple[Kind, ...] = ("function", "class", "module")
_INDENT = re.compile(r"^[ \t\f]*(?=\S)", re.MULTILINE)
_LONG_COMMENT_RUN = re.compile(r"^(?:[ \t]*+(?:#[^\n]*+)?\n)++", re.MULTILINE)
_MAX_COMMENT_RUN_LINES = 200


@dataclass
class _Definition:
    first: int
    stop: int
    start_byte: int
    end_byte: int
    kind: Kind
    name: str
    node: Node | None = None
    name_row: int = 0
    children: list["_Definition"] = field(default_factory=list)


def outline(text: str, offsets: list[int], language: Language) -> Outline | None:
    """None if the text is not safe to parse."""
    if language.name == "python":
        if len(set(_INDENT.findall(text))) > MAX_INDENT_WIDTHS:
            return None
        text = _LONG_COMMENT_RUN.sub(_blank_if_long, text)
    grammar, query = compiled(language)
    source = text.encode()
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(MAX_QUERY_DEPTH)

    def spelling(node: Node) -> str:
        return source[node.start_byte : node.end_byte].decode(errors="replace")[:MAX_NAME_CHARS]

    definitions: dict[int, _Definition] = {}
    defined: dict[int, tuple[int, str]] = {}
    used: list[Node] = []
    leads = Leads()
    for _, captures in cursor.matches(Parser(grammar).parse(source).root_node):
        if "use" in captures:
            used += captures["use"]
        elif "lead" in captures:
            [node] = captures["lead"]
            row, column = node.start_point
            if not source[node.start_byte - column : node.start_byte].strip():
                leads.add(row, stop_row(node))
        else:
            names = captures.get("name", [])
            defined.update(
                {each.start_byte: (each.start_point[0], spelling(each)) for each in captures.get("define", names)}
            )
            for kind in _KINDS:
                for node in captures.get(kind, ()):
                    parts = captures.get("owner", []) + names
                    name, row = ".".join(map(spelling, parts)), parts[-1].start_point[0]
                    definitions.setdefault(node.start_byte, _definition(node, kind, name, row, language))

    whole = _Definition(0, len(offsets) - 1, 0, len(source), "module", "")
    _nest(whole, sorted(definitions.values(), key=lambda each: each.start_byte))
    uses = [(node.start_point[0], spelling(node)) for node in used if node.start_byte not in defined]
    return Outline(list(_regions(whole, 0, "", (), leads, offsets)), list(defined.values()), uses)


def _blank_if_long(run: re.Match[str]) -> str:
    """The Python grammar takes quadratic time over a run of comments. Only the parser's copy is blanked."""
    count = run[0].count("\n")
    return "\n" * count if count > _MAX_COMMENT_RUN_LINES else run[0]


def _definition(node: Node, kind: Kind, name: str, name_row: int, language: Language) -> _Definition:
    outer = node
    while (parent := outer.parent) is not None and parent.type in language.wrappers:
        outer = parent
    return _Definition(outer.start_point[0], stop_row(outer), *outer.byte_range, kind, name, node, name_row)


def _nest(whole: _Definition, definitions: list[_Definition]) -> None:
    stack = [whole]
    for definition in definitions:
        while len(stack) > 1 and definition.start_byte >= stack[-1].end_byte:
            stack.pop()
        stack[-1].children.append(definition)
        stack.append(definition)


def _regions(
    definition: _Definition, first: int, name: str, heads: Heads, leads: Leads, offsets: list[int]
) -> Iterator[Region]:
    """Cover the rows from `first` to the definition's end: its children, and its own rows between them."""
    is_function = definition.kind == "function"
    children = (
        [] if is_function and definition.end_byte - definition.start_byte <= MAX_CHUNK_CHARS else definition.children
    )
    is_long = offsets[definition.stop] - offsets[first] > MAX_CHUNK_CHARS
    cuts = []
    if definition.node and (children or is_long):
        heads = (*heads, statements.head(definition.node, definition.name_row, leads))
        if is_function and is_long:
            cuts = sorted(statements.cuts(definition.node, first, leads, offsets))
    row = first
    for child in children:
        # Chunks are whole lines, so a definition that starts on a line already taken gets none.
        if child.first < row or (name and child.first == definition.first):
            continue
        child_first = leads.above(child.first, row)
        yield Region(row, child_first, definition.kind, name, heads, cuts)
        yield from _regions(child, child_first, f"{name}.{child.name}" if name else child.name, heads, leads, offsets)
        row = child.stop
    yield Region(row, definition.stop, definition.kind, name, heads, cuts)
