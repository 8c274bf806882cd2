"""Infer the column that identifies a patient, a firm or another source of several rows."""

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.data.calendar import is_calendar_field
from pipeline.data.dataset import Dataset
from pipeline.data.ids import AN_ID, WHO, are_whole
from pipeline.data.leaks.forest import is_harder_on_new_groups
from pipeline.data.leaks.shared import encode_target, shuffle_distinct_rows
from pipeline.data.preparing import group_numbers
from pipeline.data.sizes import shortage

MIN_GROUPS = 10
MIN_ID_VALUES = 50  # an id with fewer values is a category, such as region_id
MAX_GROUP_SHARE = 0.2  # of the rows; a larger group fits into no test set
MAX_COLUMNS = 60
MAX_EXCEPTION_RATE = 0.02  # to a rule, relative to the number that chance would give
MIN_EXPECTED_EXCEPTIONS = 10  # with fewer, the rule could hold by chance
MAX_FOREST_CANDIDATES = 3
EFFECT_ALPHA = 0.001
MAX_TREND = 0.6  # the rank correlation of an id with its rows' mean target


def find_group_column(data: Dataset, times: list[np.ndarray], fold_count: int) -> str | None:
    """Return the group column that the values show, or else one that its name declares.

    `times` has the values of each candidate for the time column. Row order is not used.
    """
    names = [column.name for column in data.columns if column.kind in ("number", "category")]
    columns = pd.concat([data.spare, data.features[names]], axis=1).sort_index(axis=1)
    candidates = columns[[name for name in columns if _can_group(data, columns[name], fold_count)]]
    counts = candidates.nunique().sort_values(kind="stable")
    ids = [name for name in counts.index if AN_ID.search(name) and counts[name] >= MIN_ID_VALUES]
    named = (name for name in counts.index if name in ids or WHO.fullmatch(name))
    return _find_by_values(data, candidates, times) or next(named, None)


def _has_codes(cells: pd.Series) -> bool:
    return cells.dtype.kind != "f" or are_whole(cells)


def _can_group(data: Dataset, cells: pd.Series, fold_count: int) -> bool:
    if not _has_codes(cells) or cells.nunique() < MIN_GROUPS:
        return False
    groups = group_numbers(cells)
    has_valid_sizes = 1 < np.bincount(groups).max() <= MAX_GROUP_SHARE * len(groups)
    return has_valid_sizes and not (is_calendar_field(cells) or shortage(data, groups, fold_count))


def _find_by_values(full: Dataset, candidates: pd.DataFrame, times: list[np.ndarray]) -> str | None:
    """A group indexes a panel, has attributes of its own, or is recognised by other columns."""
    rows = shuffle_distinct_rows(full)
    data = full.only(rows)
    codes = {name: _factorize(data.features[name]) for name in data.features.columns[:MAX_COLUMNS]}
    time_codes = [_factorize(values[rows]) for values in times]

    ranked = []
    for name in candidates.columns[:MAX_COLUMNS]:
        cells = candidates[name].iloc[rows]
        groups = group_numbers(cells)
        sizes = np.bincount(groups)
        if (sizes > 1).sum() < MIN_GROUPS or sizes[sizes > 1].sum() < len(rows) / 2:
            continue
        others = {other: values for other, values in codes.items() if other != name}
        keys = [values for values in [*time_codes, *others.values()] if _is_key(groups, values)]
        constants = [data.features[key] for key in others if _is_constant(others[key], groups)]
        has_effect = _is_constant(_factorize(data.y), groups)
        has_effect |= _has_group_effect(data, cells, keys[0] if keys else None)
        # One constant column may be the code's name or its parent, but a measurement is neither.
        has_attributes = len(constants) > 1 or not all(map(_has_codes, constants))
        is_evident = (
            any(_is_key(groups, values) for values in time_codes)
            or (bool(keys) and (has_effect or bool(constants)))
            or (has_attributes and has_effect and len(sizes) >= MIN_ID_VALUES)
        )
        if is_evident or has_effect or has_attributes:
            # A patient's age is a candidate too, but fewer columns are constant within it.
            ranked.append(((len(constants), has_effect, len(sizes)), name, groups, is_evident))

    ranked.sort(key=lambda candidate: candidate[0], reverse=True)
    for rank, (_, name, groups, is_evident) in enumerate(ranked):
        is_tried = rank < MAX_FOREST_CANDIDATES
        if is_evident or (is_tried and is_harder_on_new_groups(data.without([name]), groups)):
            return name
    return None


def _factorize(values: pd.Series | np.ndarray) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]


def _has_group_effect(data: Dataset, cells: pd.Series, key: np.ndarray | None) -> bool:
    """Test whether the target's mean differs by value, and not smoothly as it would by age."""
    y = pd.DataFrame(encode_target(data))
    if key is not None:
        y -= y.groupby(key).transform("mean")
    by_value = y.groupby(cells.to_numpy())
    means = by_value.mean().to_numpy()
    sizes = by_value.size().to_numpy()

    between_df = len(sizes) - 1
    within_df = max(sizes.sum() - len(sizes), 1)
    between = (sizes @ (means - np.average(means, 0, sizes)) ** 2).sum()
    noise = between_df * np.nansum((y - by_value.transform("mean")) ** 2) / within_df
    if not between > noise * stats.f.isf(EFFECT_ALPHA, between_df, within_df):
        return False
    if cells.dtype.kind not in "if":
        return True

    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    squared_steps = (weights @ np.diff(means, axis=0) ** 2).sum()
    adjacent_variance = (squared_steps - noise) / (2 * weights.sum())
    trend = stats.spearmanr(np.arange(len(means)), means[:, 0]).statistic
    is_smooth = adjacent_variance < (between - noise) / sizes.sum() / 2
    return not (is_smooth or abs(trend) > MAX_TREND)


def _is_key(groups: np.ndarray, codes: np.ndarray) -> bool:
    """Test whether no two rows agree in both columns, although by chance many would."""
    if codes.max() + 1 < np.bincount(groups).max() / 2:
        return False
    pair_count = len(groups) * (len(groups) - 1) / 2
    expected = pair_count * _get_match_probability(groups) * _get_match_probability(codes)
    exception_count = len(groups) - len(pd.unique(groups * (codes.max() + 1) + codes))
    return _is_rule(exception_count, min(expected, len(groups) / 2))


def _is_constant(codes: np.ndarray, groups: np.ndarray) -> bool:
    """Test whether the codes never change within a group, although by chance they would."""
    expected = (len(groups) - groups.max() - 1) * (1 - _get_match_probability(codes))
    first_rows = np.unique(groups, return_index=True)[1]
    return _is_rule((codes != codes[first_rows][groups]).sum(), expected)


def _is_rule(exception_count: int, expected: float) -> bool:
    return expected >= MIN_EXPECTED_EXCEPTIONS and exception_count <= MAX_EXCEPTION_RATE * expected


def _get_match_probability(codes: np.ndarray) -> float:
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / (len(codes) * (len(codes) - 1)))
