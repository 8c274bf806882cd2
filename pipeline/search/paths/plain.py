"""Any estimator, fitted once: a path of length one."""

from typing import Any

from sklearn.base import clone

from pipeline.data.dataset import Dataset
from pipeline.metrics.predictions import predictions_of
from pipeline.search.candidate import Candidate, fit
from pipeline.search.paths import PathPredictions, PathScorer
from pipeline.svm.nested import kernels_in
from pipeline.svm.paths import solver_bytes


class Plain(PathScorer):
    axis = None

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return True

    @classmethod
    def memory(cls, estimator: Any, data: Dataset, rows: int) -> float:
        if not kernels_in(estimator):
            return 0.0
        return solver_bytes(min(rows, data.distinct_rows), 0, data.n_classes)

    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        _, X, held_out = self.fold.encoded(candidate.encoding)
        estimator = clone(candidate.estimator)
        problem = fit(estimator, X.copy(), self.fold.y_train)  # a copy, as others share the matrix
        predictions = predictions_of(estimator, held_out, self.fold.n_classes, with_scores)
        return PathPredictions.of(predictions, [problem])
