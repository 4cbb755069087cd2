"""Train the default ranker's weights, and score each project with weights that were trained without it."""

import json
import random
import threading
from collections.abc import Collection, Iterator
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
from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Mask, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.models.encoder import Encoder
from fgt_lsp.ranking import default, query
from fgt_lsp.ranking.signals import Evidence, gather
from fgt_lsp.workspace.folder import Folder

RIVALS = 150  # a needed chunk is compared with this many of the best that are not
NEEDED_CHUNKS = 5  # of one question, the best so many are compared
ROUNDS = 2  # the weights decide which chunks are compared, so the fit is repeated
START = {"keyword": 1, "encoder": 1, "mention": 1, "name": 0.3, "test": -0.5, "docs": -0.5, "aside": -0.5}
NAME_QUESTIONS = 15  # per project
MODELS = {"with_vector": True, "without_vector": False}


@dataclass(frozen=True)
class Example:
    question: Question
    evidence: Evidence
    places: list[Lines]
    sizes: Floats
    needed: Mask  # inside a labelled definition
    derived: bool


Examples = dict[str, list[Example]]  # by project


def name_questions(snapshot: Snapshot) -> list[Question]:
    """Bare names, answered by their one definition. Labelled questions are prose, but people also type just a name."""
    found = []
    for document in sorted(snapshot.documents(), key=lambda each: each.path):
        for chunk in document.chunks if document.role == Role.SOURCE else ():
            name = chunk.name.rpartition(".")[2]
            is_unique = name in chunk.defines and len(snapshot.postings(Field.DEFINES, name)[0]) == 1
            if is_unique and len(snapshot.postings(Field.USES, name)[0]) > 1:
                found.append(
                    Question(name, frozenset([document.path]), (Lines(document.path, chunk.start, chunk.end),))
                )
    return random.Random(0).sample(found, min(NAME_QUESTIONS, len(found)))


def collect(root: Path, asked: list[Question]) -> dict[str, list[Example]]:
    """The candidates for each question, as each of the two models meets them."""
    chosen, never = settings.load(None, {}, "").settings, threading.Event()
    encoder = Encoder(chosen.embedder, chosen.download, Listener())
    index = LiveIndex([Folder(root.resolve(), chosen)], chosen, encoder, False, Listener())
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
        needed = np.array([any(questions.overlap(span, place) for span in question.spans) for place in places])
        return Example(question, evidence, places, snapshot.chars[evidence.rows], needed, question not in asked)

    every = [*asked, *name_questions(snapshot)]
    return {model: [example(question, with_vector) for question in every] for model, with_vector in MODELS.items()}


def _pairs(example: Example, features: Floats, weights: Floats) -> Iterator[Floats]:
    """Differences between what should come first and what should not: once among files, and once among chunks."""
    order = np.argsort(-(features @ weights), kind="stable")
    paths = np.array([place.path for place in example.places])
    leads = order[np.sort(np.unique(paths[order], return_index=True)[1])]
    labelled = np.isin(paths[leads], list(example.question.files))
    files = (leads[labelled], leads[~labelled][: RIVALS // 3])
    chunks = (order[example.needed[order]][:NEEDED_CHUNKS], order[~example.needed[order]][:RIVALS])
    for better, worse in (files, chunks):
        if len(better) and len(worse):
            yield (features[better][:, None] - features[worse][None]).reshape(-1, len(weights))


def fit(examples: list[Example], off: Collection[str]) -> dict[str, float]:
    """Pairs give the order, with each question counting alike. A second fit scales the result to a probability."""
    names = [name for name in examples[0].evidence.signals if name not in off]
    features = [np.stack([each.evidence.signals[name] for name in names], axis=1) for each in examples]
    weights = np.array([START.get(name, 0) for name in names], np.float32)
    for _ in range(ROUNDS):
        groups = [pairs for each, own in zip(examples, features, strict=True) for pairs in _pairs(each, own, weights)]
        shares = np.concatenate([np.full(len(pairs), 1 / len(pairs)) for pairs in groups])
        signs = np.resize([1, -1], len(shares))  # the classifier needs both classes
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        weights = model.fit(np.concatenate(groups) * signs[:, None], signs, shares).coef_[0]
    labelled = [
        (own @ weights, each.needed) for each, own in zip(examples, features, strict=True) if each.question.spans
    ]
    scores, needed = map(np.concatenate, zip(*labelled, strict=True))
    scale = LogisticRegression().fit(scores[:, None], needed)
    values = [*scale.intercept_, *(weights * scale.coef_[0])]
    return {name: round(float(value), 3) for name, value in zip(["bias", *names], values, strict=True)}


def _best(example: Example, weights: dict[str, float]) -> Rows:
    scores = default.probabilities(example.evidence, np.ones(len(example.places), bool), dict.fromkeys(MODELS, weights))
    return np.argsort(-scores, kind="stable")[: questions.HITS]


def measure(examples: list[Example], weights: dict[str, float]) -> questions.Score:
    rankings = ((each, _best(each, weights)) for each in examples if not each.derived)
    return questions.score(
        (each.question, [each.places[index] for index in best], each.sizes[best].tolist()) for each, best in rankings
    )


def _joined(examples: Examples, but: str = "") -> list[Example]:
    return [each for project, own in examples.items() if project != but for each in own]


def report(title: str, examples: Examples, off: Collection[str]) -> None:
    weights = {project: fit(_joined(examples, project), off) for project in examples}
    scores = [measure(own, weights[project]) for project, own in examples.items()]
    names = [
        each.needed[_best(each, weights[project])[0]]
        for project, own in examples.items()
        for each in own
        if each.derived
    ]
    questions.print_row([title, *questions.cells(scores), f"{fmean(names):.2f}"])


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--ablate", action="store_true", help="also score with each signal switched off")
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    arguments = parser.parse_args()
    projects = questions.read_projects(arguments)
    collected = {name: collect(arguments.corpora / name, asked) for name, asked in projects.items()}
    examples = {model: {name: each[model] for name, each in collected.items()} for model in MODELS}
    off = {"with_vector": (), "without_vector": default.VECTOR_SIGNALS}
    questions.print_row(["", *projects, *questions.MEANS, "a bare name's definition is first"])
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
