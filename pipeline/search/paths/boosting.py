"""Histogram gradient boosting along its number of trees, from one fit."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from pipeline.search.candidate import Candidate, fit
from pipeline.search.paths import PathPredictions, PathScorer


class Boosting(PathScorer):
    axis = "max_iter"

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return type(estimator) in (HistGradientBoostingClassifier, HistGradientBoostingRegressor)

    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        _, X, held_out = self.fold.encoded(candidate.encoding)
        estimator = clone(candidate.estimator).set_params(max_iter=values[-1])
        problem = fit(estimator, X, self.fold.y_train)

        counts = [min(value, estimator.n_iter_) for value in values]  # it may have stopped early
        if self.fold.classes:
            staged = estimator.staged_decision_function(held_out)
        else:
            staged = estimator.staged_predict(held_out)
        stages = {k: np.array(stage) for k, stage in enumerate(staged, 1) if k in counts}
        outputs = np.array([stages[count] for count in counts])
        return PathPredictions.of(self.from_outputs(outputs), [problem] * len(values))
