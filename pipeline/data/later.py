"""Reading a later file, with test rows or new rows, as the training file was read.

It may be saved in another way where the columns in use prove that. A cell that contradicts the
reading is an error.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column, read_columns
from pipeline.data.date_inference import adapt_date_column, get_date_formats
from pipeline.data.formats import stata
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.data.marks import Marks, marks_of, unclear_mark, usual_mark
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, listing


class Reading(BaseModel):
    """How the training file was read, beside what each of a model's columns says of itself."""

    layout: FileFormat  # what the user set, and whether it had no header
    names: list[str]  # of all its columns, in order
    target: Column
    threshold: float | None


def read_later_file(
    path: Path, reading: Reading, needed: list[str], typed: FileFormat | None = None
) -> RawTable:
    """`typed` has the settings for this very file. The training file's are tried after those."""
    typed = typed or FileFormat()
    inherited = reading.layout.model_dump(include={"separator", "header", "sheet"})
    as_before = FileFormat(**inherited | typed.model_dump(exclude_none=True))

    def read(layout: FileFormat) -> RawTable:
        table = read_table(path, layout, Wanted(needed, reading.layout.encoding, every_row=True))
        table = table if table.has_header else _named_by_position(table, reading)
        _cells_of(table, needed)
        return table

    try:
        return read(typed)
    except StudyError as error:
        if as_before == typed:
            raise
        problem = error

    try:
        return read(as_before)
    except StudyError:
        if as_before.header is False:
            raise
        raise problem from None  # a separator that does not fit would hide what is wrong


def _named_by_position(table: RawTable, reading: Reading) -> RawTable:
    names = reading.names
    if not names:
        return table
    cells = table.cells
    while cells.shape[1] > len(names) and (cells.iloc[:, -1] == "").all():
        cells = cells.iloc[:, :-1]
    if cells.shape[1] == len(names) - 1 and names[-1] == reading.target.name:
        names = names[:-1]
    if cells.shape[1] != len(names):
        features = [name for name in names if name != reading.target.name]
        raise StudyError(
            f"{table.name} has no header, and {cells.shape[1]} columns where the training file had "
            f"{len(names)}; name them in a first line, such as {listing(features)}"
        )
    return replace(table, cells=cells.set_axis(names, axis=1))


def _cells_of(table: RawTable, names: list[str]) -> pd.DataFrame:
    """These columns, under the training file's spelling of their names."""
    found = {name: table.find(name) for name in names}
    if lacking := [repr(name) for name, own in found.items() if own is None]:
        raise StudyError(f"{table.name} has no column {listing(lacking)}, which the model needs")
    return table.cells[list(found.values())].set_axis(names, axis=1)


def later_cells(columns: list[Column], table: RawTable) -> pd.DataFrame:
    cells = _cells_of(table, [column.name for column in columns])
    labelled = {column.name: _labelled(column, cells[column.name], table) for column in columns}
    return pd.DataFrame(labelled, cells.index)


def read_later_columns(
    columns: list[Column], table: RawTable, typed: FileFormat | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns' cells, and their values."""
    typed = typed or FileFormat()
    cells = later_cells(columns, table)
    if typed.missing is not None:
        columns = [replace(column, missing=typed.missing) for column in columns]
    columns = _with_marks_of(columns, cells, typed.decimal)
    columns = _adapt_dates(columns, cells, table, typed)
    try:
        return cells, read_columns(columns, cells, table.place)
    except StudyError as error:
        raise StudyError(f"in {table.name}, {error}") from error


def _labelled(column: Column, cells: pd.Series, table: RawTable) -> pd.Series:
    """Codes become labels just where they did in training."""
    if column.value_labels == {} or column.kind in ("number", "date"):
        return cells
    own = table.value_labels.get(str(table.find(column.name)), {})
    labels = (column.value_labels or {}) | own
    return stata.labelled(cells, labels) if labels else cells


def _with_marks_of(columns: list[Column], cells: pd.DataFrame, typed: str | None) -> list[Column]:
    numbers = [column for column in columns if column.kind == "number"]
    if typed or not numbers:
        return [replace(column, decimal=typed or column.decimal) for column in columns]

    marks = marks_of(cells, [column.name for column in numbers], numbers[0].missing)
    # One column speaks for another only if they were written alike in training.
    were_alike = len({column.decimal for column in numbers if column.marks}) <= 1
    usual = usual_mark(marks) if were_alike else None
    adapted = {}
    for column in numbers:
        adapted[column.name] = replace(column, decimal=_mark(column, marks[column.name], usual))
    return [adapted.get(column.name, column) for column in columns]


def _mark(column: Column, own: Marks, usual: str | None) -> str:
    """The decimal mark of a later file's column. `usual` is the one that its others prove."""
    mark = own.proven or usual or column.decimal
    if own.either_way:
        is_unfamiliar = usual is None and not set(own.used) <= set(column.marks)
        # Training says that 2.375 has decimals, and another column says that it has thousands.
        is_disputed = mark != column.decimal and own.used == column.marks == column.decimal
        if is_unfamiliar or is_disputed:
            raise unclear_mark(column.name, own.either_way)
    return mark


def _adapt_dates(
    columns: list[Column], cells: pd.DataFrame, table: RawTable, layout: FileFormat
) -> list[Column]:
    formats = get_date_formats(table, layout)
    adapted = {}
    for column in columns:
        if column.kind == "date":
            declared = formats.get(str(table.find(column.name)), [])
            adapted[column.name] = adapt_date_column(
                column, cells[column.name], declared, layout.day_first
            )
    return [adapted.get(column.name, column) for column in columns]
