"""A pasted unified diff as its changed lines, since its context and headers would match much else."""

import re
from typing import NamedTuple

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_FILE = re.compile(r'(?:---|\+\+\+) "?(?:[abciow]/)?([^\t"]+)')
_HEADER = re.compile(
    r"diff -|index \w+\.\.|(?:new|deleted|old) (?:file )?mode \d|(?:dis)?similarity index|(?:rename|copy) (?:from|to) "
    r"|Binary files |\\ No newline|={20}"
)


class Hunk(NamedTuple):
    """`line` is that of its first change, in the new file. `changed` has the added and removed lines, stripped."""

    path: str
    line: int
    changed: tuple[str, ...]


def read(text: str) -> tuple[list[Hunk], str]:
    """The hunks, and the text around the diff."""
    lines = text.split("\n")
    if not any(map(_HUNK.match, lines)):
        return [], text
    hunks, around, path, at = list[Hunk](), list[str](), "", 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if match := _HUNK.match(line):
            body = _body(lines, at, int(match[1] or 1), int(match[3] or 1))
            changes = [number for number, each in enumerate(body) if each.startswith(("+", "-"))]
            changed = tuple(filter(None, (body[number][1:].strip() for number in changes)))
            hunks.append(Hunk(path, max(1, int(match[2]) + min(changes, default=0)), changed))
            at += len(body)
        elif match := _FILE.match(line):
            path = path if match[1] == "/dev/null" else match[1]
        elif line.startswith(("+", "-")) and hunks:  # of a hunk whose counts are wrong, as in one written by hand
            around.append(line[1:])
        elif not _HEADER.match(line):
            around.append(line)
    return hunks, "\n".join(around)


def _body(lines: list[str], start: int, old: int, new: int) -> list[str]:
    """As far as the header's counts go, unless it was cut short. Pasting often strips a blank line's space."""
    stop = start
    while stop < len(lines) and (old > 0 or new > 0) and (mark := lines[stop][:1]) in ("", " ", "+", "-", "\\"):
        old, new, stop = old - (mark not in ("+", "\\")), new - (mark not in ("-", "\\")), stop + 1
    return lines[start:stop]
