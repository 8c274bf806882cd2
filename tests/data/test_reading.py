"""A file as people save it gives the clean file's data, or a message that names the cause."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

from pipeline.config.settings import DataSettings
from pipeline.config.types import Task
from pipeline.data.preparing import prepare
from pipeline.data.sources import load_table
from pipeline.errors import StudyError
from pipeline.files import CONF
from pipeline.report.wording.findings import word_data_finding
from pipeline.report.wording.notes import word_note

DEFAULTS = OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml").data)
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "größe": RNG.normal(5, 2, 40).round(2),
        "income": RNG.integers(900, 9000, 40) + 0.5,
        "city": RNG.choice(["Köln", "Nice, FR", "None"], 40),
        "member": RNG.choice(["yes", "no"], 40),
        "since": pd.date_range("2020-01-03", periods=40, freq="11D")[RNG.permutation(40)],
        "Grade": RNG.choice(["good", "bad"], 40),
    }
)
CLEAN = TABLE.to_csv(index=False)


def read_in(folder, content, name="t.csv", target="Grade", **settings):
    path = folder / name
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    data = DataSettings(**DEFAULTS | {"path": str(path), "target": target} | settings)
    return prepare(load_table(data), data, Task.CLASSIFICATION, seed=0)


@pytest.fixture
def read(tmp_path):
    return partial(read_in, tmp_path)


@pytest.fixture(scope="module")
def clean_hash(tmp_path_factory):
    return read_in(tmp_path_factory.mktemp("clean"), CLEAN).hash


def spelled(**columns):
    return TABLE.assign(**columns).to_csv(index=False)


SAME = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "padded names": TABLE.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "title": "Members, 2024\n\n" + CLEAN,
    "padded title": "Grade,,,,,\n,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n,,,,,,,\n"),
    "footnote": CLEAN + "Source: the register\n",
    "totals": CLEAN + "Total,198000,,,,\n",
    "row numbers": TABLE.to_csv(),
    "names": spelled(who=[f"p{k}" for k in range(40)]),
    "thousands": spelled(income=TABLE.income.map("${:,.1f}".format)),
    "units": spelled(größe=TABLE["größe"].map("{} kg".format)),
    "day first": TABLE.to_csv(index=False, date_format="%d/%m/%Y"),
    "month first": TABLE.to_csv(index=False, date_format="%m/%d/%y"),
    "worded dates": TABLE.to_csv(index=False, date_format="%d %b %Y"),
    "booleans": spelled(member=TABLE.member == "yes"),
    "letter case": spelled(
        Grade=TABLE.Grade.mask(TABLE.index < 3, TABLE.Grade.str.upper()),
        city=TABLE.city.str.upper(),
    ),
}


@pytest.mark.parametrize("variant", SAME)
def test_variants_give_the_clean_data(read, clean_hash, variant):
    assert read(SAME[variant]).hash == clean_hash


def test_the_clean_file_is_read_right(read):
    data = read(CLEAN, target="grade")
    assert [column.kind for column in data.columns] == [
        "number",
        "number",
        "category",
        "boolean",
        "date",
    ]
    np.testing.assert_array_equal(data.features["größe"], TABLE["größe"])
    np.testing.assert_array_equal(data.features.since, (TABLE.since - pd.Timestamp(0)).dt.days)
    assert set(data.features.city) == {"köln", "nice, fr", "none"}
    assert [data.classes[code] for code in data.y] == list(TABLE.Grade)


def test_excel_and_parquet(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"about": ["a note"]}).to_excel(book, sheet_name="notes", index=False)
        TABLE.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    TABLE.to_parquet(tmp_path / "t.parquet")
    assert read(None, "t.XLSX").hash == read(None, "t.parquet").hash == read(CLEAN).hash


def with_cell(column, value, rows=(4,)):
    return spelled(**{column: TABLE[column].astype(object).mask(TABLE.index.isin(rows), value)})


REFUSED = {
    "line 6 has 'about 3'": with_cell("income", "about 3"),
    "line 6 has '3 days'": with_cell("income", "3 days"),
    "line 6 has 'inf'": with_cell("income", "inf"),
    "line 6 has 'soon'": with_cell("since", "soon"),
    "data.day_first": spelled(since=[f"0{k % 9 + 1}/02/2024" for k in range(40)]),
    "data.decimal": spelled(größe=7, income=[f"1,{k}00" for k in np.arange(40) % 9]),
    "mark in '1.250'": spelled(größe=7, income=np.resize(["800", "1.250"], 40)),
    "data.header=false": TABLE.to_csv(
        index=False, header=False, columns=["größe", "income", "Grade"]
    ),
    "line 42 of t.csv has 2 cells": CLEAN + "1.5,2\n",
    "3 cells where the header has 2": "a,Grade\n" + "".join(f"{k}.5,{k % 2},x\n" for k in range(9)),
    "without a percent sign, but line 6 has '5%'": with_cell("income", "5%"),
    "write the years with four digits": pd.concat([TABLE] * 3)
    .assign(since=[f"13/01/{k % 100:02}" for k in range(120)])
    .to_csv(index=False),
    "did you mean 'Grades'": CLEAN.replace("Grade", "Grades"),
    "is empty": "\n",
    "no rows": CLEAN.split("\n")[0],
    "data.threshold": spelled(Grade=TABLE.income),
    "needs two classes": spelled(Grade="good"),
    "not text": b"PK\x03\x04\x00\x00\x81\x8d\x00",
    "quote opened on line 3": 'a,b,Grade\n1,2,x\n3,4,"y\n' + "5,6,x\n" * 9,
}


@pytest.mark.parametrize("message", REFUSED)
def test_ambiguous_and_bad_files_name_the_cause(read, message):
    with pytest.raises(StudyError, match=message):
        read(REFUSED[message])


def test_a_file_without_a_header_keeps_its_first_row(read):
    text = TABLE.to_csv(index=False, header=False)
    with pytest.raises(StudyError, match="no header"):
        read(text, target=TABLE.Grade[0])
    assert read(text, target="column_6", header=False).hash == read(CLEAN).hash


@pytest.mark.parametrize("gap", ["", "NA", "?", "n/a"])
def test_gaps_are_missing_cells_and_unlabelled_rows_are_dropped(read, gap):
    assert read(with_cell("income", gap)).features.income.isna().tolist() == list(TABLE.index == 4)
    data = read(with_cell("Grade", gap))
    assert data.rows.tolist() == [row for row in range(40) if row != 4]
    assert any("Dropped 1 " in word_note(note) for note in data.notes)


@pytest.mark.parametrize(
    "labels", [["NA", "None"], ["EU", "NA", "SA"], ["mild", "None"], ["a", "A"]]
)
def test_labels_that_look_like_gaps_stay_labels(read, labels):
    data = read(spelled(Grade=np.resize(labels, 40)))
    assert sorted(data.classes) == sorted(labels)
    assert len(data.y) == 40


def test_text_is_told_from_categories_and_numbers_from_ids(read):
    words = [" ".join(RNG.choice(list("abcdefgh"), 6)) for _ in range(40)]
    children = np.resize(["0", "1", "2", "3+"], 40)
    data = read(
        spelled(
            note=words,
            children=children,
            pay=RNG.permutation(9000)[:40],
            user_id=RNG.permutation(9000)[:40],
        )
    )
    kinds = {column.name: column.kind for column in data.columns}
    assert (kinds["note"], kinds["children"], kinds["pay"]) == ("text", "category", "number")
    assert list(data.left_out) == ["user_id"]


def test_tick_boxes_times_and_months_are_kept(read):
    minutes = RNG.permutation(1400)[:40]
    times = [f"{minute // 60}:{minute % 60:02}" for minute in minutes]
    months = TABLE.since.dt.strftime("%Y-%m")
    data = read(
        spelled(ticked=np.resize(["yes", ""], 40), at=times, month=months, air_index=minutes // 30)
    )
    assert data.left_out == {}
    np.testing.assert_allclose(data.features["at"], minutes / 1440)
    assert data.features.ticked.nunique() == 2


def test_a_declared_encoding_is_used_and_a_guessed_one_is_told(read):
    czech = spelled(Grade=np.resize(["špatně", "dobře"], 40)).encode("cp1250")
    assert read(czech, encoding="cp1250").classes == ["dobře", "špatně"]
    assert any("data.encoding" in word_note(note) for note in read(czech).notes)
    assert read(CLEAN.encode("utf-8-sig"), encoding="utf-8-sig").hash == read(CLEAN).hash
    with pytest.raises(StudyError, match="not text in utf8"):
        read(czech, encoding="utf8")


def test_a_changed_shipped_file_is_refused(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "SHA256SUMS").write_bytes(
        (CONF.parent / "data" / "SHA256SUMS").read_bytes()
    )
    (tmp_path / "data" / "pima.csv").write_text(CLEAN)
    monkeypatch.setattr("pipeline.data.sources.BUNDLED", tmp_path)
    with pytest.raises(StudyError, match="hash"):
        load_table(DataSettings(**DEFAULTS | {"source": "shipped", "files": {"all": "pima.csv"}}))


def kind_of(data, name):
    return next(column.kind for column in data.columns if column.name == name)


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["N", "F"], "category"),
        (["T", "F", "N"], "category"),
        (["Y", "T"], "category"),
        (["T", "F"], "boolean"),
        (["yes", "N", "y", "No"], "boolean"),
    ],
)
def test_initials_are_booleans_only_beside_their_own_words(read, words, kind):
    data = read(spelled(member=np.resize(words, 40)))
    assert kind_of(data, "member") == kind
    assert data.features.member.nunique() == (2 if kind == "boolean" else len(words))


def test_codes_that_are_mostly_digits_are_no_numbers(read):
    tickets = [f"PC {17000 + 7 * k}" if k % 4 == 0 else str(349000 + 13 * k) for k in range(40)]
    assert list(read(spelled(ticket=tickets)).left_out) == ["ticket"]
    assert kind_of(read(spelled(ticket=tickets[:20] * 2)), "ticket") == "category"
    guesses = [f"about {k}" if k % 4 == 0 else str(k) for k in range(40)]
    with pytest.raises(StudyError, match="has 'about 0'"):
        read(spelled(income=guesses))


@pytest.mark.parametrize("column", ["Grade", "city", "member"])
def test_a_full_stop_on_half_of_the_rows_makes_no_new_value(read, column):
    data = read(spelled(**{column: TABLE[column] + np.repeat(["", "."], 20)}))
    assert data.hash == read(CLEAN).hash
    assert any("full stop" in word_note(note) for note in data.notes)


def test_full_stops_after_numbered_classes_and_on_every_row(read):
    assert read(spelled(Grade=np.resize(["0", "1", "0.", "1."], 40))).classes == ["0", "1"]
    data = read(spelled(Grade=TABLE.Grade + ".", city=np.resize(["admin.", "other"], 40)))
    assert data.classes == ["bad.", "good."]
    assert set(data.features.city) == {"admin", "other"}


def test_counters_that_restart_and_account_numbers_are_left_out(read):
    rows = np.arange(120)
    large = RNG.choice(9_000_000, 120, replace=False) + 1_000_000
    left_out = {"row.names": rows % 20 + 1, "Unnamed: 0": rows % 60, "ACCTNUM": large}
    kept = {"dose": rows % 50, "day_number": rows % 30, "no": rows % 3, "amount_paid": large}
    data = read(pd.concat([TABLE] * 3).assign(**left_out, **kept))
    assert list(data.left_out) == list(left_out)


def test_the_nameless_index_of_stacked_tables_is_left_out(read):
    assert list(read(pd.concat([TABLE] * 3).to_csv()).left_out) == ["column_1"]


def test_decimals_turned_into_date_numbers_are_named(read):
    data = read(spelled(income=np.resize([45332, 45482, 8, 45362, 13], 40)))
    (note,) = map(word_note, data.notes)
    assert "'income' has two scales: 16 cells from 8 to 13, and 24 from 45332 to 45482" in note
    assert not read(spelled(income=np.resize([0, 45332, 45482], 40))).notes


def test_the_last_day_of_the_calendar(read):
    since = read(with_cell("since", "9999-12-31")).features.since
    assert since[4] == np.datetime64("9999-12-31").astype(int)


def test_a_quoted_letter_of_several_lines_is_one_cell(read):
    letters = [f"Dear Ann,\nwell, yes\nno {k}, thanks\nso, then\nBye, Bo" for k in range(40)]
    data = read(pd.DataFrame({"letter": letters, "Grade": TABLE.Grade}))
    assert data.features.letter.tolist() == [" ".join(text.lower().split()) for text in letters]


@pytest.mark.parametrize("later", ['7,8,"x"\n', '7,8,"\n'])
def test_a_stray_quote_that_a_later_one_closes_is_refused(read, later):
    with pytest.raises(StudyError, match="quote opened on line 3"):
        read('a,b,Grade\n1,2,x\n3,4,"\n5,6,x\n' + later + "9,9,y\n")


def test_two_columns_with_one_name_are_told_apart(read):
    data = read(CLEAN.replace("member", "city"))
    assert data.hash == read(CLEAN).hash
    assert list(map(word_note, data.notes)) == [
        "Two columns are named 'city', so the later one is 'city.1'."
    ]


@pytest.mark.parametrize(("code", "decimal"), [("-999", "."), ("-999.0", "."), ("-999,00", ",")])
def test_a_missing_code_counts_however_it_is_spelt(read, code, decimal):
    incomes = TABLE.income.astype(str).str.replace(".", decimal).mask(TABLE.index < 3, code)
    data = read(spelled(income=incomes), missing=["-999"])
    assert data.features.income.isna().tolist() == list(TABLE.index < 3)
    (finding,) = read(
        spelled(income=incomes, größe=TABLE["größe"].mask(TABLE.index < 3, -999))
    ).findings
    assert "-999 fills 6 cells of 'größe', 'income'" in word_data_finding(finding)
    assert not read(CLEAN).findings


def days(dates):
    return ((pd.to_datetime(dates) - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


@pytest.mark.parametrize("years", [(1960, 2020), (1931, 1968), (2001, 2040), (1985, 1999)])
@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%d %b %y"])
def test_two_digit_years_keep_their_order(read, years, spelling):
    dates = pd.date_range(f"{years[0]}-01-20", f"{years[1]}-12-20", 40).normalize()
    since = read(spelled(since=dates.strftime(spelling))).features.since
    np.testing.assert_array_equal(since, days(dates))


@pytest.mark.parametrize("date", ["01/16/2023", "2023-16-01", "31/02/2023"])
def test_no_date_is_swapped_to_fit(read, date):
    since = TABLE.since.dt.strftime("%d/%m/%Y").mask(TABLE.index == 4, date)
    with pytest.raises(StudyError, match=f"line 6 has '{date}'"):
        read(spelled(since=since), day_first=True)


def test_times_with_dots_are_no_dates(read):
    hours = RNG.integers(0, 24, 40)
    at = [f"{hour:02}.00.00" for hour in hours]
    both = TABLE.since.dt.strftime("%d.%m.%Y ") + at
    features = read(spelled(at=at, since=both)).features
    np.testing.assert_allclose(features["at"], hours / 24)
    np.testing.assert_allclose(features.since, days(TABLE.since) + hours / 24, rtol=1e-12)


def test_a_last_row_that_only_says_total_is_a_record(read):
    firms = TABLE[["city", "income", "Grade"]]
    assert len(read(firms.to_csv(index=False) + "Total,1200.5,good\n").y) == 41
    assert len(read(firms.to_csv(index=False) + f"Total,{firms.income.sum()},good\n").y) == 40


def test_arff_values_that_differ_in_case_stay_apart(read):
    header = "@relation r\n@attribute gene {Aa,aa}\n@attribute Grade {Up,up,down}\n@data\n"
    data = read(header + "Aa,Up\naa,up\naa,down\n", "t.arff")
    assert (data.features.gene.tolist(), data.n_classes) == (["Aa", "aa", "aa"], 3)
