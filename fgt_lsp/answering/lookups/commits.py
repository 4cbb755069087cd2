"""The look-ups that commits answer."""

from dataclasses import replace

from fgt_lsp.answering.context.topic import Meant
from fgt_lsp.answering.lookups import resolving
from fgt_lsp.answering.rendering.finding import Code, Finding, Prose, Sentence, Word, counted
from fgt_lsp.answering.rendering.history_page import LISTED, listing, story
from fgt_lsp.answering.request import Means
from fgt_lsp.errors import Cancelled, FgtError
from fgt_lsp.history.queries import Histories
from fgt_lsp.index.data import terms
from fgt_lsp.question.forms import Form
from fgt_lsp.question.query import parse
from fgt_lsp.question.referents import Referent
from fgt_lsp.references.values import Defined
from fgt_lsp.retrieval.evidence import passages
from fgt_lsp.retrieval.evidence.passages import Passage

LOOKUPS = ("history", "reason", "commits", "branch", "search")
FOLLOWED = 200  # commits, among which an answer looks for the first
LISTED_ON_BRANCH, OPENING_LINES = 20, 8


def answer(form: Form, meant: Meant, means: Means) -> Finding:
    """Where git cannot tell when or who, it says why not. The code may still tell a reason, or what some words mean."""
    histories = Histories(means.view, means.messages, means.settings.max_commits, FOLLOWED, means.cancel)
    try:
        match form.lookup:
            case "commits":
                finding = _latest(replace(histories, limit=form.limit), form.target)
            case "branch":
                finding = _branch(histories)
            case "search":
                finding = _matching(histories, form.words)
            case _:
                finding = _behind(histories, form.target, meant)
    except Cancelled:
        raise
    except FgtError as error:
        finding = Finding([Sentence([Prose(str(error))])])
    return finding if finding.commits or form.lookup not in ("reason", "search") else Finding()


def _latest(histories: Histories, place: Referent) -> Finding:
    path = resolving.file(histories.view, place) or resolving.folder(histories.view, place)
    if path is None and len(resolving.definitions(histories.view, place, Meant())) != 1:
        return Finding()
    result = histories.latest() if path == "" else histories.of(path or place.name)
    found = len(result.commits)
    opening = f"The last {found} commits:" if found > 1 else "The last commit:" if found else "No commit was found."
    return listing([opening], result.commits, result)


def _branch(histories: Histories) -> Finding:
    result, base = replace(histories, limit=LISTED_ON_BRANCH).on_branch()
    if result.commits:
        count = "more than " * result.more + counted(len(result.commits), "commit")
        return listing([f"This branch has {count} that ", Code(base), " lacks:"], result.commits, result)
    result = replace(histories, limit=LISTED).latest()
    said: list[Word] = ["This branch has no commit that ", Code(base), " lacks."]
    said = said if base else ["There is no other main branch to compare this one with."]
    return listing([*said, " Its latest:"], result.commits, result)


def _matching(histories: Histories, words: str) -> Finding:
    """Only commits whose messages have all the words, since any one that is missing may be what was asked."""
    result, wanted = replace(histories, limit=LISTED_ON_BRANCH).search(words), parse(words).stems.keys()
    found = [
        each
        for each in result.commits
        if wanted <= {own for word in terms.words(each.message) for own in terms.stems(word)}
    ]
    return listing(["The commits whose messages have those words:"], found[:LISTED], result)


def _behind(histories: Histories, place: Referent, meant: Meant) -> Finding:
    view, here = histories.view, meant.here
    found = resolving.definitions(view, place, meant)
    if here and (place.pointer in ("this", "here") or (place.pointer and not meant.subject)):
        is_on_its_name = bool(found) and here.start == here.end == found[0].facts.line
        if place.noun in ("", "lines", "file") and not is_on_its_name:
            rows = range(here.start - 1, min(here.end, here.document.line_count))
            finding = story(histories.of_lines(here.document, None if place.noun == "file" else rows))
            last = min(here.end, here.start + OPENING_LINES)
            return replace(finding, more=[Passage(here.document, here.start, last, here.start)])
    if view.names_a_file(place.name.partition(":")[0]):
        return story(histories.of(place.name))
    if not (found or place.is_plain) and (folder := resolving.folder(view, place)):
        return story(histories.of(folder))
    return sum((_of_definition(histories, each) for each in found * (len(found) < LISTED)), Finding())


def _of_definition(histories: Histories, defined: Defined) -> Finding:
    passage = replace(passages.opening_of(defined, OPENING_LINES), why="the definition")
    return replace(story(histories.of_definition(defined)), more=[passage])
