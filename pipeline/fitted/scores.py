"""A classifier's probabilities and decision values, with a column for every class."""

from typing import Any

import numpy as np

from pipeline.data.features import Floats


def class_scores(estimator: Any, X: Any, n_classes: int) -> list[Floats]:
    """Those that it has, probabilities first. Without either, its predictions as 0 and 1."""
    classes = np.asarray(estimator.classes_).astype(int)
    found = []
    if hasattr(estimator, "predict_proba"):
        found.append(np.asarray(estimator.predict_proba(X)))
    if hasattr(estimator, "decision_function") and not _decides_by_pairs(estimator):
        values = np.asarray(estimator.decision_function(X))
        found.append(np.column_stack([-values, values]) if values.ndim == 1 else values)
    found = found or [np.reshape(estimator.predict(X), (-1, 1)) == classes]
    return [for_all_classes(values, classes, n_classes) for values in found]


def for_all_classes(values: np.ndarray, classes: np.ndarray, n_classes: int) -> Floats:
    """A class that the model never saw comes last."""
    scores = np.full((*values.shape[:-1], n_classes), min(float(values.min()), 0.0))
    scores[..., classes] = values
    return scores


def _decides_by_pairs(estimator: Any) -> bool:
    """SVC can give a decision for each pair of classes, which says nothing of one class."""
    if len(estimator.classes_) <= 2:
        return False
    parameters = estimator.get_params().items()
    return any(key.endswith("decision_function_shape") and v == "ovo" for key, v in parameters)
