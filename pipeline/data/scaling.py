"""Scaling that keeps a column's information whatever its offset and magnitude."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_TREE_VALUE = 1e30  # leaves room in float32 for sums
MIN_TREE_STEP = 1e-7  # scikit-learn's trees do not split between closer values
MIN_RESOLVED_SHARE = 0.99


def compute_mean_and_std(values: Floats) -> tuple[Floats, Floats]:
    """Return both for each column, without underflow or overflow of the squares."""
    exponents = np.frexp(np.abs(values).max(axis=0))[1]
    normalized = np.ldexp(values, -exponents)  # exact, since the factor is a power of two
    return np.ldexp(normalized.mean(axis=0), exponents), np.ldexp(normalized.std(axis=0), exponents)


def fit_tree_scaling(sorted_values: Floats, medians: Floats) -> tuple[Floats, Floats]:
    """Return each column's offset and scale for tree models, which hold features in float32.

    A column keeps its own values (offset 0, scale 1) unless centering and scaling it would let
    trees tell more of them apart. Each column of `sorted_values` is ascending, with NaN last.
    """
    offsets = np.zeros(len(medians))
    scales = np.ones(len(medians))
    step_counts = (sorted_values[1:] > sorted_values[:-1]).sum(axis=0)
    resolved_counts = _count_resolved_steps(sorted_values)
    for index in np.flatnonzero(resolved_counts < MIN_RESOLVED_SHARE * step_counts):
        deviations = sorted_values[:, index] - medians[index]
        scale = np.median(np.abs(deviations[np.abs(deviations) > 0]))
        if _count_resolved_steps(deviations / scale) > resolved_counts[index]:
            offsets[index] = medians[index]
            scales[index] = scale
    return offsets, scales


def _count_resolved_steps(sorted_values: Floats) -> np.ndarray:
    """Count the adjacent values along the first axis between which a tree can split."""
    rounded = sorted_values.clip(-MAX_TREE_VALUE, MAX_TREE_VALUE).astype(np.float32)
    return (np.diff(rounded, axis=0) > MIN_TREE_STEP).sum(axis=0)
