"""Working out from the training file what each column holds, and how its cells are written."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.config.settings import FileFormat
from pipeline.data.column_errors import ColumnErrors
from pipeline.data.columns import (
    FEW_VALUES,
    Column,
    Kind,
    holds_numbers,
    read_together,
    read_valid_columns,
)
from pipeline.data.date_inference import (
    are_compact_dates,
    check_serial_dates,
    get_date_formats,
    infer_date_column,
)
from pipeline.data.formats import dates, units, values
from pipeline.data.marks import Marks, marks_of, text_stacks, unclear_mark, units_in, usual_mark
from pipeline.data.table import RawTable

KIND_SAMPLE = 20_000  # cells; enough to tell, and reading checks every one
SHORT_TABLE = 5000  # rows; with more, trying every column as numbers costs more than it saves
MAJORITY = 0.5  # the share of numbers, or of dates, that makes a column one of those
# Below both, words among numbers are mistakes.
USUAL_WORDS = 3
USUAL_WORD_SHARE = 0.02
# Text has this many words a cell, and this share of different cells, within the bounds.
PROSE_WORDS = 3
PROSE_DISTINCT_SHARE = 0.3
PROSE_DISTINCT_BOUNDS = (3, 50)
MIN_COMPACT_DATE = 18_000_101
QUANTITY_DISTINCT_SHARE = 0.3
QUANTITY_DISTINCT_BOUNDS = (FEW_VALUES, 50)


def describe_columns(
    table: RawTable, names: list[str], layout: FileFormat, kinds: dict[str, Kind]
) -> dict[str, Column]:
    """`kinds` are those that the user declared."""
    errors = ColumnErrors()
    columns = _describe_valid_columns(table, names, layout, kinds, errors)
    errors.raise_if_any()
    return columns


def read_training_columns(
    table: RawTable,
    names: list[str],
    target: str,
    layout: FileFormat,
    kinds: dict[str, Kind],
    time_column: str | None = None,
) -> tuple[dict[str, Column], pd.DataFrame]:
    """Return each column's description and parsed values, or one error for all refused columns."""
    errors = ColumnErrors()
    columns = _describe_valid_columns(table, names, layout, kinds, errors, time_column)
    parsed = read_valid_columns(list(columns.values()), table.cells, table.place, errors)
    for name, cells in parsed.items():
        if columns[name].kind == "number" and name != target and name not in kinds:
            with errors.collect(name):
                check_serial_dates(name, cells)
    errors.raise_if_any()
    return columns, parsed


def _describe_valid_columns(
    table: RawTable,
    names: list[str],
    layout: FileFormat,
    kinds: dict[str, Kind],
    errors: ColumnErrors,
    time_column: str | None = None,
) -> dict[str, Column]:
    """Like `describe_columns`, but record each refused column in `errors` and omit it."""
    date_formats = get_date_formats(table, layout)
    marks = marks_of(table.cells, names, layout.missing)
    usual = usual_mark(marks)
    drafts = {
        name: Column(
            name,
            "number",
            decimal=layout.decimal or marks[name].proven or usual or ".",
            missing=layout.missing,
            marks=".," if layout.decimal else marks[name].used,
            value_labels=table.value_labels.get(name),
            currency="",
            is_sql_null_missing=True,
        )
        for name in names
    }
    numbers = _plain_numbers(table, [drafts[name] for name in names if name not in kinds], layout)

    columns = {}
    for name, draft in drafts.items():
        cells = table.cells[name]
        with errors.collect(name):
            if name in date_formats:
                column = replace(draft, kind="date")
            else:
                column = numbers.get(name) or _described(draft, table, layout, kinds.get(name))
            if column.kind == "number" and name not in kinds and name not in numbers:
                column = _reclassify_integers(column, cells, is_time=name == time_column)
            if column.kind == "date":
                formats = date_formats.get(name, [])
                column = infer_date_column(column, cells, formats, layout.day_first)
            if column.kind == "number" and not (layout.decimal or usual):
                _check_mark(name, marks[name])
            columns[name] = column
    return columns


def _reclassify_integers(column: Column, cells: pd.Series, is_time: bool) -> Column:
    """Make 20210102 a date, and integers that float64 would merge a category.

    The time column stays numeric, since merged timestamps are only ties.
    """
    if holds_numbers(cells):
        may_be_dates = _has_long_integers(cells.to_numpy(float, na_value=np.nan))
        may_merge = may_be_dates and cells.dtype.kind != "f"
    else:
        text = cells.astype("str")
        may_be_dates = text.str.match(r"\s*[-+]?[0-9]{8}").any()
        may_merge = may_be_dates and text.str.match(r"\s*[-+]?[0-9]{16}").any()

    if may_be_dates and are_compact_dates(cells, column):
        return replace(column, kind="date")
    if may_merge and not is_time and values.has_merged_integers(column.as_text(cells)):
        return replace(column, kind="category")
    return column


def _check_mark(name: str, marks: Marks) -> None:
    """Without a sign to the contrary, 1.234 has a decimal point."""
    if marks.either_way and ("," in marks.used or marks.has_hundreds):
        raise unclear_mark(name, marks.either_way)


def _plain_numbers(table: RawTable, drafts: list[Column], layout: FileFormat) -> dict[str, Column]:
    """A shortcut for wide tables: the columns of text with several numbers and nothing else.

    Columns with long integers are excluded, since they may be of another kind.
    """
    if len(table.cells) > SHORT_TABLE:
        return {}
    by_name = {draft.name: draft for draft in drafts}
    tried = {}
    for stack in text_stacks(table.cells, list(by_name)):
        if pd.api.types.is_string_dtype(stack.cells.dtype):
            text = values.as_text(stack.cells, layout.missing)
            has_currency = stack.count(text.str.contains(values.CURRENCY)) > 0
            for index, unit in enumerate(units_in(stack, text)):
                name = stack.names[index]
                currency = (
                    units.find_currency(stack.column(text, index)) if has_currency[index] else ""
                )
                tried[name] = _apply_unit(by_name[name], unit, currency)
    clean = read_together(list(tried.values()), table.cells)
    return {
        name: tried[name]
        for name, numbers in clean
        if numbers.nunique() > 1 and not _has_long_integers(numbers.to_numpy())
    }


def _has_long_integers(numbers: np.ndarray) -> bool:
    """Return whether any number may be a compact date or a long id."""
    large = numbers[np.isfinite(numbers) & (np.abs(numbers) >= MIN_COMPACT_DATE)]
    return bool((large % 1 == 0).any())


def _described(draft: Column, table: RawTable, layout: FileFormat, kind: Kind | None) -> Column:
    cells = table.cells[draft.name]
    if kind in (None, "number") and holds_numbers(cells) and (kind or cells.nunique() > 1):
        return draft

    is_declared = isinstance(cells.dtype, pd.CategoricalDtype)
    if is_declared and layout.missing is None:
        draft = replace(draft, missing=_undeclared_gaps(cells))
    text = values.as_text(cells, draft.missing)
    text = values.with_decimal_mark(text, cells, draft.decimal)[text != ""]
    unit = units.find_common_unit(text)
    if kind is None and unit and units.is_code_label(text, unit):
        unit = ""
    is_tick_box = text.nunique() == 1  # in which the gap is the other answer
    if kind is None and (is_declared or is_tick_box or draft.name in table.case_matters):
        kind = "category"
    if kind is None:
        kind = _kind(units.strip_unit(text, unit), draft.decimal)
        # Quantities in several units are numbers, so that parsing refuses all units but one.
        # Labels of the same form, such as the engines 2.0T and 3.0d, repeat more often.
        max_label_count = np.clip(QUANTITY_DISTINCT_SHARE * len(text), *QUANTITY_DISTINCT_BOUNDS)
        may_be_quantities = kind == "category" and text.nunique() > max_label_count
        if may_be_quantities and (unit := units.find_mixed_unit(text)):
            kind = "number"

    if kind == "number":
        return _apply_unit(draft, unit, units.find_currency(text))
    if kind == "date":
        return replace(draft, kind=kind)
    keeps_case = draft.name in table.case_matters
    return replace(draft, kind=kind, drops_full_stop=kind != "text", keeps_case=keeps_case)


def _apply_unit(column: Column, unit: str, currency: str) -> Column:
    return replace(column, unit=unit, currency=currency, is_unit_required=unit in units.MULTIPLIERS)


def _undeclared_gaps(cells: pd.Series) -> list[str] | None:
    """A source may declare NA as a value, such as for North America."""
    if "NA" not in cells.cat.categories:
        return None
    return [word for word in values.MISSING if word != "na"]


def _kind(text: pd.Series, decimal: str) -> Kind:
    if values.are_booleans(text.str.rstrip(".")):
        return "boolean"
    text = text.iloc[:: len(text) // KIND_SAMPLE + 1]
    distinct = text.str.lower().nunique()
    is_number = values.as_numbers(units.strip_unit(text, units.PERCENT), decimal).notna()
    if is_number.mean() >= MAJORITY:
        # One stray word is a mistake. "0, 1, 2, 3+" is a scale, and "17599, PC 17601" are codes.
        words = text[~is_number]
        if len(words) < max(USUAL_WORDS, USUAL_WORD_SHARE * len(text)):
            return "number"
        codes = words[values.looks_like_code(words)]
        are_codes = codes.nunique() >= USUAL_WORDS and len(codes) > MAJORITY * len(words)
        return "category" if distinct <= FEW_VALUES or are_codes else "number"
    if dates.looks_like_date(text).mean() >= MAJORITY:
        return "date"
    is_prose = (text.str.count(r"\s+") + 1).mean() >= PROSE_WORDS
    is_varied = distinct > np.clip(PROSE_DISTINCT_SHARE * len(text), *PROSE_DISTINCT_BOUNDS)
    return "text" if is_prose and is_varied else "category"
