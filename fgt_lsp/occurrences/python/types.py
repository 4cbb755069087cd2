"""The types in Python's annotations."""

import re

from tree_sitter import Node

from fgt_lsp.occurrences.model import (
    BUILTIN,
    COLLECTION,
    INSTANCE,
    MEMBER,
    NOTHING,
    RECEIVER,
    SUBCLASS,
    TUPLE,
    TYPE,
    UNKNOWN,
    Expr,
    either,
)
from fgt_lsp.occurrences.reader import Reader

OWN: Expr = (BUILTIN, "")
SCALARS = frozenset({"str", "bytes", "int", "float", "bool", "bytearray"})
_WRAPPERS = frozenset({"Annotated", "ClassVar", "Final", "Awaitable", "Required", "NotRequired"})
_MAPS = re.compile(r"(?i)(default|ordered)?dict|(mutable)?mapping")
_LISTS = re.compile(
    r"(?i)list|(frozen|abstract)?set|deque|(mutable)?sequence|collection"
    r"|(async)?(iterable|iterator|generator)|(abstract)?(async)?contextmanager"
)
_QUOTED_TYPE = re.compile(r"""["'](?:Optional\[)?([\w.]+)(?:\]| \| None)?["']""")


class PythonTypes(Reader):
    def _type(self, node: Node) -> Expr:
        """An instance of the type that an annotation names."""
        kind, children = node.type, node.named_children
        if kind in ("identifier", "attribute"):
            named = self.visit(node, TYPE)
            name = self.name_of(named)
            plain = {"Self": RECEIVER, "Any": UNKNOWN, "object": UNKNOWN, "Final": UNKNOWN}.get(name)
            return plain or (OWN if name in SCALARS else self.instance(named))
        if kind == "string" and (quoted := _QUOTED_TYPE.fullmatch(self.text(node))):
            first, *rest = quoted[1].split(".")
            named = self.scope.look_up(first)
            for name in rest:
                named = (MEMBER, named, name)
            return self.instance(self.use(node, named, TYPE))
        if kind in ("type", "parenthesized_expression", "binary_operator", "union_type", "tuple"):
            return either(*(self._type(each) for each in children if not each.is_extra))
        if kind in ("subscript", "generic_type"):
            listed = children[1:] if kind == "subscript" else children[-1].named_children
            return self._generic(self.visit(children[0], TYPE), [self._type(each) for each in listed] or [UNKNOWN])
        return NOTHING if self.visit(node, TYPE) is NOTHING else UNKNOWN

    def _generic(self, named: Expr, arguments: list[Expr]) -> Expr:
        name = self.name_of(named)
        if name in ("Optional", "Union"):
            return either(*arguments)
        if name in _WRAPPERS or name == "Coroutine":
            return arguments[-1 if name == "Coroutine" else 0]
        if name in ("type", "Type"):
            return (SUBCLASS, arguments[0][1]) if arguments[0][0] == INSTANCE else UNKNOWN
        if name in ("tuple", "Tuple"):
            return (TUPLE, *arguments) if arguments[-1] is not UNKNOWN else (COLLECTION, arguments[0], None)
        if _MAPS.fullmatch(name):
            return (COLLECTION, arguments[-1], arguments[0])
        return (COLLECTION, arguments[0], None) if _LISTS.fullmatch(name) else self.instance(named)
