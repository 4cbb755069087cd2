"""A summary as JSON, and as Markdown with plots."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fgt_lsp.answering.rendering import markup
from fgt_lsp.evaluation.catalog import EXPERIMENTS, RIGHT
from fgt_lsp.evaluation.ledger import PIPELINE
from fgt_lsp.evaluation.reporting import plots
from fgt_lsp.evaluation.reporting.findings import Finding
from fgt_lsp.evaluation.reporting.intervals import Estimate
from fgt_lsp.evaluation.reporting.labels import MEASURES
from fgt_lsp.evaluation.reporting.summary import MIN_QUESTIONS, SWEEPS, Outcome, Summary

MARKDOWN, JSON = "report.md", "report.json"


def write(summary: Summary, folder: Path) -> None:
    _set_aside(folder)
    for name, outcome in summary.outcomes.items():
        plots.draw(EXPERIMENTS[name], outcome, folder / f"{name}.png")
    (folder / JSON).write_bytes(json.dumps(to_json(summary), indent=1).encode())
    (folder / MARKDOWN).write_bytes(("\n\n".join(_blocks(summary)) + "\n").encode(errors="replace"))


def _set_aside(folder: Path) -> None:
    """Another version's report cannot be made again, so it moves to a folder of its own."""
    made_by = PIPELINE
    with suppress(OSError, ValueError, AttributeError, TypeError):
        made_by = re.sub(r"\W", "", str(json.loads((folder / JSON).read_bytes()).get("pipeline", 1)))
    if made_by != PIPELINE:
        (kept := folder / f"pipeline-{made_by}").mkdir(exist_ok=True)
        for name in (*(f"{each}.png" for each in EXPERIMENTS), MARKDOWN, JSON):
            with suppress(FileNotFoundError):
                (folder / name).replace(kept / name)


def to_json(summary: Summary) -> dict[str, Any]:
    def plain(estimates: Mapping[str, Estimate | int]) -> dict[str, object]:
        return {name: each if isinstance(each, int) else each._asdict() for name, each in estimates.items()}

    experiments = {
        name: {
            "arms": {
                row.arm.name: {
                    "means": plain(row.means),
                    "differences": plain(row.differences),
                    "tooLarge": row.too_large,
                }
                for row in outcome.rows
            },
            "findings": plain({each.label: each.value for each in outcome.findings}),
        }
        for name, outcome in summary.outcomes.items()
    }
    suggested = {name: value for each in summary.suggestions for name, value in each.settings.items()}
    return {
        "setup": summary.setup,
        "workspaces": summary.workspaces,
        "experiments": experiments,
        "suggested": suggested,
        "pipeline": PIPELINE,
        "outdated": dict(summary.outdated),
    }


def advice(summary: Summary) -> list[str]:
    lines = [
        f"Set {' and '.join(f'`{name} = {json.dumps(value)}`' for name, value in each.settings.items())}: "
        f"{MEASURES[each.measure].label.lower()} {_figure(each.gain, '+' + MEASURES[each.measure].form)}."
        for each in summary.suggestions
    ]
    if not summary.outcomes.keys() & SWEEPS.keys():
        return ["Run `right`, `focus` or `thresholds` to get settings suggested."]
    if not (lines or summary.outcomes.keys() & {RIGHT, "focus"} or summary.reads_chunks):
        return ['A threshold is suggested only with `reads = "chunks"`; run `right` or `focus` for other settings.']
    return lines or [
        f"Keep your settings. A change has to win beyond chance, on {MIN_QUESTIONS} questions or more, and none did."
    ]


def left_out(summary: Summary) -> list[str]:
    if not summary.outdated:
        return []
    return [
        f"Trials that another version of fgt made are left out: {sum(summary.outdated.values()):,}. They stay in "
        f"`trials.jsonl`; run {', '.join(f'`{name}`' for name in summary.outdated)} on their questions to renew them."
    ]


def finding(each: Finding) -> str:
    return f"{each.label}: {each.value if isinstance(each.value, int) else _figure(each.value, each.form)}"


def _blocks(summary: Summary) -> Iterator[str]:
    yield f"# Experiments on {', '.join(map(markup.code, summary.workspaces)) or 'nothing'}"
    yield ", ".join(markup.code(f"{name} = {json.dumps(value)}") for name, value in summary.setup.items())
    yield "Each figure is a mean over questions, with its 95% interval. Each answer is in `trials.jsonl`."
    yield from left_out(summary)
    yield "## Suggested settings"
    yield from advice(summary)
    for name, outcome in summary.outcomes.items():
        yield from (f"## {EXPERIMENTS[name].title}", EXPERIMENTS[name].about)
        yield from _tables(EXPERIMENTS[name].measures, outcome)
        if outcome.findings:
            yield "\n".join(f"- {finding(each)}" for each in outcome.findings)
        yield f"![{EXPERIMENTS[name].title}]({name}.png)"
    shown = {measure for outcome in summary.outcomes.values() for row in outcome.rows for measure in row.means}
    yield "## Measures"
    yield "\n".join(f"- **{each.label}**: {each.meaning}." for name, each in MEASURES.items() if name in shown)


def _tables(measures: Sequence[str], outcome: Outcome) -> Iterator[str]:
    shown = {name: MEASURES[name] for name in measures if any(name in row.means for row in outcome.rows)}
    labels = [each.label for each in shown.values()]
    means = [
        [row.arm.name, str(max((each.questions for each in row.means.values()), default=0))]
        + [_figure(row.means.get(name), each.form) for name, each in shown.items()]
        for row in outcome.rows
    ]
    yield _table(["", "Questions", *labels], means)
    if too_large := [f"{row.too_large} for {row.arm.name}" for row in outcome.rows if row.too_large]:
        yield f"Questions whose context did not fit, and which were not run: {'; '.join(too_large)}."
    differences = [
        [
            row.arm.name,
            *(_figure(row.differences.get(name), f"+{each.form}", bold=True) for name, each in shown.items()),
        ]
        for row in outcome.rows
        if row.differences
    ]
    if differences:
        yield f'Less "{outcome.rows[0].arm.name}", question by question. In bold, the interval excludes zero.'
        yield _table(["", *labels], differences)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _figure(estimate: Estimate | None, form: str, *, bold: bool = False) -> str:
    if estimate is None:
        return ""
    value = f"**{estimate.value:{form}}**" if bold and estimate.sign else f"{estimate.value:{form}}"
    return value if estimate.low is None else f"{value} ({estimate.low:{form}} to {estimate.high:{form}})"
