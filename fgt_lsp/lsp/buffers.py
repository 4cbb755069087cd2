"""The editor's open files, and LSP's positions in them.

pygls's own documents also break lines at form feeds and U+2028, so they disagree with the editor.
"""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from fgt_lsp.text import unify_line_ends, well_formed

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}  # and bytes per unit


def path_of(uri: str) -> Path | None:
    """None for what is no file, such as an untitled buffer or one side of a diff."""
    if not uri.startswith("file:"):
        return None
    # pygls reads the escapes as UTF-8, which is right on Windows only; elsewhere a name is any bytes.
    path = to_fs_path(uri) if os.name == "nt" else os.fsdecode(unquote_to_bytes(urlsplit(uri).path))
    return Path(path) if path and "\0" not in path else None


class Buffers:
    def __init__(self) -> None:
        self.texts: dict[Path, str] = {}
        self.encoding = "utf-16"

    def put(self, path: Path, text: str) -> None:
        self.texts[path] = unify_line_ends(well_formed(text))

    def change(self, path: Path, change: types.TextDocumentContentChangeEvent) -> None:
        """We ask for whole texts, but take ranges too."""
        if isinstance(change, types.TextDocumentContentChangePartial):
            text = self.texts[path]
            start, end = (self._offset(text, position) for position in (change.range.start, change.range.end))
            self.put(path, text[:start] + change.text + text[end:])
        else:
            self.put(path, change.text)

    def column(self, line: str, units: int) -> int:
        """The characters that the first `units` of a line make."""
        codec, size = _CODECS[self.encoding]
        return len(line.encode(codec)[: units * size].decode(codec, "ignore"))

    def units(self, text: str) -> int:
        codec, size = _CODECS[self.encoding]
        return len(text.encode(codec)) // size

    def _offset(self, text: str, position: types.Position) -> int:
        lines = text.split("\n", position.line + 1)
        if position.line >= len(lines):
            return len(text)
        before = sum(len(line) + 1 for line in lines[: position.line])
        return before + self.column(lines[position.line], position.character)
