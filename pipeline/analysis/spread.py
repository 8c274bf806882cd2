"""How much one split's test scores would vary with other test rows. Linked rows count as one."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipeline.data.features import Floats
from pipeline.metrics import Metric, with_unseen_as_wrong
from pipeline.metrics.formulas import Area, Tallied, others_below
from pipeline.metrics.predictions import Predictions

RESAMPLES = 400
FEWEST_RESAMPLES = 40  # over all splits, and on each


@dataclass(frozen=True)
class Spread:
    """For k models on one test set."""

    # (k, units or resamples). A row's sum of squares is the variance of that model's score, and
    # the same goes for the difference of two rows.
    influence: Floats
    units: int
    one_row: Floats  # (k,): what the answer on one row of the rarest class is worth; 0 for numbers


def spread_of(
    metric: Metric,
    truth: np.ndarray,
    predictions: Predictions,
    units: np.ndarray,
    n_classes: int,
    splits: int = 1,
    rng: np.random.Generator | None = None,
) -> Spread:
    """`splits` says how many test sets share the work of resampling, where that is needed."""
    truth, predictions = with_unseen_as_wrong(metric, truth, predictions, n_classes)
    codes = np.unique(units, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    count = members.shape[0]
    formula = metric.formula
    with np.errstate(all="ignore"):
        if isinstance(formula, Tallied):
            influence = _left_out(formula, truth, predictions, members, n_classes)
        elif isinstance(formula, Area):
            influence = _placements(formula, truth, predictions, n_classes) @ members.T
            influence *= np.sqrt(count / (count - 1)) if count > 1 else np.nan
        else:
            draws = max(RESAMPLES // splits, FEWEST_RESAMPLES)
            rng = rng or np.random.default_rng(0)
            influence = _resampled(metric, truth, predictions, members, n_classes, draws, rng)

    one_row = np.full(len(influence), _one_miss(metric, truth, n_classes))
    if n_classes and isinstance(formula, Tallied) and not metric.is_mean_over_rows:
        one_row = np.maximum(one_row, _one_find(metric, truth, predictions.predicted, n_classes))
    return Spread(influence, count, one_row)


def _one_miss(metric: Metric, truth: np.ndarray, n_classes: int) -> float:
    """What it costs a perfect model to answer one row of the rarest class blindly."""
    is_bounded = metric.range in ((0, 1), (-1, 1))
    counts_answers = metric.is_own and metric.needs == "labels"
    is_loss = metric.is_error and metric.needs == "probabilities" and not metric.is_own
    if not n_classes or not (is_bounded or counts_answers or is_loss):
        return 0.0

    labels, first_rows, counts = np.unique(truth, return_index=True, return_counts=True)
    by_size = counts.argsort()
    row = first_rows[by_size[0]]
    predicted = np.array([truth, truth])
    predicted[1, row] = labels[by_size[-1]]
    chances = np.eye(n_classes)[predicted]
    if is_loss:  # a sure mistake may cost without limit
        chances[1, row, labels] = counts / len(truth)

    perfect, flawed = metric.score(truth, Predictions(predicted, chances), n_classes)
    return float(np.nan_to_num(perfect - flawed))


def _one_find(metric: Metric, truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> Floats:
    """What each model would gain by finding one more row of the rarest class. Leaving rows out
    cannot show it: the F1 of a model that finds none stays 0."""
    labels, counts = np.unique(truth, return_counts=True)
    rarest = labels[counts.argmin()]
    rows = np.flatnonzero(truth == rarest)
    missed = rows[(predicted[:, rows] != rarest).argmax(axis=1)]
    better = predicted.copy()
    better[np.arange(len(better)), missed] = rarest

    now, then = (metric.score(truth, Predictions(each), n_classes) for each in (predicted, better))
    # It counts up to the row's share of its class, as precision leaps to 1 with the first find.
    return np.nan_to_num(then - now).clip(max=1 / len(rows))


def _left_out(
    metric: Tallied,
    truth: np.ndarray,
    predictions: Predictions,
    members: sparse.csr_array,
    n_classes: int,
) -> Floats:
    """The jackknife's influence (k, units): how each score moves when a unit is left out."""
    count = members.shape[0]
    scores = []
    for k in range(len(predictions.predicted)):  # one at a time, as classes × rows may be large
        tallies = metric.tallies(truth, predictions.candidate(k), n_classes)
        by_unit = [members @ tally[0].astype(float) for tally in tallies]
        scores.append(metric.formula(*(part.sum(axis=0) - part for part in by_unit)))
    without = np.array(scores)
    return (without.mean(axis=1, keepdims=True) - without) * np.sqrt((count - 1) / count)


def _placements(area: Area, truth: np.ndarray, predictions: Predictions, n_classes: int) -> Floats:
    """DeLong's influence (k, rows): the share of the other side that a row is ranked above."""
    if truth.min() == truth.max():
        return np.full(predictions.predicted.shape, np.nan)
    contests = area.contests(truth, predictions, n_classes)
    influence = np.zeros(predictions.predicted.shape)
    for inside, scores in contests:
        below = others_below(scores, inside)
        for side, sign in ((inside, 1), (~inside, -1)):
            size = side.sum()
            shares = below[:, side] / (len(side) - size)
            centred = shares - shares.mean(axis=1, keepdims=True)
            influence[:, side] += sign * centred / np.sqrt(size * max(size - 1, 1))
    return influence / len(contests)


def _resampled(
    metric: Metric,
    truth: np.ndarray,
    predictions: Predictions,
    members: sparse.csr_array,
    n_classes: int,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """The bootstrap's deviations (k, resamples), for any other metric."""
    count = members.shape[0]
    scores = []
    for _ in range(draws):
        times_drawn = members.T @ np.bincount(rng.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(len(truth)), times_drawn.astype(int))
        scores.append(metric.score(truth[rows], predictions.rows(rows), n_classes))
    defined = np.array([values for values in scores if np.isfinite(values).all()])
    if len(defined) < draws / 2 or count < 2:
        return np.full((len(predictions.predicted), 1), np.nan)
    return (defined - defined.mean(axis=0)).T * np.sqrt(count / (count - 1) / (len(defined) - 1))
