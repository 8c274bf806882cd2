"""Parquet files, and directories of them as Spark, Dask, Polars and pandas write."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from pipeline.data.formats import limits
from pipeline.data.table import RawTable
from pipeline.errors import StudyError
from pipeline.facts import notes as noted

SUFFIXES = {".parquet", ".pq", ".parq"}
MAGIC = b"PAR1"
# Tables that keep their old files, and the log in their folder that says which files count.
TABLE_LOGS = {
    "a Delta": "_delta_log",
    "a Hudi": ".hoodie",
    "an Iceberg": "metadata/[v0-9]*.metadata.json",
}
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# The names under which Dask and pandas store an unnamed index.
UNNAMED_INDEX_COLUMNS = {"__null_dask_index__", "__index_level_0__"}
NULLABLE_INTEGER_DTYPES = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def is_parquet(content: bytes) -> bool:
    """Names do not tell: in t.parquet.gzip, the compression is Parquet's own."""
    return content.startswith(MAGIC) and content.endswith(MAGIC)


def read_file(content: bytes, name: str, required_columns: Collection[str]) -> RawTable:
    file = _open_parquet(pa.BufferReader(content))
    _check_size([file.metadata], len(file.schema_arrow), name)
    return _to_raw_table(file.read(), name, required_columns)


def read_directory(directory: Path, name: str, required_columns: Collection[str]) -> RawTable:
    """Concatenate the part files in natural order. Partition keys (year=2024) become columns."""
    # Given a schema, Arrow lists the files without opening one. It omits those such as _SUCCESS.
    files = pyarrow.dataset.dataset(directory, schema=pa.schema([])).files
    part_files = sorted((file for file in files if _is_part(Path(file))), key=_get_natural_sort_key)
    if not part_files:
        raise StudyError(f"{name} is a folder with no Parquet files; name one file")
    _refuse_logged_table(part_files, name)

    # A dataset's errors name the damaged file, and a ParquetFile's do not.
    fragments = list(pyarrow.dataset.dataset(part_files).get_fragments())
    columns = {column for fragment in fragments for column in fragment.physical_schema.names}
    _check_size([fragment.metadata for fragment in fragments], len(columns), name)

    parts = [_read_part(Path(file), directory) for file in part_files]
    arrow = pa.concat_tables(parts, promote_options="permissive")
    table = _to_raw_table(arrow, name, required_columns)
    if skipped_files := [Path(file).name for file in sorted(set(files) - set(part_files))]:
        table.notes.append(noted.SkippedFiles(files=skipped_files))
    return table


def _open_parquet(source: Path | pa.BufferReader) -> pyarrow.parquet.ParquetFile:
    # In nanoseconds, the default unit, Spark's INT96 timestamps overflow after the year 2262.
    return pyarrow.parquet.ParquetFile(source, coerce_int96_timestamp_unit="us")


def _get_natural_sort_key(path: str) -> list[str | int]:
    """Compare digit sequences as integers, so that part.2 precedes part.10."""
    tokens = re.split(r"([0-9]+)", path)
    return [int(token) if index % 2 else token for index, token in enumerate(tokens)]


def _read_part(path: Path, directory: Path) -> pa.Table:
    """Read a part file, and add a column for each partition key that only its path contains.

    Those values stay text, like CSV cells: as integers, the keys 01 and 1 would merge.
    """
    with _open_parquet(path) as file:
        part = file.read()

    for segment in path.parent.relative_to(directory).parts:
        key, separator, value = map(unquote, segment.partition("="))
        if separator and key not in part.column_names:
            cell = pa.scalar(None if value == NULL_PARTITION else value, pa.string())
            part = part.append_column(key, pa.repeat(cell, len(part)))
    return part


def _is_part(path: Path) -> bool:
    """Hive gives its parts no suffix. A damaged part that has one is an error, and not skipped."""
    with path.open("rb") as file:
        return path.suffix.lower() in SUFFIXES or file.read(len(MAGIC)) == MAGIC


def _refuse_logged_table(files: list[str], name: str) -> None:
    """The log may lie above the named folder, or below it."""
    folders = {folder for file in files for folder in Path(file).resolve().parents}
    for kind, log in TABLE_LOGS.items():
        if any(any(folder.glob(log)) for folder in folders):
            raise StudyError(
                f"{name} holds files of {kind} table, which keeps deleted and replaced rows too; "
                "export the table's current rows as Parquet or CSV"
            )


def _check_size(footers: list[pyarrow.parquet.FileMetaData], columns: int, name: str) -> None:
    limits.check_shape(sum(footer.num_rows for footer in footers), columns, name)
    groups = [footer.row_group(k) for footer in footers for k in range(footer.num_row_groups)]
    limits.check_bytes(sum(group.total_byte_size for group in groups), f"{name}, unpacked,")


def _to_raw_table(arrow: pa.Table, name: str, required_columns: Collection[str]) -> RawTable:
    """An unnamed index is dropped, unless a setting or a saved model requires its column."""
    # A struct's fields become columns, such as address.city.
    while any(map(pa.types.is_struct, arrow.schema.types)):
        arrow = arrow.flatten()
    frame = _with_index(arrow.to_pandas(types_mapper=_get_pandas_dtype))
    index_columns = UNNAMED_INDEX_COLUMNS.difference(required_columns)
    table = RawTable.of_frame(frame.drop(columns=list(index_columns), errors="ignore"), name)

    for column, cells in table.cells.items():
        first = _first_value(cells)
        if cells.dtype in NULLABLE_INTEGER_DTYPES.values() and not cells.hasnans:
            table.cells[column] = cells.to_numpy()
        elif isinstance(first, bytes):
            _read_bytes(table, column)
        elif isinstance(first, np.ndarray | list):  # a map comes as a list of pairs
            _leave_out(table, column, "lists", lambda items: " ".join(map(str, items)))
    return table


def _get_pandas_dtype(arrow_type: pa.DataType) -> pd.api.extensions.ExtensionDtype | None:
    """The dtype for an Arrow type, or None for Arrow's default conversion."""
    if pa.types.is_nested(arrow_type):  # pandas cannot parse the dtype name that it saves for these
        return pd.ArrowDtype(arrow_type)
    if pa.types.is_string(arrow_type):  # overrides the dtype that pandas saves for a partition key
        return pd.StringDtype(na_value=np.nan)
    # By default one null casts the column to float64, which merges integers above 2**53.
    return NULLABLE_INTEGER_DTYPES.get(arrow_type)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that someone made holds data. A single one without a name only counts rows."""
    if frame.index.nlevels == 1 and frame.index.name is None:
        return frame
    levels = [k for k, level in enumerate(frame.index.names) if level not in frame.columns]
    return frame.reset_index(level=levels)


def _first_value(cells: pd.Series) -> object:
    row = cells.first_valid_index()
    return None if row is None else cells[row]


def _read_bytes(table: RawTable, column: str) -> None:
    """Some writers store text as plain bytes."""
    try:
        table.cells[column] = table.cells[column].map(_as_text, na_action="ignore")
    except ValueError:
        _leave_out(table, column, "bytes that are no text", lambda cell: f"0x{cell.hex()}")


def _as_text(cell: bytes) -> str:
    if b"\0" in cell:
        raise ValueError("no text has this byte")
    return cell.decode()


def _leave_out(table: RawTable, column: str, what: str, spell: Callable[[Any], str]) -> None:
    """The column stays as text, so that settings can still name it."""
    cells = table.cells[column].dropna()
    spelled = {row: spell(cell) for row, cell in cells.items()}
    table.cells[column] = pd.Series(spelled, dtype="str")
    table.not_features.append(column)
    table.notes.append(noted.NestedColumn(column=column, holds=what))
