"""Commits as sentences."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fgt_lsp.answering.rendering.finding import Code, Finding, Prose, Sentence, Word, counted, listed
from fgt_lsp.results import Commit, History, Link, Location
from fgt_lsp.text import shortened

LISTED, LISTED_FILES, BODY_CHARS = 5, 8, 400
_TRAILER = re.compile(r"^[A-Z][a-z]+(?:-\w+)+: .*", re.MULTILINE)


def page(result: History) -> Finding:
    """Commits behind a place go without their files, which are mostly that one."""
    count = counted(len(result.commits), "commit")
    if not result.commits:
        opening: list[Word] = [] if result.place and result.caveat else ["No commit was found."]
    elif result.place:
        opening = ["The latest " * result.more, count, " behind ", _link(result.place), ", newest first:"]
    else:
        opening = [f"{count}{', and there are more' * result.more}:"]
    return listing(opening, result.commits, result)


def story(result: History) -> Finding:
    """The latest commits and the first. A history that is cut or shallow has no first."""
    if not (result.commits and result.place):
        return page(replace(result, commits=result.commits[:LISTED], more=len(result.commits) > LISTED))
    last, first, is_whole = result.commits[0], result.commits[-1], result.complete and not result.more
    opening: list[Word] = [_link(result.place)]
    if last is first and is_whole:
        opening += [f" was written on {first.date}, and has not changed in a commit since:"]
    else:
        opening += [f" was last changed on {last.date}", f", and first written on {first.date}" * is_whole, "."]
    shown = [*result.commits[: LISTED - 1], *result.commits[LISTED - 1 :][-1 if is_whole else 0 :][:1]]
    if len(shown) < len(result.commits):
        count = "more than " * result.more + counted(len(result.commits), "commit")
        opening += [f" Of its {count}, the latest{' and the first' * is_whole}:"]
    return listing(opening, shown, result)


def listing(opening: Sequence[Word], commits: Sequence[Commit], result: History) -> Finding:
    links = {each.path: _link(replace(each, text=each.path)) for each in result.files}
    rows = []
    for each in commits:
        rows.append(
            Sentence([Code(each.short_id), f" {each.date}, ", Prose(each.author), ": ", Prose(each.subject)], mark="-")
        )
        if body := " ".join(_TRAILER.sub("", each.message.partition("\n")[2]).split()):
            rows.append(Sentence([Prose(shortened(body, BODY_CHARS))], mark="  -"))
        if each.paths and not result.place:
            shown = listed(links.get(path) or Code(path) for path in each.paths[:LISTED_FILES])
            more = f" and {each.files - LISTED_FILES:,} more" * (each.files > LISTED_FILES)
            rows.append(Sentence(["changed ", *shown, more], mark="  -"))
    sentences = [Sentence(opening, is_apart=True), *rows, Sentence([result.caveat])]
    return Finding([each for each in sentences if any(each.words)], commits=commits)


def _link(place: Location) -> Link:
    return Link(place.text, place.path, place.uri, place.line)
