"""From trials to figures: each arm's means, its differences from the first arm, and what follows from them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fgt_lsp.evaluation.catalog import EXPERIMENTS, RIGHT, Arm, Scope
from fgt_lsp.evaluation.ledger import Entry
from fgt_lsp.evaluation.reporting import findings, intervals
from fgt_lsp.evaluation.reporting.findings import Finding
from fgt_lsp.evaluation.reporting.intervals import Estimate
from fgt_lsp.evaluation.reporting.labels import MEASURES, SHARES
from fgt_lsp.evaluation.reporting.table import Table

MIN_QUESTIONS = 10  # for a suggestion
# The measure that decides, and the sign of a gain.
SWEEPS = {RIGHT: ("right", 1), "focus": ("loss", -1), "thresholds": ("terms", 1)}


@dataclass(frozen=True)
class Row:
    """`differences` are from the first arm, on the questions that both have."""

    arm: Arm
    too_large: int
    means: dict[str, Estimate]
    differences: dict[str, Estimate]


@dataclass(frozen=True)
class Outcome:
    rows: list[Row]
    findings: list[Finding]


@dataclass(frozen=True)
class Suggestion:
    settings: Mapping[str, object]
    measure: str
    gain: Estimate


@dataclass(frozen=True)
class Summary:
    """`outdated` counts, by experiment, the trials that are left out since another version of fgt made them."""

    setup: Mapping[str, object]
    workspaces: list[str]
    outcomes: dict[str, Outcome]
    suggestions: list[Suggestion]
    outdated: Mapping[str, int]
    reads_chunks: bool


def of(entries: Sequence[Entry], scope: Scope, setup: Mapping[str, object]) -> Summary:
    """Where two experiments would change the same setting, the earlier decides."""
    outcomes, suggestions, outdated = {}, list[Suggestion](), Counter[str]()
    for name, experiment in EXPERIMENTS.items():
        arms = {arm.name: arm for arm in experiment.arms(scope)}
        own = [each for each in entries if each.experiment == name and each.arm in arms]
        outdated.update(name for each in own if each.is_outdated)
        table = Table(list(arms.values()), [each for each in own if not each.is_outdated])
        if table.arms:
            rows = [_row(arm, experiment.measures, table) for arm in table.arms]
            outcomes[name] = Outcome(rows, findings.of(name, table))
            taken = {key for each in suggestions for key in each.settings}
            suggestions += [each for each in _suggestions(name, table, scope) if taken.isdisjoint(each.settings)]
    names = [Path(each).name for each in dict.fromkeys(entry.workspace for entry in entries if not entry.is_outdated)]
    return Summary(setup, names, outcomes, suggestions, outdated, scope.reads_chunks)


def _row(arm: Arm, measures: Sequence[str], table: Table) -> Row:
    means, differences, first = {}, {}, table.arms[0]
    for measure in measures:
        label = MEASURES[measure]
        most = 1.0 if measure in SHARES or label.is_yes_or_no else math.inf
        if own := list(table.values(arm.name, measure).values()):
            means[measure] = (intervals.share if label.is_yes_or_no else intervals.mean)(own).within(0, most)
        if arm is not first and (gains := table.gains(arm.name, first.name, measure)):
            differences[measure] = intervals.mean(gains).within(-most, most)
    return Row(arm, sum(each.arm == arm.name and not each.fits for each in table.entries), means, differences)


def _suggestions(name: str, table: Table, scope: Scope) -> list[Suggestion]:
    """The best arm of a sweep, if it beats the present settings by more than chance explains among so many arms.

    What is best for reading chunks says nothing about reading the evidence.
    """
    if name not in SWEEPS or (table.arms[0].selection and not scope.reads_chunks):
        return []
    (measure, sign), swept = SWEEPS[name], [arm for arm in table.arms if arm.settings]
    better = [
        Suggestion(arm.settings, measure, intervals.mean(gains))
        for arm in swept
        if len(gains := table.gains(arm.name, "yours", measure)) >= MIN_QUESTIONS
        and intervals.mean(gains, tries=len(swept)).sign == sign
    ]
    return sorted(better, key=lambda each: -sign * each.gain.value)[:1]
