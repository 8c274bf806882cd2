"""Whether a kernel's Gram matrix on some rows has a negative eigenvalue."""

import numpy as np
from scipy.linalg import eigvalsh
from scipy.linalg.lapack import spotrf

from pipeline.svm.compiled import Matrix, Singles
from pipeline.svm.gram import gram_matrix
from pipeline.svm.kernels import Kernel, Mixture
from pipeline.svm.pairs import Pairs
from pipeline.svm.problem import row_contents

MAX_TESTED_ROWS = 4096
STRIP_ROWS = 32  # of the Gram matrix, computed at a time
FIRST_CORNER = 128  # rows in the first factorisation
CORNER_GROWTH = 4
MIN_ROUNDINGS = 64  # a small matrix is allowed the rounding error of one with this many rows


def distinct_rows(X: Matrix, most: int) -> Matrix:
    """The distinct rows of `X`, thinned evenly to at most `most`."""
    _, rows = np.unique(row_contents(X), return_index=True)
    rows.sort()
    kept = np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)
    return X[rows[kept]]


def smallest_eigenvalue(kernel: Kernel, X: Matrix) -> float:
    gram = gram_matrix(kernel, X, X)
    if not np.isfinite(gram).all():
        return np.nan
    return float(eigvalsh(gram, subset_by_index=(0, 0))[0])


def indefinite(kernels: list[Kernel], X: Matrix) -> list[bool]:
    """For each kernel, whether an eigenvalue is below zero by more than float32 rounding.

    Past MAX_TESTED_ROWS distinct rows a sample is tested: True is still a proof, and False is not.
    """
    X = distinct_rows(X, MAX_TESTED_ROWS)
    ends = range(STRIP_ROWS, X.shape[0] + STRIP_ROWS, STRIP_ROWS)
    lower_triangle = [Pairs(X[end - STRIP_ROWS : end], X[:end]) for end in ends]
    passed: list[Kernel] = []
    answers = {}
    # Plain kernels first and then falling β, the order in which one pass settles most others.
    for k, kernel in sorted(enumerate(kernels), key=lambda item: -_weight(item[1])):
        answers[k] = not _follows_from(kernel, passed) and _fails(kernel, lower_triangle)
        if not answers[k]:
            passed.append(kernel)
    return [answers[k] for k in range(len(kernels))]


def _weight(kernel: Kernel) -> float:
    return kernel.beta if isinstance(kernel, Mixture) else 2.0


def _follows_from(kernel: Kernel, passed: list[Kernel]) -> bool:
    """A mixture that lies between two semi-definite kernels is semi-definite."""
    if kernel.semidefinite or any(map(kernel.is_same, passed)):
        return True
    if not isinstance(kernel, Mixture):
        return False
    first, second = kernel.parts()
    if not _follows_from(second, passed):
        return False
    return _follows_from(first, passed) or any(_has_more_of_first(k, kernel) for k in passed)


def _has_more_of_first(other: Kernel, mixture: Mixture) -> bool:
    """Whether `other` mixes the same parts, with at least as much of the first."""
    if not isinstance(other, Mixture) or other.beta < mixture.beta:
        return False
    return all(map(Kernel.is_same, other.parts(), mixture.parts()))


def _fails(kernel: Kernel, lower_triangle: list[Pairs]) -> bool:
    """Try a Cholesky factorisation on ever larger corners; most failures show in a small one."""
    n = lower_triangle[-1].right.shape[0]
    gram = np.zeros((n, n), np.float32)
    size = 0
    next_trial = FIRST_CORNER
    for pairs in lower_triangle:
        start, size = size, pairs.right.shape[0]
        gram[start:size, :size] = kernel(pairs)
        if size == n or next_trial <= size <= n // 2:
            next_trial = CORNER_GROWTH * size
            corner = gram if size == n else gram[:size, :size].copy()
            if not _has_cholesky_factor(corner, max(n, MIN_ROUNDINGS)):
                return True
    return False


def _has_cholesky_factor(corner: Singles, roundings: int) -> bool:
    """Factor `corner` in place, with a ridge that makes up for so many rounding errors."""
    ridge = roundings * np.finfo(np.float32).eps * np.abs(corner.diagonal()).max()
    corner[np.diag_indices_from(corner)] += ridge
    _, failed_at = spotrf(corner.T, overwrite_a=True, clean=False)
    return not failed_at
