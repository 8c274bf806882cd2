"""From the rows of a text file or sheet to a table: its header, and the lines that are no data."""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import pandas as pd

from pipeline.config.settings import FileFormat
from pipeline.data.formats import values
from pipeline.data.table import RawTable, distinct_names, loose
from pipeline.errors import StudyError
from pipeline.facts import notes as noted

HEADER_WITHIN = 50  # rows from the top
ROWS_COMPARED = 500  # with a header, to see whether its cells come back as values
FOOTNOTE_SHOWN = 40  # characters
PADDING = ",; \t"  # what a spreadsheet leaves at the end of each line
SUM_TOLERANCE = 0.005  # for totals of cells that were rounded afterwards
NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")
TOTAL = re.compile(r"\s*(grand )?(totals?|sum)\W*", re.IGNORECASE)
NUMBERED_NAME = re.compile(r"column\d+")  # as `loose` spells it

Cell = str | float  # only a workbook has numbers
Rows = dict[int, list[Cell]]  # by line number, without the empty ones


class Lines(NamedTuple):
    rows: Rows
    empty: list[int]  # the lines that have cells, but nothing in them


def table_of_rows(
    rows: Rows, name: str, layout: FileFormat, expected: list[str], empty: Sequence[int] = ()
) -> RawTable:
    """The `empty` lines below the header become rows without values."""
    if not rows:
        raise StudyError(f"{name} is empty")
    notes: list[noted.Note] = []
    header = _header_line(rows, name, expected) if layout.header is None else layout.header
    if header:
        if header not in rows:
            raise StudyError(f"data.header: line {header} of {name} is empty")
        names = [str(cell).strip() for cell in rows[header]]
        body = {line: cells for line, cells in rows.items() if line > header}
        if min(rows) < header:
            notes.append(noted.HeaderBelow(line=header))
        notes += _skip_repeated_headers(body, rows[header])
    else:
        body = dict(rows)
        notes += _skip_title(body)
        names = [""] * len(next(iter(body.values())))
    # Empty cells may follow the last name, and rows need not have those.
    width = max((k for k, cell in enumerate(names, 1) if cell), default=len(names))
    notes += _skip_footer(body, width)
    if not body:
        raise StudyError(f"{name} has a header but no rows")
    if _has_row_names(body, names):
        body = {line: cells[1:] for line, cells in body.items()}
        notes.append(noted.RowNames())
    for line, cells in body.items():
        if len(cells) != len(names) and (len(cells) < width or _filled(cells[len(names) :])):
            raise StudyError(
                f"line {line} of {name} has {len(cells)} cells where the header has {len(names)}; "
                "mend that line, or set data.separator"
            )
    if empty := [line for line in empty if line > (header or 0)]:
        notes.append(noted.EmptyRows(file=name, lines=empty))
        body = {line: body.get(line, [""]) for line in sorted([*body, *empty])}

    distinct = distinct_names(names)
    for own, new in zip(names, distinct, strict=True):
        if own and loose(own) != loose(new):
            notes.append(noted.Renamed(column=own, new=new))
    return RawTable(_frame(body, names, distinct), name, notes=notes, has_header=bool(header))


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(NUMBER.fullmatch(cell.strip()))


def naming_line(rows: Rows, expected: list[str]) -> int | None:
    """The first full line that holds the most of the expected names."""
    wanted = set(map(loose, expected))
    # For a Series, pandas writes a header of two cells, of which the first is empty.
    series_header = [
        line for line, row in islice(rows.items(), 1) if len(row) == 2 and row[0] == ""
    ]
    lines = [*series_header, *_full_lines(rows)]
    hits = {line: len(wanted & {loose(str(c)) for c in rows[line]}) for line in lines}
    return max(hits, key=hits.__getitem__) if any(hits.values()) else None


def _filled(cells: list[Cell]) -> list[str]:
    return [text for cell in cells if (text := str(cell).strip())]


def _full_lines(rows: Rows) -> list[int]:
    """The lines near the top that are too full to be a title."""
    top = {line: len(_filled(cells)) for line, cells in islice(rows.items(), HEADER_WITHIN)}
    usual = sorted(top.values())[len(top) * 3 // 4]
    return [line for line, filled in top.items() if 2 * filled > usual]


def _header_line(rows: Rows, name: str, expected: list[str]) -> int | None:
    """None if there is no header, and the names asked for show that the user knows it."""
    named = naming_line(rows, expected)
    line = named or _full_lines(rows)[0]
    below = [cells for number, cells in islice(rows.items(), ROWS_COMPARED) if number > line]
    wanted = set(map(loose, expected))
    below = [cells for cells in below if cells != rows[line]]  # stacked files repeat the header
    # A name is no number and does not come back in its own column, as a value would.
    like_values = [
        is_number(cell) or sum(row[k : k + 1] == [cell] for row in below) > 1
        for k, cell in enumerate(rows[line])
        if (loose(str(cell)) in wanted if named else str(cell).strip())
    ]
    if 2 * sum(like_values) <= len(like_values):
        return line
    if wanted and all(map(NUMBERED_NAME.fullmatch, wanted)):
        return None
    raise StudyError(
        f"{name} seems to have no header: line {line} looks like data. Set data.header=false "
        f"to name the columns column_1 … column_{len(rows[line])}, or data.header={line} if "
        "those are the names"
    )


def _skip_title(body: Rows) -> list[noted.Note]:
    """Remove a lone cell above rows that have no header."""
    top = list(islice(body.items(), 2))
    line, cells = top[0]
    _, below = top[-1]
    if len(cells) > 1 or len(below) <= 2 or is_number(cells[0]):
        return []
    del body[line]
    return [noted.SkippedLines(what="title", lines=[line])]


def _skip_repeated_headers(body: Rows, header: list[Cell]) -> list[noted.Note]:
    """Remove the headers of further files that were stacked below the first."""
    if len(header) < 2 or all(map(is_number, header)):
        return []  # rows of data could be the same
    repeats = [line for line, cells in body.items() if cells == header]
    for line in repeats:
        del body[line]
    return [noted.SkippedLines(what="header", lines=repeats)] if repeats else []


def _skip_footer(body: Rows, width: int) -> list[noted.Note]:
    """Remove footnotes, stray cells and a row of totals from the end."""
    notes: list[noted.Note] = []
    while body and _last_is_footnote(body, width):
        line, cells = body.popitem()
        shown = _filled(cells)[0][:FOOTNOTE_SHOWN]
        notes.append(noted.SkippedLines(what="footnote", lines=[line], start=shown))
    if len(body) > 1 and _last_is_totals(body):
        line, _ = body.popitem()
        notes.append(noted.SkippedLines(what="totals", lines=[line]))
    return notes


def _last_is_totals(body: Rows) -> bool:
    """The word alone may be a value, such as the company Total. So the row must also be no record:
    it has the word among numbers, or the sum of a column."""
    *above, last = body.values()
    if not TOTAL.fullmatch(_filled(last)[0]):
        return False
    for k, cell in enumerate(last):
        cells = pd.Series([row[k] for row in above if k < len(row)] + [cell], dtype=object)
        text = values.as_text(cells, None)
        for mark in ".,":
            numbers = values.as_numbers(values.with_decimal_mark(text, cells, mark), mark)
            others = numbers[:-1]
            if TOTAL.fullmatch(str(cell)) and others.notna().mean() > 0.5:
                return True
            is_sum = math.isclose(others.sum(), numbers.iloc[-1], rel_tol=SUM_TOLERANCE)
            if is_sum and others.abs().gt(0).sum() > 1:
                return True
    return False


def _last_is_footnote(body: Rows, width: int) -> bool:
    line, cells = next(reversed(body.items()))
    if len(cells) == 1:
        return width > 2 and not is_number(cells[0])  # a number is a row that was cut short
    stands_apart = line - 1 not in body and len(body) > 1
    return stands_apart and len(_filled(cells)) == 1 and (width > 2 or not _filled(cells[:width]))


def _has_row_names(body: Rows, names: list[str]) -> bool:
    """Whether each row starts with a name of its own that the header does not mention."""
    rows = body.values()
    return (
        all(names)
        and all(len(cells) == len(names) + 1 for cells in rows)
        and any(_filled(cells[-1:]) for cells in rows)
        # A measurement there means that the header has lost a name.
        and all(str(cells[0]).strip().isdigit() or not is_number(cells[0]) for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
    )


def _frame(body: Rows, names: list[str], distinct: list[str]) -> pd.DataFrame:
    """Columns are text, unless a workbook typed some of their cells."""
    width = len(names)
    rows = (
        cells if len(cells) == width else (cells + [""] * width)[:width] for cells in body.values()
    )
    frame = pd.DataFrame(rows, index=list(body), dtype=object)
    columns = {}
    for k, name in enumerate(distinct):
        cells = frame[k]
        is_padding = not names[k].strip(PADDING) and not "".join(map(str, cells)).strip(PADDING)
        if not is_padding or not any(names):  # without names, each place counts
            is_text = pd.api.types.infer_dtype(cells) == "string"
            columns[name] = cells.astype("str") if is_text else cells
    return pd.DataFrame(columns)
