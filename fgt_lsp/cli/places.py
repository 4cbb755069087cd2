"""A place as people type it: PATH, PATH:LINE or PATH:FIRST-LAST."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from fgt_lsp.results import Place


def place_of(text: str, roots: Sequence[Path]) -> Place:
    match = re.fullmatch(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*)?", text, re.DOTALL)
    path, lines = (match[1], (int(match[2]), int(match[3] or match[2]))) if match else (text, (None, None))
    here = Path(os.path.abspath(path))  # as the shell completes it; else relative to a root
    is_ours = os.path.isfile(here) and any(here.resolve().is_relative_to(root.resolve()) for root in roots)
    return Place(str(here) if is_ours else path, *lines)
