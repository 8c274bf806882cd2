"""Train on the past and test on what follows, in the folds too."""

from functools import cached_property

import numpy as np

from pipeline.config.settings import SplitSettings
from pipeline.data.dataset import Dataset
from pipeline.errors import StudyError
from pipeline.protocols import IndexPair, Partition, Protocol

TESTED_SHARE = 0.5  # the last half is all that is ever scored, so that models have a past to learn
STRETCHES = 4  # in each window, which the intervals take as independent


class Time(Protocol):
    name = "time"
    design = "forward"
    caption = "Under time, each model trains on the past and is tested on what follows."
    useful_repeats = 5  # more windows are only shorter, and depend more on one another

    def __init__(self, data: Dataset, settings: SplitSettings) -> None:
        if data.times is None:
            raise StudyError("the protocol time needs data.time, the column that orders the rows")
        super().__init__(data, settings)
        self._times = data.times
        dated = np.flatnonzero(~np.isnan(data.times))  # a row without a time might be the future
        self._order = dated[np.argsort(data.times[dated], kind="stable")]

    @property
    def repeats(self) -> int:
        return self.settings.repeats or min(super().repeats, self.useful_repeats)

    def split(self, repeat: int) -> Partition:
        """The first split tests the latest window, and each further one the window before."""
        # One formula for both edges, or rounding would part neighbouring windows by a row.
        start = 1 - (repeat + 1) * self._width
        end = 1 - repeat * self._width
        train, test = self._window(self._order, start, end)
        folds = self.folds_within(train)
        if not (folds and len(test)):
            raise StudyError(
                f"{self.data.name} has no past to train on: it has too few different times, its "
                "classes are too far apart in time, or each group lasts throughout; for later rows "
                "of known groups, set split.protocols=[time] and no data.group, else [grouped] or "
                "[blocked]"
            )
        return train, test, folds

    @cached_property
    def units(self) -> np.ndarray:
        places = np.searchsorted(self._times[self._order], self._times) / len(self._order)
        return ((1 - places) * STRETCHES / self._width - 1e-9).astype(int)

    @property
    def _width(self) -> float:
        return min(self.settings.test_size, TESTED_SHARE / self.repeats)

    def folds_within(self, train: np.ndarray) -> list[IndexPair]:
        """Windows over the last half. One that has a single class takes in the one before it."""
        past = self._order[np.isin(self._order, train)]
        edges = np.linspace(1, 1 - TESTED_SHARE, self.settings.folds + 1)

        folds: list[IndexPair] = []
        end = edges[0]
        for start in edges[1:]:
            fit, held_out = self._window(past, start, end)
            if self._has_variety(fit) and self._has_variety(held_out):
                folds.insert(0, (fit, held_out))
                end = start
        if folds:
            return folds

        fit, held_out = self._window(past, edges[1], edges[0])
        if self._has_variety(fit) and len(held_out):
            return [(fit, held_out)]  # most metrics can still score one class
        return []

    def _window(self, order: np.ndarray, start: float, end: float) -> IndexPair:
        """The rows before and within that share of `order`. Rows of one time stay together."""
        if not len(order):
            return order, order
        times = np.append(self._times[order], np.inf)
        first = np.searchsorted(times, times[round(start * len(order))])
        last = np.searchsorted(times, times[round(end * len(order))])

        before = np.sort(order[:first])
        within = np.sort(order[first:last])
        return before[~np.isin(self.groups[before], self.groups[within])], within

    def _has_variety(self, rows: np.ndarray) -> bool:
        """One class alone can be neither learnt nor ranked."""
        return len(np.unique(self.data.y[rows])) > 1
