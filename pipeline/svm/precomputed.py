"""Kernel values that are given rather than computed, as scikit-learn takes them."""

import numpy as np

from pipeline.svm.compiled import Floats
from pipeline.svm.kernels import Kernel
from pipeline.svm.pairs import Pairs

PRECOMPUTED = "precomputed"


class Lookup(Kernel):
    """A kernel on row numbers, which lets the solver treat a given matrix like any other kernel.

    `values` has a column for each training row, and a row for each of those and any others.
    """

    def __init__(self, values: Floats) -> None:
        self.values = values

    def __call__(self, pairs: Pairs) -> Floats:
        left, right = (rows[:, 0].astype(np.intp) for rows in (pairs.left, pairs.right))
        return self.values[np.ix_(right, left)].T


def row_numbers(start: int, stop: int) -> Floats:
    """The features that a `Lookup` takes."""
    return np.arange(start, stop, dtype=float)[:, None]


def as_lookup(gram: Floats) -> tuple[Lookup, Floats]:
    """The kernel and the features that stand for the training rows' matrix."""
    if not isinstance(gram, np.ndarray) or gram.shape[0] != gram.shape[1]:
        raise ValueError(f"a precomputed kernel must be dense and square, not {gram.shape}")
    return Lookup(gram), row_numbers(0, len(gram))
