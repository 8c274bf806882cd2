"""A column's values as the names of groups of rows. Many numbers become four ranges."""

import numpy as np
import pandas as pd

from pipeline.data.dataset import Dataset
from pipeline.data.formats import values
from pipeline.data.table import RawTable
from pipeline.errors import StudyError

FEW_NUMBERS = 12
MOST_VALUES = 100
MOST_COLUMNS = 200
MISSING = "(missing)"


def subgroups_by(data: Dataset, names: list[str]) -> pd.DataFrame:
    """For the columns that the user asks for, whether or not they are features."""
    header = RawTable(data.written, data.name)
    columns = list(dict.fromkeys(header.column(name, "by") for name in names))
    return _checked(pd.DataFrame({column: _subgroups(data, column) for column in columns}))


def named_subgroups(written: pd.DataFrame) -> pd.DataFrame:
    """For columns of a table that has no features."""
    return _checked(pd.DataFrame({name: _names(cells) for name, cells in written.items()}))


def _checked(subgroups: pd.DataFrame) -> pd.DataFrame:
    for column, cells in subgroups.items():
        if cells.nunique() > MOST_VALUES:
            raise StudyError(
                f"by: {column!r} has {cells.nunique():,} values, over the limit of {MOST_VALUES}"
            )
    return subgroups


def all_subgroups(data: Dataset, asked: pd.DataFrame) -> pd.DataFrame:
    """Those that were asked for, and the features' own. A wide table has too many to try."""
    names = [column.name for column in data.columns if column.kind not in ("text", "date")]
    names = names if len(names) <= MOST_COLUMNS else []
    return pd.DataFrame({name: _subgroups(data, name) for name in names} | dict(asked.items()))


def _subgroups(data: Dataset, name: str) -> pd.Series:
    """Indexed by each row's number in the table."""
    written = data.written[name].iloc[data.rows]
    column = next((column for column in data.columns if column.name == name), None)
    if column is None:
        return _names(written)
    return _names(written, data.features[name].set_axis(written.index), column.kind == "date")


def _names(written: pd.Series, parsed: pd.Series | None = None, is_date: bool = False) -> pd.Series:
    if parsed is None:
        text = values.as_text(written, None)
        numbers = values.as_numbers(text, ".")
        is_numeric = numbers.count() == (text != "").sum() and not values.has_merged_integers(text)
        parsed = numbers if is_numeric else text.str.lower()

    if parsed.dtype.kind == "f" and parsed.nunique() > FEW_NUMBERS:
        return _ranges(parsed, is_date).fillna(MISSING)

    # Each value as its first row spells it.
    codes, _ = pd.factorize(parsed.mask(parsed == "") if parsed.dtype.kind != "f" else parsed)
    firsts = np.unique(codes, return_index=True)[1]
    spellings = dict(zip(codes[firsts], values.as_text(written.iloc[firsts], []), strict=True))
    return pd.Series(codes, written.index).map(spellings | {-1: MISSING})


def _ranges(numbers: pd.Series, is_date: bool) -> pd.Series:
    def spelt(number: float) -> str:
        return str(np.datetime64(int(number), "D")) if is_date else f"{number:.6g}"

    edges = np.unique(numbers.quantile([0.25, 0.5, 0.75], interpolation="lower"))
    places = pd.Series(np.searchsorted(edges, numbers), numbers.index).where(numbers.notna())
    names = {}
    for place, (low, high) in numbers.groupby(places).agg(["min", "max"]).iterrows():
        names[place] = spelt(low) if low == high else f"{spelt(low)} to {spelt(high)}"
    return places.map(names)
