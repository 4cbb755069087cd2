"""The lines that hold a text exactly, or match a pattern. RE2 takes linear time, whatever the pattern."""

import threading
from collections.abc import Iterator
from itertools import islice
from typing import Any

import re2

from fgt_lsp.errors import BadQuestion
from fgt_lsp.events import check
from fgt_lsp.index.data.document import Document
from fgt_lsp.index.view import View
from fgt_lsp.references.symbols import MAX_TEXT_CHARS, symbol_of
from fgt_lsp.references.values import Defined, definitions_in
from fgt_lsp.results import Grep, Match
from fgt_lsp.text import shortened, well_formed

MAX_PATTERN_CHARS = 1000
MAX_PROGRAM_SIZE = 20_000  # RE2's instructions, of which a hard pattern may run each for every byte


def grep(view: View, text: str, limit: int, cancel: threading.Event, *, regex: bool, ignore_case: bool) -> Grep:
    """Source comes first, then tests and docs. A line counts once."""
    pattern, matches, total = _compiled(text, regex, ignore_case), list[Match](), 0
    for document in sorted(view.snapshot.documents(), key=lambda each: (each.role, each.key)):
        found = _lines(pattern, bytes(document.data), cancel)
        listed = list(islice(found, limit - len(matches)))
        total += len(listed) + sum(1 for _ in found)
        owners = _owners(document) if listed else {}
        for line, shown in listed:
            owner = symbol_of(owners[line]) if line in owners else None
            matches.append(Match(document.path, document.uri, document.line_in_file(line), shown, owner))
    return Grep(matches, total, view.complete)


def _compiled(text: str, regex: bool, ignore_case: bool) -> Any:
    if not text or len(text) > MAX_PATTERN_CHARS or "\n" in text:
        raise BadQuestion(f"Give the text to look for: one line, of at most {MAX_PATTERN_CHARS:,} characters.")
    options, source = re2.Options(), well_formed(text).encode()
    options.case_sensitive, options.literal = not ignore_case, not regex
    options.never_nl, options.never_capture, options.log_errors = True, True, False
    try:
        pattern = re2.compile(b"(?m)" * regex + source, options)
    except re2.error as error:
        cause = shortened(error.args[0].decode(errors="replace").replace("(?m)", ""), 120)
        raise BadQuestion(
            f"That is no regular expression in RE2's syntax, which has no look-around or back-references ({cause}); "
            "correct it, or look for plain text."
        ) from None
    if pattern.programsize > MAX_PROGRAM_SIZE:
        raise BadQuestion("That regular expression is too large to run quickly; lower its counts, or use * or +.")
    return pattern


def _lines(pattern: Any, data: bytes, cancel: threading.Event) -> Iterator[tuple[int, str]]:
    """Each line's number and text. Of a long line, that is the part around the match."""
    at, line = 0, 1
    while at < len(data):
        check(cancel)
        if not (match := pattern.search(data, at)) or (match.start() == len(data) and data.endswith(b"\n")):
            return
        line += data.count(b"\n", at, match.start())
        first, stop = data.rfind(b"\n", 0, match.start()) + 1, data.find(b"\n", match.start()) % (len(data) + 1)
        if stop - first > MAX_TEXT_CHARS:
            first = max(first, min(match.start() - MAX_TEXT_CHARS // 4, stop - MAX_TEXT_CHARS))
        yield line, data[first : min(stop, first + MAX_TEXT_CHARS)].decode(errors="ignore")
        at, line = stop + 1, line + 1


def _owners(document: Document) -> dict[int, Defined]:
    """For each line the innermost function around it, or else the innermost class or value of several lines."""
    named = (each for each in definitions_in(document) if each.facts.name)
    holders = (each for each in named if each.facts.kind in ("function", "class") or each.facts.last > each.facts.line)
    owners: dict[int, Defined] = {}
    for each in sorted(holders, key=lambda each: (each.facts.kind == "function", each.facts.first - each.facts.last)):
        owners |= dict.fromkeys(range(each.facts.first, each.facts.last + 1), each)
    return owners
