"""The unit suffixes and currency prefixes around numbers, as in "72 kg", "2.5M" and "$40"."""

import pandas as pd

from pipeline.data.formats.values import CURRENCY, SPACES

SAMPLE_SIZE = 200  # cells
MIN_UNIT_SHARE = 0.9
PERCENT = "%"
# These scale the number, so a cell without the suffix is on another scale.
MULTIPLIERS = {"k", "K", "M", "B", "mn", "bn"}
KNOWN_UNITS = {
    *("k", "m", "b", "mn", "bn", "%"),
    *("kb", "mb", "gb", "tb", "khz", "mhz", "ghz", "w", "kw", "mw", "kwh", "mwh"),
    *("mg", "g", "kg", "t", "oz", "lb", "lbs", "ml", "cl", "l"),
    *("mm", "cm", "km", "in", "ft", "mi", "mph", "km/h", "°c", "°f"),
    *("ms", "s", "sec", "min", "h"),
}

_QUANTITY = (
    rf"[-+−]?(?:(?:{CURRENCY})[{SPACES}]?)?(?P<number>[.,]?\d(?:[\d.,'’]|[{SPACES}]\d{{3}})*)"
    rf"[{SPACES}]?(?P<suffix>[^\d\s{SPACES}.,_][^\d\s{SPACES}.,]{{0,7}})?"
)


def find_common_unit(text: pd.Series) -> str:
    """Return the suffix of nearly every cell, or ""."""
    sample = text[text != ""].head(SAMPLE_SIZE)
    sample = sample[sample != "0"]  # which is the same in any unit
    counts = _split_quantities(sample).suffix.value_counts()
    is_common = len(counts) and counts.iloc[0] >= MIN_UNIT_SHARE * len(sample)
    return counts.index[0] if is_common else ""


def is_code_label(text: pd.Series, suffix: str) -> bool:
    """Return whether `suffix` follows only one number, as "no" does in "0 no" and "1 yes"."""
    return text[text.str.endswith(suffix)].nunique() == 1


def find_mixed_unit(text: pd.Series) -> str:
    """Return the most frequent suffix of quantities in several units, or "" for other cells.

    Seats such as "12A" and "14C" have the same form. They differ in having neither decimals nor
    known units.
    """
    sample = text.iloc[:: len(text) // SAMPLE_SIZE + 1]
    quantities = _split_quantities(sample)
    with_suffix = quantities.dropna()
    if with_suffix.empty or quantities.number.count() < MIN_UNIT_SHARE * len(sample):
        return ""
    suffixes = with_suffix.suffix
    is_known = suffixes.str.lower().isin(KNOWN_UNITS) | suffixes.str.fullmatch(CURRENCY)
    has_decimals = with_suffix.number.str.contains(r"^\d*[.,]\d+$").any()
    return suffixes.mode().iloc[0] if is_known.all() or has_decimals else ""


def strip_unit(text: pd.Series, unit: str) -> pd.Series:
    return text.str.removesuffix(unit).str.rstrip() if unit else text


def find_currency(text: pd.Series) -> str:
    """Return the currency of the first cell that has one, or ""."""
    with_currency = text[text.str.contains(CURRENCY)].head(1)
    return next(iter(with_currency.str.extract(f"({CURRENCY})")[0]), "")


def has_other_currency(text: pd.Series, currency: str) -> pd.Series:
    """Return a mask of the cells with a currency other than `currency`."""
    # Removing "$" from "R$5" would hide its currency, so the match must follow no letter.
    expected = rf"(?:^|[^A-Z]){currency.replace('$', '[$]')}"
    return text.str.contains(CURRENCY) & ~text.str.contains(expected)


def _split_quantities(text: pd.Series) -> pd.DataFrame:
    return text.str.extract(f"^{_QUANTITY}$")
