"""Full-batch gradient descent on a one-layer network, for squared error and for log loss."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.special import expit, logsumexp, softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from pipeline.svm.compiled import Floats
from pipeline.svm.parameters import COUNT, POSITIVE, Range, WithRanges

Loss = Literal["squared", "log"]


@dataclass
class Objective:
    """The mean loss of `X @ weights` against `Y`, plus penalty · ‖weights‖² / 2.

    `X` is (n, p + 1), with ones for the unpenalised intercept last. `Y` is (n, 1), or one-hot
    (n, classes) for the softmax.
    """

    X: Floats
    Y: Floats
    loss: Loss
    penalty: float = 0.0

    def value(self, weights: Floats) -> float:
        z = self.X @ weights
        if self.loss == "squared":
            losses = (z - self.Y) ** 2
        else:
            normaliser = np.logaddexp(0, z) if z.shape[1] == 1 else logsumexp(z, 1, keepdims=True)
            losses = normaliser - (z * self.Y).sum(axis=1, keepdims=True)
        squared_norm = (weights[:-1] ** 2).sum()
        return float(losses.mean() + self.penalty * squared_norm / 2)

    def gradient(self, weights: Floats) -> Floats:
        z = self.X @ weights
        if self.loss == "squared":
            residuals = 2 * (z - self.Y)
        else:
            probabilities = expit(z) if z.shape[1] == 1 else softmax(z, axis=1)
            residuals = probabilities - self.Y
        gradient = self.X.T @ residuals / len(z)
        gradient[:-1] += self.penalty * weights[:-1]
        return gradient


def with_ones(X: Floats) -> Floats:
    return np.asfortranarray(np.column_stack([X, np.ones(len(X))]))


def descend(objective: Objective, rate: float, epochs: list[int], seed: Any) -> list[Floats]:
    """The weights after each of the rising `epochs`, from a Xavier start. NaN once it diverges."""
    inputs = objective.X.shape[1] - 1
    outputs = objective.Y.shape[1]
    bound = np.sqrt(6 / (inputs + outputs))
    weights = np.zeros((inputs + 1, outputs))
    weights[:-1] = check_random_state(seed).uniform(-bound, bound, (inputs, outputs))
    start = objective.value(weights)
    path = []
    with np.errstate(all="ignore"):
        for steps in np.diff([0, *epochs]):
            for _ in range(steps):
                weights = weights - rate * objective.gradient(weights)
            # With a stable rate, the loss of a convex problem never rises.
            if not objective.value(weights) <= start:
                weights = np.full_like(weights, np.nan)
            path.append(weights)
    return path


class LinearNetwork(RegressorMixin, WithRanges, BaseEstimator):
    """One linear layer, trained by full-batch gradient descent from a Xavier start.

    It takes a fixed number of steps towards the solution of

        minimise ‖X w + b - y‖² / n.

    Standardise the features first: their scale decides which rates are stable.

    Parameters
    ----------
    rate : float, default=0.001
        Each step is this many times the gradient. If the descent diverges, `fit` gives a
        `ConvergenceWarning` and the weights are NaN.
    epochs : int, default=10_000
        The number of steps.
    random_state : int, RandomState or None, default=None
        Seeds the starting weights.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
        w.
    intercept_ : float
        b.
    n_features_in_ : int

    Examples
    --------
    >>> from pipeline.descent import LinearNetwork
    >>> model = LinearNetwork(rate=0.1, epochs=200, random_state=0)
    >>> model.fit([[-1], [0], [1]], [1, 3, 5]).coef_.round(3)
    array([2.])
    >>> model.predict([[2]]).round(3)
    array([7.])
    """

    ranges: ClassVar[dict[str, Range]] = {"rate": POSITIVE, "epochs": COUNT}

    def __init__(self, rate: float = 0.001, epochs: int = 10_000, random_state: Any = None) -> None:
        self.rate = rate
        self.epochs = epochs
        self.random_state = random_state

    def validate(self) -> None:
        super().validate()
        check_random_state(self.random_state)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to `X` (n, n_features) and the target `y` (n,)."""
        self.validate()
        X, y = validate_data(self, X, y, y_numeric=True)
        objective = Objective(with_ones(X), y[:, None], "squared")
        path = descend(objective, self.rate, [self.epochs], self.random_state)
        weights = path[-1].ravel()
        if np.isnan(weights).any():
            message = f"gradient descent diverged at rate {self.rate:g}; lower it"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.coef_ = weights[:-1]
        self.intercept_ = weights[-1]
        return self

    def predict(self, X: Any) -> Floats:
        """The prediction for each row of `X` (n, n_features), of shape (n,)."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        return X @ self.coef_ + self.intercept_
