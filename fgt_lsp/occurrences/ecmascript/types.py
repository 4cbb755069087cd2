"""The types in TypeScript's annotations."""

from tree_sitter import Node

from fgt_lsp.occurrences import model
from fgt_lsp.occurrences.model import (
    BASE,
    BUILTIN,
    COLLECTION,
    INSTANCE,
    NAME,
    NOTHING,
    RECEIVER,
    TUPLE,
    TYPE,
    UNKNOWN,
    Expr,
    either,
)
from fgt_lsp.occurrences.reader import Reader, first_child

OWN: Expr = (BUILTIN, "")
_SAME = frozenset({"Promise", "PromiseLike", "Awaited", "Readonly", "Partial", "Required", "NonNullable"})
_LISTS = frozenset({"Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "AsyncIterable", "IterableIterator"})
_MAPS = frozenset({"Map", "ReadonlyMap", "WeakMap", "Record"})


class ScriptTypes(Reader):
    def on_type_identifier(self, node: Node, role: int) -> Expr:
        return self.on_identifier(node, BASE if role == BASE else TYPE)

    def on_nested_type_identifier(self, node: Node, role: int) -> Expr:
        return self.member(self.qualifier(first_child(node)), node.named_children[-1], BASE if role == BASE else TYPE)

    on_nested_identifier = on_nested_type_identifier

    def on_type_annotation(self, node: Node, role: int) -> Expr:
        return self._type(node)

    on_type_arguments = on_type_annotation

    def _type_parameters(self, node: Node) -> None:
        listed = node.child_by_field_name("type_parameters")
        for each in listed.named_children if listed else ():
            constraint = each.child_by_field_name("constraint")
            bound = self._type(constraint) if constraint else UNKNOWN
            self.bind(self.text(each.child_by_field_name("name")), bound[1] if bound[0] == INSTANCE else UNKNOWN)

    def _type(self, node: Node, role: int = TYPE) -> Expr:
        """An instance of the type that an annotation names."""
        kind, children = node.type, [each for each in node.named_children if not each.is_extra]
        if kind in ("type_identifier", "nested_type_identifier"):
            return self.instance(self.visit(node, role))
        if kind == "generic_type":
            return self._generic(self.field(node, "name", role), node.child_by_field_name("type_arguments"))
        if kind in ("predefined_type", "literal_type"):
            spelled = self.text(node)
            return (
                UNKNOWN
                if spelled in ("any", "unknown", "object")
                else NOTHING
                if spelled in ("void", "null", "undefined", "never")
                else OWN
            )
        if kind == "type_query":
            return self.last_child(node, TYPE)
        if kind in ("object_type", "function_type", "constructor_type"):
            self._types_in(node)
            return UNKNOWN
        parts = [self._type(each) for each in children]
        if kind in ("type_annotation", "union_type", "parenthesized_type", "readonly_type", "constraint"):
            return either(*parts)
        if kind in ("array_type", "tuple_type") and 0 < len(parts) <= model.MAX_OPTIONS:
            return (COLLECTION, parts[0], None) if kind == "array_type" else (TUPLE, *parts)
        return RECEIVER if kind == "this_type" else UNKNOWN

    def _types_in(self, node: Node) -> None:
        waiting = [node]
        while waiting:
            if (node := waiting.pop()).type in ("type_identifier", "nested_type_identifier"):
                self.visit(node, TYPE)
            else:
                waiting += node.named_children

    def _generic(self, named: Expr, listed: Node | None, *, is_new: bool = False) -> Expr:
        name = named[1] if named[0] == NAME else ""
        before = len(self.uses)
        arguments = [self._type(each) for each in (listed.named_children if listed else ())] or [UNKNOWN]
        if is_new:
            del self.uses[before:]  # the call has recorded them
        if name in _SAME and not is_new:
            return arguments[0]
        if name in _MAPS:
            return (COLLECTION, arguments[-1], (TUPLE, arguments[0], arguments[-1]))
        if name in _LISTS:
            return (COLLECTION, arguments[0], None)
        return self.instance(named)
