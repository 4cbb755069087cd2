"""The trials of one experiment, by arm, measure and question."""

from collections import defaultdict
from collections.abc import Sequence

from fgt_lsp.evaluation.catalog import Arm
from fgt_lsp.evaluation.ledger import Entry


class Table:
    """`arms` are those that have trials. Two arms are compared on the questions that both have."""

    def __init__(self, arms: Sequence[Arm], entries: Sequence[Entry]) -> None:
        self.arms = [arm for arm in arms if any(each.arm == arm.name for each in entries)]
        self.entries = entries
        self._values: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        for entry in entries:
            for measure, value in entry.values.items():
                self._values[entry.arm, measure][f"{entry.workspace} {entry.question}"] = value

    def values(self, arm: str, measure: str) -> dict[str, float]:
        """By question."""
        return self._values[arm, measure]

    def pairs(self, arm: str, over: str, measure: str) -> list[tuple[float, float]]:
        ours, theirs = self.values(arm, measure), self.values(over, measure)
        return [(ours[question], theirs[question]) for question in sorted(ours.keys() & theirs.keys())]

    def gains(self, arm: str, over: str, measure: str) -> list[float]:
        return [ours - theirs for ours, theirs in self.pairs(arm, over, measure)]
