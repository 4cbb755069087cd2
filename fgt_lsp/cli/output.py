"""Results on standard output: highlighted on a terminal, and plain in a pipe."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fgt_lsp.results import Answer, Hit, Status
from fgt_lsp.text import one_line, printable, well_formed

if TYPE_CHECKING:
    from rich.console import Console

PREVIEW_LINES = 12
_THEME = "ansi_dark"  # the terminal's own palette, so it suits light ones too
_FENCE = re.compile(r"\s*`{3,}\s*([\w+#-]*)\s*")


class Output:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._is_terminal = sys.stdout.isatty()
        self._line = ""  # of the answer, so far
        self._language: str | None = None  # of the code block that the answer is in

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        return Console(highlight=False, markup=False, emoji=False, soft_wrap=True)

    def place(self, hit: Hit) -> str:
        """With several roots, a path starts with its root's name."""
        owners = [root for root in self._roots if hit.uri.startswith(root.as_uri().rstrip("/") + "/")]
        root = max(owners, key=lambda root: len(root.parts)).name + "/" if len(self._roots) > 1 else ""
        return one_line(f"{well_formed(root)}{hit.path}:{hit.start}")

    def stream(self, text: str) -> None:
        """Prose shows as it comes. On a terminal, a line of code waits for its end, to be highlighted."""
        for piece in re.findall(r"[^\n]*\n|[^\n]+", printable(text)):
            self._line += piece
            if self._language is None:
                print(piece, end="", flush=True)
            if piece.endswith("\n"):
                self._end_line()

    def end_stream(self) -> None:
        if self._line:
            self.stream("\n")

    def _end_line(self) -> None:
        line, self._line = self._line.removesuffix("\n"), ""
        fence = _FENCE.fullmatch(line) if self._is_terminal else None
        if self._language is None:
            self._language = fence[1] if fence else None
        elif fence:
            self._language = None
            print(line, flush=True)
        else:
            from rich.syntax import Syntax

            self._console.print(Syntax("", self._language, theme=_THEME).highlight(line).split()[0])

    def sources(self, answer: Answer) -> None:
        if answer.truncated:
            self._print(("\n(Cut off by `max_new_tokens`.)", "yellow"))
        if answer.unverified:
            self._print((f"\nNot in this workspace: {', '.join(answer.unverified)}", "yellow"))
        if answer.chunks or answer.nearest:
            self._print(("\nSources:" if answer.chunks else "\nThe nearest places:", "bold"))
        for hit in answer.chunks or answer.nearest:
            self._print(
                (f"  {self.place(hit)}", "cyan"), (f"-{hit.end}", "dim"), (f"  {one_line(hit.name)}".rstrip(), "")
            )

    def hits(self, hits: Sequence[Hit]) -> None:
        for hit in hits:
            name = (f"  {one_line(hit.name)}".rstrip(), "bold")
            self._print(
                (self.place(hit), "bold cyan"), (f"-{hit.end}", "dim"), name, (f"  {hit.score:.2f}  {hit.why}", "dim")
            )
            lines = printable(hit.text).split("\n")
            self._code(hit, lines[:PREVIEW_LINES])
            self._print(
                (f"       ... {len(lines) - PREVIEW_LINES} more lines\n" if len(lines) > PREVIEW_LINES else "", "dim")
            )

    def status(self, status: Status) -> None:
        skipped = f"; {len(status.skipped):,} skipped (see `fgt index --list`)" if status.skipped else ""
        print(f"{status.files:,} files in {status.chunks:,} chunks, {status.embedded:,} embedded{skipped}.")

    def _code(self, hit: Hit, lines: list[str]) -> None:
        if not self._is_terminal:
            print("\n".join(f"{number:>5}  {line}".rstrip() for number, line in enumerate(lines, hit.start)))
            return
        from rich.syntax import Syntax

        lexer = Syntax.guess_lexer(os.path.basename(hit.path))
        code = Syntax("\n".join(lines), lexer, theme=_THEME, line_numbers=True, start_line=hit.start)
        self._console.print(code, soft_wrap=False)

    def _print(self, *pieces: tuple[str, str]) -> None:
        """Each is a text and its style."""
        if not self._is_terminal:
            print(printable("".join(text for text, _ in pieces)))
            return
        from rich.text import Text

        self._console.print(Text.assemble(*((printable(text), style) for text, style in pieces)))
