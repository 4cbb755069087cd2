"""The files and lines that a question names: a traceback's frames, a compiler's message, a diff, or a file name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from fgt_lsp.index.data.analysis import split_name
from fgt_lsp.index.data.document import Document
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.question import diffs

MAX_FRAMES = 60
MAX_NAMESAKES = 2000  # files of one name, such as `__init__.py`
TELLING_CHARS = 8  # a shorter line of a diff could stand anywhere
OUTER_SHARE = 0.7  # what a frame is worth beside the next one further in

_ROUTE = r"(?<=[/\\])(?:\+|\[{1,2}[\w.-]{1,60}\]{1,2}|\([\w.-]{1,60}\)(?=[/\\]))"  # as in app/(shop)/[id]/+page.ts
_PATH = (
    rf"(?<![\w./\\@~-])(?P<path>(?:[A-Za-z]:)?(?:[\w./\\@~-]|{_ROUTE}){{1,400}}(?<=[\w\]-])\.[A-Za-z]\w{{0,9}})"
    r"(?![\w/\\])"
)
_PYTHON = re.compile(r'File "(?P<path>[^"\n]{1,400})", line (?P<line>\d{1,9})(?:, in (?P<function>\w+))?')
_OTHERS = re.compile(
    r"(?:\bat (?:async |new )?[\w$.<>/]{0,200}?(?P<function>[\w$]{1,100}) ?\((?:file://)?)?"
    + _PATH
    + r"(?:(?::(?:line )?|\(| on line |, line )(?P<line>\d{1,9})(?:[:,]\d+)?)?"
)
_BOILERPLATE = re.compile(r"Traceback \(most recent call last\):|^goroutine \d+ \[.*|\bat (?=[\w$])", re.MULTILINE)
_BARE_FILES = re.compile(r"(?<![\w./])(?:[A-Z][a-z]+file|\.[a-z][\w-]+)(?![\w.(])")


@dataclass(frozen=True)
class Frame:
    """`line` is 0 for a file as a whole. A diff's frame has the lines that it `changed`."""

    path: tuple[str, ...]
    line: int = 0
    function: str = ""
    changed: tuple[str, ...] = ()


def read(text: str) -> tuple[tuple[Frame, ...], str]:
    """The frames, innermost first, and the text without their folders and numbers, which would only mislead."""
    frames: list[Frame] = []

    def take(match: re.Match[str]) -> str:
        frames.append(Frame(_steps(match["path"]), int(match["line"] or 0), match["function"] or ""))
        return f" {frames[-1].function} " if match["line"] else match[0]

    hunks, text = diffs.read(text)
    text = _PYTHON.sub(take, text)
    frames.reverse()
    text = _OTHERS.sub(take, text)
    frames += (Frame((name,)) for name in _BARE_FILES.findall(text))
    if any(frame.line for frame in frames):
        text = _BOILERPLATE.sub("", text)
    frames[:0] = (Frame(_steps(hunk.path), hunk.line, changed=hunk.changed) for hunk in hunks)
    text = "\n".join([text, *(line for hunk in hunks for line in hunk.changed)])
    return tuple(frame for frame in dict.fromkeys(frames) if frame.path)[:MAX_FRAMES], text


def _steps(path: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", path) if part.strip("."))


def locate(snapshot: Snapshot, frames: Sequence[Frame]) -> tuple[dict[int, float], dict[int, float]]:
    """The rows at the frames' lines, and the first rows of the files named without a line, each with its worth."""
    at_lines: dict[int, float] = {}
    files: dict[int, float] = {}
    if not frames:
        return at_lines, files
    numbers, firsts, _ = snapshot.postings_of(Field.FILE, [frame.path[-1].lower() for frame in frames])
    worth = 1.0
    for number in sorted(set(numbers.tolist())):
        if len(namesakes := firsts[numbers == number].tolist()) > MAX_NAMESAKES:
            continue
        frame = frames[number]
        meant = _meant(frame, {first: snapshot.locate(first)[0] for first in namesakes})
        if not frame.line:
            files |= dict.fromkeys(meant, len(meant) ** -0.5 if meant else 0)
        elif rows := [first + at for first, document in meant.items() if (at := _chunk(frame, document)) is not None]:
            at_lines = dict.fromkeys(rows, worth / len(rows) ** 0.5) | at_lines
            worth *= 1 if frame.changed else OUTER_SHARE
    return at_lines, files


def _meant(frame: Frame, namesakes: dict[int, Document]) -> dict[int, Document]:
    """A traceback may come from another machine, so only the ends of the paths have to agree."""
    shared: dict[int, int] = {}
    for first, document in namesakes.items():
        own = [part.lower() for part in (document.key.root / document.path).parts[:-1]]
        pairs = zip(reversed(own), reversed(frame.path[:-1]), strict=False)
        count = len(list(takewhile(lambda pair: pair[0] == pair[1].lower(), pairs)))
        # The name alone could be another library's `utils.py`.
        if count or len(frame.path) == 1 or (frame.function and _defining(frame, document)):
            shared[first] = count
        elif "/" not in document.path and not frame.function:
            shared[first] = 0
    most = max(shared.values(), default=0)
    return {first: namesakes[first] for first, count in shared.items() if count == most}


def _defining(frame: Frame, document: Document) -> list[int]:
    chunks = enumerate(document.chunks)
    return [number for number, chunk in chunks if frame.function in (split_name(chunk)[1], *chunk.defines)]


def line_of(frame: Frame, document: Document) -> int:
    """A diff may be of another version, so the rarest of its lines that the file has counts for more than a number."""
    places: dict[str, list[int]] = {each: [] for each in frame.changed if len(each) >= TELLING_CHARS}
    for number, line in enumerate(document.content.split("\n") if places else (), 1):
        places.get(line.strip(), []).append(number)
    found = [(len(numbers), abs(each - frame.line), each) for numbers in places.values() for each in numbers]
    return min(found)[2] if found else frame.line


def _chunk(frame: Frame, document: Document) -> int | None:
    """The file may have changed since, so the function's name counts for more than the line."""
    line = line_of(frame, document)
    [number] = Spot(document, range(0), line, line).numbers
    if frame.function and (named := _defining(frame, document)):
        return min(named, key=lambda each: abs(each - number))
    return number if line <= document.line_count else None


def front_pages(snapshot: Snapshot) -> dict[int, float]:
    """The first rows of the files that introduce the workspace: its topmost READMEs."""
    names = [f"readme{suffix}" for suffix in ("", ".md", ".rst", ".txt", ".markdown", ".adoc", ".org")]
    depths = {
        row: snapshot.locate(row)[0].path.count("/") for row in snapshot.postings_of(Field.FILE, names)[1].tolist()
    }
    least = min(depths.values(), default=0)
    return {row: 1.0 for row, depth in depths.items() if depth == least}
