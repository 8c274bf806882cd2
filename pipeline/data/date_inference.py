"""Inferring how a column's dates are written, in the training file and in inference data."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.formats import dates
from pipeline.data.ids import names_an_id
from pipeline.data.table import RawTable
from pipeline.errors import StudyError

MIN_COMPACT_DATES = 3  # distinct values; at most 4 % of other 8-digit numbers are valid dates
MIN_VALID_SHARE = 0.9
SAMPLE_SIZE = 200  # cells

RECENT_SERIAL_RANGE = (29_221, 51_136)  # 1980 to 2040
MAX_SERIAL_SPAN = 3_653  # days; few measurements near 40,000 vary by less than a tenth
MIN_SERIAL_DATES = 10  # distinct values, unless the column name suggests dates
DATE_NAME = re.compile(
    r"(^|[\W_])(date|datetime|timestamp|dob|datum|fecha)($|[\W_\d])|(?-i:[a-z]Date)|ed[\W_](at|on)$"
    r"|^(day|week|month|since|birthday|birthdate)$",
    re.IGNORECASE,
)
DURATION_OR_DATE_NAMES = {"time", "period"}
CODE_NAME = re.compile(r"zip|post|code|fips|(^|[\W_])(id|no|nr|number|key)$", re.IGNORECASE)


def get_date_formats(table: RawTable, layout: FileFormat) -> dict[str, list[str]]:
    """Return the formats that `data.dates` declares, by column name."""
    formats: dict[str, list[str]] = {}
    for entry in layout.dates or []:
        name, _, date_format = entry.rpartition(":")
        formats.setdefault(table.column(name, "data.dates"), []).append(date_format)
    return formats


def are_compact_dates(cells: pd.Series, column: Column) -> bool:
    """Return whether the values prove that numbers such as 20210102 are dates."""
    # A placeholder such as 0 may fill many rows, so the share is taken over distinct values.
    distinct = cells.drop_duplicates()
    sample = column.as_text(distinct.iloc[:: len(distinct) // SAMPLE_SIZE + 1])
    is_compact = dates.is_compact(sample[sample != ""])
    return bool(is_compact.sum() >= MIN_COMPACT_DATES and is_compact.mean() >= MIN_VALID_SHARE)


def check_serial_dates(name: str, numbers: pd.Series) -> None:
    """Raise if a numeric feature may be dates that a spreadsheet saved as serial numbers.

    No value proves that, so the user has to choose.
    """
    values = numbers.to_numpy()
    is_in_range = (values >= dates.SERIAL_RANGE[0]) & (values <= dates.SERIAL_RANGE[1])
    if not is_in_range.any():
        return
    distinct = pd.unique(values[is_in_range])
    placeholder_count = numbers[~is_in_range].nunique()  # such as 0, or the year 9999
    if len(distinct) < 2 or placeholder_count > (1 - MIN_VALID_SHARE) * len(distinct):
        return
    if not (DATE_NAME.search(name) or _may_be_recent_dates(name, distinct)):
        return
    first_date = dates.SERIAL_EPOCH + pd.Timedelta(days=distinct[0])
    raise StudyError(
        f"column {name!r} may hold dates as spreadsheet serial numbers ({distinct[0]:.10g} is "
        f"{first_date:%Y-%m-%d}); set data.dates=[{name}:serial] if so, or data.numbers=[{name}]"
    )


def _may_be_recent_dates(name: str, distinct: np.ndarray) -> bool:
    """Return whether the values are in `RECENT_SERIAL_RANGE`, and named or spaced like dates."""
    is_recent = RECENT_SERIAL_RANGE[0] <= distinct.min() <= distinct.max() <= RECENT_SERIAL_RANGE[1]
    if not is_recent or CODE_NAME.search(name) or names_an_id(name):
        return False
    if name.lower() in DURATION_OR_DATE_NAMES:
        return True
    if len(distinct) < MIN_SERIAL_DATES:
        return False
    steps = np.diff(distinct)
    is_sorted = (steps > 0).all() or (steps < 0).all()
    are_whole_days = not (distinct % 1).any()
    return bool(is_sorted or (are_whole_days and np.ptp(distinct) <= MAX_SERIAL_SPAN))


def infer_date_column(
    column: Column, cells: pd.Series, formats: list[str], day_first: bool | None
) -> Column:
    """Return `column` as a date column. `formats` and `day_first` are the user's settings."""
    column = _apply_formats(replace(column, kind="date", year_first=None), formats)
    text = _get_distinct_dates(column, cells)
    if column.date_order is None and dates.are_dotted_times(text):
        return replace(column, has_dotted_times=True, is_time_of_day=True)

    column = replace(
        column,
        has_dotted_dates=dates.are_dotted(text),
        date_separator=dates.find_separator(text),
        is_time_of_day=bool(dates.is_time_of_day(text).mean() > 0.5),
    )
    if day_first is not None:
        column = replace(column, day_first=day_first, is_day_first_set=True)
    column = _infer_order(column, text)

    century = dates.century_start(text, column.field_order)
    if century is None:
        raise StudyError(
            f"in column {column.name!r}, two-digit years such as that of {text.iloc[0]!r} fill a "
            "whole century, so their order is unknown; write the years with four digits"
        )
    return replace(column, century=century)


def adapt_date_column(
    column: Column, cells: pd.Series, formats: list[str], day_first: bool | None
) -> Column:
    """Return the training file's `column`, adapted to the `cells` of inference data."""
    if day_first is not None and column.date_order != "ymd":
        column = replace(column, day_first=day_first, is_day_first_set=True, date_order=None)
    column = _apply_formats(column, formats)
    if column.has_dotted_times:
        return column

    # Another spelling may have another order.
    text = _get_distinct_dates(column, cells)
    if column.date_separator not in (None, dates.find_separator(text)):
        column = replace(column, year_first=None)
    is_other_spelling = column.has_dotted_dates not in (None, dates.are_dotted(text))
    if is_other_spelling and not column.is_day_first_set:
        column = replace(column, day_first=None)
    return _infer_order(column, text)


def _apply_formats(column: Column, formats: list[str]) -> Column:
    for date_format in formats:
        if date_format == "serial":
            column = replace(column, has_serial_dates=True)
        else:
            column = replace(column, date_order=date_format)
    return column


def _get_distinct_dates(column: Column, cells: pd.Series) -> pd.Series:
    text = column.as_text(cells)
    return column.normalize_dates(text[text != ""].drop_duplicates())


def _infer_order(column: Column, text: pd.Series) -> Column:
    """Return `column` with the order of year, month and day that `text` shows, if any."""
    if column.date_order:
        return column
    year_first = dates.infer_year_first(text)
    if year_first is not None:
        column = replace(column, year_first=year_first)
    elif column.year_first is None and column.is_day_first_set:
        column = replace(column, year_first=False)
    if column.year_first or column.is_day_first_set:
        return column

    day_first = dates.day_comes_first(text)
    if day_first is None and dates.are_dotted(text) and column.day_first is None:
        day_first = True
    return column if day_first is None else replace(column, day_first=day_first)
