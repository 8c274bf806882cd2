"""The yardstick for a series over time: repeat the latest target that is known."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from pipeline.data.columns import Column
from pipeline.data.features import Floats
from pipeline.fitted.blend import Derived

ANY_SERIES = ""


class LastValue(Derived):
    """`latest` has each series' last target as a list: one number, or each class's share."""

    def __init__(
        self, latest: Mapping[str, list[float]] | None = None, n_classes: int | None = None
    ) -> None:
        self.latest = latest
        self.n_classes = n_classes

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(self.n_classes or 0)

    def predict(self, series: np.ndarray) -> np.ndarray:
        values = self._values(series)
        return values.argmax(axis=1) if self.n_classes else values[:, 0]

    @available_if(lambda self: self.n_classes != 0)
    def predict_proba(self, series: np.ndarray) -> Floats:
        return self._values(series)

    def _values(self, series: np.ndarray) -> Floats:
        assert self.latest is not None
        return np.array([self.latest.get(name, self.latest[ANY_SERIES]) for name in series])


class SeriesNames(BaseEstimator):
    """Stands where an `Encoder` would. A row becomes the name of its series."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        if not self.columns:
            return np.full(len(frame), ANY_SERIES, object)
        return frame[self.columns[0].name].to_numpy(object)
