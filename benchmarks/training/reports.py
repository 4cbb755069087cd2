"""Bug reports with the places that their fixes changed, and how often a ranking finds those."""

import json
from collections.abc import Sequence
from pathlib import Path

from fgt_lsp.evaluation.questions import Lines, Question

REPORT = "report"  # the kind of such a question
FILES, DEFINITIONS, HITS = 5, 10, 100


def read(path: Path, releases: Path) -> list[tuple[Question, Path]]:
    """Each with the code that it is about. A line's `package` is NAME==VERSION, whose folder is NAME-VERSION."""
    return [
        (
            Question(
                row["question"], frozenset(row["files"]), tuple(Lines(**each) for each in row["spans"]), kind=REPORT
            ),
            releases / row["package"].replace("==", "-"),
        )
        for row in map(json.loads, path.read_bytes().splitlines())
    ]


def finds(report: Question, ranking: Sequence[tuple[Lines, str]]) -> tuple[bool, bool]:
    """Whether all its files are among the first few, and all its places. A hit is its lines and its name."""
    files = list(dict.fromkeys(lines.path for lines, _ in ranking))[:FILES]
    definitions = list(dict.fromkeys((lines.path, name) for lines, name in ranking))[:DEFINITIONS]
    seen = [lines for lines, name in ranking if (lines.path, name) in definitions]
    return report.files.issubset(files), all(any(map(span.shown_by, seen)) for span in report.spans)
