"""The forecast horizon of new rows, and how a model's error variance grows with it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.features import Floats
from pipeline.data.later import read_later_columns
from pipeline.data.table import RawTable

LAG_FRACTION = 0.25  # of a test window; errors that are still correlated at this lag are persistent
# Between these autocorrelations at that lag, the weight of the random walk rises from 0 to 1.
AUTOCORRELATION_RANGE = (0.15, 0.45)
# A line fitted to a random walk of length T misses its last value with variance 2/15 · rate · T.
TREND_OFFSET_FACTOR = 2 / 15


@dataclass
class TimeAxis:
    """Computes a row's horizon: its time minus `origin`, the last time of the training rows.

    `columns` has the time column, and for a year also its month column. `month_offsets` maps each
    value of the latter to a fraction of a year.
    """

    columns: list[Column]
    origin: float
    month_offsets: dict[str, float] = field(default_factory=dict)

    def read_horizons(self, table: RawTable, layout: FileFormat | None) -> tuple[Floats, list[str]]:
        """Return each row's horizon, and a warning if any is unknown.

        It is 0 for a row up to `origin`, and NaN for a row without a time. `table` may lack the
        columns, since they need not be features.
        """
        available = [column for column in self.columns if table.find(column.name)]
        values = read_later_columns(available, table, layout)[1]
        values = values.reindex(columns=[column.name for column in self.columns])
        times = values.iloc[:, 0].to_numpy(float)
        if self.month_offsets:
            offsets = values.iloc[:, 1].astype(str).map(self.month_offsets)
            times = times + offsets.fillna(max(self.month_offsets.values())).to_numpy(float)

        horizons = np.maximum(times - self.origin, 0)
        missing_count = np.isnan(horizons).sum()
        if not missing_count:
            return horizons, []
        warning = (
            f"The time column {self.columns[0].name!r} is missing in {missing_count:,} of "
            f"{len(horizons):,} rows; their prediction intervals use the longest tested horizon."
        )
        return horizons, [warning]


@dataclass
class ErrorGrowth:
    """The persistent part of the error: an offset, a random walk and a linear drift.

    Its variance at horizon h is

        offset_variance + (walk_rate + 2 * offset_drift_product) * h + squared_drift * h**2

    The other part is noise, which does not depend on h.
    """

    persistent_share: float  # of the mean squared test error
    offset_variance: float
    walk_rate: float
    squared_drift: float
    offset_drift_product: float  # positive if the model lags behind a trend
    path_count: int  # of the pairs of a test window and a series, each of which has one offset
    max_tested_horizon: float

    def compute_half_width(self, horizons: Floats, coverage: float) -> Floats:
        """Return the half-width of the persistent part. NaN counts as `max_tested_horizon`."""
        horizons = np.where(np.isnan(horizons), self.max_tested_horizon, horizons)
        level = (1 + coverage) / 2
        # The offset is observed once for each path, and the increments at every time step.
        offset_term = stats.t.ppf(level, self.path_count + 1) ** 2 * self.offset_variance
        linear_rate = self.walk_rate + 2 * self.offset_drift_product
        increment_variance = linear_rate * horizons + self.squared_drift * horizons**2
        return np.sqrt(offset_term + stats.norm.ppf(level) ** 2 * increment_variance)


def estimate_error_growth(errors: pd.DataFrame, training_span: float) -> ErrorGrowth:
    """Estimate the persistent part of the test errors by the method of moments.

    Parameters
    ----------
    errors : DataFrame
        One row for each test prediction, with the columns `series`, `window` (the test set),
        `horizon` (above 0) and `error`.
    training_span : float
        The time from the first to the last training row.
    """
    steps = errors.groupby(["series", "window", "horizon"], as_index=False).error.mean()
    paths = steps.groupby(["series", "window"])
    mean_squared_error = float((errors.error**2).mean()) or 1.0
    max_horizon = float(steps.horizon.max())

    # The median over the steps, so that many short paths do not shorten the lag of the long ones.
    lag = max(round(LAG_FRACTION * paths.error.transform("size").median()), 1)
    pairs = _pair_steps(steps, lag)
    if pairs.empty:
        # One time step for each window cannot show any growth, so a random walk is assumed.
        variance = float((steps.error**2).mean())
        share = min(variance / mean_squared_error, 1.0)
        rate = variance / float(steps.horizon.mean())
        return ErrorGrowth(share, 0.0, rate, 0.0, 0.0, paths.ngroups, max_horizon)

    covariance = float((pairs.error * pairs.later_error).mean())
    variance = float((pairs.error**2 + pairs.later_error**2).mean()) / 2
    autocorrelation = covariance / variance if variance else 0.0
    weight = float(np.interp(autocorrelation, AUTOCORRELATION_RANGE, (0, 1)))
    covariance = weight * max(covariance, 0.0)

    adjacent_pairs = _pair_steps(steps, 1)
    if lag > 1:
        rate = _compute_variogram_slope(adjacent_pairs, pairs)
    else:
        # One lag cannot separate the noise from the increments, but the covariance bounds the rate.
        squared_change, time_lag = _compute_variogram(pairs)
        rate = min(squared_change / time_lag, covariance / pairs.horizon.mean())
    rate = weight * rate
    noise_variance = _compute_variogram(adjacent_pairs)[0] / 2
    squared_drift, offset_drift_product = weight * _estimate_drift_moments(steps, noise_variance)

    explained = rate * pairs.horizon + squared_drift * pairs.horizon * pairs.later_horizon
    measured_offset = max(covariance - explained.mean(), 0.0)
    # Few paths may all start near 0 by chance, so a fitted line's offset counts as one more path.
    prior_offset = TREND_OFFSET_FACTOR * rate * training_span
    offset_variance = (paths.ngroups * measured_offset + prior_offset) / (paths.ngroups + 1)
    return ErrorGrowth(
        persistent_share=min(covariance / mean_squared_error, 1.0),
        offset_variance=float(offset_variance),
        walk_rate=float(rate),
        # The slope of a random walk over training_span is uncertain by at least this much.
        squared_drift=float(max(squared_drift, rate / training_span)),
        offset_drift_product=float(offset_drift_product),
        path_count=paths.ngroups,
        max_tested_horizon=max_horizon,
    )


def _pair_steps(steps: pd.DataFrame, lag: int) -> pd.DataFrame:
    """Join each time step with the one `lag` steps later in its series and window."""
    later = steps.groupby(["series", "window"])[["horizon", "error"]].shift(-lag)
    return steps.join(later.add_prefix("later_")).dropna()


def _compute_variogram(pairs: pd.DataFrame) -> tuple[float, float]:
    """Return the mean squared change of the error within `pairs`, and their mean time lag."""
    squared_change = ((pairs.later_error - pairs.error) ** 2).mean()
    return float(squared_change), float((pairs.later_horizon - pairs.horizon).mean())


def _compute_variogram_slope(near_pairs: pd.DataFrame, far_pairs: pd.DataFrame) -> float:
    """Return the random walk's variance per unit of time. Noise adds equally at both lags."""
    near_change, near_lag = _compute_variogram(near_pairs)
    far_change, far_lag = _compute_variogram(far_pairs)
    if far_lag <= near_lag:  # short, sparsely sampled series have adjacent pairs only
        return far_change / far_lag
    return max(far_change - near_change, 0.0) / (far_lag - near_lag)


def _estimate_drift_moments(steps: pd.DataFrame, noise_variance: float) -> Floats:
    """Fit a line to each series' errors, and return the means of slope² and intercept · slope.

    The first is corrected for `noise_variance`. Neither is negative.
    """
    centered = steps.horizon - steps.groupby(["series", "window"]).horizon.transform("mean")
    terms = steps.assign(square=centered**2, cross_product=centered * steps.error)
    sums = terms.groupby("series")[["square", "cross_product"]].sum().query("square > 0")
    means = terms.groupby("series")[["horizon", "error"]].mean().loc[sums.index]
    slopes = sums.cross_product / sums.square
    intercepts = means.error - slopes * means.horizon
    moments = [slopes**2 - noise_variance / sums.square, intercepts * slopes]
    return np.maximum(np.average(moments, axis=1, weights=sums.square), 0)
