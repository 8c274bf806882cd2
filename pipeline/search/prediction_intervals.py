"""Fit a saved regressor's prediction intervals to its predictions for the test rows."""

import numpy as np
import pandas as pd

from pipeline.data.dataset import Dataset
from pipeline.fitted.horizon import TimeAxis
from pipeline.fitted.ranges import Ranges
from pipeline.search.evaluate import Outcome


def fit_prediction_intervals(
    data: Dataset, outcomes: list[Outcome], training_rows: np.ndarray
) -> Ranges:
    """Fit intervals to the `outcomes` of a model that is saved as fitted on `training_rows`.

    They depend on the horizon if every test set is later than its training set.
    """
    forecasts = _collect_forecasts(data, outcomes)
    if forecasts is not None:
        assert data.times is not None
        times = data.times[training_rows]
        time_axis = _build_time_axis(data, origin=float(np.nanmax(times)))
        span = max(np.nanmax(times) - np.nanmin(times), forecasts.horizon.max())
        return Ranges.fit_forecast(forecasts, time_axis, float(span))

    rows = np.concatenate([outcome.grid.split.test for outcome in outcomes])
    predicted = np.concatenate([outcome.test.predictions.predicted[0] for outcome in outcomes])
    return Ranges.fit(predicted, data.y[rows], len(np.unique(rows)))


def _collect_forecasts(data: Dataset, outcomes: list[Outcome]) -> pd.DataFrame | None:
    """Return the test predictions with their horizons, or None unless they are forecasts."""
    if data.times is None or data.time == data.target:
        return None
    series = _find_series_ids(data)

    windows = []
    for index, outcome in enumerate(outcomes):
        split = outcome.grid.split
        horizons = data.times[split.test] - pd.Series(data.times[split.train]).max()
        if (horizons < 0).any() or not (horizons > 0).any():
            return None
        columns = {
            "predicted": outcome.test.predictions.predicted[0],
            "y_true": data.y[split.test],
            "series": series[split.test],
            "window": index,
            "horizon": horizons,
        }
        windows.append(pd.DataFrame(columns)[horizons > 0])
    return pd.concat(windows, ignore_index=True)


def _find_series_ids(data: Dataset) -> np.ndarray:
    """Number the series of a panel: by `data.series`, or by features that are unique at each time.

    Those are one column, or all categorical columns together. Otherwise there is one series.
    """
    if data.series is not None:
        return pd.factorize(data.written[data.series].iloc[data.rows])[0]

    times = pd.Series(data.times)
    max_rows_per_time = times.value_counts().max()
    categorical = [column.name for column in data.columns if column.kind == "category"]
    candidates = [[name] for name in data.features] + [categorical]
    for names in filter(None, candidates if max_rows_per_time > 1 else []):
        series_ids = data.features.groupby(names, dropna=False, sort=False).ngroup()
        # A continuous feature is unique at each time too, but has far more values.
        if series_ids.max() >= 2 * max_rows_per_time:
            continue
        if not pd.DataFrame({"id": series_ids, "time": times}).dropna().duplicated().any():
            return series_ids.to_numpy()
    return np.zeros(len(times), int)


def _build_time_axis(data: Dataset, origin: float) -> TimeAxis:
    """Find the columns that give `data.times`, whether or not they are features."""
    columns = {column.name: column for column in data.described_columns}
    time_column = columns[str(data.time)]
    if time_column.name not in data.features:  # a month is added only to a year that is a feature
        return TimeAxis([time_column], origin)

    offsets = (data.times - data.features[time_column.name]).round(9).dropna()
    if offsets.any():
        for name, values in data.features.loc[offsets.index].items():
            if values.nunique() != offsets.nunique():
                continue
            offsets_by_value = offsets.groupby(values.astype(str))
            if offsets_by_value.nunique().eq(1).all():
                month_offsets = offsets_by_value.first().to_dict()
                return TimeAxis([time_column, columns[str(name)]], origin, month_offsets)
    return TimeAxis([time_column], origin)
