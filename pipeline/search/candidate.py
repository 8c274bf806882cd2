"""One grid point as something to fit, and fitting it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from pipeline.data.features import Encoding


@dataclass
class Candidate:
    """An unfitted estimator, the features that it takes, and how many training rows at most."""

    estimator: BaseEstimator
    encoding: Encoding
    max_rows: int | None = None

    @property
    def advice(self) -> str:
        """For the line that says that it failed."""
        if self.encoding.layout is None:
            return ""
        return (
            " (it gets the table's own columns, less those left out; data.keep keeps one, and "
            "models.NAME.features=scaled gives it our encoding)"
        )


def fit(estimator: Any, X: Any, y: np.ndarray) -> str | None:
    """Fit quietly. If it did not converge, return the first line of its reason."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        estimator.fit(X, y)
    reasons = (str(w.message) for w in caught if issubclass(w.category, ConvergenceWarning))
    return next((reason.split("\n")[0].rstrip(":. ") for reason in reasons), None)
