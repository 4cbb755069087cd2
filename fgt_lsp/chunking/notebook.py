"""A Jupyter notebook as the source of its cells, without JSON or outputs.

Each line of source stands on the line of the file that holds it, so a place opens where it should. The lines between
hold only a mark, which is white space, and the one before a cell gives its format. The last line counts the file's own.
"""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

FORMAT = "notebook"
SUFFIX = ".ipynb"

_GAP = "\x1c"
_MARKS = {"python": _GAP * 2, "markdown": _GAP * 3, "text": _GAP}
_FORMATS = {mark: name for name, mark in _MARKS.items()}
_SOURCE = re.compile(r'(?<!\\)"source"\s*:\s*(\[\s*)?')
_COUNT_BYTES = 16


def view(text: str) -> str | None:
    """None if the text is no notebook of version 4."""
    lines: list[str] = []
    try:
        for row, cell_format, source in _cells(text, json.loads(text)):
            lines += [_GAP] * (row - 1 - len(lines))
            lines += [_MARKS[cell_format], *source.replace(_GAP, " ").replace("\r", "").removesuffix("\n").split("\n")]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, StopIteration):
        return None
    count = text.rstrip("\n").count("\n") + 1
    return "\n".join([*lines, f"{_GAP}{count}"])


def _cells(text: str, notebook: Any) -> list[tuple[int, str, str]]:
    """The row where each cell's source starts, its format, and the source."""
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
    formats = {"code": "python" if language == "python" else "text", "markdown": "markdown"}
    candidates, decoder = _SOURCE.finditer(text), json.JSONDecoder()
    cells, row, offset = [], 0, 0
    for cell in notebook["cells"]:
        # Outputs and metadata may have a key of that name too.
        found = next(each for each in candidates if _value_at(decoder, text, each) == cell["source"])
        row, offset = row + text.count("\n", offset, found.end()), found.end()
        cells.append((row, formats.get(cell["cell_type"], "text"), "".join(cell["source"])))
    return cells


def _value_at(decoder: json.JSONDecoder, text: str, key: re.Match[str]) -> object:
    return decoder.raw_decode(text, key.start(1) if key[1] else key.end())[0]


def cells_in(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The rows of each cell in a view, from `first` up to `stop`, and its format."""
    marks = [row for row, line in enumerate(lines) if line.startswith(_GAP)]
    for mark, stop in itertools.pairwise(marks):
        if stop > mark + 1:
            yield mark + 1, stop, _FORMATS[lines[mark]]


def file_lines(data: bytes | memoryview) -> int:
    """How many lines the file behind a view has."""
    return int(bytes(data[-_COUNT_BYTES:]).rpartition(_GAP.encode())[2])
