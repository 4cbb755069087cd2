"""The languages that tree-sitter parses.

A query file marks nodes with these captures:
  @function, @class, @module  a definition that gets its own chunk; the last two can hold others
  @name                       that definition's name, and @owner a type that qualifies it
  @define                     a name that is defined without a chunk of its own, such as a constant
  @use                        any name
  @lead                       a comment or attribute, which belongs to a definition directly below it
"""

import importlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import tree_sitter


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    grammar: str  # "module:function"
    queries: tuple[str, ...]
    wrappers: tuple[str, ...] = ()  # node types around a definition that belong to it


_EXPORT = ("export_statement", "ambient_declaration")
_TYPESCRIPT = ("ecmascript", "typescript")

LANGUAGES = (
    Language("python", (".py", ".pyi", ".pyw"), "tree_sitter_python:language", ("python",), ("decorated_definition",)),
    Language(
        "javascript",
        (".js", ".mjs", ".cjs", ".jsx"),
        "tree_sitter_javascript:language",
        ("ecmascript", "javascript"),
        _EXPORT,
    ),
    Language("typescript", (".ts", ".mts", ".cts"), "tree_sitter_typescript:language_typescript", _TYPESCRIPT, _EXPORT),
    Language("tsx", (".tsx",), "tree_sitter_typescript:language_tsx", _TYPESCRIPT, _EXPORT),
    Language("go", (".go",), "tree_sitter_go:language", ("go",)),
    Language("rust", (".rs",), "tree_sitter_rust:language", ("rust",)),
)


@cache
def compiled(language: Language) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    module, _, function = language.grammar.partition(":")
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    folder = files(__package__) / "queries"
    source = "\n".join((folder / f"{name}.scm").read_text(encoding="utf-8") for name in language.queries)
    return grammar, tree_sitter.Query(grammar, source)
