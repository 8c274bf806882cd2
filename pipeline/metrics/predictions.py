"""What models say about rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.data.features import Floats
from pipeline.fitted.scores import class_scores


@dataclass(frozen=True)
class Predictions:
    """What k candidates say about n rows."""

    predicted: np.ndarray  # (k, n): class indices or numbers
    scores: Floats | None = None  # (k, n, classes): probabilities, or else decision values
    decisions: Floats | None = None  # the same shape, from a model that gives both

    @property
    def ranking(self) -> Floats | None:
        """What orders the rows. Probabilities tie where they round to 0 or 1, so they come last."""
        return self.scores if self.decisions is None else self.decisions

    def rows(self, chosen: np.ndarray | slice) -> "Predictions":
        return self._part(np.s_[:, chosen])

    def candidate(self, k: int) -> "Predictions":
        return self._part(np.s_[k : k + 1])

    def _part(self, index: Any) -> "Predictions":
        scores = None if self.scores is None else self.scores[index]
        decisions = None if self.decisions is None else self.decisions[index]
        return Predictions(self.predicted[index], scores, decisions)


def predictions_of(estimator: Any, X: Any, n_classes: int, with_scores: bool = True) -> Predictions:
    """The estimator gets copies of `X`, which it may change."""
    predicted = np.asarray(estimator.predict(X.copy())).reshape(1, X.shape[0])
    if not n_classes:
        return Predictions(predicted.astype(float))
    if not np.isin(predicted, np.arange(n_classes)).all():
        raise ValueError("it predicts values that are not among the classes that it was given")
    scores = class_scores(estimator, X.copy(), n_classes) if with_scores else []
    return Predictions(predicted.astype(int), *(values[None] for values in scores))
