"""A mean with its uncertainty, from repeated splits or from one split's test rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

LEVEL = 0.95
ROUNDING = 1e-9
FEW_SPLITS = 5  # fewer say too little of their own spread


@dataclass(frozen=True)
class Estimate:
    """Student's t around `mean`. The standard error is NaN where nothing measures it."""

    mean: float
    error: float
    degrees: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.compute_bounds((1 + LEVEL) / 2)

    def compute_bounds(self, confidence: float) -> tuple[float, float]:
        """Return the lower and the upper one-sided bound of that confidence."""
        return self.mean - self.reach(confidence), self.mean + self.negate().reach(confidence)

    def negate(self) -> "Estimate":
        return Estimate(-self.mean, self.error, self.degrees)

    def reach(self, confidence: float = (1 + LEVEL) / 2) -> float:
        """How far the lower bound of that confidence lies below the mean."""
        return float(self.error * special.stdtrit(self.degrees, confidence))

    @property
    def p_value(self) -> float:
        """Two-sided, against a true mean of 0."""
        if self.error == 0:
            return float(self.mean == 0)
        return float(2 * stats.t.sf(abs(self.mean) / self.error, self.degrees))

    def chance_within(self, margin: float) -> float:
        """The posterior probability, under a flat prior, that the true mean is within ±margin."""
        if self.error == 0:
            return float(abs(self.mean) <= margin)
        below = stats.t.cdf([-margin, margin], self.degrees, self.mean, self.error)
        return float(below[1] - below[0])


def tied_or_lead(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a - b, where a difference that is only rounding counts as a tie."""
    return np.where(np.isclose(a, b, rtol=ROUNDING, atol=0), 0.0, a - b)


def over_splits(values: ArrayLike, overlap: float) -> Estimate:
    """Nadeau and Bengio's corrected t: splits share rows, so the variance of their mean is
    s² (1/J + overlap), not s²/J. The protocol says what the overlap is."""
    return _inflated(values, overlap)


def next_split(values: ArrayLike) -> Estimate:
    """Where the value of one more split would fall."""
    return _inflated(values, 1.0)


def over_independent(values: ArrayLike) -> Estimate:
    return _inflated(values, 0.0)


def jackknife(whole: float, without_each_block: np.ndarray) -> Estimate:
    blocks = len(without_each_block)
    return Estimate(whole, float(np.sqrt((blocks - 1) * without_each_block.var())), blocks - 1)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjusted p-values. statsmodels gives the same, but collects garbage on every call."""
    p_values = np.nan_to_num(np.asarray(p_values, float), nan=1)
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _inflated(values: ArrayLike, extra: float) -> Estimate:
    sample = np.asarray(values, float)
    sample = sample[np.isfinite(sample)]
    if len(sample) < 2:
        return Estimate(float(sample[0]) if len(sample) else np.nan, np.nan, 1)
    error = np.sqrt(sample.var(ddof=1) * (1 / len(sample) + extra))
    return Estimate(float(sample.mean()), float(error), len(sample) - 1)
