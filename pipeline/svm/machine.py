"""What the classifier and the regressor share: their kernel, and the sum over support vectors."""

import sys
import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pipeline.internals import QuickToClone
from pipeline.svm.compiled import Floats, Indices, Matrix
from pipeline.svm.gram import blocks
from pipeline.svm.kernels import Gaussian, Kernel
from pipeline.svm.parameters import WithRanges
from pipeline.svm.precomputed import PRECOMPUTED, as_lookup
from pipeline.svm.solver import Path


class KernelMachine(WithRanges, QuickToClone, BaseEstimator):
    kernel: Kernel | str | None
    max_iter: int
    dual_coef_: Floats

    @property
    def step_limit(self) -> int:
        return sys.maxsize if self.max_iter < 0 else self.max_iter

    def validate(self) -> None:
        super().validate()
        is_precomputed = isinstance(self.kernel, str) and self.kernel == PRECOMPUTED
        if not (is_precomputed or isinstance(self.kernel, Kernel | None)):
            raise ValueError(f"kernel must be a Kernel or {PRECOMPUTED!r}, not {self.kernel!r}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == PRECOMPUTED
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def _checked(self, X: Any, y: Any = "no_validation", **options: Any) -> Any:
        sparse = self.kernel != PRECOMPUTED and "csr"
        return validate_data(
            self, X, y, accept_sparse=sparse, dtype=np.float64, order="C", **options
        )

    def _kernel_and_rows(self, X: Matrix) -> tuple[Kernel, Matrix]:
        """Set `kernel_`, and give what the solver works on."""
        if self.kernel == PRECOMPUTED:
            self.kernel_: Any = PRECOMPUTED
            return as_lookup(X)
        self.kernel_ = clone(self.kernel or Gaussian())
        self.kernel_.validate()
        return self.kernel_, X

    def _check(self, path: Path) -> None:
        """Tell the caller of `fit` if the solution for the last C went wrong."""
        if not np.isfinite(path.biases[-1]):
            raise ValueError(f"{self.kernel_} gives values that are too large or not numbers")
        if not path.converged[-1]:
            steps = int(path.steps[-1])
            message = f"the solver stopped after {steps} steps; scale the features or lower C"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _keep_support(self, X: Matrix, rows: Indices) -> None:
        self.support_ = rows
        self.support_vectors_ = np.empty((0, 0)) if self.kernel_ == PRECOMPUTED else X[rows]

    def _outputs(self, X: Any) -> Floats:
        """Σ c_i k(x_i, x), with the rows of `X` along the last axis."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        if self.kernel_ == PRECOMPUTED:
            return self.dual_coef_ @ X[:, self.support_].T
        outputs = np.empty((*self.dual_coef_.shape[:-1], X.shape[0]))
        for rows, pairs in blocks(X, self.support_vectors_):
            outputs[..., rows] = self.dual_coef_ @ self.kernel_(pairs).T
        return outputs
