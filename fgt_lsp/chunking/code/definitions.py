"""What a language's query finds in a syntax tree: definitions, names and comments."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node, QueryCursor

from fgt_lsp.chunking.code import naming
from fgt_lsp.chunking.code.languages import Language, compiled
from fgt_lsp.chunking.code.statements import Leads
from fgt_lsp.occurrences.reader import stop_row
from fgt_lsp.results import Kind

MAX_QUERY_DEPTH = 200
MAX_NAME_CHARS = 200
MAX_LEAD_COLUMN = 400

_KINDS: dict[str, Kind] = {"function": "function", "class": "class", "module": "module", "namespace": "module"}
_NO_CODE = re.compile(rb"[ \t:]*+(?:[\n@\[#/]|$)")


@dataclass
class Definition:
    """Rows `first` up to `stop`, with wrappers such as `export` but without leading comments."""

    first: int
    stop: int
    start_byte: int
    end_byte: int
    kind: Kind
    name: str
    node: Node | None = None
    name_row: int = 0
    is_namespace: bool = False
    children: list["Definition"] = field(default_factory=list)


@dataclass
class Findings:
    """`defines` are (row, name) pairs."""

    definitions: list[Definition]
    defines: list[tuple[int, str]]
    uses: list[Node]
    leads: Leads


def find(root: Node, source: bytes, language: Language) -> Findings:
    cursor = QueryCursor(compiled(language)[1])
    cursor.set_max_start_depth(MAX_QUERY_DEPTH)

    def spelling(node: Node) -> str:
        return source[node.start_byte : node.end_byte].decode("utf-8", "replace").strip("`")[:MAX_NAME_CHARS]

    def bare(node: Node) -> str:
        name = spelling(node)
        return name.partition("(")[0] if node.type == "operator_cast" else name.removeprefix(":")

    definitions: dict[int, Definition] = {}
    defined: dict[int, tuple[int, str]] = {}
    used: list[Node] = []
    leads = Leads()
    for _, captures in cursor.matches(root):
        if "use" in captures:
            used += captures["use"]
        elif "lead" in captures:
            [node] = captures["lead"]
            if _has_its_lines(node, source):
                leads.add(node.start_point[0], stop_row(node))
        elif "define" in captures:
            for node in captures["define"]:
                defined |= {each.start_byte: (each.start_point[0], bare(each)) for each in naming.parts(node)[-1:]}
        elif parts := [
            part for key in ("owner", "name") for node in captures.get(key, ()) for part in naming.parts(node)
        ]:
            row, name = parts[-1].start_point[0], ".".join(map(bare, parts))
            if "name" in captures:
                defined[parts[-1].start_byte] = (row, bare(parts[-1]))
            [capture] = captures.keys() & _KINDS
            [node] = captures[capture]
            outer = _wrapped(node, language)
            if outer.start_byte not in definitions:
                place = (outer.start_point[0], stop_row(outer), outer.start_byte, outer.end_byte)
                definitions[outer.start_byte] = Definition(
                    *place, _KINDS[capture], name, node, row, capture == "namespace"
                )
    uses = [node for node in used if node.start_byte not in defined]
    return Findings(list(definitions.values()), list(defined.values()), uses, leads)


def _has_its_lines(node: Node, source: bytes) -> bool:
    """Whether no code stands before or after it."""
    column = node.start_point[1]
    if column > MAX_LEAD_COLUMN or source[node.start_byte - column : node.start_byte].strip():
        return False
    return not node.end_point[1] or _NO_CODE.match(source, node.end_byte) is not None


def _wrapped(node: Node, language: Language) -> Node:
    while language.wrappers and (parent := node.parent) is not None and parent.type in language.wrappers:
        node = parent
    return node
