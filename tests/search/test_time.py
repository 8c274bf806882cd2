"""Dates as features, and the last value as a yardstick."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pipeline import load_model
from pipeline.data.calendar import part_of
from pipeline.report.sections.answer import answer


@given(st.integers(-(10**7), 10**8))
def test_the_parts_of_a_date_are_those_of_pandas(minutes):
    stamp = pd.Timestamp(minutes, unit="m")
    days = np.array([minutes / 1440])

    parts = [part_of(days, part).item() for part in ("weekday", "month", "hour")]
    assert parts == [stamp.day_of_week, stamp.month - 1, stamp.hour]


def test_a_weekly_pattern_is_learnt_from_the_date_alone(study):
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", periods=214)
    sales = 50 + 30 * (days.day_of_week >= 5) + rng.normal(size=len(days))
    frame = pd.DataFrame({"day": days, "label": sales})
    run = study("data.time=day", "split.repeats=2", frame=frame[:200], models=["ridge"])

    errors = load_model(run.folder).predict(frame[200:]) - sales[200:]
    assert np.abs(errors).max() < 5


def test_the_last_value_is_a_yardstick_and_never_the_winner(study):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2023-01-01", periods=200)})
    frame = frame.assign(x=rng.normal(size=200), label=rng.normal(size=200).cumsum())
    models = ["ridge", "last_value", "mean"]
    run = study("data.time=day", "split.repeats=5", frame=frame, models=models)

    lines = run.select("predictions", model="last_value")
    np.testing.assert_allclose(lines.predicted, frame.label.shift()[lines.row])
    assert run.winner != "last_value"
    assert "Nothing beats repeating the last known label" in " ".join(answer(run).blocks[0])


def test_given_test_rows_without_a_past_get_the_training_mean_as_their_last_value(study):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2023-01-01", periods=120)})
    frame = frame.assign(x=rng.normal(size=120), label=100 + rng.normal(size=120).cumsum())
    frame.loc[1, "day"] = None
    frame[:20].to_csv("test.csv", index=False)
    given = ["data.time=day", "data.test_path=test.csv"]
    run = study(*given, frame=frame[20:], models=["ridge", "last_value"])

    mean = frame.label[20:].mean()
    lines = run.select("predictions", model="last_value")
    np.testing.assert_allclose(lines.predicted[:3], [mean, mean, frame.label[0]])
