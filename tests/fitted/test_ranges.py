"""What is predicted for a number."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline import load_model
from pipeline.fitted.horizon import TimeAxis
from pipeline.fitted.ranges import Ranges
from pipeline.tracking.models import _signature


def costs(rows, seed):
    """Never negative, and more scattered where they are large."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(-2, 6, rows).round(3)
    label = np.maximum(size, 0.05) * rng.gamma(6, size=rows)
    return pd.DataFrame({"size": size, "other": rng.normal(size=rows), "label": label})


def test_ranges_hold_nine_in_ten_new_rows_and_nothing_is_negative(study):
    run = study("split.repeats=5", frame=costs(1000, seed=0), models=["ridge"])
    fresh = costs(5000, seed=1)
    answers = load_model(run.folder).predict_frame(fresh)

    is_inside = fresh.label.between(answers.predicted_low, answers.predicted_high)
    assert 0.88 < is_inside.mean() < 0.96  # none can fall below a range that starts at 0
    assert is_inside[fresh["size"] > 4].mean() == pytest.approx(0.9, abs=0.05)
    assert answers.min().min() == 0
    assert run.predictions.predicted.min() == 0


def simulate_forecasts(series, origins, window_length):
    """Predict the `window_length` steps after each origin by a line through the earlier steps."""
    windows = []
    for origin in origins:
        steps = np.arange(origin, origin + window_length)
        predicted = np.polyval(np.polyfit(np.arange(origin), series[:origin], 1), steps)
        columns = {"predicted": predicted, "y_true": series[steps], "horizon": steps - origin + 1.0}
        windows.append(pd.DataFrame(columns).assign(series=0, window=origin))
    return pd.concat(windows, ignore_index=True)


def forecast_with_intervals(series):
    """Test five windows of 40 among the first 400 steps, and forecast the next 200."""
    tested = simulate_forecasts(series, range(200, 400, 40), 40)
    ranges = Ranges.fit_forecast(tested, TimeAxis([], 399.0), training_span=399.0)
    future = simulate_forecasts(series, [400], 200)
    low, high = ranges(future.predicted.to_numpy(), future.horizon.to_numpy())
    return future.assign(is_covered=future.y_true.between(low, high), width=high - low)


def test_intervals_cover_random_walks_within_and_beyond_the_tested_horizon():
    walks = np.random.default_rng(0).normal(size=(60, 600)).cumsum(axis=1)
    forecasts = pd.concat(map(forecast_with_intervals, walks))

    coverage = forecasts.groupby(forecasts.horizon > 40).is_covered.mean()
    assert coverage.between(0.84, 0.97).all()


@pytest.mark.parametrize("slope", [0.0, 0.05])
def test_intervals_stay_narrow_for_independent_noise(slope):
    series = np.random.default_rng(0).normal(size=(10, 600)) + slope * np.arange(600)
    forecasts = pd.concat(map(forecast_with_intervals, series))

    widths = forecasts.groupby("horizon").width.mean()
    np.testing.assert_allclose(widths, 2 * stats.norm.ppf(0.95), rtol=0.15)


def test_one_step_windows_assume_a_random_walk():
    walk = np.random.default_rng(0).normal(size=10).cumsum()
    tested = simulate_forecasts(walk, range(5, 10), 1)
    ranges = Ranges.fit_forecast(tested, TimeAxis([], 9.0), training_span=9.0)

    low, high = ranges(np.zeros(2), np.array([1.0, 4.0]))
    assert high[1] - low[1] == pytest.approx(2 * (high[0] - low[0]))


def create_monthly_walk(time_format):
    """Return 240 months of a random walk, with the time as a date, a number, or year and month."""
    rng = np.random.default_rng(0)
    months = pd.date_range("2000-01-01", periods=240, freq="MS")
    time_columns = {
        "date": {"time": months},
        "number": {"time": np.arange(240) * 2.5},
        "year": {"time": months.year, "month": months.month_name()},
    }
    values = {"x": rng.normal(size=240), "label": 100 + rng.normal(size=240).cumsum()}
    return pd.DataFrame(time_columns[time_format] | values)


@pytest.mark.parametrize(
    ("time_format", "dropped"), [("date", "[]"), ("number", "[time]"), ("year", "[]")]
)
def test_intervals_widen_with_every_later_time(study, run_command, time_format, dropped):
    frame = create_monthly_walk(time_format)
    run = study("data.time=time", f"data.drop={dropped}", frame=frame[:200], models=["ridge"])
    frame[200:].to_csv("future.csv", index=False)
    run_command("predict", run.folder, "future.csv", "-o", "predicted.csv")

    from_file = pd.read_csv("predicted.csv")
    from_frame = load_model(run.folder).predict_frame(frame[200:])
    assert (np.diff(from_file.predicted_high - from_file.predicted_low) > 0).all()
    np.testing.assert_allclose(from_file.predicted_high, from_frame.predicted_high)


def test_a_panel_without_a_group_column_is_measured_series_by_series(study):
    steps = np.random.default_rng(0).normal(size=(60, 4))
    days = pd.date_range("2020-01-01", periods=120)
    # The walks cancel in pairs, so the mean error at each time shows nothing.
    walks = np.hstack([steps, -steps]).cumsum(axis=0) + 100
    index = pd.MultiIndex.from_product([days, list("abcdefgh")], names=["day", "site"])
    frame = index.to_frame(index=False)
    training = frame[: walks.size].assign(label=walks.ravel())
    run = study("data.time=day", "data.checks=false", frame=training, models=["ridge"])

    answers = load_model(run.folder).predict_frame(frame[walks.size :].query("site == 'a'"))
    widths = answers.predicted_high - answers.predicted_low
    assert widths.iloc[-1] > 2 * widths.iloc[0]


def test_a_dropped_time_column_is_optional_and_reaches_the_served_model(study):
    frame = create_monthly_walk("number")
    overrides = ["data.time=time", "data.drop=[time]", "split.repeats=2"]
    run = study(*overrides, frame=frame[:200], models=["ridge"])
    predictor = load_model(run.folder)

    with pytest.warns(UserWarning, match="time column 'time' is missing in 40 of 40 rows"):
        without_time = predictor.predict_frame(frame[200:].drop(columns="time"))
    np.testing.assert_array_equal(without_time.predicted, predictor.predict(frame[200:][["x"]]))
    inputs = _signature(predictor).inputs
    assert (inputs.required_input_names(), inputs.optional_input_names()) == (["x"], ["time"])
