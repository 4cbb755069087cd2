"""This repository's model-labelled questions on other projects. Their everyday words are seldom the code's own."""

from dataclasses import replace
from pathlib import Path

from fgt_lsp.evaluation.questions import Question, read

EVERYDAY, SEARCH = "everyday", "search"  # the kinds that they get
_FOLDER = Path(__file__).parents[1] / "examples"


def read_projects(corpora: Path) -> dict[str, list[Question]]:
    """For those of their projects that are in `corpora`. Chains of calls are the graph's to find."""
    found: dict[str, list[Question]] = {}
    for folder, kind in (("evidence", EVERYDAY), ("search", SEARCH)):
        for path in (each for each in sorted((_FOLDER / folder).glob("*.jsonl")) if (corpora / each.stem).is_dir()):
            found.setdefault(path.stem, []).extend(
                replace(each, kind=kind) for each in read(path) if each.kind != "flow"
            )
    return found
