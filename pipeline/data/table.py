"""A table as it was read, and finding its columns by the names that people type."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

import pandas as pd

from pipeline.errors import StudyError, listing, suggestion
from pipeline.facts.notes import Note


@dataclass
class RawTable:
    """Cells are text or already typed. The index says where a row stands: its line in a file."""

    cells: pd.DataFrame
    name: str
    place: str = "line"  # what the index counts, for messages
    credit: str | None = None
    target: str | None = None  # where the source names one
    not_features: list[str] = field(default_factory=list)  # says the source
    notes: list[Note] = field(default_factory=list)
    has_header: bool = True
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # Stata's, by code
    case_matters: list[str] = field(default_factory=list)  # columns that declare both a and A
    given: pd.DataFrame | None = None  # the user's own DataFrame, with its labels and index

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str) -> "RawTable":
        cells = frame.reset_index(drop=True).set_axis(distinct_names(frame.columns), axis=1)
        # Python's own durations, as objects, would print like times of day.
        for column in cells.columns:
            if pd.api.types.infer_dtype(cells[column]) == "timedelta":
                cells[column] = pd.to_timedelta(cells[column])
        return cls(cells, name, place="row")

    def find(self, name: str) -> str | None:
        """The column of this name; failing that, the only one that differs just in spelling."""
        if name in self.cells.columns:
            return name
        alike = [column for column in self.cells.columns if loose(column) == loose(name)]
        if len(alike) > 1:
            raise StudyError(f"{name!r} could be any of the columns {listing(map(repr, alike))}")
        return alike[0] if alike else None

    def column(self, name: str, setting: str) -> str:
        if (found := self.find(name)) is None:
            hint = suggestion(name, self.cells.columns)
            raise StudyError(f"{setting}: {self.name} has no column {name!r}; {hint}")
        return found


@lru_cache(maxsize=20_000)  # looking up each column of a wide table compares all names
def loose(name: str) -> str:
    """A name without its letter case and word separators."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def distinct_names(names: Iterable[object]) -> list[str]:
    """Column names with blanks filled in. A second `a` becomes `a.1`, as in pandas."""
    texts = [" ".join(str(name).split()) or f"column_{k}" for k, name in enumerate(names, 1)]
    taken = set(texts)
    distinct: dict[str, None] = {}
    for text in texts:
        if text in distinct:
            text = next(f"{text}.{k}" for k in count(1) if f"{text}.{k}" not in taken)
            taken.add(text)
        distinct[text] = None
    return list(distinct)


def beside(columns: pd.DataFrame, ours: Iterable[str]) -> pd.DataFrame:
    """The user's columns, with `table_` before any name that one of `ours` has."""
    taken = {*ours, *columns}
    names = {}
    for name in set(ours) & set(columns):
        names[name] = name
        while names[name] in taken:
            names[name] = f"table_{names[name]}"
    return columns.rename(columns=names)
