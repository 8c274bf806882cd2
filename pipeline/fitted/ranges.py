"""Prediction intervals for a continuous target, from the model's out-of-sample errors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pipeline.data.features import Floats
from pipeline.fitted.horizon import ErrorGrowth, TimeAxis, estimate_error_growth

COVERAGE = 0.9
BIN_ROWS = 150  # of like predictions, whose errors give a range of their own
BIN_PATHS = 20  # the same for persistent errors, of which a whole path counts as one
MOST_BINS = 8


@dataclass
class Ranges:
    """Error quantiles as a function of the prediction, since errors often grow with it.

    A forecast also has a `time_axis` and a `growth`. The latter is in units of `above - below`.
    """

    predictions: Floats  # rising
    below: Floats  # at each of those, the error at the range's lower end
    above: Floats
    time_axis: TimeAxis | None = None
    growth: ErrorGrowth | None = None

    @classmethod
    def fit(
        cls, predicted: Floats, y_true: Floats, distinct_rows: int, max_bins: int = MOST_BINS
    ) -> "Ranges":
        count = int(np.clip(distinct_rows // BIN_ROWS, 1, max_bins))
        edges = np.quantile(predicted, np.arange(1, count) / count)
        bin_indices = np.searchsorted(edges, predicted)
        bins = [bin_indices == index for index in np.unique(bin_indices)]

        # As in conformal prediction, a little further out for the row that is yet to come.
        tail = (1 - COVERAGE) / 2
        tail = max(tail - (1 - 2 * tail) / (distinct_rows / len(bins)), 0)
        errors = y_true - predicted
        centres = np.array([np.median(predicted[rows]) for rows in bins])
        below, above = np.array([np.quantile(errors[rows], [tail, 1 - tail]) for rows in bins]).T
        return cls(centres, np.minimum(below, 0), np.maximum(above, 0))

    @classmethod
    def fit_forecast(
        cls, forecasts: pd.DataFrame, time_axis: TimeAxis, training_span: float
    ) -> "Ranges":
        """Fit intervals that widen with the horizon.

        `forecasts` has the columns `predicted`, `y_true`, `series`, `window` and `horizon`.
        """
        predicted = forecasts.predicted.to_numpy(float)
        y_true = forecasts.y_true.to_numpy(float)

        def fit_with_bins(max_bins: int) -> tuple[Ranges, ErrorGrowth]:
            ranges = cls.fit(predicted, y_true, len(forecasts), max_bins)
            errors = (y_true - predicted) / ranges._compute_error_scale(predicted)
            return ranges, estimate_error_growth(forecasts.assign(error=errors), training_span)

        ranges, growth = fit_with_bins(1)
        if not (ranges.above - ranges.below).any():  # the test rows were predicted exactly
            return ranges
        supported_bins = growth.path_count / (BIN_PATHS * max(growth.persistent_share, 1e-9))
        ranges, growth = fit_with_bins(int(np.clip(supported_bins, 1, MOST_BINS)))
        return replace(ranges, time_axis=time_axis, growth=growth)

    def __call__(self, predicted: Floats, horizons: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the lower and upper bounds. Without `horizons`, the longest tested one applies."""
        below = np.interp(predicted, self.predictions, self.below)
        above = np.interp(predicted, self.predictions, self.above)
        if self.growth is None:
            return predicted + below, predicted + above

        if horizons is None:
            horizons = np.full(len(predicted), np.nan)
        scale = self._compute_error_scale(predicted)
        persistent = scale * self.growth.compute_half_width(horizons, COVERAGE)
        noise_factor = np.sqrt(1 - self.growth.persistent_share)
        low = predicted - np.hypot(noise_factor * below, persistent)
        high = predicted + np.hypot(noise_factor * above, persistent)
        return low, high

    def _compute_error_scale(self, predicted: Floats) -> Floats:
        """Return `above - below` at each prediction, with a floor for bins without any error."""
        widths = self.above - self.below
        min_width = 0.01 * widths.max() or 1.0
        return np.interp(predicted, self.predictions, np.maximum(widths, min_width))
