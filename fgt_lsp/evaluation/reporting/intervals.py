"""Means with 95% intervals. Arms are compared question by question, since questions differ far more than arms."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from scipy import stats

RESAMPLES = 2000


class Estimate(NamedTuple):
    """One value has no interval."""

    value: float
    low: float | None
    high: float | None
    questions: int

    @property
    def sign(self) -> int:
        """0 unless the interval lies on one side of zero."""
        return 0 if self.low is None or self.high is None else (self.low > 0) - (self.high < 0)

    def within(self, least: float, most: float) -> "Estimate":
        """With few questions, an interval reaches past what the measure can be."""
        if self.low is None or self.high is None:
            return self
        return self._replace(low=max(least, self.low), high=min(most, self.high))


def mean(values: Sequence[float], tries: int = 1) -> Estimate:
    """By Student's t. For the best of several `tries`, the interval widens by Bonferroni's rule."""
    middle, count = fmean(values), len(values)
    if count < 2:
        return Estimate(middle, None, None, count)
    reach = float(stats.t.ppf(1 - 0.025 / tries, count - 1)) * stdev(values) / count**0.5
    return Estimate(middle, middle - reach, middle + reach, count)


def share(values: Sequence[float]) -> Estimate:
    """Of values that are 0 or 1, by Wilson's interval, which is not empty when none is 1."""
    interval = stats.binomtest(round(sum(values)), len(values)).proportion_ci(method="wilson")
    return Estimate(fmean(values), float(interval.low), float(interval.high), len(values))


def ratio(paired: Sequence[tuple[float, float]]) -> Estimate | None:
    """Of the two means, by resampling the questions. None if the second is 0."""
    values = np.array(paired, float)
    ours, theirs = values.sum(axis=0)
    if not theirs:
        return None
    sums = values[np.random.default_rng(0).integers(len(values), size=(RESAMPLES, len(values)))].sum(axis=1)
    ratios = np.divide(sums[:, 0], sums[:, 1], out=np.full(RESAMPLES, np.inf), where=sums[:, 1] != 0)
    low, high = np.quantile(ratios, [0.025, 0.975], method="nearest").tolist()
    if len(values) < 2 or high == np.inf:
        return Estimate(float(ours / theirs), None, None, len(values))
    return Estimate(float(ours / theirs), low, high, len(values))
