"""Each format gives the data of the plain CSV file, and a small file cannot fill the memory."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from omegaconf import OmegaConf

from pipeline.config.settings import DataSettings, FileFormat
from pipeline.config.types import Task
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.data.leaks.groups import find_group_column
from pipeline.data.preparing import prepare
from pipeline.data.sources import load_table
from pipeline.errors import StudyError
from pipeline.files import CONF
from pipeline.report.wording.notes import word_note

DEFAULTS = OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml").data)
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "width": RNG.normal(10, 2, 40).round(2),
        "weight": RNG.normal(50, 9, 40).round(1),
        "metal": RNG.choice(["tin", "lead", "cast iron"], 40),
        "state": RNG.choice(["good", "worn"], 40),
    }
)
CLEAN = TABLE.to_csv(index=False)
ROWS = TABLE.to_csv(index=False, header=False).replace("cast iron", "'cast iron'")
SPACED = TABLE.to_csv(index=False, sep=" ")


@pytest.fixture
def read(here):
    def read(name, content=None, target="state", **settings):
        if content is not None:
            (here / name).write_bytes(content.encode() if isinstance(content, str) else content)
        data = DataSettings(**DEFAULTS | {"path": name, "target": target} | settings)
        return prepare(load_table(data), data, Task.CLASSIFICATION, seed=0)

    return read


@pytest.fixture
def clean(read):
    return read("clean.csv", CLEAN).hash


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_r_writes(separator, prefix="r"):
    named = TABLE.set_axis([f"{prefix}{k}" for k in range(40)])
    return named.to_csv(sep=separator, quoting=2, index_label=False)


def as_stata():
    TABLE.to_stata(buffer := io.BytesIO(), write_index=False)
    return buffer.getvalue()


SAME = {
    "spaces.data": SPACED,
    "aligned.data": "".join(f"  {line.replace(' ', '   ', 2)} \n" for line in SPACED.splitlines()),
    "spaces and a tab.data": "\n".join(line.replace(" ", "\t", 1) for line in SPACED.splitlines()),
    "spaces and decimal commas.txt": TABLE.to_csv(index=False, sep=" ", decimal=","),
    "r.txt": as_r_writes(" "),
    "r.csv": as_r_writes(",", prefix=""),
    "stacked.csv": "".join(TABLE[k : k + 10].to_csv(index=False) for k in range(0, 40, 10)),
    "weka.arff": "% parts\r\n@RELATION 'our parts'\r\n@ATTRIBUTE\twidth\tREAL\r\n"
    "@attribute 'weight' numeric\n@attribute metal string\n@attribute state {good,worn}\n\n"
    "@DATA\n% first batch\n" + ROWS,
    "keel.dat": "@relation parts\n@attribute width real [0.0, 20.0]\n"
    "@attribute weight integer[0,99]\n@attribute metal{tin, lead, 'cast iron'}\n"
    "@attribute state {good, worn}\n@inputs width, weight, metal\n@outputs state\n@data\n"
    + ROWS.replace(",", ", "),
    "orange.tab": "width\tweight\tmetal\tstate\nc\tc\td\tgood worn\n\t\t\tclass\n"
    + TABLE.to_csv(index=False, header=False, sep="\t"),
    "stata.dta": as_stata(),
    "t.csv.gz": gzip.compress(CLEAN.encode()),
    "t.csv.bz2": bz2.compress(CLEAN.encode()),
    "t.dta.xz": lzma.compress(as_stata()),
    "t.zip": zipped({"a/t.data": SPACED, "a/t.names": "x", "__MACOSX/a/._t.data": "x"}),
    "index.zip": zipped({"index.csv": CLEAN, "codebook.txt": "x", "Index": "x", "README": "x"}),
    "parquet.zip": zipped({"t.parquet": TABLE.to_parquet()}),
    "t.csv.gzip": gzip.compress(CLEAN.encode()),
    "t.parquet.gzip": TABLE.to_parquet(compression="gzip"),
    "t.parquet.gz": TABLE.to_parquet(compression="gzip"),
    "t.parquet.zst": TABLE.to_parquet(compression="zstd"),
    "packed.parquet.gz": gzip.compress(TABLE.to_parquet()),
    "t.snappy.parquet": TABLE.to_parquet(),
    "000000_0": TABLE.to_parquet(),
    "like parquet.csv": CLEAN.replace("width", "PAR1"),
    "padded.csv": CLEAN.replace("\n", "," * 5001 + "\n"),
    "two levels.parquet": TABLE.set_index(["width", "weight"]).to_parquet(),
    "index kept.parquet": TABLE.set_index("metal", drop=False).to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_formats_give_the_clean_data(read, clean, name):
    assert read(name, SAME[name]).hash == clean


@pytest.mark.parametrize("settings", [{}, {"separator": "space"}, {"header": False}])
def test_spaces_without_a_header(read, clean, settings):
    text = SPACED.split("\n", 1)[1]
    assert read("t.data", text, "column_4", **settings).hash == clean


def test_a_title_or_one_tab_does_not_upset_a_file_without_a_header(read, clean):
    titled = "|our parts\n" + CLEAN.split("\n", 1)[1]
    assert read("t.data", titled, "column_4").hash == clean
    tabbed = "".join(f"{k}.5  {k % 7}\t{k % 2}\n" for k in range(20))
    assert read("t.data", tabbed, "column_3").features.column_1[3] == 3.5


@pytest.mark.parametrize("title", ["", "Readings\n"])
@pytest.mark.parametrize(
    ("separator", "row"),
    [
        ("\t", ["2020-01-01 07:00:00", "1.66", "1", "0"]),
        ("\t", ["Los Angeles", "1.66", "1", "0"]),
        ("\t", ["-1.08", "0.66", "2 500", "good"]),
        (", ", ["-1.08", "0.66", "2 500", "0"]),
        (" , ", ["1", "2", "3"]),
        (" ; ", ["1,5", "2", "3"]),
        (" | ", ["1", "2", "3"]),
    ],
)
def test_spaces_in_and_around_cells_do_not_separate(here, title, separator, row):
    (here / "t.data").write_text(title + (separator.join(row) + "\n") * 9)
    cells = read_table(here / "t.data", FileFormat(header=False), Wanted(["column_3"])).cells
    assert cells.iloc[0].str.strip().tolist() == row


@pytest.mark.parametrize("row", ["1.5\t2 500\t0", "1.5  7  0\tcar", "1,5 2,5 0"])
def test_spaces_that_may_separate_are_asked_about(here, row):
    (here / "t.data").write_text(f"{row}\n" * 9)
    with pytest.raises(StudyError, match=r"data\.separator=space"):
        read_table(here / "t.data", FileFormat(header=False), Wanted(["column_3"]))
    cells = read_table(
        here / "t.data", FileFormat(header=False, separator="space"), Wanted([])
    ).cells
    assert cells.iloc[0].tolist() == row.split()


def test_one_column_with_spaces_stays_one_column(here):
    (here / "t.csv").write_text("city\nNew York\nLos Angeles\nSan Diego\n")
    assert read_table(here / "t.csv", FileFormat(), Wanted(["city"])).cells.city[2] == "New York"


def test_arff_declares_kinds_gaps_and_sparse_rows(read):
    text = (
        "@relation r\n@attribute grade {1,2,3}\n@attribute size numeric\n"
        "@attribute seen date 'yyyy-MM-dd'\n@attribute state {0,1}\n@data\n"
        "2,?,1970-01-02,0\n3,<null>,1970-01-03,1\n{2 1970-01-04,3 1}\n2,7,1970-01-02,0\n"
    )
    data = read("t.arff", text)
    assert [column.kind for column in data.columns] == ["category", "number", "date"]
    assert data.features.grade.tolist() == ["2", "3", "1", "2"]
    np.testing.assert_array_equal(data.features["size"], [np.nan, np.nan, 0, 7])
    with pytest.raises(StudyError, match="line 11"):
        read("t.arff", text + "9,1,1970-01-02,0\n")


@pytest.mark.parametrize(
    "rest",
    [
        "@attribute c {0,\n1}\n@data\n{0 good}\n",
        "@attribute colour {0,\n1}\n@data\ngood,1\n",
        "@attribute size real\n@data\ngood,1,{2}\n",
        "@attribute share string\n@data\ngood,'5%',{2}\n",
        "@attribute bag relational\n@attribute a real\n@end bag\n@data\ngood,'1'\n",
    ],
)
def test_arff_that_cannot_be_read_says_what_to_export(read, rest):
    with pytest.raises(StudyError, match="export the table as CSV"):
        read("t.arff", "@relation r\n@attribute state {good,worn}\n" + rest)


def test_libsvm_fills_in_zeros_even_for_a_feature_that_a_file_lacks(read, here):
    data = read("a1a", "-1\n+1 1:0.5 3:2\n-1 3:1e-1\n+1 1:7.5 \n", target=None)
    assert data.features.to_dict("list") == {
        "feature_1": [0, 0.5, 0, 7.5],
        "feature_3": [0, 2, 0.1, 0],
    }
    assert data.classes == ["-1", "1"]
    (here / "new").write_text("0 3:4\n")
    cells = read_table(here / "new", FileFormat(), Wanted(["feature_1", "feature_3"])).cells
    assert (cells.feature_1[0], cells.feature_3[0]) == (0, 4)


def test_libsvm_takes_no_memory_for_unused_indices(read):
    text = "".join(f"{k % 2} 1:{k}.5 999999999:{k % 7}\n" for k in range(50))
    tracemalloc.start()
    features = read("t.svm", text, target=None).features
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert features.feature_999999999.tolist() == [k % 7 for k in range(50)]
    assert peak < 200_000_000


def test_libsvm_queries_are_groups_and_no_feature(read):
    text = "0 qid:0 # all zeros\n"
    text += "".join(f"{k % 2}\tqid:{k // 4} 1:{k}.5 # qid:7\n" for k in range(1, 240))

    data = read("t.svm", text, target=None)
    assert list(data.features) == ["feature_1"]
    assert find_group_column(data, times=[], fold_count=3) == "qid"

    grouped = read("t.svm", target=None, group="qid")
    assert grouped.groups.tolist() == [k // 4 for k in range(240)]

    with pytest.raises(StudyError, match="only some rows"):
        read("t.svm", text + "1 1:2\n", target=None)


@pytest.mark.parametrize("separator", [",", " "])
def test_too_many_columns_are_refused_from_the_top_of_the_file(here, separator):
    header = separator.join(f"c{k}" for k in range(5001))
    row = separator.join("1" * 5001)
    (here / "t.txt").write_text(f'{header}\n{row}\n"never closed\n{row}\n')
    with pytest.raises(StudyError, match="over the limit of 5000 columns"):
        read_table(here / "t.txt", FileFormat(), Wanted(["c1"]))


def test_stata_labels_apply_only_where_every_value_has_one(read, here):
    income = [99999, *RNG.integers(1000, 1020, 39)]
    coded = TABLE.assign(income=income, metal=[1, 2, 3, np.nan] * 10, state=[0, 1] * 20)
    labels = {
        "income": {99998: "refused", 99999: "refused"},
        "metal": {1: "tin", 2: "other", 3: "other"},
        "state": {0: "good", 1: "worn"},
    }
    coded.to_stata(here / "t.dta", write_index=False, value_labels=labels)
    data = read("t.dta")
    assert data.classes == ["good", "worn"]
    assert data.features.metal[:4].tolist() == ["tin", "other", "other", ""]
    assert data.features.income.tolist() == income
    (note,) = map(word_note, data.notes)
    assert "'income'" in note and "label: 99999 is 'refused'." in note
    assert np.isnan(read("t.dta", missing=["99999"]).features.income[0])


def test_a_parquet_folder(read, here):
    TABLE.to_parquet(here / "parts", partition_cols=["state"])
    (here / "parts" / "_SUCCESS").touch()
    by_state = TABLE.sort_values("state", kind="stable").to_csv(index=False)
    assert read("parts").hash == read("t.csv", by_state).hash
    (here / "empty").mkdir()
    with pytest.raises(StudyError, match="no Parquet files"):
        read("empty")


def test_a_parquet_folder_may_hold_other_files(read, clean, here):
    (here / "parts").mkdir()
    TABLE[:20].to_parquet(here / "parts" / "a.parquet")
    TABLE[20:].to_parquet(here / "parts" / "b")
    (here / "parts" / "README.md").write_text("Our parts")
    data = read("parts")
    assert data.hash == clean
    assert "Skipped README.md" in word_note(data.notes[0])
    (here / "parts" / "c.parquet").write_text("damaged")
    with pytest.raises(StudyError, match=r"c\.parquet"):
        read("parts")


def test_typed_numbers_are_not_parsed_as_text(read, here):
    mixed = TABLE.assign(width=[1.125, 2, "1,5", 3.25] * 10, weight=[2.125, 7] * 20)
    mixed.to_excel(here / "t.xlsx", index=False)
    features = read("t.xlsx").features
    assert features.width[:4].tolist() == [1.125, 2, 1.5, 3.25]
    assert features.weight[0] == 2.125
    exact = TABLE.assign(width=[Decimal("1.125"), Decimal(2)] * 20, weight=["1,5", "2"] * 20)
    assert read("t.parquet", exact.to_parquet()).features.iloc[0, :2].tolist() == [1.125, 1.5]


def test_durations_count_as_days(read, here):
    hours = RNG.integers(0, 99, 40)
    timed = TABLE.assign(width=pd.to_timedelta(hours, "h"))
    with xlsxwriter.Workbook(here / "t.xlsx") as book:
        sheet, duration = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        sheet.write_column("A1", ["width", *(timedelta(hours=int(h)) for h in hours)], duration)
        sheet.write_column("B1", ["state", *TABLE.state])
    files = {"t.parquet": timed.to_parquet(), "t.csv": timed.to_csv(), "t.xlsx": None}
    for name, content in files.items():
        np.testing.assert_allclose(read(name, content).features.width, hours / 24)


@pytest.mark.parametrize("value", [np.inf, -999])
def test_data_missing_reaches_typed_numbers(read, value):
    content = TABLE.assign(width=TABLE.width.mask(TABLE.index == 3, value)).to_parquet()
    width = read("t.parquet", content, missing=[str(value)]).features.width
    assert width.isna().tolist() == list(TABLE.index == 3)


def test_a_sheet_that_explains_the_columns_is_passed_over(read, clean, here):
    about = pd.DataFrame({"column": TABLE.columns, "meaning": list("abcd")})
    for name, other in {"explained.xlsx": about, "two tables.xlsx": TABLE[:9]}.items():
        with pd.ExcelWriter(here / name) as book:
            other.to_excel(book, sheet_name="First", index=False)
            TABLE.to_excel(book, sheet_name="Second", index=False)
    assert read("explained.xlsx").hash == clean
    with pytest.raises(StudyError, match=r"set data\.sheet"):
        read("two tables.xlsx")


def write_with_stray_cell(path, place):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([TABLE.columns, *TABLE.to_numpy()]):
            sheet.write_row(line, 0, row)
        sheet.write(place, "x")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Sheet1!A2:A9"})
        book.add_chartsheet().set_chart(chart)


@pytest.mark.parametrize("place", ["A99", "XFD1048576"])
def test_a_stray_cell_is_skipped(read, clean, here, place):
    write_with_stray_cell(here / "t.xlsx", place)
    assert read("t.xlsx").hash == clean


def test_a_stray_cell_in_the_last_row_takes_little_memory(here):
    write_with_stray_cell(here / "t.xlsx", "CA1048576")
    program = (
        "import resource, psutil, pathlib, openpyxl\n"
        "from pipeline.data.formats.workbook import sheet_rows\n"
        "most = psutil.Process().memory_info().vms + 500_000_000\n"
        "resource.setrlimit(resource.RLIMIT_AS, (most, most))\n"
        "assert len(sheet_rows(pathlib.Path('t.xlsx').read_bytes(), 't', None, [])) == 42\n"
    )
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the limit")
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_small_parquet_file_of_too_many_rows_is_refused(read, here):
    million = pa.table({"state": pa.nulls(1_000_000)})
    with pyarrow.parquet.ParquetWriter(here / "t.parquet", million.schema) as writer:
        for _ in range(11):
            writer.write_table(million)
    with pytest.raises(StudyError, match="11,000,000 rows"):
        read("t.parquet")


@pytest.mark.parametrize("name", ["t.gz", "t.zip", "t.xlsx"])
def test_the_size_limit_is_on_the_unpacked_content(read, monkeypatch, name):
    monkeypatch.setattr("pipeline.data.formats.limits.MAX_FILE_BYTES", 10_000)
    large = b"1,good\n" * 10_000
    content = gzip.compress(large) if name == "t.gz" else zipped({"t.csv": large})
    with pytest.raises(StudyError, match="unpacked, is over the limit"):
        read(name, content)


REFUSED = {
    "R's own format.*write.csv": ("t.RData", gzip.compress(b"RDX3\n\0")),
    "SPSS.*export": ("t.sav", b"$FL2\0"),
    "JSON.*export": ("t.json.gz", gzip.compress(b"[]")),
    "an archive.*unpack": ("t.tar.gz", gzip.compress(b"\0")),
    "holds train.csv, test.csv": ("t.zip", zipped({"train.csv": CLEAN, "test.csv": CLEAN})),
    "holds index.csv, notes.txt": ("t.zip", zipped({"index.csv": CLEAN, "notes.txt": "x"})),
    "cannot read t.gz": ("t.gz", gzip.compress(CLEAN.encode())[:-20]),
    "not text.*export": ("t.bin", bytes(range(256))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_other_formats_are_named(read, message, caplog):
    with pytest.raises(StudyError, match=message):
        read(*REFUSED[message])
    assert not caplog.records


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_utf8_survives_a_run(study, here, read, clean):
    name = os.fsdecode(b"caf\xe9.csv")
    (here / name).write_text(CLEAN)
    quick = ["models=[majority]", "split.repeats=1"]
    run = study("data=file", f"data.path={name}", "data.target=state", *quick)
    assert r"caf\xe9.csv" in (run.folder / "report.html").read_text(encoding="utf-8")
    assert read(OmegaConf.load(run.folder / "config.yaml").data.path).hash == clean
