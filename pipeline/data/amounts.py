"""Whether a target of numbers is an amount, or codes for classes."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import isotonic_regression

from pipeline.config.types import Task

MOST_CLASSES = 50
FEW_VALUES = 10  # up to these, numbers are classes unless they look like counts
FEWEST_COUNTS = 6  # different ones; fewer are grades, such as the stages of a disease
THIN_TAIL = 0.1  # the highest count's rows, as a share of the commonest one's
EVEN = 3  # the largest class over the smallest
FEWEST_EVEN_ROWS = 6
UNLIKELY = 0.001
ORDERLY = 0.5  # of what the features tell of the values lies along their order


def is_continuous(target: pd.Series) -> bool:
    """Return whether the target has too many distinct values to be class codes."""
    return target.nunique() > (FEW_VALUES if (target % 1 != 0).any() else MOST_CLASSES)


def infer_task(target: pd.Series, features: pd.DataFrame) -> Task | None:
    """Return the task that a numeric target implies, or None if it fits both.

    `features` are the table's numeric columns.
    """
    if is_continuous(target):
        return Task.REGRESSION
    if (target % 1 != 0).any():
        return Task.CLASSIFICATION

    counts = target.value_counts().sort_index()
    if len(counts) <= FEW_VALUES:
        are_counts = _look_like_counts(counts) and _follow_the_order(target, features) is not False
        return Task.REGRESSION if are_counts else Task.CLASSIFICATION

    follows_order = _follow_the_order(target, features)
    if follows_order is False:
        return Task.CLASSIFICATION
    # Equal frequencies suggest classes sampled by design, and similar ones get adjacent codes.
    is_balanced = counts.min() >= max(counts.max() / EVEN, FEWEST_EVEN_ROWS)
    if not is_balanced and (follows_order or _has_one_peak(counts)):
        return Task.REGRESSION
    return None


def _look_like_counts(counts: pd.Series) -> bool:
    """They start at 0, and thin out."""
    if len(counts) < FEWEST_COUNTS or counts.index[0] != 0:
        return False
    return counts.iloc[-1] <= THIN_TAIL * counts.max() and _has_one_peak(counts)


def _has_one_peak(counts: pd.Series) -> bool:
    rows = counts.to_numpy(float)
    peak = int(rows.argmax())
    rising = isotonic_regression(rows[: peak + 1]).x
    falling = isotonic_regression(rows[peak:], increasing=False).x
    smooth = np.concatenate([rising, falling[1:]])
    return bool(stats.chi2.sf(((rows - smooth) ** 2 / smooth).sum(), len(rows)) > UNLIKELY)


def _follow_the_order(target: pd.Series, features: pd.DataFrame) -> bool | None:
    """Whether neighbouring values have like features. None if no value's features stand out."""
    ranks = features.loc[target.index].rank()
    scaled = ((ranks - ranks.mean()) / ranks.std()).dropna(axis=1, how="all").fillna(0.0)
    by_value = scaled.groupby(target)
    sizes = np.sqrt(by_value.size().to_numpy())[:, None]
    means = by_value.mean().to_numpy() * sizes  # each of unit variance, if it is only noise
    degrees = means.size - means.shape[1]
    if not degrees or stats.chi2.sf((means**2).sum(), degrees) > UNLIKELY:
        return None

    # A parabola allows for a feature that rises towards both ends.
    places = np.linspace(-1, 1, len(means))
    basis = np.linalg.qr(np.vander(places, 3) * sizes)[0]
    along_order = ((basis.T @ means) ** 2).sum() - 2 * means.shape[1]
    return bool(along_order > ORDERLY * ((means**2).sum() - degrees))
