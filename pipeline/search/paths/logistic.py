"""Logistic regression along C, each solution starting from the one before."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array

from pipeline.data.features import Floats
from pipeline.search.candidate import Candidate, fit
from pipeline.search.paths import PathPredictions, PathScorer, has_defaults

MOST_NEWTON_WEIGHTS = 150  # Newton's steps cost their square
PATIENT = 1000  # iterations; with fewer, the estimator itself may stop short of the optimum
MOST_STEPS = 100
MOST_HALVINGS = 30
DECREMENT = 1e-9  # of the loss for each row, below which one more step is the last


class LogisticPath(PathScorer):
    axis = "C"

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        others = {"C", "max_iter", "random_state", "n_jobs"}
        if not has_defaults(estimator, LogisticRegression, but=others):
            return False
        return isinstance(estimator.max_iter, int) and estimator.max_iter >= PATIENT

    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        _, X, held_out = self.fold.encoded(candidate.encoding)
        classes, y = np.unique(self.fold.y_train, return_inverse=True)
        weighted_classes = len(classes) if len(classes) > 2 else 1
        n_weights = (X.shape[1] + 1) * weighted_classes
        is_small = isinstance(X, np.ndarray) and n_weights <= MOST_NEWTON_WEIGHTS
        if is_small and len(classes) > 1 and 0 < values[0] <= values[-1] < np.inf:
            path = _newton_path(check_array(X), y, values)
        else:
            path = _warm_path(candidate.estimator, X, y, values)

        outputs = []
        problems = []
        for weights, problem in path:
            outputs.append(held_out @ weights[:, :-1].T + weights[:, -1])
            problems.append(problem)
        logits = np.array(outputs)
        if len(classes) == 2:
            logits = logits[..., 0]
        return PathPredictions.of(self.from_outputs(logits), problems)


def _warm_path(
    estimator: Any, X: Any, y: np.ndarray, Cs: list[float]
) -> Iterator[tuple[Floats, str | None]]:
    """At each C the weights, with the intercepts last, and why they did not converge."""
    model = clone(estimator).set_params(warm_start=True)
    for C in Cs:
        problem = fit(model.set_params(C=C), X, y)
        if not model.n_iter_.any():  # the start passed the loose test, so C made no difference
            model = clone(model)
            problem = fit(model, X, y)
        yield np.column_stack([model.coef_, model.intercept_]), problem


def _newton_path(X: Floats, y: np.ndarray, Cs: list[float]) -> Iterator[tuple[Floats, str | None]]:
    """The same, by Newton's method. Of two classes only the second has weights."""
    columns = np.vstack([X.T, np.ones(len(X))])
    truth = np.arange(y.max() + 1)[:, None] == y
    if len(truth) == 2:
        truth = truth[1:]

    weights = np.zeros((len(truth), len(columns)))
    for C in Cs:
        penalty = np.append(np.full(X.shape[1], 1 / C), 0)
        loss, probabilities = _loss(weights, columns, truth, penalty)
        problem: str | None = "Newton's method did not converge"
        for _ in range(MOST_STEPS):
            gradient = (probabilities - truth) @ columns.T + penalty * weights
            hessian = _hessian(columns, probabilities, penalty)
            step = np.linalg.solve(hessian, gradient.ravel()).reshape(weights.shape)
            if np.vdot(step, gradient) < DECREMENT * len(y):
                weights = weights - step
                problem = None
                break

            for _ in range(MOST_HALVINGS):
                tried, probabilities = _loss(weights - step, columns, truth, penalty)
                if tried <= loss:
                    break
                step /= 2
            weights = weights - step
            loss = tried
        yield weights, problem


def _loss(
    weights: Floats, columns: Floats, truth: np.ndarray, penalty: Floats
) -> tuple[float, Floats]:
    """The penalised log loss, and the probabilities of the classes that have weights."""
    logits = weights @ columns
    is_binary = len(weights) == 1  # then the first class has the logit 0
    largest = np.maximum(logits[0], 0) if is_binary else logits.max(axis=0)
    powers = np.exp(logits - largest)
    total = powers.sum(axis=0)
    if is_binary:
        total += np.exp(-largest)

    loss = (np.log(total) + largest).sum() - logits[truth].sum()
    return loss + (penalty * weights**2).sum() / 2, powers / total


def _hessian(columns: Floats, probabilities: Floats, penalty: Floats) -> Floats:
    count = len(probabilities)
    width = len(columns)
    hessian = np.empty((count, width, count, width))
    for a, b in zip(*np.triu_indices(count), strict=True):
        curvature = probabilities[a] * ((a == b) - probabilities[b])
        block = (columns * curvature) @ columns.T
        if a == b:
            block += np.diag(penalty)
        hessian[a, :, b] = hessian[b, :, a] = block
    if count > 1:
        hessian[:, -1, :, -1] += 1  # raising every intercept alike changes nothing: hold their sum
    return hessian.reshape(count * width, -1)
