"""Numbers keep their values, and a column in several units is refused."""

import numpy as np
import pandas as pd
import pytest

from pipeline import StudyError
from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.describing import read_training_columns
from pipeline.data.later import read_later_columns
from pipeline.data.preparing import prepare
from pipeline.data.table import RawTable
from support import data_settings

AMOUNTS = np.random.default_rng(0).uniform(1000, 9000, 40).round(2)
LONG_IDS = [10**18 + index % 20 for index in range(40)]


def read_training(**cells):
    table = RawTable.of_frame(pd.DataFrame(cells), "train")
    return read_training_columns(table, list(cells), "y", FileFormat(), {})


def read_inference(column, cells):
    table = RawTable.of_frame(pd.DataFrame({column.name: cells}), "new")
    return read_later_columns([column], table)[1][column.name].tolist()


def format_amounts(*templates):
    return list(map(str.format, np.resize(templates, len(AMOUNTS)), AMOUNTS))


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f", "\u2009"])
@pytest.mark.parametrize("template", ["{:_.2f}", "{:_.2f}_€", "{:_.2f}_kg", "EUR_{:_.2f}"])
def test_any_space_separates_thousands(space, template):
    cells = [cell.replace(".", ",").replace("_", space) for cell in format_amounts(template)]
    np.testing.assert_array_equal(read_training(x=cells)[1].x, AMOUNTS)


@pytest.mark.parametrize(
    "templates",
    [
        ("${}", "¥{}"),
        ("${}", "R${}"),
        ("{} €", "{} £"),
        ("{} USD", "{} EUR"),
        ("{}K", "{}M"),
        ("${}K", "${}M"),
        ("{:.0f} kg", "{:.0f} lb"),
        ("{}K", *["{}K"] * 18, "{}"),
    ],
)
def test_two_units_raise_with_a_cell_of_each(templates):
    cells = format_amounts(*templates)
    with pytest.raises(StudyError) as raised:
        read_training(x=cells)
    assert repr(cells[0]) in str(raised.value)
    assert repr(cells[len(templates) - 1]) in str(raised.value)


@pytest.mark.parametrize("template", ["${}", "{} $"])
def test_inference_data_needs_the_training_currency_or_none(template):
    column = read_training(x=format_amounts(template))[0]["x"]
    assert read_inference(column, ["$5", "6", "7 $"]) == [5, 6, 7]
    with pytest.raises(StudyError, match=r"holds numbers in \$, but row 0 has '¥500'"):
        read_inference(column, ["¥500"])


@pytest.mark.parametrize("labels", [("0_no", "1_yes"), ("0 no", "1 yes"), ("1st", "2nd")])
def test_coded_answers_are_categories(labels):
    cells = [labels[0]] * 39 + [labels[1]]
    assert read_training(x=cells)[1].x.tolist() == cells


def test_seat_numbers_and_identifiers_are_categories():
    seats = [f"{row}{letter}" for row in range(1, 8) for letter in "ABCDEF"]
    drawings = [f"CAD{number:03}" for number in range(42)]
    columns, _ = read_training(seat=seats, drawing=drawings)
    assert {column.kind for column in columns.values()} == {"category"}


@pytest.mark.parametrize("template", ["{}{}", "{}.0{}"])
def test_repeated_labels_with_suffixes_are_categories(template):
    labels = [template.format(size, suffix) for size in range(1, 7) for suffix in "SML"]
    assert read_training(x=labels * 10)[0]["x"].kind == "category"


def test_nanosecond_timestamps_remain_valid_as_the_time_column():
    timestamps = [17 * 10**17 + index // 2 * 10**9 + index % 2 for index in range(40)]
    frame = pd.DataFrame({"timestamp": timestamps, "x": AMOUNTS[::-1], "y": AMOUNTS})
    settings = data_settings(target="y", time="timestamp")
    data = prepare(RawTable.of_frame(frame, "train"), settings, None, 0)
    np.testing.assert_array_equal(data.times, np.array(timestamps, float))


def test_sql_null_is_missing_except_for_an_older_model():
    parsed = read_training(x=[r"\N", "1.5", "2"], city=[r"\N", "a", "b"])[1]
    np.testing.assert_array_equal(parsed.x, [np.nan, 1.5, 2])
    assert parsed.city.tolist() == ["", "a", "b"]
    assert read_inference(Column("city", "category"), [r"\N"]) == [r"\n"]


@pytest.mark.parametrize("dtype", ["str", "int64", "uint64", "Int64", "int64[pyarrow]", object])
def test_integers_above_float_precision_stay_distinct(dtype):
    cells = pd.Series(LONG_IDS).astype(dtype)
    expected = list(map(str, LONG_IDS))
    if dtype not in ("int64", "uint64"):
        cells[0] = None
        expected[0] = ""
    assert read_training(x=cells)[1].x.tolist() == expected


def test_long_integers_that_stay_distinct_as_floats_are_numbers():
    nanoseconds = 1_700_000_000 * 10**9 + np.arange(40) ** 2 * 10**9
    np.testing.assert_array_equal(read_training(x=nanoseconds)[1].x, nanoseconds)


def test_one_error_names_all_refused_columns():
    with pytest.raises(StudyError, match="4 columns cannot be read") as raised:
        read_training(
            cost=format_amounts("${}", "¥{}"),
            valid=AMOUNTS.astype(int),
            since=np.resize(["01/02/2024", "03/04/2024"], 40),
            order_date=44_197 + np.arange(40),
            y=["about 3", *map(str, range(39))],
        )
    for name in ("cost", "since", "order_date", "y"):
        assert f"column {name!r}" in str(raised.value)
