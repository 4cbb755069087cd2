"""A place as people type it: PATH, PATH:LINE or PATH:FIRST-LAST."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fgt_lsp.index.data.spot import place_in
from fgt_lsp.results import Place


def place_of(text: str, roots: Sequence[Path]) -> Place:
    place = place_in(text)
    return replace(place, path=path_of(place.path, roots)) if os.path.isfile(place.path) else place


def target_of(text: str, roots: Sequence[Path]) -> str:
    """A name stays as it is, and so do the line numbers after a path."""
    path = place_in(text).path
    return text if text.isidentifier() else place_of(path, roots).path + text.removeprefix(path)


def path_of(text: str, roots: Sequence[Path]) -> str:
    """As the shell completes it, if that is in the workspace. Else it stays, to be taken from a root."""
    here = Path(os.path.abspath(text))
    is_ours = os.path.exists(text) and any(here.resolve().is_relative_to(root.resolve()) for root in roots)
    return str(here) if is_ours else text
