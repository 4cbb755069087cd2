"""One picture for each experiment: bars for its arms, or lines along its sweep."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fgt_lsp.evaluation.catalog import Experiment
from fgt_lsp.evaluation.reporting.intervals import Estimate
from fgt_lsp.evaluation.reporting.labels import MEASURES
from fgt_lsp.evaluation.reporting.summary import Outcome, Row

_STYLES = ("o-", "x--")  # two lines often coincide


def draw(experiment: Experiment, outcome: Outcome, path: Path) -> None:
    measures = [name for name in experiment.measures if any(name in row.means for row in outcome.rows)][:2]
    figure = Figure(figsize=(5 * max(1, len(measures)), 3.4), layout="constrained")
    figure.suptitle(experiment.title)
    for place, measure in enumerate(measures, 1):
        axes = figure.add_subplot(1, len(measures), place)
        axes.spines[["top", "right"]].set_visible(False)
        if experiment.axis:
            _lines(axes, outcome.rows, measure, experiment.axis)
        else:
            shown = {row.arm.name: row.means[measure] for row in outcome.rows if measure in row.means}
            axes.bar(list(shown), [each.value for each in shown.values()], yerr=_reach(list(shown.values())), capsize=3)
            axes.set(ylabel=MEASURES[measure].label, ylim=(0, None))
    figure.savefig(path, dpi=110)


def _lines(axes: Axes, rows: Sequence[Row], measure: str, axis: str) -> None:
    """Where the first arm lies off the sweep, the lines show differences from it, whose intervals are far narrower."""
    is_relative = not rows[0].arm.series
    for series, style in zip(dict.fromkeys(row.arm.series for row in rows if row.arm.series), cycle(_STYLES)):
        own = {row.arm.x: (row.differences if is_relative else row.means) for row in rows if row.arm.series == series}
        points = {x: estimates[measure] for x, estimates in own.items() if measure in estimates}
        values = list(points.values())
        axes.errorbar(list(points), [each.value for each in values], _reach(values), fmt=style, capsize=3, label=series)
    if is_relative:
        axes.axhline(0, color="grey", linewidth=0.8)
    ticks = sorted({row.arm.x for row in rows if row.arm.series})
    label = MEASURES[measure].label + (f', less "{rows[0].arm.name}"' if is_relative else "")
    if ticks:
        axes.set(xscale="log", xlabel=axis, ylabel=label)
        axes.set_xticks(ticks, [f"{each:g}" for each in ticks])
        axes.minorticks_off()
        axes.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def _reach(estimates: Sequence[Estimate]) -> list[list[float]]:
    return [
        [0 if each.low is None else max(0, each.value - each.low) for each in estimates],
        [0 if each.high is None else max(0, each.high - each.value) for each in estimates],
    ]
