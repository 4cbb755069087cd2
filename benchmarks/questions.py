"""Labelled questions, and the two measures of a ranking against them."""

import argparse
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

READ_CHARS = 2048 * 3.5
SPAN_LINES = 20  # seeing this many lines of a definition, or half of it, counts as seeing it
HITS = 50
MEANS = ("mean, with spans", "mean, files only")


class Lines(NamedTuple):
    path: str
    start: int
    end: int

    def shown_by(self, other: "Lines") -> float:
        """How much of this definition a reader of `other` has seen. From 1 on, it counts as seen."""
        shared = min(self.end, other.end) - max(self.start, other.start) + 1 if self.path == other.path else 0
        return max(0, shared) / min(SPAN_LINES, (self.end - self.start + 1) / 2)


@dataclass(frozen=True)
class Question:
    text: str
    files: frozenset[str]
    spans: tuple[Lines, ...]
    kind: str = ""  # of a question that a script derived from the code
    intent: str = ""  # if it is labelled
    answer: str = ""  # a reference, if there is one


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("questions", type=Path, help="a folder with PROJECT.jsonl for each project")
    result.add_argument("corpora", type=Path, help="a folder with the code of each PROJECT")
    result.add_argument("--projects", nargs="+", help="only these")
    return result


def read_projects(arguments: argparse.Namespace) -> dict[str, list[Question]]:
    names = arguments.projects or sorted(path.stem for path in arguments.questions.glob("*.jsonl"))
    return {name: _read(arguments.questions / f"{name}.jsonl") for name in names}


def _read(path: Path) -> list[Question]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return [
        Question(
            row["question"],
            frozenset(row["files"]),
            tuple(Lines(span["path"], span["start"], span["end"]) for span in row.get("spans", ())),
            answer=row.get("answer", ""),
        )
        for row in rows
    ]


def file_ndcg(question: Question, ranking: Sequence[Lines]) -> float:
    discounts = [1 / math.log2(place + 1) for place in range(1, 11)]
    paths = dict.fromkeys(each.path for each in ranking[:HITS])
    earned = sum(discount for discount, path in zip(discounts, paths, strict=False) if path in question.files)
    return earned / sum(discounts[: len(question.files)])


def span_recall(question: Question, ranking: Sequence[Lines], sizes: Sequence[float]) -> float:
    """`sizes` are the characters of the ranked chunks, which never overlap."""
    read = [each for count, each in enumerate(ranking[:HITS], 1) if sum(sizes[:count]) <= READ_CHARS]
    return fmean(sum(map(span.shown_by, read)) >= 1 - 1e-9 for span in question.spans)


class Score(NamedTuple):
    files: float
    spans: float | None


def score(rankings: Iterable[tuple[Question, Sequence[Lines], Sequence[float]]]) -> Score:
    """The means over one project. Each is a question, its ranking, and the sizes of the ranked chunks."""
    files, spans = [], []
    for question, ranking, sizes in rankings:
        files.append(file_ndcg(question, ranking))
        if question.spans:
            spans.append(span_recall(question, ranking, sizes))
    return Score(fmean(files), fmean(spans) if spans else None)


def cells(scores: Sequence[Score]) -> list[str]:
    """One for each project, and then `MEANS`."""
    with_spans = [(files, spans) for files, spans in scores if spans is not None]
    without = [files for files, spans in scores if spans is None]
    means = [" / ".join(f"{fmean(each):.3f}" for each in zip(*with_spans, strict=True))]
    means.append(f"{fmean(without):.3f}" if without else "")
    return [*(f"{files:.2f}" + ("" if spans is None else f" / {spans:.2f}") for files, spans in scores), *means]


def print_row(row: Iterable[str]) -> None:
    print("| " + " | ".join(row) + " |", flush=True)
