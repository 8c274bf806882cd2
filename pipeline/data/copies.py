"""Which equal rows are copies of one another, and which are equal only by chance."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

MANY_REPEATS = 0.25  # of the rows
SHUFFLES = 3
BEYOND_CHANCE = 1.5  # times the repeats that the columns give when each is shuffled
FAR_BEYOND_CHANCE = 3  # the same, and this share of the rows more, to overlook a serial column:
FAR_BEYOND_SHARE = 0.02
SAME_TARGET = 0.5  # of the repeats; if fewer have their twin's target, they are no copies
LARGEST_FAMILY = 0.2  # of the rows; a larger one fits into no test set


def find_twins(
    features: pd.DataFrame, y: np.ndarray, serial: list[str], has_text: bool = False
) -> np.ndarray:
    """A number that copies share. `serial` columns differ on every row, as time stamps do."""
    codes = np.column_stack([pd.factorize(cells)[0] for _, cells in features.items()])
    others = codes[:, ~features.columns.isin(serial)]
    if serial and others.size and _repeats(others):
        enough = FAR_BEYOND_CHANCE * _chance_repeats(others) + FAR_BEYOND_SHARE * len(others)
        if _repeats(others) > enough:
            codes = others

    # Keeping a few rows together costs nothing, and no two texts are equal by chance.
    if has_text or _repeats(codes) < MANY_REPEATS * len(y):
        return _numbered(codes)
    whole_rows = np.column_stack([codes, pd.factorize(y)[0]])
    have_one_target = _repeats(whole_rows) >= SAME_TARGET * _repeats(codes)
    if have_one_target and _beyond_chance(codes):
        return _numbered(codes)
    return _numbered(whole_rows) if _beyond_chance(whole_rows) else np.arange(len(y))


def find_families(twins: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A number that rows share when they are copies or of one group."""
    n = len(twins)
    links = sparse.coo_array((np.ones(n), (twins, n + groups)), shape=(2 * n, 2 * n))
    families = pd.factorize(connected_components(links, directed=False)[1][twins])[0]
    # Rows that chain group to group are what the groups have in common, such as a first visit.
    are_chained = np.bincount(families).max() > max(
        LARGEST_FAMILY * n, 2 * np.bincount(groups).max()
    )
    return groups if are_chained and groups.max() + 1 < n else families


def _numbered(codes: np.ndarray) -> np.ndarray:
    rows = np.ascontiguousarray(codes, np.int32).view(f"V{4 * codes.shape[1]}").ravel()
    return pd.factorize(np.unique(rows, return_inverse=True)[1])[0]


def _repeats(codes: np.ndarray) -> int:
    return len(codes) - int(_numbered(codes).max()) - 1


def _chance_repeats(codes: np.ndarray) -> float:
    rng = np.random.default_rng(0)
    return float(np.mean([_repeats(rng.permuted(codes, axis=0)) for _ in range(SHUFFLES)]))


def _beyond_chance(codes: np.ndarray) -> bool:
    repeats = _repeats(codes)
    return repeats > 0 and repeats > BEYOND_CHANCE * _chance_repeats(codes)
