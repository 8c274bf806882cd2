"""How a column is read. The training file decides that, and it is saved with each model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pipeline.data.column_errors import ColumnErrors
from pipeline.data.formats import dates, units, values
from pipeline.data.formats.units import PERCENT
from pipeline.data.stacks import stacks
from pipeline.errors import StudyError

Kind = Literal["number", "boolean", "date", "category", "text"]
NUMERIC_KINDS = ("number", "boolean", "date")
FEW_VALUES = 12


@dataclass
class Column:
    """A model that was saved before a field existed is read with that field's default."""

    name: str
    kind: Kind
    decimal: str = "."
    day_first: bool | None = None  # None where the table did not show it
    missing: list[str] | None = None
    unit: str = ""  # written after each number, as in "72 kg"
    drops_full_stop: bool = False
    marks: str = ".,"  # those that its numbers had, for decimals or for thousands
    is_day_first_set: bool = False  # by the user, so that no file overrules it
    has_dotted_dates: bool | None = None  # such as 01.02.2024; `day_first` is for that spelling
    century: int = 1976  # the first of the hundred years that two digits stand for
    has_dotted_times: bool = False  # such as 18.00.00
    keeps_case: bool = False  # its source declares values such as both "a" and "A"
    # Stata's, by code. Empty if it had some but kept its codes, and None if it had none.
    value_labels: dict[str, str] | None = None
    year_first: bool | None = False  # of dates such as 21-01-02; None if the table did not show it
    date_separator: str | None = None  # of such dates; `year_first` is for that spelling
    date_order: str | None = None  # from data.dates; it overrides `year_first` and `day_first`
    has_serial_dates: bool = False  # from data.dates
    is_time_of_day: bool | None = None  # None accepts both times of day and dates
    currency: str | None = None  # "" accepts any one currency, and None any mix
    is_unit_required: bool = False  # for a multiplier such as the K of 250K
    is_sql_null_missing: bool = False  # whether the default missing values include \N

    @property
    def field_order(self) -> str:
        """The order in which dates such as 21-01-02 are parsed: dmy, mdy or ymd."""
        if self.date_order:
            return self.date_order
        if self.year_first:
            return "ymd"
        return "dmy" if self.day_first else "mdy"

    def read(self, cells: pd.Series, place: str = "row") -> pd.Series:
        """Floats with NaN for missing cells, or for categories and text, lower-case strings."""
        parsed, is_invalid = self.parse(cells)
        if not is_invalid.any():
            return parsed
        cell = str(cells[is_invalid].iloc[0]).strip()
        valid_cells = cells[~is_invalid & parsed.notna()]
        more = f" (and {is_invalid.sum() - 1} more)" if is_invalid.sum() > 1 else ""
        raise StudyError(
            f"column {self.name!r} holds {self._describe_contents(cell, valid_cells)}, but {place} "
            f"{is_invalid.idxmax()} has {cell!r}{more}; {self._suggest_format(cell, valid_cells)}"
            "correct it, list it in data.missing, or list the column in data.categories or "
            "data.drop"
        )

    def parse(self, cells: pd.Series) -> tuple[pd.Series, pd.Series]:
        """The values, and which cells are not of the column's kind."""
        if self.kind == "number":
            return self._numbers(cells)
        text = self.as_text(cells)
        if self.kind not in NUMERIC_KINDS:
            return self._words(text), pd.Series(False, text.index)
        parsed = self._days(text) if self.kind == "date" else values.as_booleans(text)
        return parsed, parsed.isna() & (text != "")

    def as_text(self, cells: pd.Series) -> pd.Series:
        missing = self.missing
        if missing is None and not self.is_sql_null_missing:
            missing = [word for word in values.MISSING if word != values.SQL_NULL]
        text = values.as_text(cells, missing)
        if self.drops_full_stop and text.str.endswith(".").any():
            return values.as_text(text.str.rstrip("."), missing)
        return text

    def normalize_dates(self, text: pd.Series) -> pd.Series:
        """Rewrite the column's dates in spellings that `dates.as_days` parses."""
        if self.has_dotted_times:
            text = dates.with_colons(text)
        if self.has_serial_dates:
            text = dates.convert_serial_dates(text)
        if self.date_order:
            text = dates.insert_separators(text, self.date_order)
        return dates.normalize_spelling(text)

    def _numbers(self, cells: pd.Series) -> tuple[pd.Series, pd.Series]:
        needs_unit = self.unit == PERCENT or self.is_unit_required
        if holds_numbers(cells) and not needs_unit:
            parsed = cells.astype(float)
            stray = np.isinf(parsed)
            if stray.any():
                parsed = parsed.mask(self.as_text(cells) == "")
                stray = np.isinf(parsed)
        else:
            text = values.with_decimal_mark(self.as_text(cells), cells, self.decimal)
            parsed = values.as_numbers(units.strip_unit(text, self.unit), self.decimal)
            stray = parsed.isna() & (text != "")
            if needs_unit:  # without the sign, 5 may be 5 % or 500 %
                stray |= ~text.str.endswith(self.unit) & (parsed.abs() > 0)
            if self.currency is not None and (currency := units.find_currency(text)):
                stray |= units.has_other_currency(text, self.currency or currency)
        is_code = parsed.isin(values.missing_codes(self.missing))
        return parsed.mask(is_code) + 0.0, stray & ~is_code  # -0.0 and 0.0 are one value

    def _days(self, text: pd.Series) -> pd.Series:
        codes, uniques = text.factorize()
        distinct = self.normalize_dates(pd.Series(uniques))
        self._check_field_order(distinct)
        days = dates.as_days(distinct, self.field_order, self.century)
        if self.is_time_of_day is not None:
            days = days.where(dates.is_time_of_day(distinct) == self.is_time_of_day)
        return pd.Series(days.to_numpy()[codes], text.index, name=text.name)

    def _check_field_order(self, text: pd.Series) -> None:
        """Raise if a date has two readings, and neither the values nor a setting chose one."""
        if self.date_order or self.year_first:
            return
        name = self.name
        if self.year_first is None and len(ambiguous := dates.find_ambiguous_years(text)):
            raise StudyError(
                f"in column {name!r}, {ambiguous.iloc[0]!r} may start or end with the year; set "
                f"data.dates=[{name}:ymd], data.dates=[{name}:dmy] or data.dates=[{name}:mdy]"
            )
        if self.day_first is None and len(ambiguous := dates.either_way_dates(text)):
            raise StudyError(
                f"in column {name!r}, {ambiguous.iloc[0]!r} may start with the day or the "
                "month; set data.day_first=true or false"
            )

    def _words(self, text: pd.Series) -> pd.Series:
        text = values.without_point_zero(text.str.normalize("NFKC"))
        text = text.str.replace(r"\s+", " ", regex=True)
        return text if self.keeps_case else text.str.lower()

    def _describe_contents(self, invalid_cell: str, valid_cells: pd.Series) -> str:
        """Say what the column holds, in the respect in which `invalid_cell` differs."""
        if self.kind == "date":
            return self._describe_dates(invalid_cell)
        if self.unit == PERCENT:
            return "numbers with a percent sign"
        if PERCENT in invalid_cell:
            return "numbers without a percent sign"

        text = self.as_text(valid_cells)
        unit = self.unit or self.currency or units.find_currency(text)
        if not unit:
            return f"{self.kind}s"
        examples = text[text.str.contains(unit, regex=False)]
        return f"numbers such as {examples.iloc[0]!r}" if len(examples) else f"numbers in {unit}"

    def _describe_dates(self, invalid_cell: str) -> str:
        if self.is_time_of_day:
            return "times of day"
        is_order_known = self.date_order or self.year_first or self.day_first is not None
        if not (is_order_known and dates.find_separator(pd.Series([invalid_cell]))):
            return "dates"
        first_field = {"d": "day", "m": "month", "y": "year"}[self.field_order[0]]
        return f"dates that start with the {first_field}"

    def _suggest_format(self, invalid_cell: str, valid_cells: pd.Series) -> str:
        """Return the start of the advice if the column mixes dates and serial numbers, or ""."""
        cell = pd.Series([invalid_cell])
        if self.kind == "date":
            is_mixed = dates.is_serial(cell).item() and not self.is_time_of_day
        else:
            are_serial = dates.is_serial(self.as_text(valid_cells)).all()
            is_mixed = self.kind == "number" and are_serial and dates.looks_like_date(cell).item()
        if not is_mixed:
            return ""
        return f"for spreadsheet serial numbers, set data.dates=[{self.name}:serial]; otherwise "


def holds_numbers(cells: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)


def read_columns(columns: list[Column], cells: pd.DataFrame, place: str) -> pd.DataFrame:
    """What each column's `read` gives. One error names all refused columns."""
    errors = ColumnErrors()
    parsed = read_valid_columns(columns, cells, place, errors)
    errors.raise_if_any()
    return parsed


def read_valid_columns(
    columns: list[Column], cells: pd.DataFrame, place: str, errors: ColumnErrors
) -> pd.DataFrame:
    """Like `read_columns`, but record each refused column in `errors` and omit it."""
    parsed = dict(read_together([column for column in columns if column.kind != "date"], cells))
    for column in columns:
        if column.name not in parsed:
            with errors.collect(column.name):
                parsed[column.name] = column.read(cells[column.name], place)
    names = [column.name for column in columns if column.name in parsed]
    return pd.DataFrame({name: parsed[name] for name in names}, cells.index)


def read_together(columns: list[Column], cells: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """The names and values of those columns that have no stray cell."""
    named = {column.name: column for column in columns}
    ways = {name: repr(vars(column) | {"name": ""}) for name, column in named.items()}
    for stack in stacks(cells, ways):
        parsed, stray = named[stack.names[0]].parse(stack.cells)
        for k in np.flatnonzero(stack.count(stray) == 0):
            name = stack.names[k]
            own = parsed.array[k * stack.rows : (k + 1) * stack.rows]
            yield name, pd.Series(own, cells.index, name=name)
