"""Calendar fields: the weekday, month and hour of a date, and columns that hold such a field."""

import re

import numpy as np
import pandas as pd

from pipeline.data.ids import AN_ID, WHO, are_years

# For each part: how many values it has, and the days that training must span to have seen them.
PARTS = {"weekday": (7, 7), "month": (12, 360), "hour": (24, 0)}
THURSDAY = 3  # the first day of 1970
MONTH_PREFIXES = [
    "jan",
    "feb",
    "mar",
    "apr",
    "may",
    "jun",
    "jul",
    "aug",
    "sep",
    "oct",
    "nov",
    "dec",
]
MIN_MONTH_PREFIXES = 4  # most European languages share this many with English
FIELD_NAME = re.compile(
    r"(^|[\W_])(year|yr|quarter|month|mnth|week|weekday|day|hour|hr|date)($|[\W_])", re.IGNORECASE
)
CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
# The first and last value of months, hours, days of the month, weeks and days of the year
FIELD_RANGES = {(1, 12), (0, 11), (0, 23), (1, 31), (1, 52), (1, 53), (1, 365), (1, 366)}
PERIOD_LABEL = (
    r"(19|20)\d\d\W?[mqw]\d\d?|[mqw]\d\d?\W?(19|20)\d\d"  # such as 2024Q1
    r"|(month|week|day|hour)[\W_]?\d+"  # such as Week 7
    rf"|({'|'.join(MONTH_PREFIXES)})[a-z]*\W?(19|20)?\d\d"  # such as Jan-24
)


def part_of(days: np.ndarray, part: str) -> np.ndarray:
    """From 0 up, and NaN where the date is missing."""
    whole_days, hours = np.divmod(np.floor(np.nan_to_num(days) * 24 + 1e-6).astype(int), 24)
    if part == "hour":
        values = hours
    elif part == "weekday":
        values = (whole_days + THURSDAY) % 7
    else:
        values = whole_days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
    return np.where(np.isnan(days), np.nan, values)


def telling_parts(days: np.ndarray) -> list[str]:
    """Those that vary among these dates, and have come round once."""
    known = days[~np.isnan(days)]
    if not len(known):
        return []
    return [
        part
        for part, (_, span) in PARTS.items()
        if np.ptp(known) >= span and np.ptp(part_of(known, part)) > 0
    ]


def is_calendar_field(cells: pd.Series) -> bool:
    """Test whether a parsed column is a month, week, day or hour, by its name or its values."""
    name = str(cells.name)
    if _has_field_name(name) or _has_month_names(cells):
        return True
    if WHO.fullmatch(name) or AN_ID.search(name):  # twelve patients may be numbered 1 to 12
        return False
    if cells.dtype.kind != "f":
        return bool(cells.drop_duplicates().str.fullmatch(PERIOD_LABEL).all())
    if are_years(cells // 100) and (cells.dropna() % 100).between(1, 12).all():  # such as 202401
        return True
    is_complete = cells.nunique() == cells.max() - cells.min() + 1
    return are_years(cells) or (is_complete and (cells.min(), cells.max()) in FIELD_RANGES)


def find_months(features: pd.DataFrame) -> pd.Series:
    """Return each row's month from 1 to 12, or 1 throughout if no column holds the months."""
    names = sorted(features, key=lambda name: (not _has_field_name(name), name))
    for cells in (features[name] for name in names):
        if cells.dtype.kind == "f" and set(cells.unique()) == set(range(1, 13)):
            return cells
        if _has_month_names(cells) and (cells != "").all():
            prefixes = cells.str[:3]
            if prefixes.isin(MONTH_PREFIXES).all():
                return prefixes.map(MONTH_PREFIXES.index) + 1
            return pd.Series(pd.factorize(cells)[0] + 1)  # in another language, in file order
    return pd.Series(1, features.index)


def _has_field_name(name: str) -> bool:
    return bool(FIELD_NAME.search(CAMEL_CASE_BOUNDARY.sub("_", name)))


def _has_month_names(cells: pd.Series) -> bool:
    if cells.dtype.kind == "f":
        return False
    values = set(cells.unique()) - {""}
    prefixes = {value[:3] for value in values}.intersection(MONTH_PREFIXES)
    return len(values) <= len(MONTH_PREFIXES) and len(prefixes) >= MIN_MONTH_PREFIXES
