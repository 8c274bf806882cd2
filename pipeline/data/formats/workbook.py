"""Excel and OpenDocument workbooks: the sheet that holds the table, as rows."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from python_calamine import CalamineWorkbook

from pipeline.data.formats import limits
from pipeline.data.formats.rows import Cell, Rows, naming_line
from pipeline.data.table import loose
from pipeline.errors import StudyError, listing

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
XML_OVERHEAD = 5  # a sheet's XML is about this many times the size of the same table as CSV
MAX_EMPTY_AREA = 1_000_000  # cells
LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
LAST_CELL_WITHIN = 4096  # bytes from the top of a sheet's XML


def sheet_rows(content: bytes, name: str, sheet: str | None, expected: list[str]) -> Rows:
    is_sparse = False
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            unpacked = sum(part.file_size for part in parts)
            limits.check_bytes(unpacked // XML_OVERHEAD, f"{name}, unpacked,")
            is_sparse = any(_is_mostly_empty(archive, part) for part in parts)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise StudyError(f"{name} has no sheet {sheet!r}, only {listing(book.sheet_names)}")
        sheets = {}
        for title in [sheet] if sheet else book.sheet_names:
            lines = _sparse_lines(content, title) if is_sparse else _dense_lines(book, title)
            if rows := _filled_rows(lines, name):
                sheets[title] = rows
    return _sheet_with_table(sheets, name, expected)


def _is_mostly_empty(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    """Whether a sheet spans far more cells than it can hold, as one stray cell brings about."""
    from openpyxl.utils import column_index_from_string

    with archive.open(part) as file:
        last = LAST_CELL.search(file.read(LAST_CELL_WITHIN))
    if last is None:
        return False
    area = column_index_from_string(last[1].decode()) * int(last[2])
    return area > part.file_size + MAX_EMPTY_AREA


def _dense_lines(book: CalamineWorkbook, title: str) -> Iterable[Sequence[Any]]:
    """Calamine is fast and reads every format, but takes memory for each empty cell too."""
    return book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)


def _sparse_lines(content: bytes, title: str) -> Iterable[Sequence[Any]]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:  # a chart's sheet is not among them
        if sheet.title == title:
            sheet.reset_dimensions()
            for line in sheet.iter_rows():
                yield [None if cell.data_type == "e" else cell.value for cell in line]  # an error


def _filled_rows(lines: Iterable[Sequence[Any]], name: str) -> Rows:
    """The rows that hold anything, all of one length."""
    rows: Rows = {}
    for line, values in enumerate(lines, 1):
        cells = [_cell(value) for value in values]
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            rows[line] = cells
    # A lone cell far to the right would widen every row, so it moves next to the table.
    widths = [len(cells) for cells in rows.values() if len(cells) - cells.count("") > 1]
    table_width = max(widths, default=1)
    for cells in rows.values():
        del cells[table_width:-1]
    width = max(map(len, rows.values()), default=0)
    limits.check_shape(len(rows), width, name)
    return {line: cells + [""] * (width - len(cells)) for line, cells in rows.items()}


def _cell(value: Any) -> Cell:
    """Numbers stay numbers, so that no decimal mark has to be guessed for them."""
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value) if value % 1 == 0 else value
    return "" if value is None else str(value).strip()


def _sheet_with_table(sheets: dict[str, Rows], name: str, expected: list[str]) -> Rows:
    headers = {}
    for title, rows in sheets.items():
        if line := naming_line(rows, expected):
            headers[title] = rows[line]
    fitting = []
    for title in headers:
        others = [header for other, header in headers.items() if other != title]
        if not any(_explains(sheets[title], header) for header in others):
            fitting.append(title)
    fitting = fitting or list(sheets)
    if len(fitting) > 1:
        raise StudyError(f"{name} has tables on the sheets {listing(fitting)}; set data.sheet")
    return sheets[fitting[0]] if fitting else {}


def _explains(rows: Rows, header: list[Cell]) -> bool:
    """Whether one of a sheet's columns lists most of the names in another sheet's header."""
    names = {loose(str(cell)) for cell in header if cell != ""}
    for column in zip(*rows.values(), strict=True):
        listed = names & {loose(cell) for cell in set(column) if isinstance(cell, str)}
        if len(listed) > max(1, len(names) / 2):
            return True
    return False
