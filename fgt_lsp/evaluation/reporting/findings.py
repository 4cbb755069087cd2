"""The figures of an experiment that no table of means shows: those that the paper reports, and their like."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import fmean, linear_regression

from fgt_lsp.evaluation.catalog import RIGHT
from fgt_lsp.evaluation.questions import KINDS
from fgt_lsp.evaluation.reporting import intervals
from fgt_lsp.evaluation.reporting.intervals import Estimate
from fgt_lsp.evaluation.reporting.labels import MEASURES
from fgt_lsp.evaluation.reporting.table import Table


@dataclass(frozen=True)
class Finding:
    label: str
    value: Estimate | int
    form: str = ".2f"


def of(experiment: str, table: Table) -> list[Finding]:
    return list(_FINDERS[experiment](table)) if experiment in _FINDERS else []


def _ratio(label: str, paired: list[tuple[float, float]]) -> Iterator[Finding]:
    if paired and (estimate := intervals.ratio(paired)):
        yield Finding(label, estimate)


def _right(table: Table) -> Iterator[Finding]:
    yours = [each for each in table.entries if each.arm == "yours" and "right" in each.values]
    for label, kind in (("Right", None), *((f"Right, of the kind {kind}", kind) for kind in KINDS)):
        if marks := [each.values["right"] for each in yours if kind in (None, each.kind)]:
            yield Finding(label, intervals.share(marks), ".0%")
    if gains := table.gains("yours", "no focus", "right"):
        yield Finding("Right only with focus", sum(gain > 0 for gain in gains))
        yield Finding("Right only without focus", sum(gain < 0 for gain in gains))


def _answers(table: Table) -> Iterator[Finding]:
    yield from _ratio("Terms found, in times those with BM25", table.pairs("chunks", "BM25", "terms"))
    details = [each.details for each in table.entries if each.arm == "yours"]
    yield Finding("Sentences", sum(each.get("sentences", 0) for each in details))
    yield Finding("Sentences with a citation", sum(len(each.get("citations", ())) for each in details))


def _context(table: Table) -> Iterator[Finding]:
    yield from _ratio("Selected tokens, as a share of the full context's", table.pairs("selected", "full", "tokens"))
    yield from _ratio("The paper's score, in times the full context's", table.pairs("selected", "full", "score"))
    if scores := table.gains("selected", "full", "score"):
        yield Finding("The paper's score: selection wins or ties", intervals.share([g >= 0 for g in scores]), ".0%")
    if paired := table.pairs("selected", "full", "terms"):
        yield Finding("Terms found: selection wins", sum(ours > theirs for ours, theirs in paired))
        yield Finding("Terms found: ties above zero", sum(ours == theirs > 0 for ours, theirs in paired))
        yield Finding("Terms found: ties at zero", sum(ours == theirs == 0 for ours, theirs in paired))
        yield Finding("Terms found: selection loses", sum(ours < theirs for ours, theirs in paired))


def _levels(table: Table) -> Iterator[Finding]:
    """A slope for each question that fits two levels or more. The paper gives its score's as a share."""
    for measure in ("terms", "loss", "score"):
        label, _, form, _ = MEASURES[measure]
        for series in ("full", "selected"):
            points: dict[str, dict[float, float]] = defaultdict(dict)
            for arm in (arm for arm in table.arms if arm.series == series):
                for question, value in table.values(arm.name, measure).items():
                    points[question][math.log2(arm.level)] = value
            lines = [own for own in points.values() if len(own) > 1]
            slopes = [linear_regression(list(own), list(own.values())).slope for own in lines]
            if slopes and measure == "score":
                usual = fmean(value for own in lines for value in own.values()) or 1
                slopes, form = [slope / usual for slope in slopes], ".1%"
            if slopes:
                yield Finding(f"{label}, change per doubling: {series}", intervals.mean(slopes), f"+{form}")


def _signals(table: Table) -> Iterator[Finding]:
    for arm in table.arms[1:]:
        paired = table.pairs(arm.name, table.arms[0].name, "files")
        yield from _ratio(f"File NDCG@10, as a share of the combined: {arm.name}", paired)


def _repeats(table: Table) -> Iterator[Finding]:
    runs = [table.values(arm.name, "score") for arm in table.arms]
    by_question = [[run[question] for run in runs] for question in runs[0] if all(question in run for run in runs)]
    if spreads := [(max(own) - min(own)) / fmean(own) for own in by_question if any(own)]:
        spread = intervals.mean(spreads).within(0, math.inf)
        yield Finding("The paper's score: its range over the runs, as a share of its mean", spread, ".0%")


_FINDERS: dict[str, Callable[[Table], Iterator[Finding]]] = {
    RIGHT: _right,
    "answers": _answers,
    "context": _context,
    "levels": _levels,
    "signals": _signals,
    "repeats": _repeats,
}
