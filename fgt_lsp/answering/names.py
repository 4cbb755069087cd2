"""The names that an answer puts in backticks, looked up in the workspace."""

import re

from markdown_it import MarkdownIt

from fgt_lsp.chunking.formats import BY_SUFFIX
from fgt_lsp.index import terms
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.text import IDENTIFIER

_PARSER = MarkdownIt("commonmark", {"html": False})
_FILE_SUFFIXES = "|".join(re.escape(suffix[1:]) for suffix in (*BY_SUFFIX, ".txt", ".cfg", ".ini", ".css"))
_PATH = re.compile(rf"(?:\./)?([\w.@-]+(?:/[\w.@-]+)+|[\w.-]+\.(?:{_FILE_SUFFIXES}))/?(?::\d+(?:-\d+)?)?")


def names_in(span: str) -> list[str]:
    """The path that a code span spells, or else its identifiers."""
    path = _PATH.fullmatch(span.strip())
    return [path[1]] if path else IDENTIFIER.findall(span)


def unverified(snapshot: Snapshot, text: str) -> list[str]:
    """In order of appearance. Code blocks are not checked, since examples bring their own names."""
    spans = (token for block in _PARSER.parse(text) for token in block.children or () if token.type == "code_inline")
    names = dict.fromkeys(name for span in spans for name in names_in(span.content))
    return [name for name in names if not (_is_written(snapshot, name) or _is_in_a_path(snapshot, name))]


def _is_written(snapshot: Snapshot, name: str) -> bool:
    """The index knows stems only, so it narrows the search and the text decides."""
    stems = [stem for word in terms.words(name) for stem in terms.stems(word)]
    whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    if not stems:
        return any(whole.search(document.content) for document in snapshot.documents())
    rows = min((snapshot.postings(terms.Field.BODY, stem)[0] for stem in stems), key=len)
    located = map(snapshot.locate, rows.tolist())
    return any(whole.search(document.whole_text_of(number)) for document, number in located)


def _is_in_a_path(snapshot: Snapshot, name: str) -> bool:
    """As a file, a folder, or a module."""
    forms = (f"/{name}/", f"/{name}.")
    return any(form in f"/{document.path}/" for document in snapshot.documents() for form in forms)
