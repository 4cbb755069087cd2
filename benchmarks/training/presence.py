"""Fitting `found`: a project's own questions against those of the other projects."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.training.ranker import named
from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation.questions import Question
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.learned import Weights
from fgt_lsp.retrieval.ranked import Signals
from fgt_lsp.retrieval.rankers import presence

DENSE_SIGNALS = ("agreement", "typical_cosine")
FREEDOM = 3
OTHERS_REFUSED = 0.82  # the share of other projects' questions that is refused; no more, to spare a project's own
FEW = 4  # questions that an example project asks each other project, and is asked by it
SMALL_SHARE = 0.3  # of a question put to a few files, against one put to a whole project


class Case(NamedTuple):
    """A question of the project `source`, put to `project`: whole, cut down to a few files, or without the answer."""

    project: str
    source: str
    form: str
    is_evident: bool
    signals: Signals
    is_example: bool  # see `examples.py`

    @property
    def is_astray(self) -> bool:
        """Whether it is a labelled question, put to the whole of another project."""
        return self.form == "whole" and self.project != self.source and not self.is_example

    def is_found(self, weights: Weights) -> bool:
        return self.is_evident or bool(learned.chance(learned.logits(weights, self.signals))[0] >= presence.FOUND)


def cases(
    workspaces: Mapping[str, Workspace], asked: Mapping[str, Sequence[Question]], model: str, examples: set[str]
) -> list[Case]:
    """`examples` are the projects whose questions are this repository's."""

    def case(project: str, source: str, form: str, workspace: Workspace, question: Question) -> Case:
        matches = workspace.matches(question.text, model)
        is_example = bool(examples & {project, source})
        return Case(project, source, form, presence.is_evident(matches), presence.signals_of(matches), is_example)

    chance, found = random.Random(0), []
    every = [(source, question) for source in asked for question in asked[source]]
    for project, workspace in workspaces.items():
        for source, own in asked.items():
            put = chance.sample(own, FEW) if source != project and examples & {project, source} else own
            found += [case(project, source, "whole", workspace, question) for question in put]
        foreign = [each for each in every if each[0] != project]
        for question in asked[project]:
            found.append(case(project, project, "removed", workspace.without(question.files), question))
            if (small := workspace.only(question.files)).snapshot.chunk_count:
                for source, each in [(project, question), *chance.sample(foreign, 2)]:
                    found.append(case(project, source, "small", small, each))
    return found


def fit(examples: Sequence[Case], off: Sequence[str]) -> Weights:
    """The bias is then moved, so that a probability of a half refuses OTHERS_REFUSED of the wrong questions."""
    every = [each for each in examples if each.form != "removed"]
    examples = [each for each in every if not each.is_evident]
    names = [name for name in examples[0].signals if name not in off]
    table = np.array([[each.signals[name][0] for name in names] for each in examples], float)
    is_own = np.array([each.project == each.source for each in examples])
    shares = np.array([SMALL_SHARE if each.form == "small" else 1 for each in examples])
    model = LogisticRegression(C=FREEDOM, class_weight="balanced", solver="newton-cholesky").fit(table, is_own, shares)
    wanted = round(OTHERS_REFUSED * sum(each.is_astray for each in every))
    astray = np.sort(table[[each.is_astray for each in examples]] @ model.coef_[0])
    return named(names, -astray[min(wanted, len(astray) - 1)], model.coef_[0])
