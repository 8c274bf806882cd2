"""Handing predictions that are already made to a scorer, which expects an estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from pipeline.data.features import Floats
from pipeline.metrics.predictions import Predictions


class Replay(BaseEstimator):
    """One candidate's predictions. `labels` are what the scorer calls the classes, if any."""

    def __init__(self, predictions: Any, labels: np.ndarray) -> None:
        self.predictions = predictions
        self.labels = labels
        self.asked: set[str] = set()

    @staticmethod
    def of(predictions: Predictions, labels: np.ndarray) -> "Replay":
        return (_Classifier if len(labels) else _Regressor)(predictions, labels)

    def scored(self, scorer: Callable[..., float], truth: np.ndarray) -> float:
        return scorer(self, None, self._labelled(truth))

    def predict(self, X: None) -> np.ndarray:
        self.asked.add("predict")
        return self._labelled(self.predictions.predicted[0])

    def _labelled(self, values: np.ndarray) -> np.ndarray:
        return self.labels[values.astype(int)] if len(self.labels) else values


class _Regressor(RegressorMixin, Replay):
    pass


class _Classifier(ClassifierMixin, Replay):
    """Like any of scikit-learn's, it has its classes in sorted order."""

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self.labels)

    def predict_proba(self, X: None) -> Floats:
        self.asked.add("predict_proba")
        return self.predictions.scores[0][:, self.labels.argsort()]

    def decision_function(self, X: None) -> Floats:
        self.asked.add("decision_function")
        values = self.predictions.ranking[0][:, self.labels.argsort()]
        return values[:, 1] if len(self.labels) == 2 else values
