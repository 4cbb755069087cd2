"""Fitting the default ranker. Pairs of chunks give each stage its order, and a last fit makes that a probability."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.training.examples import EVERYDAY, SEARCH
from benchmarks.training.reports import REPORT
from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation.measures import HITS
from fgt_lsp.evaluation.questions import Lines, Question
from fgt_lsp.index.data.arrays import Floats, Mask, Rows
from fgt_lsp.retrieval.learned import Weights
from fgt_lsp.retrieval.ranked import Signals, spread
from fgt_lsp.retrieval.rankers import default
from fgt_lsp.retrieval.signals.matches import Matches

NEEDED_CHUNKS = 10  # of one question, the best so many are compared
RIVAL_CHUNKS = 40  # with so many of the best that are not needed
RIVAL_FILES = 25
READ_CHUNKS = 8  # about so many fit the budget, so an order matters most around there
FILE_SHARE = 2  # of the order of files, against that of chunks
# Where a labelled question's definitions have to fit a budget, a needless chunk does harm by this power of its size.
# That favours small chunks, which a higher share for the order of files makes up for.
HARM, BUDGETED_FILE_SHARE = 0.2, 4
SHARES = {"": 1, REPORT: 1, SEARCH: 0.5}  # of a question, by its kind
MINOR_SHARE = 0.3  # of the other kinds: the derived and the everyday questions
FREEDOM = 1.0  # scikit-learn's C
# Only a few questions have these signals, so the same penalty would hold their weights far too low.
RARE = dict.fromkeys(("exact", "quote", "frame", "named_file", "named_folder", "wanted"), 4)
ROUNDS = 2  # the weights decide which chunks are compared, so the fit is repeated
_OVERHEAD_CHARS = 100  # what a chunk costs beside its text, in the prompt and in the reader's attention
_START = {"keyword": 2, "encoder": 1, "mention": 1, "frame": 2, "named_file": 2, "wanted": 1, "test": -0.5, "docs": -1}


@dataclass(frozen=True, eq=False)
class Example:
    question: Question
    workspace: Workspace
    matches: Matches

    @cached_property
    def gains(self) -> dict[int, float]:
        """An everyday question's lines train the evidence. Here only its files count."""
        return {} if self.question.kind == EVERYDAY else self.workspace.gains(self.question)

    @cached_property
    def labelled_rows(self) -> Rows:
        return self.workspace.rows_in(self.question.files)

    def needed(self, rows: Rows) -> Mask:
        return spread(self.gains, rows) > 0

    def ranking(self, model: default.Model) -> tuple[Rows, Floats]:
        """All candidates, best first, and their probabilities."""
        if not len(self.matches.rows):
            return self.matches.rows, np.empty(0, np.float32)
        models = dict.fromkeys(default.MODELS, model)
        lent = default.support_for(self.matches, models)
        scores = default.probabilities(self.matches, models, lent)
        order = np.argsort(-scores, kind="stable")
        return lent.rows[order], scores[order]

    def named(self, rows: Rows) -> list[tuple[Lines, str]]:
        located = ((row, *self.workspace.snapshot.locate(row)) for row in rows.tolist())
        return [(self.workspace.places[row], document.chunks[number].name) for row, document, number in located]

    def scored(self, rows: Rows) -> tuple[Question, list[Lines], list[float]]:
        best = rows[:HITS]
        places = [self.workspace.places[row] for row in best.tolist()]
        return self.question, places, self.workspace.snapshot.chars[best].tolist()


def fit(examples: Sequence[Example], off: Collection[str] = ()) -> default.Model:
    examples = [each for each in examples if len(each.matches.rows)]
    model = {"match": _fit_stage(examples, [(each.matches.rows, each.matches.signals) for each in examples], off)}
    models = dict.fromkeys(default.MODELS, model)
    gathered = [default.support_for(each.matches, models) for each in examples]
    model["support"] = _fit_stage(examples, [(each.rows, each.signals) for each in gathered], off)
    with_spans = [(each, lent) for each, lent in zip(examples, gathered, strict=True) if each.gains]
    standings = [default.standing(each.matches, models, lent) for each, lent in with_spans]
    features = [np.stack(list(each.values()), axis=1) for each in standings]
    scale = _calibrate([each for each, _ in with_spans], [lent.rows for _, lent in with_spans], features)
    return model | {"scale": named(standings[0], scale.intercept_[0], scale.coef_[0])}


def named(names: Collection[str], bias: float, weights: Floats) -> Weights:
    return {name: round(float(value), 3) for name, value in zip(["bias", *names], [bias, *weights], strict=True)}


def _share(example: Example) -> float:
    return SHARES.get(example.question.kind, MINOR_SHARE)


def _fit_stage(examples: Sequence[Example], seen: list[tuple[Rows, Signals]], off: Collection[str]) -> Weights:
    seen = [(rows, each.matches.corrected(signals)) for each, (rows, signals) in zip(examples, seen, strict=True)]
    names = [name for name in seen[0][1] if name not in off]
    tables = [(rows, np.stack([signals[name] for name in names], axis=1)) for rows, signals in seen]
    weights = np.array([_START.get(name, 0) for name in names], np.float32)
    scales = np.array([RARE.get(name, 1) for name in names], np.float32)
    for _ in range(ROUNDS):
        groups = [
            group for each, table in zip(examples, tables, strict=True) for group in _pairs(each, *table, weights)
        ]
        differences, shares = map(np.concatenate, zip(*groups, strict=True))
        signs = np.resize(np.array([1, -1], np.float32), len(shares))  # the classifier needs both classes
        model = LogisticRegression(C=FREEDOM, fit_intercept=False, solver="newton-cholesky", tol=1e-3)
        weights = model.fit(differences * scales * signs[:, None], signs, shares).coef_[0].astype(np.float32) * scales
    kept = [(each, rows, table) for each, (rows, table) in zip(examples, tables, strict=True) if each.gains]
    scale = _calibrate(
        [each for each, _, _ in kept], [rows for _, rows, _ in kept], [table @ weights[:, None] for _, _, table in kept]
    )
    return named(names, scale.intercept_[0], weights * scale.coef_[0])


def _calibrate(examples: Sequence[Example], rows: list[Rows], features: list[Floats]) -> LogisticRegression:
    needed = np.concatenate([each.needed(own) for each, own in zip(examples, rows, strict=True)])
    shares = np.repeat(list(map(_share, examples)), list(map(len, rows)))
    return LogisticRegression(solver="newton-cholesky").fit(np.concatenate(features).astype(float), needed, shares)


def _pairs(example: Example, rows: Rows, table: Floats, weights: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Differences between what should come first and what should not: once among chunks, and once among files.

    A pair counts by what swapping it would change in the measure.
    """
    snapshot, order = example.workspace.snapshot, np.argsort(-(table @ weights), kind="stable")
    sizes, is_budgeted = snapshot.chars[rows] + _OVERHEAD_CHARS, bool(example.gains) and not example.question.kind
    # The budget is in tokens, so of two needed chunks the shorter buys more. A report needs just one.
    costs = 1 if example.question.kind == REPORT else np.sqrt(sizes)
    worth = (spread(example.gains, rows) / costs)[order]
    leads = order[np.sort(np.unique(snapshot.files[rows[order]], return_index=True)[1])][:RIVAL_FILES]
    is_labelled = snapshot.among(rows[leads], example.labelled_rows)
    harm, file_share = (HARM, BUDGETED_FILE_SHARE) if is_budgeted else (0, FILE_SHARE)
    for items, gains, discounts, share, power in (
        (order, worth, 1 / (1 + (np.arange(len(order)) / READ_CHUNKS) ** 2), 1, harm),
        (leads, is_labelled.astype(float), 1 / np.log2(np.arange(len(leads)) + 2), file_share, 0),
    ):
        better, worse = np.flatnonzero(gains > 0)[:NEEDED_CHUNKS], np.flatnonzero(gains == 0)[:RIVAL_CHUNKS]
        if len(better) and len(worse):
            # A needed chunk that is far down is mostly a label that no signal could see.
            reach = gains[better] / gains.sum() / (1 + (better / (1.5 * RIVAL_CHUNKS)) ** 2)
            swaps = np.abs(discounts[better][:, None] - discounts[worse]) + 0.02
            swaps *= (sizes[items[worse]] / sizes[items[better]][:, None]) ** power
            differences = table[items[better]][:, None] - table[items[worse]]
            yield differences.reshape(-1, len(weights)), (share * _share(example) * reach[:, None] * swaps).ravel()
