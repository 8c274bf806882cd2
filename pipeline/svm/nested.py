"""Finding our kernels in any estimator, also inside a Pipeline or another wrapper."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from pipeline.svm.compiled import Matrix
from pipeline.svm.definiteness import indefinite
from pipeline.svm.kernels import Gaussian, Kernel
from pipeline.svm.machine import KernelMachine
from pipeline.svm.precomputed import PRECOMPUTED, Lookup, as_lookup


def kernels_in(estimator: Any) -> list[Kernel]:
    if own := _own_kernel(estimator):
        return [own]
    return [kernel for part in _parts(estimator) for kernel in kernels_in(part)]


def indefinite_models(estimators: list[Any], X: Matrix, y: np.ndarray) -> list[bool]:
    """For each estimator, whether one of its kernels is indefinite on the rows that reach it."""
    answers = [False] * len(estimators)
    on_X: list[tuple[int, Kernel]] = []  # tested together, since one answer may settle others
    for k, estimator in enumerate(estimators):
        for kernel, rows in _kernel_inputs(estimator, X, y):
            if rows is X:
                on_X.append((k, kernel))
            else:
                answers[k] |= indefinite([kernel], rows)[0]
    flags = indefinite([kernel for _, kernel in on_X], X) if on_X else []
    for (k, _), flag in zip(on_X, flags, strict=True):
        answers[k] |= flag
    return answers


def _own_kernel(estimator: Any) -> Kernel | None:
    kernel = getattr(estimator, "kernel", None)
    if kernel is None and isinstance(estimator, KernelMachine):
        return Gaussian()
    if isinstance(kernel, str) and kernel == PRECOMPUTED:
        return Lookup(np.empty((0, 0)))  # its values come with the rows
    return kernel if isinstance(kernel, Kernel) else None


def _parts(estimator: Any) -> list[BaseEstimator]:
    """The estimators directly inside this one. Those further down have `__` in their names."""
    parameters = estimator.get_params()
    inner = (value for name, value in parameters.items() if "__" not in name)
    return [value for value in inner if isinstance(value, BaseEstimator)]


def _as_numbers(X: Any) -> Matrix:
    """`X` itself, if it is a matrix of floats already."""
    return X.tocsr().astype(float, copy=False) if sparse.issparse(X) else np.asarray(X, float)


def _kernel_inputs(estimator: Any, X: Matrix, y: np.ndarray) -> Iterator[tuple[Kernel, Matrix]]:
    if own := _own_kernel(estimator):
        yield as_lookup(X) if isinstance(own, Lookup) else (own, _as_numbers(X))
    elif isinstance(estimator, Pipeline) and len(estimator) > 1:
        try:
            rows = clone(estimator[:-1]).fit_transform(X.copy(), y)
        except ValueError:  # the search reports a grid point that does not suit these rows
            return
        yield from _kernel_inputs(estimator[-1], rows, y)
    else:
        for part in _parts(estimator):
            yield from _kernel_inputs(part, X, y)
