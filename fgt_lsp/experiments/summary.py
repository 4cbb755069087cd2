"""From trials to figures: each arm's means, its differences from the first arm, and what follows from them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, linear_regression
from typing import NamedTuple

from fgt_lsp.experiments import intervals
from fgt_lsp.experiments.catalog import EXPERIMENTS, Arm, Scope
from fgt_lsp.experiments.intervals import Estimate
from fgt_lsp.experiments.ledger import Entry

MIN_QUESTIONS = 10  # for a suggestion


class Measure(NamedTuple):
    label: str
    meaning: str
    form: str = ".2f"
    is_yes_or_no: bool = False


MEASURES = {
    "terms": Measure("Terms found", "the share of the question's terms that the answer has"),
    "loss": Measure("Loss", "in nats a token, on the first 128 tokens of the reference answer; lower is better", ".4f"),
    "score": Measure("Paper's score", "the answer's characters, and ten for each term found", ".0f"),
    "tokens": Measure("Tokens", "in the prompt", ".0f"),
    "seconds": Measure("Seconds", "to the first token, where the prompt was not in the cache", ".1f"),
    "spans": Measure("Lines read", "the share of the labelled definitions that the prompt has"),
    "files": Measure("File NDCG@10", "how early the labelled files come in the ranking"),
    "recall": Measure("Span recall", "the share of the labelled definitions in the ranking's first 2,048 tokens"),
    "cited": Measure("Cited", "the share of an answer's sentences that have a citation"),
    "copied": Measure("Copied", "the share of an answer's runs of eight words that stand in the prompt's code"),
    "invented": Measure("Invented", "answers with a name that is in no file, by a plain list of words", ".1%", True),
    "unmarked": Measure("Unmarked", "answers with such a name that is not marked as unverified", ".1%", True),
    "loops": Measure("Loops", "answers that show a sentence twice, or eight words four times", ".1%", True),
    "stopped": Measure("Loop stopped", "answers that were ended because they began to repeat", ".1%", True),
    "cut": Measure("Cut off", "answers that reached `max_new_tokens`", ".1%", True),
    "refused": Measure("Refused", "questions on which nothing was found, so that no model was asked", ".1%", True),
    "denies": Measure("Says so", "answers whose first sentence has a word of denial", ".1%", True),
}
_SHARES = ("terms", "spans", "files", "recall", "cited", "copied")

Values = dict[str, dict[str, dict[str, float]]]  # by arm, measure and question


@dataclass(frozen=True)
class Row:
    """`differences` are from the first arm, on the questions that both have."""

    arm: Arm
    too_large: int
    means: dict[str, Estimate]
    differences: dict[str, Estimate]


@dataclass(frozen=True)
class Finding:
    label: str
    value: Estimate | int
    form: str = ".2f"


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
    setup: Mapping[str, object]
    workspaces: list[str]
    outcomes: dict[str, Outcome]
    suggestions: list[Suggestion]


def of(entries: Sequence[Entry], scope: Scope, setup: Mapping[str, object]) -> Summary:
    outcomes, suggestions = {}, []
    for name, experiment in EXPERIMENTS.items():
        own = [each for each in entries if each.experiment == name]
        if not (arms := [arm for arm in experiment.arms(scope) if any(each.arm == arm.name for each in own)]):
            continue
        values: Values = defaultdict(lambda: defaultdict(dict))
        for entry in own:
            for measure, value in entry.values.items():
                values[entry.arm][measure][f"{entry.workspace} {entry.question}"] = value
        rows = [_row(arm, arms[0], experiment.measures, values, own) for arm in arms]
        outcomes[name] = Outcome(rows, list(_findings(name, arms, values, own)))
        suggestions += _suggestions(name, arms, values, scope)
    names = [Path(each).name for each in dict.fromkeys(entry.workspace for entry in entries)]
    return Summary(setup, names, outcomes, suggestions)


def _row(arm: Arm, first: Arm, measures: Sequence[str], values: Values, entries: Sequence[Entry]) -> Row:
    means, differences = {}, {}
    for measure in measures:
        if own := list(values[arm.name][measure].values()):
            mean = (intervals.share if MEASURES[measure].is_yes_or_no else intervals.mean)(own)
            most = 1.0 if measure in _SHARES else math.inf
            means[measure] = mean._replace(low=mean.low and max(0.0, mean.low), high=mean.high and min(most, mean.high))
        if arm is not first and (gains := _gains(values, arm.name, first.name, measure)):
            differences[measure] = intervals.mean(gains)
    return Row(arm, sum(each.arm == arm.name and not each.fits for each in entries), means, differences)


def _gains(values: Values, arm: str, over: str, measure: str) -> list[float]:
    return [ours - theirs for ours, theirs in intervals.pairs(values[arm][measure], values[over][measure])]


def _findings(name: str, arms: Sequence[Arm], values: Values, entries: Sequence[Entry]) -> Iterator[Finding]:
    def ratio(label: str, arm: str, over: str, measure: str) -> Iterator[Finding]:
        paired = intervals.pairs(values[arm][measure], values[over][measure])
        if paired and (estimate := intervals.ratio(paired)):
            yield Finding(label, estimate)

    if name == "answers":
        yield from ratio("Terms found, in times those with BM25", "yours", "BM25", "terms")
        details = [each.details for each in entries if each.arm == "yours"]
        yield Finding("Sentences", sum(each.get("sentences", 0) for each in details))
        yield Finding("Sentences with a citation", sum(len(each.get("citations", ())) for each in details))
    elif name == "context":
        yield from ratio("Selected tokens, as a share of the full context's", "selected", "full", "tokens")
        yield from ratio("The paper's score, in times the full context's", "selected", "full", "score")
        paired = intervals.pairs(values["selected"]["terms"], values["full"]["terms"])
        yield Finding("Terms found: selection wins", sum(ours > theirs for ours, theirs in paired))
        yield Finding("Terms found: ties above zero", sum(ours == theirs > 0 for ours, theirs in paired))
        yield Finding("Terms found: ties at zero", sum(ours == theirs == 0 for ours, theirs in paired))
        yield Finding("Terms found: selection loses", sum(ours < theirs for ours, theirs in paired))
        if scores := _gains(values, "selected", "full", "score"):
            yield Finding(
                "The paper's score: selection wins or ties", intervals.share([each >= 0 for each in scores]), ".0%"
            )
    elif name == "levels":
        for measure in ("terms", "loss", "score"):
            for series in ("full", "selected"):
                if slopes := _slopes([arm for arm in arms if arm.series == series], values, measure):
                    label, _, form, _ = MEASURES[measure]
                    yield Finding(f"{label}, change per doubling: {series}", intervals.mean(slopes), f"+{form}")
    elif name == "signals":
        for arm in arms[1:]:
            yield from ratio(f"File NDCG@10, as a share of the combined: {arm.name}", arm.name, arms[0].name, "files")
    elif name == "repeats":
        runs = [values[arm.name]["score"] for arm in arms]
        by_question = [[run[question] for run in runs] for question in runs[0] if all(question in run for run in runs)]
        if spreads := [(max(own) - min(own)) / fmean(own) for own in by_question if any(own)]:
            yield Finding(
                "The paper's score: its range over the runs, as a share of its mean", intervals.mean(spreads), ".0%"
            )


def _slopes(arms: Sequence[Arm], values: Values, measure: str) -> list[float]:
    """One for each question that fits two levels or more."""
    points: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for arm in arms:
        for question, value in values[arm.name][measure].items():
            points[question].append((math.log2(arm.level), value))
    return [
        linear_regression([x for x, _ in own], [y for _, y in own]).slope for own in points.values() if len(own) > 1
    ]


def _suggestions(name: str, arms: Sequence[Arm], values: Values, scope: Scope) -> list[Suggestion]:
    """The best arm of a sweep, if it beats the present settings by more than chance explains among so many arms."""
    if name == "focus":
        present = {"focus": scope.settings.focus, "focus_mode": scope.settings.focus_mode}
        measure, sign, base = "loss", -1, next((arm for arm in arms if arm.settings == present), arms[0])
    elif name == "thresholds":
        measure, sign, base = "terms", 1, arms[0]
    else:
        return []
    better = [
        Suggestion(arm.settings, measure, intervals.mean(gains))
        for arm in arms
        if len(gains := _gains(values, arm.name, base.name, measure)) >= MIN_QUESTIONS
        and intervals.mean(gains, tries=len(arms) - 1).sign == sign
    ]
    return sorted(better, key=lambda each: -sign * each.gain.value)[:1]
