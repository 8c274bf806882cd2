"""A weighted average of tuned models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from pipeline.data.columns import Column
from pipeline.data.features import Floats
from pipeline.fitted.calibration import Calibration
from pipeline.fitted.scores import class_scores

# Weights are drawn towards equal ones as strongly as this many rows of errors would draw them.
PRIOR_ROWS = 5.0
LIGHTEST = 0.03  # a lighter member is left out


class Derived(BaseEstimator):
    """A model that the study works out from other results, and does not search."""


class Blend(Derived):
    """The study fits its members. Their rows come as a list, with a matrix for each."""

    def __init__(
        self,
        estimators: Sequence[Any] = (),
        calibrations: Sequence[Calibration | None] = (),
        weights: Sequence[float] = (),
        n_classes: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.calibrations = calibrations
        self.weights = weights
        self.n_classes = n_classes

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(self.n_classes or 0)

    def predict(self, matrices: list[Any]) -> np.ndarray:
        average = self._average(matrices)
        return average.argmax(axis=1) if self.n_classes else average

    @available_if(lambda self: self.n_classes != 0)
    def predict_proba(self, matrices: list[Any]) -> Floats:
        return self._average(matrices)

    def _average(self, matrices: list[Any]) -> Floats:
        outputs = []
        for estimator, calibration, X in zip(
            self.estimators, self.calibrations, matrices, strict=True
        ):
            if calibration:
                outputs.append(
                    calibration(class_scores(estimator, X.copy(), len(self.classes_))[0])
                )
            else:
                outputs.append(np.ravel(estimator.predict(X.copy())))
        return np.tensordot(self.weights, outputs, axes=1)


class Encoders(BaseEstimator):
    """Stands where an `Encoder` would, with one for each member of a blend."""

    def __init__(self, encoders: list[Any]) -> None:
        self.encoders = encoders

    @property
    def columns(self) -> list[Column]:
        by_name = {column.name: column for each in self.encoders for column in each.columns}
        return list(by_name.values())


def blend_weights(errors: Floats) -> Floats:
    """Weights that add up to 1 and make the squared error least.

    `errors` (members, rows, …) are those of predicted numbers or of probabilities.
    """
    flat = errors.reshape(len(errors), -1)
    products = flat @ flat.T
    one_row = products.diagonal().min() / errors.shape[1] or 1.0
    products = products / one_row + PRIOR_ROWS * np.eye(len(errors))

    # The least wᵀPw - 2 Σw over w ≥ 0 is the least wᵀPw over Σw = 1, up to a factor.
    scales = np.sqrt(products.diagonal())
    root = np.linalg.cholesky(products / np.outer(scales, scales) + 1e-12 * np.eye(len(scales)))
    weights = nnls(root.T, np.linalg.solve(root, 1 / scales))[0] / scales
    return without_light(weights)


def without_light(weights: Floats) -> Floats:
    kept = np.where(weights >= min(LIGHTEST * weights.sum(), weights.max()), weights, 0.0)
    return kept / kept.sum()
