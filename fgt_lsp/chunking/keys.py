"""The outline of JSON, YAML and TOML: sections that are named by the path of their keys.

It goes by lines and indentation, which also works for templates and half-typed files, and is quick on large ones.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from fgt_lsp.chunking import prose
from fgt_lsp.chunking.chunk import MAX_CHUNK_CHARS, SMALL_FILE_CHARS, Heads, Outline, Region

SMALL_ENTRY_CHARS = 300  # a smaller one joins its small neighbours
SECTIONS_AIMED_AT = 50  # in a large file, entries count as small until there are about this many
MAX_DEPTH = 12

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_JSON_ENTRY = re.compile(rf"([ \t]*+)(?:({_QUOTED}|[\w$]++)\s*:|(?:\}},\s*)?[\[{{])")
_YAML_ENTRY = re.compile(rf"( *+)(?:(-)(?: +|$))?(?:({_QUOTED}|[^\s#\[{{][^:#]*+(?::[^\s:#]++)*+) *:(?: +|$))?")
_YAML_TEXT = re.compile(r"[|>][-+\d]*\s*(#.*)?$")
_TOML_TABLE = re.compile(rf"\s*\[\[?((?:[\w. -]|{_QUOTED})++)\]\]?\s*(#.*)?$")
_TOML_KEY = re.compile(rf"\s*+((?:[\w. -]|{_QUOTED})++)=")
_TOML_TEXT = re.compile("\"\"\"|'''")
_LABEL = re.compile(r"""[\s{-]*+["']?(?:name|id|title)["']? *: *["']?(\w[^"',#]{0,60})""")
_LEAD = re.compile(r"\s*(#|//|---)")

Keys = Iterator[tuple[int, int, str | None]]  # row, level, and the key, which an item of a list does not have


def _json_keys(lines: list[str]) -> Keys:
    for row, line in enumerate(lines):
        if entry := _JSON_ENTRY.match(line):
            yield row, 2 * len(entry[1]) + bool(entry[2]), entry[2]


def _yaml_keys(lines: list[str]) -> Keys:
    """An item may be indented as far as its key, so it counts half a level more."""
    text_under: int | None = None
    for row, line in enumerate(lines):
        entry = _YAML_ENTRY.match(line)
        assert entry
        indent = len(entry[1])
        if not line.strip() or (text_under is not None and indent > text_under):
            continue
        if entry[2]:
            yield row, 2 * indent + 1, None
        elif entry[3]:
            yield row, 2 * indent, entry[3]
        text_under = max(indent, entry.start(3)) if _YAML_TEXT.match(line, entry.end()) else None


def _toml_keys(lines: list[str]) -> Keys:
    quote = ""
    for row, line in enumerate(lines):
        if not quote:
            if table := _TOML_TABLE.match(line):
                yield row, 0, table[1]
            elif key := _TOML_KEY.match(line):
                yield row, 1, key[1]
            elif _LEAD.match(line):
                continue
        for mark in _TOML_TEXT.findall(line):
            quote = "" if mark == quote else quote or mark


READERS: dict[str, Callable[[list[str]], Keys]] = {"json": _json_keys, "yaml": _yaml_keys, "toml": _toml_keys}


@dataclass(slots=True)
class _Entry:
    row: int
    level: int
    key: str | None
    inner: list["_Entry"] = field(default_factory=list)


def outline(lines: list[str], offsets: Sequence[int], file_format: str) -> Outline:
    whole = _Entry(0, -1, None)
    stack = [whole]
    for row, level, key in READERS[file_format](lines):
        while stack[-1].level >= level:
            stack.pop()
        if len(stack) <= MAX_DEPTH:
            stack[-1].inner.append(entry := _Entry(row, level, key))
            stack.append(entry)
    if len(whole.inner) == 1 and whole.inner[0].key is None:  # JSON's outer brackets
        whole = whole.inner[0]
    size = offsets[-1]
    small = (
        size + 1
        if size <= SMALL_FILE_CHARS + 1
        else min(max(SMALL_ENTRY_CHARS, size // SECTIONS_AIMED_AT), MAX_CHUNK_CHARS)
    )
    sections = _Sections(lines, offsets, small).of(whole, 0, len(lines), "", ())
    return Outline(list(sections), [], list(prose.code_names(lines)))


@dataclass
class _Sections:
    lines: list[str]
    offsets: Sequence[int]
    small: int

    def of(self, parent: _Entry, first: int, stop: int, path: str, heads: Heads) -> Iterator[Region]:
        """The parent's own line goes with its first entry, and what closes it with its last."""
        entries = parent.inner
        if not entries:
            yield Region(first, stop, "section", path, heads)
            return
        rows = [first, *(self._with_comments(entry.row) for entry in entries[1:]), stop]
        number = 0
        while number < len(entries):
            end = self._end_of_run(rows, number)
            names = [self._path(path, entries[each], each) for each in range(number, end)]
            goes_by_parent = len(names) > 1 and (path or entries[number].key is None)
            name = (path if goes_by_parent else ", ".join(names))[: prose.MAX_TITLE_CHARS]
            if self._size(rows[number], rows[end]) > MAX_CHUNK_CHARS:
                line = entries[number].row + 1
                yield from self.of(entries[number], rows[number], rows[end], name, (*heads, (line, line)))
            else:
                yield Region(rows[number], rows[end], "section", name, heads)
            number = end

    def _end_of_run(self, rows: list[int], number: int) -> int:
        """Small entries that follow each other are one section."""
        end = number + 1
        if self._size(rows[number], rows[end]) < self.small:
            while (
                end + 1 < len(rows)
                and self._size(rows[end], rows[end + 1]) < self.small
                and self._size(rows[number], rows[end + 1]) <= MAX_CHUNK_CHARS
            ):
                end += 1
        return end

    def _size(self, first: int, stop: int) -> int:
        return self.offsets[stop] - self.offsets[first]

    def _with_comments(self, row: int) -> int:
        while row and _LEAD.match(self.lines[row - 1]):
            row -= 1
        return row

    def _path(self, parent: str, entry: _Entry, number: int) -> str:
        """An item of a list goes by its own name if it has one, and else by its number."""
        if entry.key is None:
            labels = (_LABEL.match(self.lines[each.row]) for each in (entry, *entry.inner))
            return f"{parent}[{next((label[1].strip() for label in labels if label), number)}]"
        key = entry.key.strip().replace('"', "").replace("'", "")
        return f"{parent}.{key}" if parent else key
