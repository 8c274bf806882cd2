"""Compare a small forest's errors under two ways to split the rows."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from pipeline.data.columns import NUMERIC_KINDS
from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats
from pipeline.data.leaks.shared import encode_target, shuffle_distinct_rows

MAX_ROWS = 2000
MAX_ROWS_PER_GROUP = 40
MAX_COLUMNS = 100
FOLD_COUNT = 3
MIN_ERROR_RATIO = 1.3**2  # of the squared errors on new and on known groups
MIN_CLASS_ERROR_RATIO = 1.2
LATE_QUANTILE = 0.7


def is_harder_on_new_groups(data: Dataset, groups: np.ndarray) -> bool:
    """Test whether a forest recognises the groups by their other columns, in every class.

    A column that is recorded after the outcome links the rows of one class only.
    """
    rows, folds = _sample_group_folds(groups)
    sample = data.only(rows)
    new = pd.Series(_compute_forest_errors(sample, folds))
    known = pd.Series(_compute_forest_errors(sample, np.random.default_rng(0).permutation(folds)))
    classes = sample.y if data.classes else np.zeros(len(rows))
    is_harder = new.groupby(classes).mean() > MIN_CLASS_ERROR_RATIO * known.groupby(classes).mean()
    return bool(new.mean() > MIN_ERROR_RATIO * known.mean() and is_harder.mean() > 0.5)


def is_later_harder(data: Dataset, group: str, groups: np.ndarray) -> bool:
    """Test whether the past predicts a panel's late rows worse than the other groups do."""
    assert data.times is not None
    shuffled = shuffle_distinct_rows(data)
    rows, folds = _sample_group_folds(pd.factorize(groups[shuffled])[0])
    times = data.times[shuffled[rows]]
    is_late = times > np.nanquantile(times, LATE_QUANTILE)
    sample = data.only(shuffled[rows])
    from_past = _compute_forest_errors(sample, np.where(is_late, 0, -1))
    from_others = _compute_forest_errors(sample.without([group]), folds)
    return bool(from_past[is_late].sum() > from_others[is_late].sum())


def _sample_group_folds(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sample shuffled rows group by group, and return their indices and their groups' folds."""
    rows = np.flatnonzero(pd.Series(groups).groupby(groups).cumcount() < MAX_ROWS_PER_GROUP)
    group_ranks = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    rows = rows[np.argsort(group_ranks[rows], kind="stable")][:MAX_ROWS]
    return rows, group_ranks[rows] % FOLD_COUNT


def _compute_forest_errors(data: Dataset, folds: np.ndarray) -> Floats:
    """Return each row's out-of-fold squared error, or NaN for the training-only fold -1."""
    encoded = [
        data.features[c.name] if c.kind in NUMERIC_KINDS else pd.factorize(data.features[c.name])[0]
        for c in data.columns[:MAX_COLUMNS]
        if c.kind != "text"
    ]
    X = np.column_stack([np.zeros(len(folds)), *encoded]).clip(-1e30, 1e30)
    y = encode_target(data).squeeze()
    forest = ExtraTreesRegressor(20, min_samples_leaf=2, max_features=0.5, random_state=0)

    errors = np.full(len(folds), np.nan)
    for fold in np.unique(folds[folds >= 0]):
        is_held_out = folds == fold
        if not is_held_out.all():
            y_pred = forest.fit(X[~is_held_out], y[~is_held_out]).predict(X[is_held_out])
            squares = (y_pred - y[is_held_out]) ** 2
            errors[is_held_out] = squares.reshape(len(y_pred), -1).sum(axis=1)
    return errors
