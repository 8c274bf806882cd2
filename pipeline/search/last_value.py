"""What `last_value` predicts. It knows every earlier target, so it looks one step ahead."""

import numpy as np
import pandas as pd

from pipeline.data.columns import Column
from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats
from pipeline.fitted.last_value import ANY_SERIES, LastValue, SeriesNames
from pipeline.metrics.predictions import Predictions
from pipeline.predictor import Predictor


def previous_targets(data: Dataset) -> Predictions:
    """For each row, the target at the latest earlier time: in its own series, or else in any."""
    targets = _targets(data)
    previous = _before(targets, np.zeros(len(targets)), _times(data))
    if data.series is not None:
        own = _before(targets, _series(data), _times(data))
        previous = np.where(np.isnan(own), previous, own)

    # The first rows and undated ones have nothing before them. Only a given test set scores those.
    training = targets if data.is_test is None else targets[~data.is_test]
    previous = np.where(np.isnan(previous), training.mean(axis=0), previous)[None]
    if data.classes:
        return Predictions(previous.argmax(axis=-1), previous)
    return Predictions(previous[..., 0])


def last_value_predictor(data: Dataset, rows: np.ndarray) -> Predictor:
    """It repeats the latest targets among these rows."""
    targets = pd.DataFrame(_targets(data)[rows])
    times = pd.Series(_times(data)[rows])
    latest = {}
    if data.series is not None:
        names = _series(data)[rows]
        is_last = times == times.groupby(names).transform("max")
        by_series = targets[is_last].groupby(names[is_last]).mean()
        latest = dict(zip(by_series.index, by_series.to_numpy().tolist(), strict=True))
    latest[ANY_SERIES] = targets[times == times.max()].mean().tolist()

    columns = [] if data.series is None else [_column(data)]
    estimator = LastValue(latest, data.n_classes)
    return Predictor(
        SeriesNames(columns), estimator, data.classes, data.labels, is_reversed=data.is_reversed
    )


def _times(data: Dataset) -> Floats:
    assert data.times is not None
    return data.times


def _targets(data: Dataset) -> Floats:
    """A column of numbers, or one for each class."""
    return (data.y[:, None] == np.arange(data.n_classes) if data.classes else data.y[:, None]) * 1.0


def _column(data: Dataset) -> Column:
    return Column(str(data.series), "category")


def _series(data: Dataset) -> np.ndarray:
    return _column(data).read(data.written[data.series].iloc[data.rows]).to_numpy(object)


def _before(targets: Floats, series: np.ndarray, times: Floats) -> Floats:
    by_time = pd.DataFrame(targets).groupby([series, times]).mean()
    earlier = by_time.groupby(level=0).shift()
    return earlier.reindex(pd.MultiIndex.from_arrays([series, times])).to_numpy(copy=True)
