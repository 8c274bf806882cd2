"""The usual metrics, for many candidates at once: a scorer's input checks cost more than a fit.

Most are a formula of totals over the rows, which also tells what each row contributes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.data.dataset import UNSEEN
from pipeline.data.features import Floats
from pipeline.metrics.predictions import Predictions

MOST_AT_ONCE = 1_000_000  # scores
EPSILON = np.finfo(float).eps  # where scikit-learn clips probabilities
Formula = Callable[
    [np.ndarray, Predictions, int], Floats
]  # of the truth, and the number of classes


@dataclass(frozen=True)
class Tallied:
    """A metric as `formula(*totals)`, where each total is a tally summed over the rows."""

    # From the truth, the predictions and the number of classes: arrays of shape (k or 1, n, …).
    tallies: Callable[[np.ndarray, Predictions, int], list[np.ndarray]]
    formula: Callable[..., Floats]

    def __call__(self, truth: np.ndarray, predictions: Predictions, n_classes: int) -> Floats:
        tallies = self.tallies(truth, predictions, n_classes)
        return self.formula(*(tally.sum(axis=1) for tally in tallies))


@dataclass(frozen=True)
class Area:
    """ROC AUC from ranks, each class against the rest, so it needs no probabilities."""

    by_decisions: bool

    def __call__(self, truth: np.ndarray, predictions: Predictions, n_classes: int) -> Floats:
        areas = []
        for inside, scores in self.contests(truth, predictions, n_classes):
            areas.append(others_below(scores, inside)[:, inside].mean(axis=1) / (~inside).sum())
        return np.mean(areas, axis=0)

    def contests(
        self, truth: np.ndarray, predictions: Predictions, n_classes: int
    ) -> list[tuple[np.ndarray, Floats]]:
        """For each class that counts, which rows are in it, and the scores (k, n) for it."""
        scores = predictions.ranking if self.by_decisions else predictions.scores
        assert scores is not None
        labels = [1] if n_classes == 2 else np.unique(truth)
        return [(truth == label, scores[:, :, label]) for label in labels]


def others_below(scores: Floats, inside: np.ndarray) -> Floats:
    """For each of the scores (k, n), how many of the other side's are lower. A tie is half."""
    if scores.size > MOST_AT_ONCE and len(scores) > 1:
        return np.vstack([others_below(half, inside) for half in np.array_split(scores, 2)])
    order = scores.argsort(axis=1)
    rising = np.take_along_axis(scores, order, axis=1)
    is_inside = inside[order]
    insiders = is_inside.cumsum(axis=1)
    outsiders = np.arange(1, len(inside) + 1) - insiders

    is_last = np.ones(scores.shape, bool)  # of equal scores
    is_last[:, :-1] = rising[:, :-1] != rising[:, 1:]

    def to_the_middle(counts: np.ndarray) -> Floats:
        before = np.zeros_like(counts)
        np.maximum.accumulate((counts * is_last)[:, :-1], axis=1, out=before[:, 1:])
        through = np.minimum.accumulate(np.where(is_last, counts, len(inside))[:, ::-1], axis=1)
        return (before + through[:, ::-1]) / 2

    below = np.empty(scores.shape)
    in_order = np.where(is_inside, to_the_middle(outsiders), to_the_middle(insiders))
    np.put_along_axis(below, order, in_order, axis=1)
    below[np.isnan(rising[:, -1])] = np.nan
    return below


def _mean_of(merit: Callable[[np.ndarray, Predictions], np.ndarray]) -> Tallied:
    def tallies(truth: np.ndarray, predictions: Predictions, _: int) -> list[np.ndarray]:
        return [merit(truth, predictions), np.ones((1, len(truth)))]

    return Tallied(tallies, np.divide)


def _log_likelihood(truth: np.ndarray, predictions: Predictions) -> Floats:
    assert predictions.scores is not None
    return np.log(predictions.scores[:, np.arange(len(truth)), truth].clip(EPSILON, 1 - EPSILON))


def _errors(truth: np.ndarray, predictions: Predictions) -> Floats:
    return np.abs(predictions.predicted - truth)


def _squares(truth: np.ndarray, predictions: Predictions, _: int) -> list[np.ndarray]:
    centred = (truth - truth.mean())[None]
    return [_errors(truth, predictions) ** 2, np.ones_like(centred), centred, centred**2]


def _error_at(
    pick: Callable[..., Floats], truth: np.ndarray, predictions: Predictions, _: int
) -> Floats:
    return -pick(_errors(truth, predictions), axis=1)


def _root_mean_square(errors: Floats, rows: Floats, *_: Floats) -> Floats:
    return -np.sqrt(errors / rows)


def _r2(errors: Floats, rows: Floats, deviations: Floats, squares: Floats) -> Floats:
    variation = squares - deviations**2 / rows
    # For a constant target, scikit-learn gives 1 if the predictions are exact, and else 0.
    return np.where(variation > 0, 1 - errors / variation, errors == 0)


def _class_counts(truth: np.ndarray, predictions: Predictions, n_classes: int) -> list[np.ndarray]:
    classes = np.append(np.arange(n_classes), UNSEEN)[:, None]
    actual = truth[None, None] == classes
    said = predictions.predicted[:, None] == classes
    # With the rows last in memory, their sums are ten times quicker.
    return [each.mT for each in (said & actual, actual, said)]


def _by_class(kind: str, average: str, hits: Floats, actual: Floats, said: Floats) -> Floats:
    total = {"precision": said, "recall": actual, "f1": (said + actual) / 2}[kind]
    values = np.where(hits > 0, hits / total, 0.0)
    if average == "binary":
        return values[..., 1]
    counted = (actual + said if average == "macro" else actual) > 0
    return (values * counted).sum(axis=-1) / counted.sum(axis=-1)


def by_class(kind: str, average: str) -> Tallied:
    return Tallied(_class_counts, partial(_by_class, kind, average))


accuracy: Formula = _mean_of(lambda truth, predictions: predictions.predicted == truth)
log_loss: Formula = _mean_of(_log_likelihood)
mean_absolute_error: Formula = _mean_of(lambda truth, predictions: -_errors(truth, predictions))
mean_squared_error: Formula = Tallied(_squares, lambda errors, rows, *_: -errors / rows)
root_mean_squared_error: Formula = Tallied(_squares, _root_mean_square)
r2: Formula = Tallied(_squares, _r2)
median_absolute_error: Formula = partial(_error_at, np.median)
max_error: Formula = partial(_error_at, np.max)
mean_result: Formula = _mean_of(lambda _, predictions: predictions.predicted)
negated_result: Formula = _mean_of(lambda _, predictions: -predictions.predicted)
