"""The outline of text that has no grammar here: sections of Markdown and reStructuredText, blocks of the rest."""

import re
from collections.abc import Iterable, Iterator

from fgt_lsp.chunking.chunk import BLOCK_LINES, Outline, Region
from fgt_lsp.text import CODE_NAME

MAX_TITLE_CHARS = 120

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HASH_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(\S.*)")
_CLOSING_HASHES = re.compile(r"(?<![^ \t])#++$")  # not that of "C#"
_MARKDOWN_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*$")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+\s*$")
_HINT_OF_CODE = re.compile(r"[_(`]|[A-Z](?<=[a-zA-Z0-9][A-Z])")  # spares most lines of prose a look at each word

Headings = Iterable[tuple[int, str]]  # the first row of each heading, and its title


def markdown_headings(lines: list[str]) -> Headings:
    fence = ""
    body = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0  # past the front matter
    for row in range(body, len(lines)):
        line = lines[row]
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HASH_HEADING.match(line):
            yield row, _CLOSING_HASHES.sub("", heading[1].rstrip())
        elif row > body and _MARKDOWN_UNDERLINE.match(line) and lines[row - 1][:1].isalnum():
            yield row - 1, lines[row - 1]


def rst_headings(lines: list[str]) -> Headings:
    for row in range(1, len(lines)):
        title = lines[row - 1]
        if not _ADORNMENT.match(lines[row]) or not title.strip() or _ADORNMENT.match(title):
            continue
        if row > 1 and lines[row - 2].rstrip() == lines[row].rstrip():
            yield row - 2, title
        elif not title[0].isspace() and len(lines[row].rstrip()) >= min(4, len(title.rstrip())):
            yield row - 1, title


def sections(lines: list[str], headings: Headings) -> Outline:
    regions = []
    first, name = 0, ""
    for row, title in headings:
        regions.append(Region(first, max(first, row), "section", name))
        first, name = max(first, row), title.strip()[:MAX_TITLE_CHARS]
    regions.append(Region(first, len(lines), "section", name))
    return Outline(regions, [], list(code_names(lines)))


def blocks(lines: list[str]) -> Outline:
    firsts = range(0, len(lines), BLOCK_LINES)
    regions = [Region(first, min(first + BLOCK_LINES, len(lines)), "block", "") for first in firsts]
    return Outline(regions, [], list(code_names(lines)))


def code_names(lines: list[str]) -> Iterator[tuple[int, str]]:
    for row, line in enumerate(lines):
        if _HINT_OF_CODE.search(line):
            yield from ((row, name[:MAX_TITLE_CHARS]) for name in CODE_NAME.findall(line))
