"""Each spelling of a date gives the right day, or an error with a setting that does."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from pipeline import StudyError, load_model
from pipeline.config.compose import settings_for
from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.describing import read_training_columns
from pipeline.data.later import read_later_columns
from pipeline.data.sources import load_table
from pipeline.data.table import RawTable
from support import QUICK, data_settings

DAILY = pd.date_range("2021-01-01", periods=400)
SPARSE = DAILY[np.random.default_rng(0).permutation(400)[:12]]
MONTHLY = pd.date_range("2001-01-01", "2029-12-01", freq="MS")
SERIAL_OFFSET = 25_569  # the serial number of 1970-01-01


def to_days(dates):
    return ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


def format_ordinal(date):
    suffix = "th" if 10 < date.day < 20 else {1: "st", 2: "nd", 3: "rd"}.get(date.day % 10, "th")
    return f"{date.day}{suffix}"


def read_training(cells, name="x", kinds=None, **settings):
    table = RawTable.of_frame(pd.DataFrame({name: cells}), "train")
    columns, parsed = read_training_columns(table, [name], "y", FileFormat(**settings), kinds or {})
    return columns[name], parsed[name].to_numpy()


def read_inference(column, cells, **settings):
    table = RawTable.of_frame(pd.DataFrame({column.name: cells}), "new")
    return read_later_columns([column], table, FileFormat(**settings))[1][column.name].to_numpy()


@pytest.mark.parametrize(
    ("dates", "pattern"),
    [
        (DAILY, "%y-%m-%d"),
        (DAILY[::-1], "%y/%m/%d"),
        (DAILY, "%y.%m.%d %H:%M"),
        (DAILY, "%d-%m-%y"),
        (DAILY, "%m/%d/%y"),
        (DAILY[::25], "%d/%m/%y"),
        (pd.date_range("1997-01-01", periods=30, freq="100D"), "%y-%m-%d"),
        (SPARSE, "%Y%m%d"),
        (SPARSE + pd.Timedelta("13:45:10"), "%Y%m%d%H%M%S"),
        (SPARSE + pd.Timedelta("13:45:10"), "%Y%m%dT%H%M%S"),
        (SPARSE + pd.Timedelta("13:45:00"), "%A, %B %d, %Y at %I:%M\u202f%p"),
        (SPARSE, "%Y-%b-%d"),
        (MONTHLY, "%B %Y"),
    ],
)
def test_unambiguous_spellings_need_no_setting(dates, pattern):
    np.testing.assert_allclose(read_training(dates.strftime(pattern))[1], to_days(dates), 1e-12)


@pytest.mark.parametrize("template", ["{0:%B} {1}, {0:%Y}", "{1} of {0:%B %Y}", "{1} {0:%b %Y}"])
def test_ordinal_days(template):
    cells = [template.format(date, format_ordinal(date)) for date in DAILY]
    np.testing.assert_array_equal(read_training(cells)[1], to_days(DAILY))


@pytest.mark.parametrize(
    ("dates", "pattern", "order"),
    [
        (SPARSE, "%y-%m-%d", "ymd"),
        (SPARSE, "%d/%m/%y", "dmy"),
        (MONTHLY, "%y-%m-%d", "ymd"),
        (SPARSE.sort_values(), "%y-%m-%d", "ymd"),
    ],
)
def test_ambiguous_years_raise_with_a_working_setting(dates, pattern, order):
    with pytest.raises(StudyError, match=re.escape(f"data.dates=[x:{order}]")):
        read_training(dates.strftime(pattern))
    _, days = read_training(dates.strftime(pattern), dates=[f"x:{order}"])
    np.testing.assert_array_equal(days, to_days(dates))


def test_day_first_resolves_an_ambiguous_year_but_not_a_proven_one():
    _, days = read_training(SPARSE.strftime("%d/%m/%y"), day_first=True)
    np.testing.assert_array_equal(days, to_days(SPARSE))
    _, days = read_training(DAILY.strftime("%y-%m-%d"), day_first=True)
    np.testing.assert_array_equal(days, to_days(DAILY))


def test_typos_do_not_change_the_order():
    with pytest.raises(StudyError, match="start with the day, but row 400 has '32/01/21'"):
        read_training([*DAILY.strftime("%d/%m/%y"), "32/01/21", "00/01/21"])


@pytest.mark.parametrize(("pattern", "order"), [("%y%m%d", "ymd"), ("%d%m%Y", "dmy")])
def test_other_integers_are_dates_only_if_declared(pattern, order):
    integers = DAILY.strftime(pattern).astype(int)
    assert read_training(integers)[0].kind == "number"
    np.testing.assert_array_equal(read_training(integers, dates=[f"x:{order}"])[1], to_days(DAILY))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_compact_dates_with_missing_values_in_each_format(tmp_path, suffix):
    frame = pd.DataFrame({"x": [None, *map(int, SPARSE.strftime("%Y%m%d"))], "y": 1})
    path = tmp_path / f"train.{suffix}"
    getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, index=False)
    cells = load_table(data_settings(path=str(path), target="y")).cells.x
    np.testing.assert_array_equal(read_training(cells)[1], [np.nan, *to_days(SPARSE)])


def test_eight_digit_numbers_stay_numbers():
    amounts = np.random.default_rng(0).integers(19_000_000, 21_000_000, 300)
    assert read_training(amounts)[0].kind == "number"
    assert read_training(20_210_101 + np.arange(300))[0].kind == "number"
    compact = DAILY.strftime("%Y%m%d")
    assert read_training(compact, kinds={"x": "number"})[0].kind == "number"


@pytest.mark.parametrize(
    ("name", "dates"),
    [
        ("time", SPARSE[:3]),
        ("x", DAILY),
        ("x", SPARSE),
        ("orderDate", SPARSE[:3]),
        ("x", DAILY + pd.Timedelta("6h")),
    ],
)
def test_serial_dates_in_training_raise_with_working_settings(name, dates):
    serials = to_days(dates) + SERIAL_OFFSET
    with pytest.raises(StudyError, match=rf"dates=\[{name}:serial\].*numbers=\[{name}\]"):
        read_training(serials, name)
    _, days = read_training(serials, name, dates=[f"{name}:serial"])
    np.testing.assert_array_equal(days, to_days(dates))
    np.testing.assert_array_equal(read_training(serials, name, {name: "number"})[1], serials)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("PassengerId", 40_000, 41_000),
        ("time", 7_400, 20_000),
        ("salary", 30_000, 50_000),
        ("zip", 43_001, 45_999),
        ("steps_per_day", 8_000, 20_000),
    ],
)
def test_other_five_digit_numbers_are_not_refused(name, low, high):
    numbers = np.random.default_rng(0).integers(low, high, 200)
    np.testing.assert_array_equal(read_training(numbers, name)[1], numbers)


@pytest.mark.parametrize("serial_count", [2, 10])
def test_a_partly_converted_column_raises_with_a_working_setting(serial_count):
    serials = to_days(SPARSE[:serial_count]).astype(int) + SERIAL_OFFSET
    cells = [*map(str, serials), *SPARSE[serial_count:].strftime("%Y-%m-%d")]
    with pytest.raises(StudyError, match=re.escape("data.dates=[x:serial]")):
        read_training(cells)
    np.testing.assert_array_equal(read_training(cells, dates=["x:serial"])[1], to_days(SPARSE))


@pytest.mark.parametrize(
    "cells",
    [
        [*SPARSE.strftime("%Y-%m-%d"), "2015"],
        ["13:30", "10:30", "12:45", "9.12"],
        [*map(str, range(30)), "2021-03-04"],
    ],
)
def test_serial_format_is_not_suggested_for_small_numbers(cells):
    with pytest.raises(StudyError, match=re.escape(f"has {cells[-1]!r}; correct it")):
        read_training(cells)


def test_inference_data_inherits_the_order_only_for_the_same_spelling():
    column, _ = read_training(DAILY.strftime("%y-%m-%d"))
    expected = to_days(pd.to_datetime(["2023-05-06"]))
    for cell in ("23-05-06", "2023-05-06", 20230506):
        assert read_inference(column, [cell]) == expected
    assert read_inference(column, ["23-05-06"], day_first=True) == expected
    with pytest.raises(StudyError, match="may start or end with the year"):
        read_inference(column, ["06/05/23"])
    assert read_inference(column, ["06/05/23"], dates=["x:dmy"]) == expected


def test_times_of_day_and_dates_are_not_interchangeable():
    with pytest.raises(StudyError, match="holds dates, but row 0 has '13:45'"):
        read_inference(read_training(DAILY)[0], ["13:45"])
    with pytest.raises(StudyError, match="holds times of day, but row 0 has '2021-01-02'"):
        read_inference(read_training(["13:45", "7:30"])[0], ["2021-01-02"])


def test_a_column_from_an_older_model_keeps_the_year_last():
    days = read_inference(Column("x", "date", day_first=True), ["21-01-02"])
    assert days == to_days(pd.to_datetime(["2002-01-21"]))


def test_the_setting_takes_any_column_name_and_only_known_formats():
    assert settings_for(["data.dates=[Größe (a:b):ymd]"]).data.dates == ["Größe (a:b):ymd"]
    with pytest.raises(StudyError, match="COLUMN:FORMAT, with one of ymd"):
        settings_for(["data.dates=[day]"])


def test_predict_refuses_serial_dates_until_they_are_declared(here, run_command, capfd):
    frame = pd.DataFrame({"day": DAILY[:80], "y": np.arange(80) * 1.5 + DAILY[:80].day % 7})
    frame.to_csv("train.csv", index=False)
    frame.assign(day=to_days(DAILY[:80]) + SERIAL_OFFSET).to_csv("new.csv", index=False)
    training = ["data.path=train.csv", "data.target=y", "models=[ridge]", "split.repeats=1"]
    run_command(*training, *QUICK, "output_dir=run")

    with pytest.raises(SystemExit):
        run_command("predict", "run", "new.csv")
    assert "set data.dates=[day:serial]" in capfd.readouterr().err
    run_command("predict", "run", "new.csv", "data.dates=[day:serial]", "-o", "predicted.csv")
    expected = load_model(here / "run").predict(frame)
    np.testing.assert_allclose(pd.read_csv("predicted.csv").predicted, expected, 1e-5)


def test_a_pipeline_gets_compact_dates_as_it_was_fitted(study):
    integers = DAILY[:80].strftime("%Y%m%d").astype(int)
    frame = pd.DataFrame({"day": integers, "label": np.arange(80) * 1.5})
    run = study("split.repeats=1", frame=frame, models={"own": make_pipeline(LinearRegression())})
    model = load_model(run.folder)

    np.testing.assert_allclose(model.predict(frame.astype(str)), model.predict(frame))
    with pytest.raises(StudyError, match="with dates as numbers"):
        model.predict(frame.assign(day=DAILY[:80]))
