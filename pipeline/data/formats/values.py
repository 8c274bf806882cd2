"""Turning a column's cells into numbers or booleans. A cell that is none becomes NaN."""

import re
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

SQL_NULL = r"\n"  # \N, as MySQL, PostgreSQL and Hive export it
MISSING = ["?", "na", "n/a", "#n/a", "nan", "null", "-", "<na>", "nat", SQL_NULL]
BOOLEANS = dict.fromkeys(["true", "yes", "t", "y", "1"], 1.0)
BOOLEANS |= dict.fromkeys(["false", "no", "f", "n", "0"], 0.0)
# Initials count only beside their own words: N and F may be "normal" and "faulty".
BOOLEAN_FAMILIES = [
    {"true", "false", "yes", "no"},
    {"yes", "no", "y", "n"},
    {"true", "false", "t", "f"},
]
SPACES = " \u00a0\u2007\u2009\u202f"  # with the no-break, figure, thin and narrow spaces
CURRENCY_SIGN = r"[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫₴₦฿]"
CURRENCY_CODE = "USD|EUR|GBP|JPY|CNY|CHF|INR|CAD|AUD"
CURRENCY = f"{CURRENCY_SIGN}|{CURRENCY_CODE}"

_PLAIN = r"[-+]?(?:\d+{0}?\d*|{0}\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{1} '’]\d{{3}})+(?:{0}\d*)?"
# Without its space, CAD001 is an identifier.
_CURRENCY_AFFIX = rf"^(-?)(?:(?:{CURRENCY_SIGN}) ?|(?:{CURRENCY_CODE}) )| ?(?:{CURRENCY})$"
_DURATION = r"-?\d+ days?(?:,? \+?\d+:\d\d:\d\d(?:\.\d+)?)?"  # as pandas and Python write it
_CODE = r"[A-Za-z].*\d.*|\d{4,}[A-Z]{1,2}"


def as_text(cells: pd.Series, missing: list[str] | None) -> pd.Series:
    """Trimmed text, with "" for a missing cell. A whole number has no ".0"."""
    text = cells.astype("str").fillna("").str.strip()
    if pd.api.types.is_float_dtype(cells) or cells.dtype == object:
        text = without_point_zero(text)
    words = MISSING if missing is None else [word.lower() for word in missing]
    is_missing = text.str.lower().isin(words)
    if codes := missing_codes(missing):
        is_missing |= without_point_zero(text).isin([f"{code:.15g}" for code in codes])
    return text.mask(is_missing, "")


def missing_codes(missing: list[str] | None) -> list[float]:
    """The numbers among the words for a missing cell. They count however a cell spells them."""
    plain = re.compile(_PLAIN.format("[.,]"))
    return [float(word.replace(",", ".")) for word in missing or [] if plain.fullmatch(word)]


def without_point_zero(text: pd.Series) -> pd.Series:
    return text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)


def has_stray_full_stop(text: pd.Series) -> pd.Series:
    """The cells that end in a full stop which the same value lacks elsewhere."""
    lower = text.str.lower()
    has_stop = lower.str.endswith(".")
    if not has_stop.any():
        return has_stop
    return has_stop & lower.str.removesuffix(".").isin(lower.unique())


def is_typed_number(cells: pd.Series) -> pd.Series:
    """The cells that came as numbers, in a column that may hold text too."""
    if cells.dtype != object:
        return pd.Series(cells.dtype.kind in "iuf" or "decimal" in cells.dtype.name, cells.index)
    return cells.map(lambda cell: isinstance(cell, Real | Decimal)).astype(bool)


def with_decimal_mark(text: pd.Series, cells: pd.Series, decimal: str) -> pd.Series:
    """`text`, with the typed numbers among `cells` written as the column's text cells are."""
    if decimal == ".":
        return text
    return text.mask(is_typed_number(cells), text.str.replace(".", decimal))


def has_merged_integers(text: pd.Series) -> bool:
    """Return whether two different integers in `text` would become the same float64."""
    long_integers = text[text.str.fullmatch(r"[-+]?[0-9]{16,300}")].unique()
    integers = set(map(int, long_integers))
    return len(set(map(float, integers))) < len(integers)


def as_numbers(text: pd.Series, decimal: str) -> pd.Series:
    """Finite numbers written with this decimal mark, with or without thousands marks or currency.

    A duration counts as days, like a date.
    """
    mark = re.escape(decimal)
    thousands = "," if decimal == "." else "."
    plain = _PLAIN.format(mark).replace(r"\d", "[0-9]")
    valid = text.str.fullmatch(plain)
    if (odd := ~valid & (text != "")).any():
        tidy = text[odd].str.normalize("NFKC").str.replace("−", "-")
        tidy = tidy.str.replace(_CURRENCY_AFFIX, r"\1", regex=True)
        grouped = tidy.str.fullmatch(_GROUPED.format(mark, thousands))
        tidy = tidy.mask(grouped, tidy.str.replace(f"[{thousands} '’]", "", regex=True))
        text = text.mask(odd, tidy)
        valid = text.str.fullmatch(plain)
    digits = text.where(valid).str.replace(decimal, ".").str.lstrip("+")
    numbers = digits.astype("float64[pyarrow]").astype(float)
    # Among plain numbers, which may be hours, "3 days" is a stray word.
    if not valid.any() and (is_duration := text.str.fullmatch(_DURATION)).any():
        durations = pd.to_timedelta(text[is_duration], errors="coerce")
        numbers[is_duration] = durations / pd.Timedelta(days=1)
    return numbers.where(np.isfinite(numbers))


def looks_like_code(text: pd.Series) -> pd.Series:
    """Letters and digits as in "PC 17599" or "85123A", but not "about 3" or "12kg"."""
    return text.str.fullmatch(_CODE) & ~text.str.match(r"[A-Za-z][a-z]+\.? ")


def are_booleans(text: pd.Series) -> bool:
    words = text.str.lower()
    return any(words.isin(family).all() for family in BOOLEAN_FAMILIES)


def as_booleans(text: pd.Series) -> pd.Series:
    return text.str.lower().map(BOOLEANS).astype(float)
