"""Which definitions differ between a revision and the workspace as it is now, unsaved buffers included."""

import hashlib
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from fgt_lsp.chunking.formats import format_of
from fgt_lsp.events import check
from fgt_lsp.index.data import analysis
from fgt_lsp.index.data.document import Analysed, Document, FileKey
from fgt_lsp.index.data.roles import Role, role_of
from fgt_lsp.index.update.parsers import Parsers, Text
from fgt_lsp.index.view import View
from fgt_lsp.occurrences import model
from fgt_lsp.references.graph import graph_of
from fgt_lsp.references.impact import Link, link_of
from fgt_lsp.references.matching import Matcher
from fgt_lsp.references.symbols import lines_of, symbol_of
from fgt_lsp.references.values import Defined, definitions_in
from fgt_lsp.results import Symbol
from fgt_lsp.workspace import contents, revisions
from fgt_lsp.workspace.folder import Folder


@dataclass
class Changes:
    """`links` lead from the code of today to what was `removed` or renamed."""

    changed: list[Defined] = field(default_factory=list)
    removed: list[Symbol] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def since(view: View, revision: str, cancel: threading.Event) -> Changes:
    old_texts = {key: text for folder in view.index.folders for key, text in differing(view, folder, revision)}
    return between(view, old_texts, cancel)


def between(view: View, old_texts: Mapping[FileKey, str | None], cancel: threading.Event) -> Changes:
    changes, gone = Changes(), {}
    old_texts = {key: text for key, text in old_texts.items() if _is_code(key.path)}
    earlier = _analysed({key: text for key, text in old_texts.items() if text is not None})
    for key in sorted(old_texts):
        check(cancel)
        old, new = (earlier[key].document if key in earlier else None), _document(view, key)
        before, after = _by_name(old), _by_name(new)
        changes.changed += _edited(old, new, after) if new else ()
        if lost := [
            each
            for name, each in before.items()
            if name not in after and not any(own.facts.kind == "function" for own in each.parent.outwards())
        ]:
            gone[key] = lost
    # With the old versions of those files put back, the uses that are left of what is gone resolve as they once did.
    graph = graph_of(view.snapshot.with_files({key: earlier[key] for key in gone}))
    for each in (each for lost in gone.values() for each in lost):
        changes.removed.append(symbol_of(each))
        for link in (link_of(own) for own in graph.references(each, cancel) if own.use.role != model.IMPORTS):
            document = _document(view, link.user.document.key)
            user = document and (_by_name(document).get(_name(link.user)) if link.user.number else Defined(document, 0))
            if user and any(use.name == each.facts.name for use in graph_of(view.snapshot).uses_in(user, nested=True)):
                changes.links.append(link._replace(user=user, line=link.line + user.facts.line - link.user.facts.line))
            elif user and document is link.user.document:  # under an alias
                changes.links.append(link)
    return changes


def _document(view: View, key: FileKey) -> Document | None:
    return found[0] if (found := view.snapshot.find(key)) else None


def _is_code(path: str) -> bool:
    return role_of(path, format_of(path)) not in (Role.DOCS, Role.OTHER) and format_of(path) != "text"


def differing(view: View, folder: Folder, revision: str) -> Iterator[tuple[FileKey, str | None]]:
    """The files that are not as they were, with their old text. Those that the index leaves out stay out."""
    blobs = revisions.files_at(folder.real_root, revision)
    now = {each.key.path: each for each in view.snapshot.documents() if each.key.root == folder.root}
    deleted = [path for path in blobs if path not in now and not folder.look(path) and folder.would_count(path)]
    edited = [path for path, each in now.items() if path in blobs and not _is_blob(each, blobs[path])]
    yield from ((each.key, None) for path, each in now.items() if path not in blobs)
    paths = [*deleted, *edited]
    for path, data in zip(paths, revisions.contents_of(folder.real_root, [blobs[path] for path in paths]), strict=True):
        text = contents.of_bytes(folder, path, data)
        if text != (now[path].content if path in now else None):
            yield FileKey(folder.root, path), text


def _is_blob(document: Document, blob: str) -> bool:
    """Saves reading the files that are stored just as they are indexed."""
    name = "sha1" if len(blob) == 40 else "sha256"
    return (
        hashlib.new(name, b"blob %d\0" % len(document.data) + document.data, usedforsecurity=False).hexdigest() == blob
    )


def _analysed(texts: Mapping[FileKey, str]) -> dict[FileKey, Analysed]:
    given = {key: Text(text.encode(), format_of(key.path)) for key, text in texts.items()}
    with closing(Parsers()) as parsers:
        parsed = {key: parsers.submit([text]) for key, text in given.items()}
        parts = {key: analysis.split(each.result()[0].analysis) for key, each in parsed.items()}
    return {
        key: Analysed(Document(key, given[key].content, outline, 0), *rest) for key, (outline, *rest) in parts.items()
    }


def _name(defined: Defined) -> tuple[str, object]:
    """What tells a definition from the others in its file, from one version to the next."""
    return defined.name, len(defined.facts.parameters or ())


def _by_name(document: Document | None) -> dict[tuple[str, object], Defined]:
    return {_name(each.main): each.main for each in (_shown(document) if document else ())}


def _shown(document: Document) -> list[Defined]:
    """A field that a method assigns is part of that method."""
    found = [each for each in definitions_in(document) if each.facts.name and each.facts.kind != "extension"]
    bodies = {
        line for each in found if each.facts.kind == "function" for line in range(each.facts.line, each.facts.last + 1)
    }
    return [each for each in found if each.facts.kind in ("function", "class") or each.facts.line not in bodies]


def _edited(old: Document | None, new: Document, after: Mapping[tuple[str, object], Defined]) -> list[Defined]:
    """The innermost definitions around the lines that differ, and those whose imported names mean something else."""
    if old is None:
        return list(after.values())
    taken, added = _differences(lines_of(old), lines_of(new))
    found = [*_around(new, added), *filter(None, (after.get(_name(each)) for each in _around(old, taken)))]
    was, now = (Defined(each, 0).facts.members or {} for each in (old, new))
    rebound = {name for name, expr in was.items() if expr[0] in (model.MEMBER, model.IMPORT) and now.get(name) != expr}
    uses = [use for number in range(len(new.chunks)) for use in new.chunks.uses(number) if use.role != model.IMPORTS]
    found += _around(new, {use.line for use in uses if use.name in rebound})
    if (at_top := {use.line for use in uses if not use.owner} & added) and not _around(new, at_top):
        found.append(Defined(new, 0))
    return sorted(set(found), key=lambda each: each.order)


def _around(document: Document, lines: set[int]) -> set[Defined]:
    innermost: dict[int, Defined] = {}
    for each in sorted(_shown(document), key=lambda each: each.facts.first - each.facts.last) if lines else ():
        innermost |= dict.fromkeys(range(each.facts.first, each.facts.last + 1), each.main)
    return {innermost[line] for line in lines if line in innermost}


def _differences(old: list[bytes], new: list[bytes]) -> tuple[set[int], set[int]]:
    """The lines of each that the other lacks, without blank ones."""
    edits = [each for each in Matcher(old, new).get_opcodes() if each[0] != "equal"]
    taken = {row + 1 for _, first, stop, _, _ in edits for row in range(first, stop) if old[row].strip()}
    return taken, {row + 1 for _, _, _, first, stop in edits for row in range(first, stop) if new[row].strip()}
