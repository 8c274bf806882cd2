"""Classes as the user knows them. Within a study they are numbers from 0."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(vars(self).get("estimator_", self.estimator), method))


class WithOwnLabels(ClassifierMixin, BaseEstimator):
    """Fits the user's estimator on the user's labels, which its code or its scorer may name."""

    def __init__(self, estimator: Any, labels: np.ndarray) -> None:
        self.estimator = estimator
        self.labels = labels

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return repr(self.estimator)

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.estimator_ = clone(self.estimator).fit(X, self.labels[y])
        labels = getattr(self.estimator_, "classes_", np.unique(self.labels[y]))
        self.classes_ = self._numbered(labels)  # in the order of its scores
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._numbered(self.estimator_.predict(X))

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(X)

    def _numbered(self, labels: Any) -> np.ndarray:
        """-1 for what is no label."""
        number_of = {label: k for k, label in enumerate(self.labels.tolist())}
        return pd.Series(np.ravel(labels).tolist()).map(number_of.get).fillna(-1).to_numpy(int)
