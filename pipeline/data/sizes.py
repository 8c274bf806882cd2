"""Whether there are enough rows, or groups of rows, for a test set and the folds."""

import numpy as np
import pandas as pd

from pipeline.data.dataset import Dataset


def fewest_bundles(folds: int, has_classes: bool = True) -> int:
    """Every part needs one of each class, or for regression, two in all."""
    return (folds + 1) * (1 if has_classes else 2)


def small_classes(data: Dataset, folds: int) -> np.ndarray:
    """For each class, whether it has too few distinct rows to be in every part of a split."""
    rows = np.arange(len(data.y)) if data.is_test is None else np.flatnonzero(~data.is_test)
    counts = pd.Series(data.families[rows]).groupby(data.y[rows]).nunique()
    return counts.reindex(range(data.n_classes), fill_value=0).to_numpy() < fewest_bundles(folds)


def shortage(
    data: Dataset, bundles: np.ndarray, folds: int, spared: np.ndarray | None = None
) -> tuple[int, int] | None:
    """The class that is in the fewest `bundles` of rows, and in how many, if those are too few.

    Classes that are `spared` do not count. For regression, all rows are of class 0.
    """
    labels = data.y if data.classes else np.zeros_like(bundles)
    counts = pd.Series(bundles).groupby(labels).nunique()
    if spared is not None:
        counts = counts[~spared[counts.index]]
    is_enough = counts.min() >= fewest_bundles(folds, bool(data.classes))
    return None if is_enough else (counts.idxmin(), counts.min())
