"""Train the default ranker's weights, and score each project with weights that were trained without it."""

import json
import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import questions
from benchmarks.questions import Lines, Question
from fgt_lsp import settings
from fgt_lsp.events import Listener
from fgt_lsp.index.live import LiveIndex
from fgt_lsp.index.segment import Floats
from fgt_lsp.models.encoder import Encoder
from fgt_lsp.ranking import default, query
from fgt_lsp.ranking.signals import Evidence, gather
from fgt_lsp.workspace.folder import Folder

# A chunk inside a labelled definition is needed. Labels miss much, so the rest of a labelled file counts a little.
SAME_FILE_LABEL = 0.05
FILE_ONLY_LABEL = 0.3  # for questions that name files but no definitions
REGULARISATION = 10.0
MODELS = {"with_vector": True, "without_vector": False}


@dataclass(frozen=True)
class Example:
    question: Question
    evidence: Evidence
    places: list[Lines]
    sizes: Floats
    labels: Floats


Examples = dict[str, list[Example]]  # by project


def label(question: Question, place: Lines) -> float:
    if place.path not in question.files:
        return 0.0
    if not question.spans:
        return FILE_ONLY_LABEL
    return 1.0 if any(questions.overlap(span, place) for span in question.spans) else SAME_FILE_LABEL


def collect(root: Path, asked: list[Question]) -> dict[str, list[Example]]:
    """The candidates for each question, as each of the two models meets them."""
    chosen, never = settings.load(None, {}, "").settings, threading.Event()
    encoder = Encoder(chosen.embedder, chosen.download, Listener())
    index = LiveIndex([Folder(root.resolve(), chosen)], chosen.cache_dir, encoder, False, Listener())
    index.start()
    index.await_files(None, never)
    index.await_vectors(None, never)
    index.close()
    snapshot = index.snapshot

    def example(question: Question, with_vector: bool) -> Example:
        vector = encoder.embed_question(question.text, never) if with_vector else None
        evidence = gather(snapshot, query.parse(question.text), vector)
        located = map(snapshot.locate, evidence.rows.tolist())
        places = [Lines(each.path, each.chunks[number].start, each.chunks[number].end) for each, number in located]
        labels = np.array([label(question, place) for place in places], np.float32)
        return Example(question, evidence, places, snapshot.chars[evidence.rows], labels)

    return {model: [example(question, with_vector) for question in asked] for model, with_vector in MODELS.items()}


def fit(examples: list[Example], off: Collection[str]) -> dict[str, float]:
    names = [name for name in examples[0].evidence.signals if name not in off]
    features = np.concatenate([np.stack([each.evidence.signals[name] for name in names], axis=1) for each in examples])
    labels = np.concatenate([each.labels for each in examples])
    # A soft label is a positive and a negative example that share one weight.
    weights = np.concatenate([labels, 1 - labels])
    kept = weights > 0
    model = LogisticRegression(C=REGULARISATION, solver="newton-cholesky")
    model.fit(np.tile(features, (2, 1))[kept], np.repeat([1, 0], len(labels))[kept], weights[kept])
    values = [*model.intercept_, *model.coef_[0]]
    return {name: round(float(value), 3) for name, value in zip(["bias", *names], values, strict=True)}


def measure(examples: list[Example], weights: dict[str, float]) -> tuple[float, float | None]:
    files, spans = [], []
    for each in examples:
        scores = default.probabilities(each.evidence, np.ones(len(each.places), bool), dict.fromkeys(MODELS, weights))
        best = np.argsort(-scores, kind="stable")[: questions.HITS]
        ranking = [each.places[index] for index in best]
        files.append(questions.file_ndcg(each.question, ranking))
        if each.question.spans:
            spans.append(questions.span_recall(each.question, ranking, each.sizes[best].tolist()))
    return fmean(files), fmean(spans) if spans else None


def _joined(examples: Examples, but: str = "") -> list[Example]:
    return [each for project, own in examples.items() if project != but for each in own]


def report(title: str, examples: Examples, off: Collection[str]) -> None:
    scores = {project: measure(own, fit(_joined(examples, project), off)) for project, own in examples.items()}
    with_spans = [(files, spans) for files, spans in scores.values() if spans is not None]
    without = [files for files, spans in scores.values() if spans is None]
    cells = [f"{files:.2f}" + ("" if spans is None else f" / {spans:.2f}") for files, spans in scores.values()]
    means = [" / ".join(f"{fmean(each):.3f}" for each in zip(*with_spans, strict=True)), f"{fmean(without or [0]):.3f}"]
    _row([title, *cells, *means])


def _row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--ablate", action="store_true", help="also score with each signal switched off")
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    arguments = parser.parse_args()
    projects = questions.read_projects(arguments)
    collected = {name: collect(arguments.corpora / name, asked) for name, asked in projects.items()}
    examples = {model: {name: each[model] for name, each in collected.items()} for model in MODELS}
    off = {"with_vector": (), "without_vector": default.VECTOR_SIGNALS}
    _row(["", *projects, "mean, with spans", "mean, files only"])
    for model in MODELS:
        report(model, examples[model], off[model])
    if arguments.ablate:
        for signal in _joined(examples["with_vector"])[0].evidence.signals:
            report(f"without {signal}", examples["with_vector"], [signal])
    if arguments.write:
        weights = {model: fit(_joined(examples[model]), off[model]) for model in MODELS}
        Path(default.__file__).with_name("weights.json").write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
