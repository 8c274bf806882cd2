"""The kernel SVM as a scikit-learn classifier."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from pipeline.svm.compiled import Floats
from pipeline.svm.growing import solve_growing
from pipeline.svm.kernels import Kernel
from pipeline.svm.machine import KernelMachine
from pipeline.svm.parameters import COUNT, POSITIVE, Range
from pipeline.svm.problem import Classification, class_scores
from pipeline.svm.stopping import FLAT_BELOW


class KernelSVC(ClassifierMixin, KernelMachine):
    """A support vector classifier with any `Kernel`, for dense or sparse features.

    For each pair of classes, with labels y = ±1 and row weights w, it solves the dual of

        minimise ½ ‖f‖² + C Σ w_i max(0, 1 - y_i (f(x_i) + b)),    f(x) = Σ c_i k(x_i, x).

    More than two classes vote one against one. With an indefinite kernel the dual is not convex,
    and the solution is a stationary point.

    Parameters
    ----------
    kernel : Kernel or "precomputed", default=None
        None is `Gaussian()`. Search its parameters as `kernel__sigma` and so on. With
        "precomputed", `X` holds each row's kernel values against the training rows.
    C : float, default=1.0
        The cost of a row inside the margin. A larger one regularises less.
    class_weight : dict or "balanced", default=None
        Multiplies the weights of each class's rows, as in `SVC`.
    tol : float, default=1e-3
        The violation of the optimality conditions at which the solver stops, as in `SVC`. Where
        the decision values span less than 1, it shrinks with them. If they differ by rounding
        alone, the model is a constant, with no support vector and a `ConvergenceWarning`.
    max_iter : int, default=10_000_000
        The steps for a pair of classes after which it stops with a `ConvergenceWarning`.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    kernel_ : Kernel
        The copy of `kernel` that predictions use.
    support_ : array of shape (n_support,)
        The support vectors' rows in `X`. Equal rows of a class share one.
    support_vectors_ : array or sparse matrix of shape (n_support, n_features)
    dual_coef_ : array of shape (n_pairs, n_support)
        c for the pairs of classes (0, 1), (0, 2), ..., (1, 2), ...; positive for the later class.
    intercept_ : array of shape (n_pairs,)
        b.
    n_iter_ : array of shape (n_pairs,)
        The solver's steps.
    n_features_in_ : int

    Examples
    --------
    >>> from pipeline.svm import KernelSVC, Mixed
    >>> X = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> y = ["same", "same", "other", "other"]
    >>> model = KernelSVC(Mixed(sigma=1.0, beta=0.5), C=10).fit(X, y)
    >>> model.predict([[0.9, 0.9], [0.1, 0.9]]).tolist()
    ['same', 'other']
    >>> model.dual_coef_.shape
    (1, 4)
    """

    ranges: ClassVar[dict[str, Range]] = {"C": POSITIVE, "tol": POSITIVE, "max_iter": COUNT}

    def __init__(
        self,
        kernel: Kernel | str | None = None,
        *,
        C: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int = 10_000_000,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter

    def validate(self) -> None:
        super().validate()
        weights = self.class_weight
        is_balanced = isinstance(weights, str) and weights == "balanced"
        if not (is_balanced or isinstance(weights, dict | None)):
            raise ValueError(f"class_weight must be 'balanced' or a dict, not {weights!r}")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X` (n, n_features) and labels `y` (n,), with the weights w (n,) if given."""
        self.validate()
        X, y = self._checked(X, y)
        check_classification_targets(y)
        kernel, X = self._kernel_and_rows(X)
        if sample_weight is not None:
            sample_weight = _row_weights(sample_weight, len(y))
        problem = Classification.of(X, y, self.class_weight, sample_weight)
        coef = np.zeros((len(problem.duals), len(problem.rows)))
        paths = []
        for k, dual in enumerate(problem.duals):
            rows = X[problem.rows[dual.members]]
            path = solve_growing(kernel, rows, dual, float(self.C), self.tol, self.max_iter)
            self._check(path)
            paths.append(path.levelled(FLAT_BELOW))
            coef[k, dual.members] = paths[-1].coefs[0]
        self.intercept_ = np.array([path.biases[0] for path in paths])
        self.n_iter_ = np.array([path.steps[0] for path in paths], int)

        used = coef.any(axis=0)
        if not used.any():
            message = "the SVM is a constant; try a narrower kernel or class_weight='balanced'"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)

        self.classes_ = problem.classes
        self.dual_coef_ = coef[:, used]
        self._keep_support(X, problem.rows[used])
        return self

    def decision_function(self, X: Any) -> Floats:
        """Scores of shape (n,) for two classes, positive for the second; else (n, n_classes)."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X` (n, n_features), of shape (n,)."""
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def _scores(self, X: Any) -> Floats:
        decisions = self._outputs(X) + self.intercept_[:, None]
        return class_scores(list(decisions), len(self.classes_))


def _row_weights(given: Any, rows: int) -> Floats:
    if np.isscalar(given):
        given = np.full(rows, given)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have the shape ({rows},), not {weights.shape}")
    if (weights < 0).any():
        raise ValueError("sample_weight has negative values")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    return weights
