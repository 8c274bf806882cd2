"""`KernelSVC` and `KernelSVR` along C, with one fold's distances shared by all kernels."""

from typing import Any

import numpy as np

from pipeline.data.dataset import Dataset
from pipeline.data.fold import Fold
from pipeline.fitted.scores import for_all_classes
from pipeline.metrics.predictions import Predictions
from pipeline.search.candidate import Candidate
from pipeline.search.paths import PathPredictions, PathScorer
from pipeline.svm import Gaussian, KernelSVC, KernelSVR
from pipeline.svm.paths import PathSolver, solver_bytes
from pipeline.svm.precomputed import Lookup, row_numbers
from pipeline.svm.problem import Classification, Regression, class_scores


class KernelSVM(PathScorer):
    axis = "C"

    def __init__(self, fold: Fold) -> None:
        super().__init__(fold)
        self._solvers: dict[Any, tuple[PathSolver, Lookup | None]] = {}

    @classmethod
    def suits(cls, estimator: Any) -> bool:
        return type(estimator) in (KernelSVC, KernelSVR)  # a subclass may fit in its own way

    @classmethod
    def memory(cls, estimator: Any, data: Dataset, rows: int) -> float:
        return solver_bytes(min(rows, data.distinct_rows), len(data.y) // 5, data.n_classes)

    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        svm = candidate.estimator
        solver, lookup = self._solver(candidate)
        kernel = lookup or svm.kernel or Gaussian()
        problem = solver.problem
        paths = solver.solve(kernel, list(map(float, values)), svm.tol, svm.step_limit)

        decisions = [path.held_out_decisions for path in paths]
        if isinstance(problem, Classification):
            scores = class_scores(decisions, len(problem.classes))
            is_finite = np.isfinite(scores.sum(axis=(1, 2)))
            winners = np.where(is_finite[:, None], problem.classes[scores.argmax(axis=-1)], np.nan)
            scores = for_all_classes(scores, problem.classes, self.fold.n_classes)
            predictions = Predictions(winners, scores)
        else:
            assert isinstance(problem, Regression)
            predictions = Predictions(decisions[0] * problem.scale + problem.centre)
            is_finite = np.isfinite(decisions[0].sum(axis=1))

        converged = np.all([is_finite, *(path.converged for path in paths)], axis=0)
        reason = None
        if not is_finite.all():
            reason = "the kernel's values are not finite"
        elif not converged.all():
            reason = "the solver reached max_iter"
        return PathPredictions(predictions, converged.tolist(), reason)

    def _solver(self, candidate: Candidate) -> tuple[PathSolver, Lookup | None]:
        svm = candidate.estimator
        kind = Classification if self.fold.classes else Regression
        option = svm.class_weight if self.fold.classes else svm.epsilon
        key = candidate.encoding, repr(option)
        if key not in self._solvers:
            self._solvers.clear()  # one Gram matrix at a time
            _, X, held_out = self.fold.encoded(candidate.encoding)
            lookup = Lookup(np.vstack([X, held_out])) if candidate.encoding.gram else None
            if lookup:
                held_out = row_numbers(len(X), len(lookup.values))
                X = row_numbers(0, len(X))
            problem = kind.of(X, self.fold.y_train, option)
            self._solvers[key] = PathSolver(X, problem, held_out), lookup
        return self._solvers[key]
