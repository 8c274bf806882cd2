"""Infer the time column: a date, a year with its month, or a number that orders the file."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.data.calendar import find_months
from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats
from pipeline.data.ids import are_years
from pipeline.data.leaks.shared import encode_target, shuffle_distinct_rows

TIME_NAME = re.compile(r"(^|[\W_])(time|timestamp|date|datetime)($|[\W_])", re.IGNORECASE)
MIN_ROWS = 60
MIN_TIMES = {"date": 20, "year": 10, "number": 20}
MIN_DATED_SHARE = 0.9
MIN_SORTED_SHARE = 0.9  # of the steps from row to row, which go in one direction
MIN_AUTOCORRELATION = 0.2
MIN_AUTOCORRELATION_Z = 4.5
DISTANT_LAG = 0.05  # of the rows; a smooth effect, such as an age's, is unchanged at this lag
MIN_PROXY_CORRELATION = 0.98  # at which another column is the same time in another form
MAX_TREND_DAYS = 30 * 365  # dates that span more may be dates of birth
MIN_PANEL_SPAN = 0.25  # of the table's time, for which the typical group has rows


@dataclass(eq=False)
class TimeCandidate:
    """A column that could order the rows in time."""

    name: str
    kind: str  # a key of MIN_TIMES
    values: Floats


def list_time_axes(data: Dataset) -> dict[str, TimeCandidate]:
    """Return every date and number column. A year includes its month, if the table has one."""
    axes = {}
    for column in (column for column in data.columns if column.kind in MIN_TIMES):
        cells = data.features[column.name]
        kind = "year" if column.kind == "number" and are_years(cells) else column.kind
        if kind == "year":
            cells = cells + (find_months(data.features) - 1) / 12
        axes[column.name] = TimeCandidate(column.name, kind, cells.to_numpy(float))
    return axes


def find_time_column(data: Dataset) -> str | None:
    """Return the axis along which the rows are most autocorrelated, if they clearly are."""
    rows = shuffle_distinct_rows(data)
    scores = {axis: _score_axis(data, axis, rows) for axis in list_time_axes(data).values()}
    axes = [axis for axis, score in scores.items() if score > 1]
    if not axes:
        return None

    # Of two dates of one event, such as admission and discharge, the later may follow the outcome.
    best = max(axes, key=scores.__getitem__)
    times = pd.DataFrame({axis.name: axis.values for axis in axes if axis.kind == best.kind})
    return times.mean()[times.corr()[best.name] > MIN_PROXY_CORRELATION].idxmin()


def is_panel(groups: np.ndarray, times: Floats) -> bool:
    """Test whether the table follows the same groups for much of its time."""
    by_group = pd.Series(times).groupby(groups)
    spans = by_group.transform("max") - by_group.transform("min")
    return bool(spans.median() > MIN_PANEL_SPAN * (np.nanmax(times) - np.nanmin(times)))


def _score_axis(data: Dataset, axis: TimeCandidate, rows: np.ndarray) -> float:
    """Return the evidence that `axis` is the time, on a scale on which 1 is the threshold."""
    times = pd.Series(axis.values[rows], rows).dropna()
    has_enough_rows = len(times) >= max(MIN_DATED_SHARE * len(rows), MIN_TIMES["date"])
    if not has_enough_rows or times.nunique() < MIN_TIMES[axis.kind]:
        return 0.0
    if axis.kind == "year" and _has_one_row_per_time(times, data.groups[times.index]):
        return np.inf

    steps = np.diff(times.sort_index())
    rise_count = (steps > 0).sum()
    fall_count = (steps < 0).sum()
    is_sorted = max(rise_count, fall_count) >= MIN_SORTED_SHARE * (rise_count + fall_count)
    # A number that starts again is a time only in a panel. Elsewhere it ranks each block's rows.
    if axis.kind == "number" and is_sorted and min(rise_count, fall_count) > 1:
        is_sorted = is_panel(data.groups, axis.values)
    is_time_of_day = axis.kind == "date" and times.between(0, 1).all() and fall_count > 0
    if len(rows) < MIN_ROWS or is_time_of_day or not (is_sorted or axis.kind == "date"):
        return 0.0

    times = times.sort_values(kind="stable")
    names = [column.name for column in data.columns if column.kind in ("number", "boolean")]
    ranks = data.features.loc[times.index, names].rank(pct=True).fillna(0.5)
    ranks = ranks.loc[:, ranks.std() > 0]
    ranks = ranks.loc[:, ranks.corrwith(times.rank()).abs() < MIN_PROXY_CORRELATION]
    if axis.kind == "number":  # rows with one value also resemble each other if it is a group's id
        ranks = ranks.groupby(times).mean()
    has_trend = is_sorted and axis.kind != "number" and np.ptp(times) < MAX_TREND_DAYS
    scores = [_score_autocorrelation(ranks, len(ranks), has_trend)]

    if axis.kind != "number" or TIME_NAME.search(axis.name):
        y = pd.DataFrame(encode_target(data)[times.index])
        minority_count = len(y) - y.sum().max() if data.classes else len(y)
        # In a panel, adjacent rows are of other groups, so each time's mean is tested too.
        for series in (y, y.groupby(times.to_numpy()).mean()):
            sample_size = min(len(series), 2 * minority_count)
            scores.append(_score_autocorrelation(series, sample_size, has_trend))
    return max(scores)


def _has_one_row_per_time(times: pd.Series, groups: np.ndarray) -> bool:
    has_groups = len(set(groups)) <= len(groups) / 2
    is_key = not times.to_frame().assign(group=groups).duplicated().any()
    return times.is_unique or (has_groups and is_key)


def _score_autocorrelation(series: pd.DataFrame, sample_size: float, has_trend: bool) -> float:
    """Return how much less adjacent rows differ than distant ones, over the least that counts."""
    values = series.to_numpy()
    lag = len(values) // 2 if has_trend else max(int(DISTANT_LAG * len(values)), 5)
    adjacent = (np.diff(values, axis=0) ** 2).sum(axis=1).mean()
    distant = ((values[lag:] - values[:-lag]) ** 2).sum(axis=1).mean()
    threshold = max(MIN_AUTOCORRELATION, MIN_AUTOCORRELATION_Z / np.sqrt(max(sample_size, 1)))
    return (1 - adjacent / distant) / threshold if distant else 0.0
