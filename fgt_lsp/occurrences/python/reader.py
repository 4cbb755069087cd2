"""The occurrences in Python."""

import builtins
from typing import Any, ClassVar

from tree_sitter import Node

from fgt_lsp.occurrences import model
from fgt_lsp.occurrences.model import (
    BASE,
    BUILTIN,
    CALL,
    COLLECTION,
    DEFINED,
    EACH,
    FIXTURE,
    IMPORT,
    IMPORTS,
    INSTANCE,
    ITEM,
    MEMBER,
    NAME,
    NOTHING,
    NTH,
    RECEIVER,
    RESULT,
    SUBCLASS,
    SUPER,
    TUPLE,
    TYPE,
    UNKNOWN,
    VALUE,
    Expr,
    either,
)
from fgt_lsp.occurrences.python.types import OWN, SCALARS, PythonTypes
from fgt_lsp.occurrences.reader import first_child
from fgt_lsp.occurrences.scopes import Draft, Scope

_BUILTINS = frozenset(dir(builtins)) - {"_"}
_SAME_ITEMS = frozenset({"list", "sorted", "reversed", "set", "tuple", "iter", "frozenset"})
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")


class PythonReader(PythonTypes):
    values: ClassVar = {"none": NOTHING} | dict.fromkeys(
        ("integer", "float", "true", "false", "comment", "string_content", "future_import_statement"), OWN
    )
    branching = ("block", "else_clause", "while_statement")
    transparent = ("parenthesized_expression", "await")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._outer: set[tuple[Scope, str]] = set()  # the names that a scope assigns in one around it

    def matters(self, use: list[Any]) -> bool:
        expr, module = use[5], self.module
        if expr[0] == NAME:
            return expr[1] not in _BUILTINS or expr[1] in (module.members or ()) or bool(module.bases)
        return bool(expr[0] != MEMBER or expr[1][0] != BUILTIN)

    def on_string(self, node: Node, role: int) -> Expr:
        if node.child_count > 3 or node.children[1].type == "interpolation":
            self.visit_all(child for child in node.named_children if child.type == "interpolation")
        return OWN

    def on_import_statement(self, node: Node, role: int) -> Expr:
        for each in node.children_by_field_name("name"):
            if alias := each.child_by_field_name("alias"):
                self.bind(self.text(alias), (IMPORT, self.text(each.child_by_field_name("name"))))
            else:
                top = self.text(each).partition(".")[0]
                self.bind(top, (IMPORT, top))
        return UNKNOWN

    def on_import_from_statement(self, node: Node, role: int) -> Expr:
        module = (IMPORT, self.text(node.child_by_field_name("module_name")))
        if any(child.type == "wildcard_import" for child in node.named_children):
            self.module.bases += (module,)
        for each in node.children_by_field_name("name"):
            expr = self.member(module, each.child_by_field_name("name") or each, IMPORTS)
            name = self.text(each.child_by_field_name("alias") or each)
            self.alias(expr, name)
            self.bind(name, expr)
        return UNKNOWN

    def on_global_statement(self, node: Node, role: int) -> Expr:
        self._outer.update((self.scope, self.text(name)) for name in node.named_children)
        return UNKNOWN

    on_nonlocal_statement = on_global_statement

    def on_attribute(self, node: Node, role: int) -> Expr:
        owner = self.qualifier(node.child_by_field_name("object"))
        return self.member(owner, node.child_by_field_name("attribute"), role)

    def on_keyword_argument(self, node: Node, role: int) -> Expr:
        return self.field(node, "value")

    def on_call(self, node: Node, role: int) -> Expr:
        function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        given = listed.named_children if listed and listed.type == "argument_list" else filter(None, [listed])
        callee, arguments = self.call(function, given)
        name = callee[1] if callee[0] == NAME else callee[2] if callee[0] == MEMBER else ""
        if name == "cast" and len(arguments) == 2:
            return self.instance(arguments[0]) if arguments[0][0] in (NAME, MEMBER, DEFINED) else UNKNOWN
        if callee[0] == NAME:
            if name == "super" and self.this[0] in (INSTANCE, SUBCLASS):
                return (SUPER, self.this[1])
            if name in _SAME_ITEMS and arguments:
                return (COLLECTION, (EACH, arguments[0]), None)
            if name == "enumerate" and arguments:
                return (COLLECTION, (TUPLE, OWN, (EACH, arguments[0])), None)
            if name in SCALARS or name in ("dict", "list", "set"):
                return OWN if name in SCALARS else (COLLECTION, UNKNOWN, UNKNOWN)
        return (RESULT, callee)

    def on_subscript(self, node: Node, role: int) -> Expr:
        owner = self.field(node, "value", BASE if role == BASE else TYPE)
        indexes = node.children_by_field_name("subscript")
        self.visit_all(indexes, TYPE if role == BASE else VALUE)
        return owner if role == BASE or (indexes and indexes[0].type == "slice") else (ITEM, owner)

    def on_list(self, node: Node, role: int) -> Expr:
        items = self.visit_all(node.named_children)
        return (COLLECTION, either(*items) if 0 < len(items) <= model.MAX_OPTIONS else UNKNOWN, None)

    on_set = on_list

    def on_dictionary(self, node: Node, role: int) -> Expr:
        self.visit_all(node.named_children)
        return (COLLECTION, UNKNOWN, UNKNOWN)

    def on_tuple(self, node: Node, role: int) -> Expr:
        items = self.visit_all(node.named_children)
        return (TUPLE, *items) if len(items) <= model.MAX_OPTIONS else (COLLECTION, UNKNOWN, None)

    on_expression_list = on_tuple

    def on_boolean_operator(self, node: Node, role: int) -> Expr:
        return either(self.field(node, "left"), self.field(node, "right"))

    def on_conditional_expression(self, node: Node, role: int) -> Expr:
        values = self.visit_all(node.named_children)
        return either(values[0], values[-1]) if values else UNKNOWN

    def on_list_comprehension(self, node: Node, role: int) -> Expr:
        first, *clauses = node.named_children
        outer = self.scope
        with self.inside():
            if outer.holder and outer.holder.kind == "class":  # its first iterable is read in the class's body
                self.scope.names.update(outer.holder.members or {})
            self.visit_all(clauses)
            item = self.visit(first)
        return (COLLECTION, item, UNKNOWN if node.type == "dictionary_comprehension" else None)

    on_set_comprehension = on_generator_expression = on_dictionary_comprehension = on_list_comprehension

    def on_for_in_clause(self, node: Node, role: int) -> Expr:
        self._assign(node, node.child_by_field_name("left"), (EACH, self.field(node, "right")))
        return UNKNOWN

    def on_for_statement(self, node: Node, role: int) -> Expr:
        with self.branches.branch():
            self.on_for_in_clause(node, role)
            self.field(node, "body")
        return self.field(node, "alternative")

    def on_if_statement(self, node: Node, role: int) -> Expr:
        self.field(node, "condition")
        with self.branches.branch():
            self._narrow(node.child_by_field_name("condition"))
            self.field(node, "consequence")
        self.visit_all(node.children_by_field_name("alternative"))
        return UNKNOWN

    on_elif_clause = on_if_statement

    def on_assert_statement(self, node: Node, role: int) -> Expr:
        self.visit_all(node.named_children)
        self._narrow(first_child(node))
        return UNKNOWN

    def _narrow(self, condition: Node | None) -> None:
        """After `isinstance(name, Type)`."""
        if condition and self.source.startswith(b"isinstance(", condition.start_byte) and condition.type == "call":
            match condition.named_children[-1].named_children:
                case [name, kind] if self.text(name) in self.scope.names:
                    with self.unrecorded():
                        self.bind(self.text(name), self._type(kind))

    def on_as_pattern(self, node: Node, role: int) -> Expr:
        """In `with`, `except` and `case`."""
        value, place = self.visit(first_child(node)), node.parent.type if node.parent else ""
        entered = (RESULT, (MEMBER, value, "__enter__")) if place == "with_item" else UNKNOWN
        target = node.named_children[-1]
        self._assign(
            node,
            first_child(target) if target.child_count else target,
            self.instance(value) if place == "except_clause" else entered,
        )
        return value

    def on_case_pattern(self, node: Node, role: int) -> Expr:
        match node.named_children:
            case [name] if name.type == "dotted_name" and name.child_count == 1:
                self.bind(self.text(name), UNKNOWN)
            case children:
                self.visit_all(children, TYPE)
        return UNKNOWN

    def on_dotted_name(self, node: Node, role: int) -> Expr:
        first, *rest = node.named_children
        expr = self.qualifier(first)
        for name in rest:
            expr = self.member(expr, name, TYPE)
        return expr

    def on_named_expression(self, node: Node, role: int) -> Expr:
        self._assign(node, node.child_by_field_name("name"), value := self.field(node, "value"))
        return value

    def on_assignment(self, node: Node, role: int) -> Expr:
        right, annotation = node.child_by_field_name("right"), node.child_by_field_name("type")
        declared = self._type(annotation) if annotation else UNKNOWN
        value = self.visit(right)
        self._assign(node, node.child_by_field_name("left"), value, declared)
        return value

    def _assign(self, statement: Node, target: Node | None, value: Expr, declared: Expr = UNKNOWN) -> None:
        if target is None:
            return
        if target.type == "identifier":
            is_outer = self._outer and (self.scope, self.text(target)) in self._outer
            self.declare(statement, target, value, declared, self.scope.find(self.text(target)) if is_outer else None)
        elif target.type in _PATTERNS:
            for place, each in enumerate(target.named_children):
                self._assign(statement, each, (NTH, value, place))
        elif target.type == "list_splat_pattern":
            self._assign(statement, first_child(target), UNKNOWN)
        elif target.type == "attribute" and (name := target.child_by_field_name("attribute")):
            self.alias(value, self.text(name))
            owner = self.qualifier(target.child_by_field_name("object"))
            if owner is self.this and owner is not UNKNOWN:
                self.set_member(self.drafts[owner[1][1]], statement, name, value, declared)
            self.member(owner, name, TYPE)
        else:
            self.visit(target)

    def on_return_statement(self, node: Node, role: int) -> Expr:
        value = self.last_child(node, VALUE) if node.named_child_count else NOTHING
        self.results.append(RECEIVER if value is self.this and value[0] == INSTANCE else value)
        return UNKNOWN

    def on_yield(self, node: Node, role: int) -> Expr:
        value, delegates = self.last_child(node, VALUE), any(child.type == "from" for child in node.children)
        self.results.append((COLLECTION, (EACH, value) if delegates else value, None))
        return UNKNOWN

    def on_lambda(self, node: Node, role: int) -> Expr:
        parameters = self._parameters(node)
        with self.inside():
            for name, _ in parameters:
                self.bind(self.text(name), UNKNOWN)
            self.field(node, "body")
        return UNKNOWN

    def on_decorated_definition(self, node: Node, role: int) -> Expr:
        *decorators, inner = node.named_children
        read = self._class if inner.type == "class_definition" else self._function
        return read(inner, node, [each for each in decorators if each.type == "decorator"])

    def on_function_definition(self, node: Node, role: int) -> Expr:
        return self._function(node, node, [])

    def on_class_definition(self, node: Node, role: int) -> Expr:
        return self._class(node, node, [])

    def _decorate(self, decorators: list[Node]) -> set[str]:
        """Their last names."""
        values = (self.visit(first_child(each), CALL) for each in decorators)
        return {self.name_of(value[1] if value[0] == RESULT else value) for value in values}

    def _replace(self, draft: Draft) -> None:
        """Outside any branch, a definition takes the place of an import of its name."""
        members = self.scope.holder.members if self.scope.holder else None
        if members and not self.branches.are_open and members.get(draft.name, UNKNOWN)[0] in (MEMBER, IMPORT):
            del members[draft.name]
        self.bind_definition(draft)

    def _class(self, node: Node, whole: Node, decorators: list[Node]) -> Expr:
        draft, outer = self.define(whole, node.child_by_field_name("name") or "", "class"), self.owner
        self.owner, listed = draft, node.child_by_field_name("superclasses")
        self._decorate(decorators)
        for each in listed.named_children if listed else ():
            if each.type in ("keyword_argument", "comment"):
                self.visit(each)
            elif (name := self.name_of(base := self.visit(each, BASE))) == "Protocol":
                draft.flags |= model.INTERFACE
            elif name not in ("object", "Generic", "ABC"):
                draft.bases += (self.instance(base),)
        self.owner = outer
        self._replace(draft)
        if body := node.child_by_field_name("body"):
            with self.inside(draft, draft, UNKNOWN):
                self.visit_all(body.named_children)
        return UNKNOWN

    def _function(self, node: Node, whole: Node, decorators: list[Node]) -> Expr:
        draft, outer = self.define(whole, node.child_by_field_name("name") or "", "function"), self.owner
        holder, annotation = self.scope.holder, node.child_by_field_name("return_type")
        self.owner = draft
        marks, parameters = self._decorate(decorators), self._parameters(node)
        declared = self._type(annotation) if annotation else None
        self.owner = outer
        is_method = bool(holder and holder.kind == "class" and "staticmethod" not in marks)
        draft.flags = (
            model.PROPERTY * any(each.lower().endswith("property") or each == "setter" for each in marks)
            | model.SIGNATURE * ("overload" in marks)
            | model.PROVIDES_FIXTURE * ("fixture" in marks)
            | model.TEST * bool(holder and draft.name.startswith("test"))
            | model.CONSTRUCTOR * (is_method and draft.name in ("__init__", "__new__"))
        )
        self._replace(draft)
        this = None
        if holder and is_method and parameters:
            this = (SUBCLASS if "classmethod" in marks or draft.name == "__new__" else INSTANCE, holder.expr)

        def read_body() -> None:
            with self.inside(draft, this=this):
                for place, (name, value) in enumerate(parameters):
                    self.declare(name, name, UNKNOWN, this if this and not place else value)
                    if draft.flags & (model.TEST | model.PROVIDES_FIXTURE) and (place or not this):
                        self.use(name, (FIXTURE, self.text(name)), CALL)
                start, body = len(self.uses), node.child_by_field_name("body")
                self.visit_all(body.named_children if body else ())
                self._mend_early_uses(start)
            is_open = not self.results or all(each is NOTHING for each in self.results)  # overriders may return more
            draft.value = declared or (UNKNOWN if is_open and "setter" not in marks else either(*self.results))

        self.later(read_body)
        return UNKNOWN

    def _mend_early_uses(self, start: int) -> None:
        """A name that a function assigns is local in all of it, also on the lines before."""
        for use in self.uses[start:]:
            if use[5][0] == NAME and use[5][1] == use[0] and self.scope.ever.get(use[0], use[5]) != use[5]:
                use[5] = self.scope.ever[use[0]]

    def _parameters(self, node: Node) -> list[tuple[Node, Expr]]:
        found, listed = [], node.child_by_field_name("parameters")
        for each in listed.named_children if listed else ():
            name: Node | None = each
            declared = UNKNOWN
            if each.type != "identifier":
                name, annotation = first_child(each), each.child_by_field_name("type")
                declared = self._type(annotation) if annotation else UNKNOWN
                self.field(each, "value")
            if name and name.type.endswith("splat_pattern"):
                name, declared = first_child(name), UNKNOWN
            if name and name.type == "identifier":
                found.append((name, declared))
        return found
