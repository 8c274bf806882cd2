"""The table's own columns with their own types, for a model that prepares them itself."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from pipeline.data.columns import NUMERIC_KINDS, Column
from pipeline.data.formats import values
from pipeline.data.table import RawTable, distinct_names
from pipeline.errors import StudyError

Form = Literal["frame", "array", "series"]


@dataclass(frozen=True)
class Layout:
    """How one model wants the columns."""

    # Columns that it may not see but asks for, by name or by position. They are made constant.
    blanked: tuple[str, ...]
    form: Form
    from_file: bool  # a file has no types of its own, so its categories get pandas' type for them
    digest: str  # of the cells, which names the model's cached work


def own_cells(
    table: RawTable, features: list[Column], parsed: pd.DataFrame, target: str
) -> pd.DataFrame:
    """All but the target: a DataFrame's columns as they are, and a file's as they were read."""
    if table.given is not None:
        return table.given.loc[:, table.cells.columns != target].reset_index(drop=True)
    cells = {name: values.as_text(table.cells[name], None) for name in table.cells.columns}
    cells |= {c.name: _typed(c, table.cells[c.name], parsed[c.name]) for c in features}
    return pd.DataFrame(cells).drop(columns=target).reset_index(drop=True)


def _typed(column: Column, cells: pd.Series, parsed: pd.Series) -> pd.Series:
    if column.kind == "date":
        return _dates(parsed)
    if column.kind in NUMERIC_KINDS:
        return parsed
    text = values.as_text(cells, column.missing)
    if column.kind == "text":
        return text
    # A category is one value however it is spelt.
    return text.groupby(parsed).transform("min").mask(text == "")


def _dates(days: pd.Series) -> pd.Series:
    return pd.to_datetime((days * 86_400e6).round(), unit="us")


class OwnColumns(BaseEstimator):
    """Stands where an `Encoder` would. It gives new rows the types that the training rows had."""

    def __init__(self, columns: list[Column], layout: Layout) -> None:
        self.columns = columns
        self.layout = layout

    def fit_transform(self, frame: pd.DataFrame, y: Any = None, families: Any = None) -> Any:
        seen = {column.name: column for column in self.columns}
        self.labels_: list[tuple[str, Any]] = []  # our name for each column, and the user's
        self.types_: dict[str, str] = {}
        self.categories_: dict[str, tuple[list[Any], bool]] = {}  # and whether they are ordered
        self.constants_: dict[str, Any] = {}
        self.values_: dict[str, list[Any]] = {}  # of the columns with few, the commonest first

        for name, label in zip(distinct_names(frame.columns), frame.columns.tolist(), strict=True):
            if name in seen:
                self._learn_feature(seen[name], frame[label])
            elif name in self.layout.blanked:
                self._learn_blank(name, frame[label])
            else:
                continue
            self.labels_.append((name, label))
        return self.transform(frame)

    def _learn_feature(self, column: Column, cells: pd.Series) -> None:
        if self.layout.from_file and column.kind == "category":
            cells = cells.astype("category")
        self._learn_type(column.name, cells)

        if column.kind in ("category", "boolean") and _sort_of(cells.dtype) == "text":
            counts = Counter(cells.astype(object).mask(cells.isna() & (cells.dtype != object)))
            self.values_[column.name] = [value for value, _ in counts.most_common()]

    def _learn_blank(self, name: str, cells: pd.Series) -> None:
        self._learn_type(name, cells)
        first = next(iter(cells.dropna().head(1).tolist()), None)
        self.constants_[name] = str(first) if isinstance(first, pd.Timestamp) else first

    def _learn_type(self, name: str, cells: pd.Series) -> None:
        self.types_[name] = str(cells.dtype)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            self.categories_[name] = cells.cat.categories.tolist(), bool(cells.cat.ordered)

    def transform(self, frame: pd.DataFrame) -> Any:
        parts = {}
        for name, label in self.labels_:
            is_blank = name in self.constants_
            cells = pd.Series(self.constants_[name], frame.index) if is_blank else frame[label]
            parts[label] = self._of_its_type(name, cells)

        table = pd.DataFrame(parts, frame.index)
        if self.layout.form == "series":
            return table.iloc[:, 0]
        return table.to_numpy() if self.layout.form == "array" else table

    def read(self, cells: pd.DataFrame, parsed: pd.DataFrame) -> pd.DataFrame:
        """New rows for `transform`, from their cells and from what our columns read in those."""
        labels = dict(self.labels_)
        parts = {}
        for column in self.columns:
            name = column.name
            own = cells[name]
            sort = _sort_of(pd.api.types.pandas_dtype(self.types_[name]))
            if name in self.values_:
                own = _respelt(column, own, parsed[name], self.values_[name])
            elif sort != _sort_of(own.dtype) or self.layout.from_file:
                own = _converted(column, own, parsed[name], sort)
            parts[labels[name]] = own
        return pd.DataFrame(parts, cells.index)

    def _of_its_type(self, name: str, cells: pd.Series) -> pd.Series:
        if name in self.categories_:
            known = pd.CategoricalDtype(*self.categories_[name])
            codes = known.categories.get_indexer(cells.astype(object))
            return pd.Series(pd.Categorical.from_codes(codes, dtype=known), cells.index)
        wanted = pd.api.types.pandas_dtype(self.types_[name])
        if isinstance(wanted, pd.DatetimeTZDtype):
            return pd.to_datetime(cells, utc=True).astype(wanted)
        if wanted.kind in "iub" and cells.dtype.kind == "f" and (cells % 1 != 0).any():
            return cells  # whole numbers then, but now with decimals or gaps
        return cells.astype(wanted)


def _sort_of(dtype: Any) -> str:
    if dtype.kind in "iufb":
        return "number"
    return {"M": "date", "m": "duration"}.get(dtype.kind, "text")


def _respelt(column: Column, cells: pd.Series, parsed: pd.Series, known: list[Any]) -> pd.Series:
    """A value that training lacked becomes the one that prints the same, or else reads the same."""
    read = column.read(pd.Series(known, dtype=object)).astype(object).fillna("").tolist()
    by_reading = dict(zip(read[::-1], known[::-1], strict=True))  # the commonest wins
    by_print = {str(value).strip(): value for value in known[::-1]}
    by_print[""] = next((value for value in known if pd.isna(value)), by_print.get("", np.nan))
    exact = set(map(repr, known))

    def own(cell: Any, reading: Any) -> Any:
        if repr(cell) in exact:
            return cell
        printed = "" if pd.isna(cell) else str(cell).strip()
        if printed in by_print:
            return by_print[printed]
        if reading in by_reading:
            return by_reading[reading]
        return np.nan if reading == "" else cell

    respelt = map(own, cells.tolist(), parsed.astype(object).fillna("").tolist())
    return pd.Series(list(respelt), cells.index, dtype=object)


def _converted(column: Column, cells: pd.Series, parsed: pd.Series, sort: str) -> pd.Series:
    if sort == "date":
        return _dates(parsed)
    if sort == "duration":
        return pd.to_timedelta(parsed, unit="D")
    if sort == "number" and column.kind == "date":
        return _get_numeric_dates(column, cells)
    if sort == "number":  # its codes may be categories to us
        return parsed if column.kind in NUMERIC_KINDS else pd.to_numeric(parsed.replace("", np.nan))
    return values.as_text(cells, column.missing)


def _get_numeric_dates(column: Column, cells: pd.Series) -> pd.Series:
    """Return dates such as 20210102 as numbers, which is how the user's model was fitted."""
    text = column.as_text(cells)
    numbers = values.as_numbers(text, ".")
    invalid_cells = text[numbers.isna() & (text != "")]
    if len(invalid_cells):
        raise StudyError(
            f"the model was fitted on column {column.name!r} with dates as numbers, so it cannot "
            f"take {invalid_cells.iloc[0]!r}; write the dates as in the training table"
        )
    return numbers
