"""Ridge regression along its penalty, from one singular value decomposition."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.utils import check_array

from pipeline.search.candidate import Candidate, fit
from pipeline.search.paths import PathPredictions, PathScorer, has_defaults

MOST_WORK = 2e10  # of the decomposition; beyond it, a fit for each value is as quick


class RidgePath(PathScorer):
    axis = "alpha"

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return has_defaults(estimator, Ridge, but={"alpha", "random_state"})

    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        _, X, held_out = self.fold.encoded(candidate.encoding)
        y = self.fold.y_train
        is_small = isinstance(X, np.ndarray) and X.size * min(X.shape) <= MOST_WORK
        if not is_small or values[0] <= 0:
            models = [clone(candidate.estimator).set_params(alpha=value) for value in values]
            problems = [fit(model, X, y) for model in models]
            outputs = np.array([model.predict(held_out) for model in models])
            return PathPredictions.of(self.from_outputs(outputs), problems)

        centre = check_array(X).mean(axis=0)
        left, singular, right = np.linalg.svd(X - centre, full_matrices=False)
        shrunk = singular / (singular**2 + np.array(values, float)[:, None])
        coefs = (shrunk * ((y - y.mean()) @ left)) @ right
        outputs = coefs @ (held_out - centre).T + y.mean()
        return PathPredictions(self.from_outputs(outputs), [True] * len(values))
