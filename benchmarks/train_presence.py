"""Train `found`, which tells a question about a project from one that is plainly foreign to it.

Each project is scored with weights that were trained without it and without its questions.
"""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import questions
from benchmarks.train import write
from benchmarks.training.ranker import named
from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation.questions import Question
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.ranked import Signals
from fgt_lsp.retrieval.rankers import default, presence

EVERYDAY = Path(__file__).with_name("examples") / "everyday"
FREEDOM = 10
OWN_REFUSED = 0.01  # of the everyday questions, before the margin
MARGINS = {"with_vector": 0.8, "without_vector": 0.0}  # in logits. Keywords alone would then refuse too little
OTHERS = 8  # of each other project's labelled questions, which are about other code but often not plainly so
WEIGHTS = {"own": 3, "labelled": 1, "foreign": 1, "other": 0.05}
SMALL_WEIGHT = 0.5  # of a question put to the few files that answer it


class Case(NamedTuple):
    """A question of the project `source`, put to `project`."""

    project: str
    source: str
    kind: str
    is_small: bool
    is_evident: bool
    signals: Signals

    def chance(self, weights: learned.Weights) -> float:
        return 1 if self.is_evident else float(learned.chance(learned.logits(weights, self.signals))[0])


def cases(
    workspaces: Mapping[str, Workspace], labelled: Mapping[str, Sequence[Question]], model: str
) -> Iterator[Case]:
    def case(project: str, source: str, kind: str, workspace: Workspace, text: str) -> Case:
        matches, is_small = workspace.matches(text, model), workspace is not workspaces[project]
        return Case(project, source, kind, is_small, presence.is_evident(matches), presence.signals_of(matches))

    rows = {name: list(map(json.loads, (EVERYDAY / f"{name}.jsonl").read_bytes().splitlines())) for name in workspaces}
    foreign = [(name, row["question"]) for name, own in rows.items() for row in own if row["kind"] == "foreign"]
    draw = random.Random(0)
    for name, whole in workspaces.items():
        own = [("own", row["question"], frozenset([row["path"]])) for row in rows[name] if row["kind"] == "own"]
        for kind, text, files in own + [("labelled", each.text, each.files) for each in labelled[name]]:
            yield case(name, name, kind, whole, text)
            if (small := whole.only(files)).snapshot.chunk_count:
                source, far = draw.choice(foreign)
                yield from (case(name, name, kind, small, text), case(name, source, "foreign", small, far))
        yield from (case(name, source, "foreign", whole, text) for source, text in foreign)
        for source in sorted(workspaces.keys() - {name}):
            yield from (case(name, source, "other", whole, each.text) for each in draw.sample(labelled[source], OTHERS))


def fit(examples: Sequence[Case], margin: float) -> learned.Weights:
    """The bias is then moved, so that hardly any of the projects' own everyday questions is refused."""
    examples = [each for each in examples if not each.is_evident]
    names = [name for name in examples[0].signals if any(each.signals[name][0] for each in examples)]
    table = np.array([[each.signals[name][0] for name in names] for each in examples], float)
    is_own = [each.kind in ("own", "labelled") for each in examples]
    shares = [WEIGHTS[each.kind] * (SMALL_WEIGHT if each.is_small else 1) for each in examples]
    model = LogisticRegression(C=FREEDOM, class_weight="balanced", solver="newton-cholesky").fit(table, is_own, shares)
    everyday = table[[each.kind == "own" and not each.is_small for each in examples]] @ model.coef_[0]
    return named(names, margin - np.quantile(everyday, OWN_REFUSED), model.coef_[0])


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    arguments = parser.parse_args()
    labelled = questions.read_projects(arguments)
    workspaces = {
        name: Workspace.read(arguments.corpora / name) for name in labelled if (EVERYDAY / f"{name}.jsonl").exists()
    }
    questions.print_row(["Refused; or else doubted", *WEIGHTS])
    trained = {}
    for model in default.MODELS:
        every = list(cases(workspaces, labelled, model))
        apart = {
            name: fit([each for each in every if name not in (each.project, each.source)], MARGINS[model])
            for name in workspaces
        }
        chances = [
            [each.chance(apart[each.project]) for each in every if each.kind == kind and not each.is_small]
            for kind in WEIGHTS
        ]
        shares = ([fmean(each < limit for each in own) for limit in (presence.FOUND, presence.SURE)] for own in chances)
        questions.print_row([model, *(f"{refused:.3f}; {doubted - refused:.3f}" for refused, doubted in shares)])
        trained[model] = fit(every, MARGINS[model])
    if arguments.write:
        write("presence", trained)


if __name__ == "__main__":
    main()
