"""Questions with what is known of their answers, from a JSON Lines file."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from fgt_lsp.errors import UsageError, brief
from fgt_lsp.index.data.document import Document
from fgt_lsp.text import decode, well_formed

SPAN_LINES = 20  # seeing this many lines of a definition, or half of it, counts as seeing it
ABSENT = "absent"  # the kind of a question about what is not there
PREMISE = "premise"  # of one that assumes something false
SPREAD_KINDS = ("flow", "callers", "list")  # of those whose answers lie in several places
KINDS = ("fact", "behaviour", "where", *SPREAD_KINDS, PREMISE)  # for which right answers are also counted apart
MAX_FILE_BYTES = 100_000_000


class Lines(NamedTuple):
    path: str
    start: int
    end: int

    def shown_by(self, other: "Lines") -> float:
        """How much of this definition a reader of `other` has seen. From 1 on, it counts as seen."""
        shared = min(self.end, other.end) - max(self.start, other.start) + 1 if self.path == other.path else 0
        return max(0, shared) / min(SPAN_LINES, (self.end - self.start + 1) / 2)


@dataclass(frozen=True)
class Question:
    """`terms` are names that a right answer mentions, and `answer` is one.

    A right answer's opening matches each pattern of `must`, and none of `wrong`.
    """

    text: str
    files: frozenset[str] = frozenset()
    spans: tuple[Lines, ...] = ()
    kind: str = ""
    intent: str = ""
    answer: str = ""
    terms: tuple[str, ...] = ()
    definitions: tuple[tuple[str, str], ...] = ()  # spans that are given by path and name
    must: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()

    def placed(self, documents: Mapping[str, Document]) -> "Question":
        """With the lines of its `definitions`. A label that the workspace lacks would only lower every score."""
        if missing := self.files.union(span.path for span in self.spans).difference(documents):
            raise ValueError(f"it has no file {min(missing)}, or does not index it")
        if late := [span for span in self.spans if span.start > documents[span.path].line_count]:
            raise ValueError(f"{late[0].path} ends before line {late[0].start}")
        spans = list(self.spans)
        for path, name in self.definitions:
            chunks = documents[path].chunks if path in documents else ()
            sharing = [each for each in chunks if name.rpartition(".")[2] in each.defines]  # a small one has no own
            if not (own := [each for each in chunks if each.name == name] or sharing[:1]):
                raise ValueError(f"it has no `{name}` in {path}")
            spans.append(Lines(path, own[0].start, own[-1].end))
        return replace(self, spans=tuple(spans), definitions=())


def read(path: Path) -> list[Question]:
    """A question that stands twice counts once."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes; keep only questions in it.")
        lines = decode(path.read_bytes()).split("\n")
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({brief(error)}); name a JSON Lines file of questions.") from error
    found: dict[str, Question] = {}
    for number, line in enumerate(lines, 1):
        try:
            if not line.strip():
                continue
            question = _question(json.loads(line))
        except (ValueError, RecursionError) as error:
            cause = (
                f"it is not one JSON object: {error.msg}" if isinstance(error, json.JSONDecodeError) else brief(error)
            )
            raise UsageError(f"Line {number} of {path} is no question ({cause}); correct it.") from error
        found.setdefault(question.text, question)
    if not found:
        raise UsageError(f'{path} holds no question; write one on each line, as in {{"question": "..."}}.')
    return list(found.values())


def _question(row: object) -> Question:
    """Other fields are the user's own. One that is null counts as absent."""
    if not isinstance(row, dict):
        raise ValueError("it is not one JSON object")
    if not (text := _text(row, "question")):
        raise ValueError("it has no `question`")
    if not isinstance(given := row.get("spans") or [], list):
        raise ValueError("`spans` must be a list")
    places = list(map(_span, given))
    files = frozenset(map(_path, _texts(row, "files"))) or frozenset(place[0] for place in places)
    spans = tuple(each for each in places if isinstance(each, Lines))
    named = tuple(each for each in places if not isinstance(each, Lines))
    question = Question(text, files, spans, _text(row, "kind"), "", _text(row, "answer"), _texts(row, "terms"), named)
    return replace(question, must=_patterns(row, "must"), wrong=_patterns(row, "wrong"))


def _text(row: dict[str, Any], name: str) -> str:
    if not isinstance(value := "" if row.get(name) is None else row[name], str):
        raise ValueError(f"`{name}` must be a string")
    return well_formed(value).strip()


def _texts(row: dict[str, Any], name: str) -> tuple[str, ...]:
    values = [] if row.get(name) is None else row[name]
    if not (isinstance(values, list) and all(isinstance(each, str) and each.strip() for each in values)):
        raise ValueError(f"`{name}` must be a list of strings")
    return tuple(dict.fromkeys(well_formed(each).strip() for each in values))


def _patterns(row: dict[str, Any], name: str) -> tuple[str, ...]:
    """As they are written, since a space at the end of one has a meaning."""
    patterns = tuple(map(well_formed, row[name])) if _texts(row, name) else ()
    for number, pattern in enumerate(patterns, 1):
        try:
            re.compile(pattern, re.IGNORECASE)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"number {number} of `{name}` is no regular expression: {brief(error)}") from error
    return patterns


def _span(value: object) -> Lines | tuple[str, str]:
    match value:
        case {"path": str(path), "start": int(start), "end": int(end)} if 1 <= start <= end:
            return Lines(_path(path), start, end)
        case {"path": str(path), "name": str(name), **rest} if name and not rest.keys() & {"start", "end"}:
            return _path(path), name
    raise ValueError("each of `spans` needs a `path`, and either a `start` and an `end` from 1, or a `name`")


def _path(text: str) -> str:
    return text.replace("\\", "/").removeprefix("./")
