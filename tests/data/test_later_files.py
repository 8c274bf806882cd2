"""Test rows and new rows are read as the training file was."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from pipeline import StudyError, load_model
from pipeline.config.settings import FileFormat
from pipeline.config.types import Task
from pipeline.data.later import read_later_columns, read_later_file
from pipeline.data.preparing import prepare
from pipeline.data.sources import load_table
from pipeline.report.wording.predictions import score_line
from pipeline.study.predicting import Request, predict_file
from support import blobs, data_settings

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "ratio": RNG.uniform(1, 4, 40).round(2),
        "rooms": RNG.integers(1, 5, 40),
        "day": pd.date_range("2023-01-03", periods=40, freq="9D").strftime("%d/%m/%Y"),
        "y": np.resize(["no", "yes"], 40),
    }
)
MAY_6 = 19483  # of 2023, in days since 1970


def prepared(**settings):
    data = data_settings(**{"path": "train.csv", "target": "y"} | settings)
    return prepare(load_table(data), data, Task.CLASSIFICATION, seed=0)


@pytest.fixture
def later(here):
    """The values in a later file, as `predict` reads them, after training on `table`."""

    def later(content, table=TABLE, **settings):
        header = settings.get("header", True)
        table.to_csv("train.csv", index=False, header=header, encoding=settings.get("encoding"))
        (here / "new.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        data = prepared(**settings)
        new = read_later_file(here / "new.csv", data.reading, list(data.features))
        return read_later_columns(data.columns, new)[1]

    return later


@pytest.mark.parametrize(
    ("content", "ratio"),
    [
        ('ratio,rooms,day,floors\n2.375,3,06/05/2023,"1,2"\n', 2.375),
        ("ratio;rooms;day\n2,375;3,0;06/05/2023\n", 2.375),
        ("Our flats\nRATIO\tday\trooms\n2,5\t2023-05-06\t3\n", 2.5),
        ("ratio,rooms,day\n2.5,3,05/06/23\n1,1,05/16/23\n", 2.5),
    ],
)
def test_only_the_columns_in_use_prove_another_spelling(later, content, ratio):
    assert later(content).iloc[0].tolist() == [ratio, 3, MAY_6]


PERCENTS = TABLE.assign(ratio=TABLE.ratio.map("{}%".format))
DOTTED = TABLE.assign(day=TABLE.day.str.replace("/", "."))


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("2,375;3;06/05/2023", {}, "the mark in '2,375'"),
        ("2.375;1,2;06/05/2023", {}, r"the mark in '2\.375'"),
        ("2;3;06/05/2023", {"table": DOTTED}, "'06/05/2023' may start with the day or the month"),
        ("5%;3;06/05/2023", {}, "without a percent sign, but line 2 has '5%'"),
        ("0.05;3;06/05/2023", {"table": PERCENTS}, "with a percent sign, but line 2 has '0.05'"),
        ("2;9+;06/05/2023", {}, r"in new.csv, column 'rooms' holds numbers, but line 2 has '9\+'"),
        ("2;3;01/16/2023", {"day_first": True}, "start with the day, but line 2 has '01/16/2023'"),
    ],
)
def test_a_cell_that_contradicts_the_reading_is_named(later, row, options, message):
    with pytest.raises(StudyError, match=message):
        later(f"ratio;rooms;day\n{row}\n", **options)


def test_dates_with_dots_start_with_the_day_though_the_training_dates_did_not(later):
    american = TABLE.assign(day=pd.to_datetime(TABLE.day, dayfirst=True).dt.strftime("%m/%d/%Y"))
    assert later("ratio;rooms;day\n2,5;3;06.05.2023\n", american).day.item() == MAY_6
    assert later("ratio,rooms,day\n2.5,3,05/06/2023\n", american).day.item() == MAY_6


def test_the_first_day_of_the_calendar_is_a_date(later):
    days = np.datetime64("0001-01-01").astype(int)
    assert later("ratio,rooms,day\n2.5,3,0001-01-01\n").day.item() == days


def test_only_the_lacking_column_is_named_under_another_separator(later):
    with pytest.raises(StudyError, match="no column 'day', which"):
        later("ratio;rooms\n2,5;3\n", separator=",")


def test_utf_16_without_its_mark_is_remembered(later):
    content = "ratio,rooms,day\n2.5,3,06/05/2023\n".encode("utf-16-le")
    assert later(content, encoding="utf-16-le").iloc[0].tolist() == [2.5, 3, MAY_6]


def test_a_lack_of_header_is_remembered_though_it_was_not_set(here):
    (here / "train.csv").write_text("a,no\nb,yes\na,yes\nb,no\n" * 10)
    (here / "test.csv").write_text("b,no\na,yes\n")
    data = prepared(target="column_2", test_path="test.csv")
    assert data.features.column_1[data.is_test].tolist() == ["b", "a"]


def test_a_label_that_is_a_number_may_have_other_decimals(here):
    TABLE[["ratio"]].assign(y=np.resize([1, 1.5, 10], 40)).to_csv("train.csv", index=False)
    (here / "test.csv").write_text("ratio;y\n2;1,00\n2;1,5\n2;1,50\n2;10,0\n2;-999,00\n")
    data = prepared(test_path="test.csv", missing=["-999"])
    assert data.labels_at(np.flatnonzero(data.is_test)).tolist() == ["1", "1.5", "1.5", "10"]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_the_encoding_is_remembered(later, encoding):
    words = ["плюс", "минус"]
    table = pd.DataFrame({"word": np.resize(words, 40), "y": TABLE.y})
    content = table.to_csv(index=False).encode(encoding)
    assert later(content, table, encoding="cp1251").word.tolist()[:2] == words


def test_columns_without_a_header_do_not_shift(later):
    first = {"table": TABLE[["y", "ratio", "rooms"]], "header": False, "target": "column_1"}
    assert later(",1.5,3\n", **first).iloc[0].tolist() == [1.5, 3]
    assert later("column_3,column_2\n3,1.5\n", **first).iloc[0].tolist() == [1.5, 3]
    with pytest.raises(StudyError, match="first line, such as column_2, column_3"):
        later("1.5,3\n", **first)
    last = {"table": TABLE[["ratio", "rooms", "y"]], "header": False, "target": "column_3"}
    assert later("1.5,3\n", **last).iloc[0].tolist() == [1.5, 3]


def test_no_row_disappears(later):
    firms = TABLE.assign(firm=np.resize(["Total", "Shell"], 40))[["firm", "ratio", "y"]]
    assert later("firm,ratio\n,\nShell,1\n\n,\nTotal,2\n", firms).index.tolist() == [2, 3, 5, 6]
    assert later('ratio\n1\n\n2\n""\n\n', TABLE[["ratio", "y"]]).index.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize("labels", [{1: "poor", 2: "fair"}, {1: "poor", 2: "fair", 3: "best"}])
def test_stata_labels_apply_to_both_files_or_to_neither(here, labels):
    table = TABLE[["ratio", "y"]].assign(grade=np.resize([1, 2, 3], 40))
    for name, rows in {"train": table, "test": table[table.grade < 3]}.items():
        rows.to_stata(f"{name}.dta", write_index=False, value_labels={"grade": labels})
    table.to_csv("codes.csv", index=False)
    for test in ("test.dta", "codes.csv"):
        grades = prepared(path="train.dta", test_path=test).features.grade
        assert grades[40:42].tolist() == grades[:2].tolist()


def test_the_test_file_changes_nothing_of_the_training_rows(here):
    TABLE.to_csv("train.csv", index=False)
    other = TABLE.assign(y=TABLE.y.str.upper() + ".", day=pd.to_datetime(TABLE.day, dayfirst=True))
    other.to_csv("test.csv", index=False, sep=";", decimal=",")
    alone, both = prepared(), prepared(test_path="test.csv")
    assert both.columns == alone.columns
    for part in (both.is_test, ~both.is_test):
        assert both.only(np.flatnonzero(part)).hash == alone.hash


def test_a_test_row_of_an_unseen_class_counts_as_wrong(study, here):
    frame = blobs(140)
    frame[:100].to_csv("train.csv", index=False)
    test = frame[100:].assign(label=lambda rows: rows.label.mask(rows.index < 103, "maybe"))
    test.to_csv("test.csv", index=False)
    files = ["data.path=train.csv", "data.test_path=test.csv", "data.target=label"]
    run = study(*files, models=["svm_linear"])

    predicted = load_model(run.folder, protocol="fixed").predict(test)
    share = accuracy_score(test.label, predicted)
    assert run.predictions.truth.tolist() == test.label.tolist()
    assert (run.summary.test_score.item(), run.classes) == (share, ["no", "yes"])
    answers = predict_file(run.folder, here / "test.csv", FileFormat(), Request(protocol="fixed"))
    assert f"40 rows with a label: accuracy {share:.3f}" in score_line(answers.scored)

    test.assign(label=test.label.str[0]).to_csv("test.csv", index=False)
    with pytest.raises(StudyError, match=r"40 of the 40 labels in test\.csv never occur"):
        study(*files, models=["svm_linear"])


def test_balanced_accuracy_with_an_unseen_class_is_scikit_learns(study):
    frame = blobs(160)
    test = frame[100:].assign(label=lambda rows: rows.label.mask(rows.index < 107, "maybe"))
    test.to_csv("test.csv", index=False)
    options = ["data.test_path=test.csv", "search.metric=balanced_accuracy"]
    run = study(*options, frame=frame[:100], models=["nb_gaussian"])

    predicted = load_model(run.folder, "nb_gaussian", "fixed").predict(test)
    theirs = balanced_accuracy_score(test.label, predicted)
    assert 0.4 < theirs < 2 / 3
    assert run.results.test_score.item() == pytest.approx(theirs)
    assert run.results.test_balanced_accuracy.item() == pytest.approx(theirs)


def test_a_test_file_with_mostly_new_categories_is_refused_unless_the_column_is_kept(study, here):
    frame = blobs(140).assign(sex=np.random.default_rng(0).choice(["male", "female"], 140))
    frame[100:].assign(sex=frame.sex.str[0]).to_csv("test.csv", index=False)
    options = {"frame": frame[:100], "models": ["nb_gaussian"]}

    with pytest.raises(StudyError, match=r"40 of the 40 values in column 'sex'.*keep=\[sex\]"):
        study("data.test_path=test.csv", **options)
    assert not (here / "outputs").exists()

    run = study("data.test_path=test.csv", "data.keep=[sex]", **options)
    assert "sex" in run.info.features
    assert len(run.predictions) == 40
