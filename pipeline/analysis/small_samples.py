"""Confidence bounds for a mean that few units determine, after Learned-Miller and Thomas (2019).

The lower bound is a quantile of the Bayesian bootstrap of the units and one adverse
pseudo-observation. For 0/1 values it gives the exact McNemar test and Clopper and Pearson's bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from pipeline.analysis.estimates import LEVEL, Estimate
from pipeline.data.features import Floats

MAX_EXPLICIT_UNITS = 1000  # the others are represented by their mean and variance


@dataclass(frozen=True)
class PseudoObservationTest:
    """A one-sided test of a mean, `counts @ contributions`.

    Each entry stands for `counts` units. A unit's contribution is its value times its share, and
    the shares of all units add up to 1. The pseudo-observation contributes `-adverse_size`.
    """

    contributions: Floats
    shares: Floats
    counts: Floats
    adverse_size: float
    adverse_share: float

    @classmethod
    def from_units(
        cls, contributions: Floats, shares: Floats, adverse_size: float
    ) -> "PseudoObservationTest":
        adverse_share = 1 / np.count_nonzero(shares)
        counts = np.ones(len(shares))
        if len(shares) > MAX_EXPLICIT_UNITS:
            contributions, shares, counts = _pool_small_units(contributions, shares)
        return cls(contributions, shares, counts, adverse_size, adverse_share)

    def negate(self) -> "PseudoObservationTest":
        return PseudoObservationTest(
            -self.contributions, self.shares, self.counts, self.adverse_size, self.adverse_share
        )

    def compute_p_value(self, null_mean: float) -> float:
        """Return the p-value against a true mean of at most `null_mean`.

        It is the probability that the deviations from `null_mean`, each with an exponential weight,
        have a negative sum. The gains and the losses are each fitted by a gamma distribution,
        which is exact if they have one size each.
        """
        adverse_deviation = -self.adverse_size - null_mean * self.adverse_share
        deviations = np.append(self.contributions - null_mean * self.shares, adverse_deviation)
        deviations /= self.adverse_size  # errors may have any magnitude
        counts = np.append(self.counts, 1)
        gains = deviations.clip(min=0)
        losses = gains - deviations
        gain_variance = counts @ gains**2
        loss_variance = counts @ losses**2
        if loss_variance == 0:
            return 0.0

        # The losses determine the tail, so their fit matches the skewness instead of the mean.
        loss_scale = counts @ losses**3 / loss_variance
        loss_shape = loss_variance / loss_scale**2
        gain_mean = counts @ deviations + loss_shape * loss_scale
        if gain_mean <= 0 or gain_variance == 0:
            return 1.0
        gain_scale = gain_variance / gain_mean
        threshold = loss_scale / (loss_scale + gain_scale)
        return float(special.betainc(gain_mean / gain_scale, loss_shape, threshold))

    def find_lower_bound(self, confidence: float, at_most: float) -> float:
        """Return the lower confidence bound of the mean, or `at_most` if that is lower."""

        def compute_excess(null_mean: float) -> float:
            return self.compute_p_value(null_mean) - (1 - confidence)

        if compute_excess(at_most) <= 0:
            return at_most
        step = self.adverse_size
        while compute_excess(at_most - step) > 0:
            step *= 4
        tolerance = 1e-9 * self.adverse_size
        return float(optimize.brentq(compute_excess, at_most - step, at_most, xtol=tolerance))


def _pool_small_units(contributions: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Replace all but the largest units by two entries with their mean and variance."""
    sizes = np.abs(contributions) / (np.abs(contributions).max() or 1) + shares / shares.max()
    is_explicit = np.zeros(len(sizes), bool)
    is_explicit[np.argpartition(sizes, -MAX_EXPLICIT_UNITS)[-MAX_EXPLICIT_UNITS:]] = True
    pooled = contributions[~is_explicit]
    return (
        np.append(contributions[is_explicit], pooled.mean() + pooled.std() * np.array([-1, 1])),
        np.append(shares[is_explicit], [shares[~is_explicit].mean()] * 2),
        np.append(np.ones(MAX_EXPLICIT_UNITS), [len(pooled) / 2] * 2),
    )


@dataclass(frozen=True)
class SmallSampleEstimate(Estimate):
    """The most conservative of Student's t and the `tests`. Its interval is not symmetric."""

    tests: Sequence[PseudoObservationTest]
    max_magnitude: float  # of the true mean
    is_exact: bool  # then Student's t has no part in it

    def negate(self) -> "SmallSampleEstimate":
        tests = [test.negate() for test in self.tests]
        return SmallSampleEstimate(
            -self.mean, self.error, self.degrees, tests, self.max_magnitude, self.is_exact
        )

    def reach(self, confidence: float = (1 + LEVEL) / 2) -> float:
        bound = self.mean if self.is_exact else self.mean - super().reach(confidence)
        for test in self.tests:
            bound = test.find_lower_bound(confidence, at_most=bound)
        return self.mean - max(bound, -self.max_magnitude)

    @property
    def p_value(self) -> float:
        positive = self if self.mean >= 0 else self.negate()
        p_value = min(2 * positive._compute_one_sided_p_value(0), 1)
        return p_value if self.is_exact else max(p_value, super().p_value)

    def chance_within(self, margin: float) -> float:
        outside = sum(side._compute_one_sided_p_value(-margin) for side in (self, self.negate()))
        return min(max(1 - outside, 0), super().chance_within(margin))

    def _compute_one_sided_p_value(self, null_mean: float) -> float:
        return max(test.compute_p_value(null_mean) for test in self.tests)
