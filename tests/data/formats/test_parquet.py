"""Parquet's types, and directories as Spark, Dask and Polars write them."""

from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from pipeline.config.settings import FileFormat
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.data.formats.values import as_text
from pipeline.errors import StudyError
from pipeline.report.wording.notes import word_note


@pytest.fixture
def read(here):
    def read(cells):
        pyarrow.parquet.write_table(pa.table({"x": cells}), here / "t.parquet")
        return read_table(here / "t.parquet", FileFormat(), Wanted([]))

    return read


def test_bytes_that_are_text_are_read_as_text(read):
    cells = pa.array([None, "Köln".encode(), b"1.5"])
    for stored in (cells, cells.dictionary_encode()):
        table = read(stored)
        assert table.cells.x.dropna().to_dict() == {1: "Köln", 2: "1.5"}
        assert not table.not_features


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        (pa.array([None, b"\x89PNG"]), "0x89504e47"),
        (pa.array([None, b"\x07\0"]), "0x0700"),
        (pa.array([None, [1, 2]]), "1 2"),
        (pa.array([None, [("a", 1)]], pa.map_(pa.string(), pa.int8())), "('a', 1)"),
    ],
)
def test_other_bytes_and_lists_are_left_out_with_a_note(read, cells, text):
    table = read(cells)
    assert table.not_features == ["x"]
    assert "Column 'x' holds" in word_note(table.notes[0])
    assert table.cells.x.dropna().to_dict() == {1: text}


def test_lists_that_pandas_saved_with_an_arrow_dtype(here):
    tags = pd.Series([["a"], ["b", "c"]], dtype=pd.ArrowDtype(pa.list_(pa.string())))
    tags.to_frame("tags").to_parquet(here / "t.parquet")
    assert read_table(here / "t.parquet", FileFormat(), Wanted([])).cells.tags.tolist() == [
        "a",
        "b c",
    ]


def test_the_fields_of_a_struct_are_columns(read):
    cells = read(pa.array([{"age": 3.5, "home": {"city": "Oslo"}}, None])).cells
    assert cells.iloc[0].to_dict() == {"x.age": 3.5, "x.home.city": "Oslo"}
    assert cells.iloc[1].isna().all()


@pytest.mark.parametrize("named", ["lake", "lake/table", "lake/table/data"])
@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/00000000000000000000.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/00001-9f3c.metadata.json"),
    ],
)
def test_a_table_with_a_log_is_refused(here, named, kind, log):
    table = here / "lake" / "table"
    (table / "data").mkdir(parents=True)
    pd.DataFrame({"x": [1, 2]}).to_parquet(table / "data" / "part-0.parquet")
    assert len(read_table(here / named, FileFormat(), Wanted([])).cells) == 2

    (table / log).parent.mkdir()
    (table / log).write_text("{}")
    with pytest.raises(StudyError, match=f"{kind} table.*export"):
        read_table(here / named, FileFormat(), Wanted([]))


def write_part(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.table(columns), path, **options)


def read_cells(path, required_columns=()):
    return read_table(path, FileFormat(), Wanted(list(required_columns))).cells


@pytest.mark.parametrize("pattern", ["part.{}.parquet", "month={}/0.parquet"])
def test_parts_are_read_in_numeric_order(here, pattern):
    for index in range(12):
        write_part(here / "parts" / pattern.format(index), {"x": [2 * index, 2 * index + 1]})
    assert read_cells(here / "parts").x.tolist() == list(range(24))


@pytest.mark.parametrize("has_pandas_metadata", [True, False])
def test_an_unnamed_dask_index_is_dropped_unless_required(here, has_pandas_metadata):
    index_name = "__null_dask_index__"
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5]}, pd.Index([4, 9, 7], name=index_name))
    arrow = pa.Table.from_pandas(frame)
    path = here / "parts" / "part.0.parquet"
    write_part(path, arrow if has_pandas_metadata else arrow.replace_schema_metadata())

    for source in (path, path.parent):
        assert read_cells(source).to_dict("list") == {"x": [1.5, 2.5, 3.5]}
        assert read_cells(source, [index_name])[index_name].tolist() == [4, 9, 7]


@pytest.mark.parametrize("key", [2024, "01", 1.5, True, date(2024, 2, 3)])
def test_a_partition_key_in_both_path_and_file_keeps_the_file_value(here, key):
    write_part(here / "parts" / f"key={key}" / "0.parquet", {"key": [key], "x": [1]})
    assert read_cells(here / "parts").to_dict("list") == {"key": [key], "x": [1]}


def test_partition_keys_are_read_as_written(here):
    for index, value in enumerate(["01", "1", "a%20b%2Fc", "__HIVE_DEFAULT_PARTITION__"]):
        write_part(here / "parts" / f"key={value}" / "0.parquet", {"x": [index]})
    keys = read_cells(here / "parts").sort_values("x").key
    assert keys.fillna("missing").tolist() == ["01", "1", "a b/c", "missing"]


@pytest.mark.parametrize("dtype", ["Int64", "category", "int64[pyarrow]"])
def test_a_partition_key_may_have_any_pandas_dtype(here, dtype):
    frame = pd.DataFrame({"year": pd.Series([9, 10], dtype=dtype), "x": [1, 2]})
    frame.to_parquet(here / "parts", partition_cols=["year"])
    assert read_cells(here / "parts").to_dict("list") == {"x": [1, 2], "year": ["9", "10"]}


def test_int96_timestamps_do_not_overflow(here):
    timestamps = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2020, 1, 2, 3, 4, 5, 6)]
    path = here / "parts" / "part-00000.parquet"
    write_part(path, {"x": timestamps}, use_deprecated_int96_timestamps=True, store_schema=False)
    for source in (path, path.parent):
        assert read_cells(source).x.tolist() == timestamps


@pytest.mark.parametrize(("arrow_type", "start"), [(pa.int64(), 2**60), (pa.uint64(), 2**63)])
def test_large_integers_stay_distinct_in_a_column_with_nulls(read, arrow_type, start):
    cells = read(pa.array([start + 1, None, start + 2], arrow_type)).cells.x
    assert as_text(cells, None).tolist() == [str(start + 1), "", str(start + 2)]
