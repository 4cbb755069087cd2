"""Fitting the classifier of intents to this repository's model-labelled examples, and what a threshold is worth."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.training.workspaces import Workspace
from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.evaluation.questions import Question
from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.retrieval.rankers import intent
from fgt_lsp.retrieval.rankers.intent import INTENTS
from fgt_lsp.settings.keys import Settings

EXAMPLES = Path(__file__).parents[1] / "examples"
FREEDOM = 2
THRESHOLDS = (0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3)
BUDGET_TOKENS = 8192  # a GPU's. Under a CPU's, the budget mostly selects before the threshold does
TOKENS_PER_ANSWER = 20_000  # the price of reading: finding all that is needed is worth so many tokens


def written() -> list[tuple[str, str]]:
    """Questions and their intents."""
    examples, label = [], ""
    for line in (EXAMPLES / "intents.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and label:
            examples.append((line.replace("\\n", "\n").replace("\\t", "\t"), label))
    return examples


def own_questions(workspace: Workspace) -> Iterator[Question]:
    """Those about this repository. They name definitions, as lines would soon be stale."""
    places: dict[str, list[int]] = {}
    for row, place in workspace.places.items():
        document, number = workspace.snapshot.locate(row)
        chunk = document.chunks[number]
        for name in [chunk.name] if chunk.name else chunk.defines:
            places.setdefault(f"{place.path}:{name}", []).append(row)
    for line in map(json.loads, (EXAMPLES / "own.jsonl").read_bytes().splitlines()):
        if missing := [name for name in line["definitions"] if name not in places]:
            raise SystemExit(f"{missing[0]} is gone; correct it in {EXAMPLES / 'own.jsonl'}.")
        spans = tuple(workspace.places[places[name][0]] for name in line["definitions"])
        yield Question(line["question"], frozenset(span.path for span in spans), spans, intent=line["intent"])


def fit_classifier(examples: Sequence[tuple[str, str]]) -> dict[str, list[float]]:
    counter = CountVectorizer(analyzer=intent.features, min_df=2)
    table = counter.fit_transform([text for text, _ in examples])
    model = LogisticRegression(C=FREEDOM, max_iter=1000).fit(table, [INTENTS.index(label) for _, label in examples])
    names, columns = ["bias", *counter.get_feature_names_out()], np.vstack([model.intercept_, model.coef_.T])
    return dict(zip(names, columns.round(2).tolist(), strict=True))


class Outcome(NamedTuple):
    """A question's ranking: each chunk's probability, its tokens, and its share of all that is needed."""

    intent: str
    scores: Floats
    tokens: Floats
    gains: Floats

    @classmethod
    def of(cls, intent: str, scores: Floats, chars: Floats, gains: Floats) -> "Outcome":
        return cls(intent, scores, chars / CHARS_PER_TOKEN, gains)

    def selected(self, threshold: float) -> tuple[float, float]:
        """The recall and the tokens of the selection."""
        count = max(Settings.min_chunks, int((self.scores > threshold).sum()))
        count = min(count, int(np.cumsum(self.tokens).searchsorted(BUDGET_TOKENS, "right")))
        return min(1.0, float(self.gains[:count].sum())), float(self.tokens[:count].sum())


def measure(outcomes: Sequence[Outcome], table: Mapping[str, float]) -> list[str]:
    """The mean recall, tokens and worth, with a threshold for each intent."""
    recalls, tokens = zip(*(each.selected(table[each.intent]) for each in outcomes), strict=True)
    return [
        f"{fmean(recalls):.3f}",
        f"{fmean(tokens):.0f}",
        f"{fmean(recalls) - fmean(tokens) / TOKENS_PER_ANSWER:.3f}",
    ]
