"""Train the weights that choose a model's context, and score each project with those that were trained without it."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import questions
from benchmarks.engines import engine_for
from fgt_lsp.answering.context import numbered
from fgt_lsp.evaluation import measures
from fgt_lsp.evaluation.questions import PREMISE, Lines, Question
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.view import View
from fgt_lsp.models.remote.model import BYTES_PER_TOKEN
from fgt_lsp.question.reading import read
from fgt_lsp.results import Hit
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.context.candidates import RANKED, Candidates, candidates
from fgt_lsp.retrieval.context.surroundings import surroundings
from fgt_lsp.retrieval.evidence import finder
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.ranked import Ranked
from fgt_lsp.retrieval.searcher import Searcher

BUDGETS = (2048, 4096, 10_000)
OVERLAP = 0.3  # of a chunk or of a span, whichever is shorter, from which the chunk is needed
STRENGTH = 0.05  # the inverse of the penalty, on signals in units of their standard deviation


@dataclass(frozen=True)
class Example:
    question: Question
    snapshot: Snapshot
    ranking: Sequence[Ranked]
    evidence: Sequence[Passage]
    found: Candidates

    def is_needed(self, row: int) -> bool:
        document, number = self.snapshot.locate(row)
        chunk = document.chunks[number]
        return any(
            min(chunk.end, span.end) - max(chunk.start, span.start) + 1
            >= OVERLAP * (min(chunk.end - chunk.start, span.end - span.start) + 1)
            for span in self.question.spans
            if span.path == document.path
        )

    def is_read(self, weights: learned.Weights | None, budget: int) -> bool:
        """Without `weights`, the ranking fills the budget."""
        ranked = (each.hit for each in self.ranking)
        more = (
            surroundings(self.snapshot, self.found, weights, self.evidence, read(self.question.text).query.stems)
            if weights
            else ranked
        )
        offered = (hit for own in ([each.hit() for each in self.evidence], more) for hit in own)
        taken = numbered.affordable(offered, _costs, budget)
        return measures.reads_evidence(self.question, [Lines(hit.path, hit.start, hit.end) for hit in taken])


def _costs(hits: list[Hit]) -> list[int]:
    return [round(len(numbered.written(hit, hit)) / BYTES_PER_TOKEN) for hit in hits]


def examples_of(root: Path, asked: Sequence[Question]) -> list[Example]:
    examples = []
    with engine_for(root, {}) as engine:
        engine.reindex()
        parts = engine.session.runtime.parts
        view = View(parts.index, snapshot := parts.index.snapshot)
        for question in (each for each in asked if each.kind != "callers"):  # the index answers those
            searcher = Searcher.of(view, parts.settings, read(question.text), threading.Event())
            ranking = searcher.search(snapshot, RANKED).best
            evidence = finder.find(snapshot, searcher.question, ranking)
            found = candidates(snapshot, searcher.question, ranking, evidence)
            examples.append(Example(question, snapshot, ranking, evidence, found))
    return examples


def fit(examples: Sequence[Example]) -> dict[str, float]:
    names = list(examples[0].found.signals)
    table = np.concatenate([np.stack([each.found.signals[name] for name in names], axis=1) for each in examples])
    labels, deviations = [each.is_needed(row) for each in examples for row in each.found.rows], table.std(axis=0) + 0.1
    model = LogisticRegression(C=STRENGTH, solver="newton-cholesky").fit(table.astype(float) / deviations, labels)
    weights = [model.intercept_[0], *model.coef_[0] / deviations]
    return {name: round(float(each), 3) for name, each in zip(["bias", *names], weights, strict=True)}


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    arguments = parser.parse_args()
    projects = {
        name: examples_of(arguments.corpora / name, asked) for name, asked in questions.read_projects(arguments).items()
    }
    scored: list[tuple[Example, learned.Weights]] = []
    for project, own in projects.items():
        weights = fit([each for name, others in projects.items() if name != project for each in others])
        scored += [(each, weights) for each in own if each.question.kind != PREMISE]
    questions.print_row([f"The answering lines are read, of {len(scored)}", *(f"{each:,} tokens" for each in BUDGETS)])
    for title, is_learned in (("The evidence, then the ranking", False), ("The evidence, then the context", True)):
        shares = (fmean(each.is_read(own if is_learned else None, size) for each, own in scored) for size in BUDGETS)
        questions.print_row([title, *(f"{each:.3f}" for each in shares)])
    weights = fit([each for own in projects.values() for each in own])
    print(weights)
    if arguments.write:
        Path(learned.__file__).with_name("weights").joinpath("context.json").write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
