"""What a name or a pointer in a question stands for. It resolves as it was written, or not at all."""

from fgt_lsp.answering.context.topic import Meant
from fgt_lsp.index.data.terms import Field
from fgt_lsp.index.view import View
from fgt_lsp.question.referents import Referent
from fgt_lsp.references import targets
from fgt_lsp.references.graph import graph_of
from fgt_lsp.references.symbols import is_in_tests, symbol_of
from fgt_lsp.references.values import Defined
from fgt_lsp.results import Place


def definitions(view: View, referent: Referent, meant: Meant) -> list[Defined]:
    """Tests count only if nothing else has the name. "This class" in a method is the class around it."""
    if referent.pointer:
        own = meant.subject if referent.pointer == "it" and meant.subject else meant.defined
        return [each for each in (own.outwards() if own else ()) if _is_a(each, referent)][:1]
    graph, name = graph_of(view.snapshot), referent.name
    found = (targets.named(graph, name) or targets.inherited(graph, name)) if name else []
    found = [each for each in found if _is_a(each, referent)]
    return [each for each in found if not is_in_tests(each)] or found


def _is_a(defined: Defined, referent: Referent) -> bool:
    return referent.noun in ("", symbol_of(defined).kind)


def file(view: View, referent: Referent) -> str | None:
    path = view.full_path(referent.name.removeprefix("./"))
    return path if path and referent.noun in ("", "file", "module") and view.spots(Place(path)) else None


def folder(view: View, referent: Referent) -> str | None:
    """Empty for the whole workspace. A bare word that a definition also has means that definition."""
    path = referent.name.removeprefix("./").rstrip("/")
    is_root = [each.root.name.lower() for each in view.index.folders] == [referent.name.lower()]
    if (referent.noun == "project" and not path) or (is_root and referent.noun in ("", "project")):
        return ""
    is_folder = referent.noun in ("folder", "module") or "/" in referent.name
    if not path or not (is_folder or not (referent.noun or view.snapshot.frequencies(Field.DECLARES, [path]).any())):
        return None
    if view.folders(path):
        return path
    documents = view.snapshot.documents() if is_folder else ()
    found = {each.path[: at + len(path)] for each in documents if (at := f"/{each.path}".find(f"/{path}/")) >= 0}
    return found.pop() if len(found) == 1 else None
