"""Train the weights that rank lines, and score each project with those that were trained without it."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from benchmarks import questions
from benchmarks.engines import engine_for
from benchmarks.training import derived
from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation import measures
from fgt_lsp.evaluation.questions import Lines as Span
from fgt_lsp.evaluation.questions import Question
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.view import View
from fgt_lsp.question.reading import read
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.evidence import finder
from fgt_lsp.retrieval.evidence.layout import Layout
from fgt_lsp.retrieval.evidence.lines import Lines, Scorer
from fgt_lsp.retrieval.evidence.sources import CHUNKS, sources_of
from fgt_lsp.retrieval.searcher import Searcher

SCORED = ("fact", "behaviour", "where")
TRAINED = (*SCORED, "premise", "list")
NAMES = 6  # questions that hold little but a name are derived for each project, as the labelled ones are all longer
PENALTY = 6  # on the square of each weight, in units of its signal's standard deviation
HOPELESS = 0.003  # a question whose lines get a lower chance mostly has words that no signal sees, and counts less


@dataclass(frozen=True)
class Example:
    question: Question
    snapshot: Snapshot
    scorer: Scorer
    lines: Lines

    def is_right(self, layout: Layout, line: int) -> bool:
        """Where a function is wanted, its first lines are labelled, but any of them names it."""
        owner = layout.around(line) if self.question.kind == "where" else None
        return any(
            span.start <= line <= span.end or (owner and owner.facts.first <= span.start <= owner.facts.line)
            for span in self.question.spans
            if span.path == layout.document.path
        )

    def is_shown(self, weights: learned.Weights) -> bool:
        found = finder.choose(self.snapshot, self.scorer, self.lines, self.lines.chances(weights))
        return measures.shows_evidence(
            self.question, [Span(each.document.path, each.first, each.last) for each in found]
        )


def examples_of(root: Path, asked: Sequence[Question]) -> list[Example]:
    found = []
    with engine_for(root, {}) as engine:
        engine.reindex()
        parts = engine.session.runtime.parts
        view = View(parts.index, snapshot := parts.index.snapshot)
        names = [each for each in derived.questions(Workspace(snapshot)) if each.kind == "name"][:NAMES]
        for question in (*(each for each in asked if each.kind in TRAINED), *names):
            searcher = Searcher.of(view, parts.settings, read(question.text), threading.Event())
            scorer = Scorer(snapshot, searcher.question)
            lines = scorer.lines(sources_of(snapshot, searcher.search(snapshot, CHUNKS).best))
            found.append(Example(question, snapshot, scorer, lines))
    return found


def fit(examples: Sequence[Example]) -> dict[str, float]:
    """It maximises the chance that is given to the labelled lines together."""
    names = list(examples[0].lines.signals)
    labelled = ((each.lines, np.array([each.is_right(*place) for place in each.lines.places])) for each in examples)
    kept = [(lines, right) for lines, right in labelled if right.any()]
    table = np.concatenate(
        [np.stack([lines.signals[name] for name in names], axis=1) for lines, _ in kept], dtype=float
    )
    is_right, sizes = np.concatenate([right for _, right in kept]), np.array([len(right) for _, right in kept])
    starts, deviations = sizes.cumsum() - sizes, table.std(axis=0).clip(0.1)
    table /= deviations

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = table @ weights
        chances = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(sizes))
        chances /= np.add.reduceat(chances, starts).repeat(sizes)
        right = np.add.reduceat(chances * is_right, starts)
        slopes = chances * (right.repeat(sizes) - is_right) / (right + HOPELESS).repeat(sizes)
        return PENALTY * weights @ weights - np.log(right + HOPELESS).sum(), 2 * PENALTY * weights + slopes @ table

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x / deviations
    return {"bias": 0.0} | dict(zip(names, best.round(3).tolist(), strict=True))


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    arguments = parser.parse_args()
    projects = {
        name: examples_of(arguments.corpora / name, asked) for name, asked in questions.read_projects(arguments).items()
    }
    shown = {}
    for project, own in projects.items():
        weights = fit([each for name, others in projects.items() if name != project for each in others])
        shown[project] = [each.is_shown(weights) for each in own if each.question.kind in SCORED]
    questions.print_row(["The answering lines are shown first", *shown, "all"])
    questions.print_row(
        ["", *(f"{fmean(each):.2f}" for each in (*shown.values(), [one for own in shown.values() for one in own]))]
    )
    weights = fit([each for own in projects.values() for each in own])
    print(weights)
    if arguments.write:
        Path(learned.__file__).with_name("weights").joinpath("evidence.json").write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
