"""The evidence of a comparison: large-sample tests, widened where few units carry a difference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.stats import rankdata

from pipeline.analysis.estimates import Estimate, tied_or_lead
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.small_samples import PseudoObservationTest, SmallSampleEstimate
from pipeline.analysis.spread import Spread
from pipeline.analysis.tested import Tested
from pipeline.data.features import Floats
from pipeline.metrics import Metric
from pipeline.metrics.formulas import Area, Tallied
from pipeline.metrics.predictions import Predictions

MIN_LARGE_SAMPLE_UNITS = 25  # the usual limit of McNemar's approximation, in discordant rows
MAX_SAMPLED_ROWS = 2000
RESULT_DECIMALS = 9


@dataclass(frozen=True)
class SplitUnits:
    """The independent units of one split, in the order of its influence values."""

    ids: np.ndarray
    shares: Floats  # their weights in the metric, which add up to 1


@dataclass
class Clustering:
    """One way to divide the rows into independent units: singly, by group, or by time block."""

    metric: Metric
    tested: Tested
    evidence: Evidence

    @cached_property
    def split_units(self) -> list[SplitUnits]:
        split_units = []
        for split in self.tested.splits:
            ids = np.flatnonzero(np.bincount(split.units))
            weights = np.bincount(split.units, self._compute_row_weights(split.truth))[ids]
            split_units.append(SplitUnits(ids, weights / weights.sum()))
        return split_units

    @cached_property
    def id_count(self) -> int:
        return max(int(units.ids[-1]) for units in self.split_units) + 1

    @cached_property
    def unit_count(self) -> int:
        return _count_distinct([units.ids for units in self.split_units])

    @cached_property
    def max_effective_size(self) -> int:
        """The number of units, or if two classes are weighed apart, of those with the rarer one."""
        if self.tested.n_classes != 2 or self.metric.is_mean_over_rows:
            return self.unit_count
        splits = self.tested.splits
        return min(_count_distinct([s.units[s.truth == label] for s in splits]) for label in (0, 1))

    def build_test(self, a: int, b: int, row_size: float) -> PseudoObservationTest | None:
        """Return the test of a - b, or None if a large-sample test is adequate.

        `row_size` is what one further row could contribute to the difference.
        """
        contributions, shares = self._compute_contributions(a, b)
        scale = max(np.abs(contributions).max(), row_size)
        if scale == 0:
            return None
        sizes = np.abs(contributions) / scale
        square_sum = sizes @ sizes
        # Kish's effective size, with the further row. For accuracy, the discordant rows plus one.
        kish_count = (sizes.sum() + row_size / scale) ** 2 / (square_sum + (row_size / scale) ** 2)
        count = min(round(kish_count - 1, 6), self.max_effective_size)
        if self._count_discordant_units(a, b, MAX_SAMPLED_ROWS) < MIN_LARGE_SAMPLE_UNITS:
            count = min(count, self._count_discordant_units(a, b))
        if count >= MIN_LARGE_SAMPLE_UNITS:
            return None

        typical_size = square_sum / sizes.sum() if square_sum else 0.0
        if not self._has_unit_influence:
            typical_size = np.sqrt(square_sum / max(count, 1))
        adverse_size = max(scale * typical_size, row_size)
        return PseudoObservationTest.from_units(contributions, shares, adverse_size)

    @property
    def _has_unit_influence(self) -> bool:
        """Whether the influence values are those of the units, and not of bootstrap samples."""
        return isinstance(self.metric.formula, Tallied | Area)

    def _compute_contributions(self, a: int, b: int) -> tuple[Floats, Floats]:
        """Return each unit's contribution to a - b and its share, added over the splits."""
        differences = tied_or_lead(self.evidence.scores[:, a], self.evidence.scores[:, b])
        scored = np.flatnonzero(np.isfinite(differences))
        contributions = np.zeros(self.id_count)
        shares = np.zeros(self.id_count)
        bootstrap_deviations = []
        for index in scored:
            units = self.split_units[index]
            ids = slice(None) if len(units.ids) == self.id_count else units.ids
            spread = self.evidence.spreads[index]
            influence = spread.influence[a] - spread.influence[b]
            influence[~np.isfinite(influence)] = 0
            influence *= np.sqrt(1 - 1 / spread.units)
            if self._has_unit_influence:
                contributions[ids] += influence
                contributions[ids] += (differences[index] - influence.sum()) * units.shares
            else:
                bootstrap_deviations.append(influence)
                contributions[ids] += differences[index] * units.shares
            shares[ids] += units.shares

        if bootstrap_deviations:
            # A row that several splits test is no new evidence.
            test_count = sum(len(self.split_units[index].ids) for index in scored)
            repeat_count = max(test_count / self.unit_count, 1)
            deviations = np.concatenate(bootstrap_deviations) * np.sqrt(repeat_count)
            contributions = np.append(contributions, deviations)
            shares = np.append(shares, np.zeros(len(deviations)))
        return contributions / len(scored), shares / len(scored)

    def _compute_row_weights(self, y_true: np.ndarray) -> Floats:
        """Return the rows' relative weights in the metric. Most metrics weigh classes alike."""
        if not self.tested.n_classes or self.metric.is_mean_over_rows:
            return np.ones(len(y_true))
        if self.metric.name == "recall" and 1 in y_true:
            return (y_true == 1).astype(float)
        labels = y_true - y_true.min()  # a class that training lacked is negative
        return 1 / np.bincount(labels)[labels]

    def _count_discordant_units(self, a: int, b: int, max_rows: int | None = None) -> int:
        """Count the units on which the outputs differ, among each split's first `max_rows`."""
        ids = []
        for split in self.tested.splits:
            outputs = _get_outputs(self.metric, split.predictions)[:, :max_rows]
            differs = (outputs[a] != outputs[b]).reshape(outputs.shape[1], -1).any(axis=1)
            ids.append(split.units[:max_rows][differs])
        return _count_distinct(ids)


@dataclass(kw_only=True)
class ComparisonEvidence(Evidence):
    """`large_sample`, except for the differences that few units determine."""

    large_sample: Evidence
    clusterings: list[Clustering]
    predictions: Predictions
    row_count: int  # distinct rows
    resolution: float  # of results without a truth, and else 0
    are_rows_folds: bool
    is_exact: bool  # accuracy on independent rows, where the pseudo-observation is the worst case

    def of(self, model: int | np.ndarray, unseen_rows: int = 2) -> Estimate:
        estimate = self.large_sample.of(model, unseen_rows)
        is_degenerate = unseen_rows and estimate.error <= 1e-12 * abs(estimate.mean)
        return replace(estimate, error=np.nan) if is_degenerate else estimate

    def classify_tested_pairs(self) -> Literal["none", "some", "all"]:
        """Return how many of the differences so far have had a small-sample test."""
        is_small = [isinstance(value, SmallSampleEstimate) for value in self._differences.values()]
        if not any(is_small):
            return "none"
        return "all" if all(is_small) else "some"

    def _difference(self, a: int, b: int) -> Estimate:
        estimate = self.large_sample.difference(a, b)
        if not np.isfinite([estimate.mean, estimate.error]).all():
            return estimate
        if self.are_rows_folds:
            candidates = [self._build_fold_test(a, b)]
        else:
            row_size = self._estimate_row_size(a, b)
            candidates = [clustering.build_test(a, b, row_size) for clustering in self.clusterings]
        tests = [test for test in candidates if test]
        if not tests:
            return estimate
        lowest, highest = self.metric.range
        return SmallSampleEstimate(
            estimate.mean, estimate.error, estimate.degrees, tests, highest - lowest, self.is_exact
        )

    def _build_fold_test(self, a: int, b: int) -> PseudoObservationTest | None:
        """A fold's score is a mean, so Student's t fails only where the scores are too discrete."""
        differences = tied_or_lead(self.scores[:, a], self.scores[:, b])
        if differences.std() >= self.resolution:
            return None
        shares = np.full(len(differences), 1 / len(differences))
        adverse_size = self.resolution / len(differences)
        return PseudoObservationTest.from_units(differences * shares, shares, adverse_size)

    def _estimate_row_size(self, a: int, b: int) -> float:
        """Return by how much one more row could change a - b, even if no row so far has."""
        one_row = float(self._one_row[[a, b]].max())
        outputs = self._sampled_outputs
        if self.metric.needs == "labels" or np.isin(outputs[[a, b]], (0, 1)).all():
            return one_row  # labels may agree by chance
        if np.array_equal(outputs[a], outputs[b]):
            return 0.0

        # A row on which the models disagree could have had the other class.
        if isinstance(self.metric.formula, Area):
            ranks = rankdata(outputs[[a, b]], axis=1)
            rank_difference = max(_compute_typical_size(ranks[0] - ranks[1]), 1)
            return 2 * one_row * rank_difference / ranks.shape[1]  # `one_row` is for a tie
        if self.metric.name == "neg_log_loss":
            losses = -np.log(outputs[[a, b]].clip(np.finfo(float).eps))
            return _compute_typical_size(losses[0] - losses[1]) / self.row_count
        return one_row

    @cached_property
    def _one_row(self) -> Floats:
        """What one row is worth in each model's mean over the splits."""
        scored = np.flatnonzero(np.isfinite(self.scores).any(axis=1))
        spreads = [self.spreads[index] for index in scored]
        split_count = len(self.scores) * self.row_count / sum(map(len, self.tested))
        return np.mean([spread.one_row for spread in spreads], axis=0) / split_count

    @cached_property
    def _sampled_outputs(self) -> np.ndarray:
        outputs = _get_outputs(self.metric, self.predictions)
        return outputs[:, :: max(outputs.shape[1] // MAX_SAMPLED_ROWS, 1)]


def compute_resolution(results: np.ndarray) -> float:
    """Return the smallest step between results, such as 1 for right and wrong."""
    sample = results[:, :MAX_SAMPLED_ROWS]
    scale = np.abs(sample).max() or 1
    values = np.append(sample, [0, 1] if np.ptp(sample) == 0 else [])
    return float(np.diff(np.unique((values / scale).round(RESULT_DECIMALS))).min(initial=1) * scale)


def are_discrete(results: np.ndarray) -> bool:
    """Test whether a model's results repeat so often that two models could agree by chance."""
    sample = results[0, :MAX_SAMPLED_ROWS]
    return len(np.unique(sample)) <= max(len(sample) / 2, 2)


def apply_resolution(spread: Spread, resolution: float, row_count: int) -> Spread:
    """Let one row be worth at least one step of the results."""
    return replace(spread, one_row=np.maximum(spread.one_row, resolution / row_count))


def _get_outputs(metric: Metric, predictions: Predictions) -> np.ndarray:
    """Return what the metric is computed from, with the shape (models, rows, ...)."""
    scores = predictions.ranking if metric.needs == "ranking" else predictions.scores
    return predictions.predicted if metric.needs == "labels" or scores is None else scores


def _compute_typical_size(values: Floats) -> float:
    """Return the size-weighted mean of the magnitudes, on which zeros have no effect."""
    sizes = np.abs(values)
    return float((sizes**2).sum() / sizes.sum()) if sizes.any() else 0.0


def _count_distinct(ids: list[np.ndarray]) -> int:
    return int(np.count_nonzero(np.bincount(np.concatenate(ids))))
