"""What one protocol's test results say of each model and each difference. Arrays only.

The constants here are set by `make bench ARGS=calibration`, which must be run after any change.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pipeline.analysis.estimates import FEW_SPLITS, ROUNDING, Estimate, over_splits, tied_or_lead
from pipeline.analysis.spread import Spread
from pipeline.data.features import Floats
from pipeline.metrics import Metric
from pipeline.metrics.formulas import Area

# The rows' variance is raised by these factors, since one split's test rows train the others.
DIFFERENCE_INFLATION = 1.1
SKEWED_INFLATION = 1.3  # for a model's own score, and for differences in AUC, log loss and the like
ONE_ROUND_INFLATION = 1.15  # more, until a second round has averaged out the luck of the splits
THE_SAME = 1e-6


@dataclass
class Evidence:
    metric: Metric
    scores: Floats  # (splits, models): higher is better, and NaN where a model has no result
    spreads: list[Spread]  # for each split
    tested: list[np.ndarray]  # each split's test rows
    overlap: float
    rotates: bool
    is_refitted: bool = True  # whether one split's test rows train the others
    _differences: dict[tuple[int, int], Estimate] = field(default_factory=dict)

    @property
    def n_models(self) -> int:
        return self.scores.shape[1]

    def of(self, model: int | np.ndarray, unseen_rows: int = 2) -> Estimate:
        """The mean score of a model, or of one model for each split. Its variance allows for some
        unseen rows, since no errors on a few rows do not show that there are none."""
        picks = np.broadcast_to(model, len(self.scores))
        values = self.scores[np.arange(len(picks)), picks]
        picked = list(zip(self.spreads, picks, strict=True))
        influences = [spread.influence[k] for spread, k in picked]
        floors = [unseen_rows * spread.one_row[k] ** 2 for spread, k in picked]
        inflation = SKEWED_INFLATION if self.is_refitted else 1
        by_rows = self._by_rows(values, influences, floors, inflation)

        by_splits = over_splits(values, self.overlap)
        if by_splits.degrees + 1 < FEW_SPLITS and np.isfinite(by_rows.error):
            # Its t would be so heavy that two splits said far less than one.
            by_splits = replace(by_splits, degrees=by_rows.degrees)
        return _wider(by_splits, by_rows)

    def interval_of(self, model: int | np.ndarray) -> tuple[float, float]:
        estimate = self.of(model)
        measured = np.minimum(self.of(model, unseen_rows=0).reach(), estimate.reach())
        unseen = np.sqrt(estimate.reach() ** 2 - measured**2)

        tilt = _tilt(estimate.mean, measured, self.metric.range)
        low = estimate.mean - np.hypot(measured / tilt, unseen)
        high = estimate.mean + np.hypot(measured * tilt, unseen)

        lowest, highest = self.metric.range
        return float(np.maximum(low, lowest)), float(np.minimum(high, highest))

    def of_one_split(self, model: int) -> Estimate:
        """The model's first score, as if it were its only one."""
        first = int(np.argmax(np.isfinite(self.scores[:, model])))
        only = slice(first, first + 1)
        parts = self.scores[only], self.spreads[only], self.tested[only]
        return Evidence(self.metric, *parts, self.overlap, self.rotates).of(model)

    def difference(self, a: int, b: int) -> Estimate:
        """a - b, paired on the splits that both have."""
        if (a, b) not in self._differences:
            found = self._differences[a, b] = self._difference(a, b)
            self._differences[b, a] = found.negate()
        return self._differences[a, b]

    def covariance(self) -> Floats:
        """How the models' mean scores would vary together, on other rows."""
        if len(self.scores) > 1 and (self.metric.hinges_on_one_row or not self.rotates):
            return np.nan_to_num(pd.DataFrame(self.scores).cov().to_numpy()) / len(self.scores)
        influences = [np.nan_to_num(spread.influence) for spread in self.spreads]
        on_one_split = np.mean([each @ each.T for each in influences], axis=0)
        return self._inflation() * on_one_split / _test_sets(self.tested)

    def narrowing(self, repeats: int) -> float:
        """How wide the intervals of differences would be with that many repeats, as a share."""
        if self.rotates and not self.metric.hinges_on_one_row:
            sets_in_table = 1 + 1 / self.overlap
            return float(np.sqrt(_test_sets(self.tested) / min(repeats, sets_in_table)))
        now, then = (
            Estimate(0, np.sqrt(1 / count + self.overlap), max(count - 1, 1)).reach()
            for count in (len(self.scores), repeats)
        )
        return then / now

    def _difference(self, a: int, b: int) -> Estimate:
        values = tied_or_lead(self.scores[:, a], self.scores[:, b])
        influences = [spread.influence[a] - spread.influence[b] for spread in self.spreads]
        floors = [_one_more_row(spread, a, b) for spread in self.spreads]
        by_rows = self._by_rows(values, influences, floors, self._inflation())
        if self.rotates and np.isfinite(by_rows.error):
            return by_rows
        return _wider(over_splits(values, self.overlap), by_rows)

    def _inflation(self) -> float:
        """Of the variance of a difference."""
        if not self.is_refitted:
            return 1
        inflation = SKEWED_INFLATION if self.metric.needs != "labels" else DIFFERENCE_INFLATION
        if len(self.tested) < 2 * _test_sets(self.tested) - 0.5:
            inflation *= ONE_ROUND_INFLATION
        return inflation

    def _by_rows(
        self, values: Floats, influences: list[Floats], floors: list[float], inflation: float
    ) -> Estimate:
        """After Bayle and others (2020): a split's variance, over the number of test sets that the
        tested rows would fill. Testing a row again earns nothing."""
        used = np.flatnonzero(np.isfinite(values))
        mean = float(values[used].mean()) if len(used) else np.nan
        measured = [k for k in used if np.isfinite(influences[k]).all()]
        if self.metric.hinges_on_one_row or not measured:
            return Estimate(mean, np.nan, 1)
        sets = _test_sets([self.tested[k] for k in used])
        variance = np.mean([(influences[k] ** 2).sum() for k in measured])
        floor = np.mean([floors[k] for k in measured]) / sets
        degrees = sets * (np.mean([self.spreads[k].units for k in measured]) - 1)
        if fourth_powers := np.mean([((influences[k] ** 2) ** 2).sum() for k in measured]):
            # Satterthwaite: where a few rows carry the variance, it is itself uncertain.
            degrees = min(degrees, 2 * sets * (variance + floor) ** 2 / fourth_powers)
        error = np.sqrt((inflation * variance + floor) / sets) if degrees else np.nan
        return Estimate(mean, float(error), float(degrees))


class PlainEvidence(Evidence):
    """One test set of independent rows. Its tests are DeLong's, McNemar's and the paired t."""

    def _difference(self, a: int, b: int) -> Estimate:
        (spread,) = self.spreads
        lead = tied_or_lead(self.scores[:, a], self.scores[:, b]).item()
        influence = spread.influence[a] - spread.influence[b]
        variance = influence @ influence
        is_accuracy = self.metric.name == "accuracy"
        is_normal = is_accuracy or isinstance(self.metric.formula, Area)
        if is_normal:  # these two have no correction for few units
            variance *= 1 - 1 / spread.units
        if is_accuracy:  # McNemar's variance is that under no difference
            variance += lead**2 / spread.units
        # Labels may agree by chance, but scores that rank every row alike are one model twice.
        is_one_model = variance == 0 and self.metric.needs != "labels" and spread.influence[a].any()
        if self.metric.hinges_on_one_row or not (variance > 0 or is_one_model):
            return super()._difference(a, b)
        return Estimate(lead, float(np.sqrt(variance)), np.inf if is_normal else spread.units - 1)


def _tilt(score: float, reach: float, ends: tuple[float, float]) -> float:
    """By what factor a score's interval reaches further up, and less far down.

    A score varies less near an end of its range, so test rows that put it too near look surer than
    they are. As in Wilson's interval, the standard error that counts is the one further in. It
    grows as the distance from a lone end, or as the root of the distances from two.
    """
    distances = np.abs(np.subtract(ends, score))
    shares = np.divide(reach, distances, out=np.zeros(2), where=distances > ROUNDING)
    upwards, downwards = 1 + np.nan_to_num(shares)
    power = 0.5 if np.isfinite(ends).all() else 1
    return float((upwards / downwards) ** power)


def _one_more_row(spread: Spread, a: int, b: int) -> float:
    """Models that are nearly the same differ on a few rows, and on too few to show how much. So one
    more row's worth of disagreement is added to their variance, as Agresti and Min do."""
    typical = (spread.influence[[a, b]] ** 2).sum() / 2 / spread.units
    apart = ((spread.influence[a] - spread.influence[b]) ** 2).sum()
    one_row = spread.one_row[[a, b]].max()

    # Numbers that agree on every row are one model twice; classes may agree by chance.
    is_one_model = not one_row and apart < THE_SAME * typical
    return 0.0 if is_one_model else one_row**2 + typical


def _test_sets(tested: list[np.ndarray]) -> float:
    """How many test sets the distinct rows amount to. It is fewer if some were tested more often
    than others, and so weigh more (Kish)."""
    times = np.bincount(np.concatenate(tested))
    return float(times.sum() / (times**2).sum() * len(tested))


def _wider(*estimates: Estimate) -> Estimate:
    return max(estimates, key=lambda estimate: np.nan_to_num(estimate.reach(), nan=-1))
