"""Support vector regression with our kernels."""

import math
from typing import Any, ClassVar, Self

from sklearn.base import RegressorMixin

from pipeline.svm.compiled import Floats
from pipeline.svm.kernels import Kernel
from pipeline.svm.machine import KernelMachine
from pipeline.svm.parameters import POSITIVE, Range
from pipeline.svm.paths import PathSolver
from pipeline.svm.problem import Regression

RAMP = 4.0


class KernelSVR(RegressorMixin, KernelMachine):
    """Support vector regression with any `Kernel`, for dense or sparse features.

    The target is standardised to z, so that one grid of `C` and `epsilon` suits any unit. It solves

        minimise ½ ‖f‖² + C Σ max(0, |z_i - f(x_i) - b| - ε),    f(x) = Σ c_i k(x_i, x).

    Parameters
    ----------
    kernel : Kernel or "precomputed", default=None
        None is `Gaussian()`. Search its parameters as `kernel__sigma` and so on. With
        "precomputed", `X` holds each row's kernel values against the training rows.
    C : float, default=1.0
        The cost of an error beyond ε. A larger one regularises less.
    epsilon : float, default=0.1
        The largest error that costs nothing, in standard deviations of the target.
    tol : float, default=1e-3
        The violation of the optimality conditions at which the solver stops, as in `SVR`.
    max_iter : int, default=10_000_000
        The steps after which the solver stops with a `ConvergenceWarning`; -1 for no limit.

    Attributes
    ----------
    kernel_ : Kernel
        The copy of `kernel` that predictions use.
    support_vectors_ : array or sparse matrix of shape (n_support, n_features)
    dual_coef_ : array of shape (n_support,)
        c, in the target's own unit.
    intercept_ : float
        b, in the target's own unit.
    n_iter_ : int
        The solver's steps.
    n_features_in_ : int

    Examples
    --------
    >>> import numpy as np
    >>> from pipeline.svm import Gaussian, KernelSVR
    >>> X = np.linspace(0, 6, 50).reshape(-1, 1)
    >>> model = KernelSVR(Gaussian(sigma=1.0), C=10, epsilon=0.01).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2], [7 * np.pi / 6]]).round(1)
    array([ 1. , -0.5])
    """

    tol = 1e-3  # for the saved models of formats 1 and 2, which lack it
    ranges: ClassVar[dict[str, Range]] = {
        "C": POSITIVE,
        "epsilon": Range(0, is_inclusive=True),
        "tol": POSITIVE,
        "max_iter": Range(-1, is_inclusive=True, is_whole=True),
    }

    def __init__(
        self,
        kernel: Kernel | str | None = None,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        max_iter: int = 10_000_000,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to `X` (n, n_features) and the target `y` (n,)."""
        self.validate()
        X, y = self._checked(X, y, y_numeric=True)
        kernel, X = self._kernel_and_rows(X)
        problem = Regression.of(X, y.astype(float), self.epsilon)
        # A large C is reached sooner by way of smaller ones.
        Cs = [self.C / RAMP**k for k in range(int(math.log(max(self.C, 1), RAMP)), -1, -1)]
        (path,) = PathSolver(X, problem, X[:0], is_reused=False).solve(
            kernel, Cs, self.tol, self.step_limit
        )
        self._check(path)
        used = path.coefs[-1] != 0
        self._keep_support(X, problem.rows[used])
        self.dual_coef_ = path.coefs[-1, used] * problem.scale
        self.intercept_ = path.biases[-1] * problem.scale + problem.centre
        self.n_iter_ = int(path.steps.sum())
        return self

    def predict(self, X: Any) -> Floats:
        """The prediction for each row of `X` (n, n_features), of shape (n,)."""
        return self._outputs(X) + self.intercept_
