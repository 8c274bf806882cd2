"""Our boosted trees along their number, from one fit."""

from typing import Any

from sklearn.base import clone

from pipeline.fitted.boosted_trees import BoostedClassifier, BoostedRegressor
from pipeline.search.candidate import Candidate
from pipeline.search.paths import PathPredictions, PathScorer


class BoostedTreesPath(PathScorer):
    axis = "max_iter"

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return type(estimator) in (BoostedClassifier, BoostedRegressor)

    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        _, X, held_out = self.fold.encoded(candidate.encoding)
        estimator = clone(candidate.estimator).set_params(max_iter=values[-1])
        outputs = estimator.fit(X, self.fold.y_train).at(held_out, values)
        return PathPredictions(self.from_outputs(outputs), [True] * len(values))
