"""Dates and times as days since 1970. Nothing here asks the clock, or swaps a day and a month."""

import re

import numpy as np
import pandas as pd

from pipeline.data.formats.values import SPACES

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
LAST_SHORT_YEAR = 2049  # the latest that a column of two-digit years is taken to end in
FEWEST_UNUSED_YEARS = 5  # in a row, to show where two-digit years begin
SERIAL_EPOCH = pd.Timestamp("1899-12-30")  # day 0 of a spreadsheet
SERIAL_RANGE = (7_306, 54_789)  # 1920 to 2050
MIN_PROVING_DATES = 2  # distinct dates; a single one may be a typo
MIN_SORTED_DATES = 10
MIN_AMBIGUOUS_SHARE = 0.9
MIN_MONTH_LENGTH = 28

_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_DOTTED_TIME = r"([01]?\d|2[0-3])\.([0-5]\d)\.([0-5]\d)"
_CLOCK = r"(?:(?:[ t,]+|,? at )(?P<clock>\d{1,2}[:.]\d\d.*))?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d{1,2})"
_ORDINAL_DAY = rf"{_DAY}(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MONTH_NAME = rf"(?P<month>{'|'.join(MONTHS)})(?:r?uary|ch|il|[ey]|ust|t|(?:t?em|o)ber)?\.?"
_MONTH_WORD = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"  # also "Januar", but "Market" too
_YEAR_LAST = rf"{_DAY}[-/.](?P<month>\d{{1,2}})[-/.]{_YEAR}{_CLOCK}"  # or month and day
_SHORT_YEAR_FIRST = rf"(?P<year>\d\d)[-/.](?P<month>\d{{1,2}})[-/.]{_DAY}{_CLOCK}"
_THREE_FIELDS = r"(?P<first>\d{1,2})[-/.](?P<middle>\d{1,2})[-/.](?P<last>\d{4}|\d{1,2})"
_COMPACT = r"(1[89]\d\d|20\d\d|9999)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_COMPACT_TIME = r"[T _]?([01]\d|2[0-3])([0-5]\d)"
_SERIAL = r"\d{1,5}(?:[.,]\d+)?"
# These have one reading, whatever the column's order of year, month and day.
_SPELLINGS = (
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d{{1,2}})[-/.]{_DAY}{_CLOCK}",
    rf"{_WEEKDAY}{_ORDINAL_DAY}(?:[- ]| of ){_MONTH_WORD},?[- ]{_YEAR}{_CLOCK}",
    rf"{_WEEKDAY}{_MONTH_WORD} {_ORDINAL_DAY},?[- ]{_YEAR}{_CLOCK}",
    rf"(?P<year>\d{{4}})[- ]{_MONTH_NAME}[- ]{_ORDINAL_DAY}{_CLOCK}",
    rf"{_MONTH_NAME},?[- ](?P<year>\d{{4}})",
    r"(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])",
    rf"(?P<clock>{_TIME})",
)
_EPOCH = {"year": "1970", "month": "1", "day": "1", "clock": "00:00"}  # for what a cell leaves out


def looks_like_date(text: pd.Series) -> pd.Series:
    spellings = "|".join(f"(?:{spelling})" for spelling in (*_SPELLINGS, _YEAR_LAST))
    unnamed = re.sub(r"\?P<\w+>", "?:", spellings)
    return normalize_spelling(text).str.lower().str.fullmatch(f"(?:{unnamed})")


def is_time_of_day(text: pd.Series) -> pd.Series:
    return text.str.lower().str.fullmatch(_TIME)


def is_compact(text: pd.Series) -> pd.Series:
    """Return a mask of the cells such as 20210102 or 20210102153000."""
    return text.str.fullmatch(rf"{_COMPACT}(?:\.0|{_COMPACT_TIME}(?:[0-5]\d)?)?")


def is_serial(text: pd.Series) -> pd.Series:
    """Return a mask of the cells that are spreadsheet serial numbers within `SERIAL_RANGE`."""
    return _parse_serial_numbers(text).between(*SERIAL_RANGE)


def _parse_serial_numbers(text: pd.Series) -> pd.Series:
    """Return the value of each cell in the form of a serial number, and NaN for the rest."""
    return text.where(text.str.fullmatch(_SERIAL)).str.replace(",", ".").astype(float)


def normalize_spelling(text: pd.Series) -> pd.Series:
    """Replace no-break spaces, and rewrite compact dates such as 20210102 in ISO format."""
    text = text.str.replace(f"[{SPACES}]+", " ", regex=True)
    if not text.str.match(r"\d{8}").any():
        return text
    iso_formats = {
        r"(?:\.0)?": r"\1-\2-\3",
        _COMPACT_TIME: r"\1-\2-\3 \4:\5",
        rf"{_COMPACT_TIME}([0-5]\d)Z?": r"\1-\2-\3 \4:\5:\6",
        r"[T ](\d\d?:.*)": r"\1-\2-\3 \4",
    }
    for time_pattern, iso_format in iso_formats.items():
        text = text.str.replace(f"^{_COMPACT}{time_pattern}$", iso_format, regex=True)
    return text


def insert_separators(text: pd.Series, order: str) -> pd.Series:
    """Split dates such as 210102 or 02012021 into fields. An integer has lost its leading zero."""
    text = text.str.replace(r"^(\d{5}|\d{7})$", r"0\1", regex=True)
    last_field = r"\d\d" if order == "ymd" else r"\d\d|\d{4}"
    return text.str.replace(rf"^(\d\d)(\d\d)({last_field})$", r"\1-\2-\3", regex=True)


def convert_serial_dates(text: pd.Series) -> pd.Series:
    """Rewrite spreadsheet serial numbers in ISO format. A number below 1 is a time of day."""
    days = _parse_serial_numbers(text)
    timestamps = SERIAL_EPOCH + pd.to_timedelta((days * 86_400).round(), unit="s")
    iso_text = timestamps.dt.strftime("%Y-%m-%d %H:%M:%S").astype("str")
    iso_text = iso_text.mask(days < 1, iso_text.str[-8:])
    return text.mask(days.notna(), iso_text)


def find_separator(text: pd.Series) -> str:
    """Return the separator of the first date such as 01/02/24, or "" if there is none."""
    example = text[text.str.match(_THREE_FIELDS)].head(1)
    return next(iter(example.str.extract(r"(\D)")[0]), "")


def infer_year_first(text: pd.Series) -> bool | None:
    """Return whether dates such as 21-01-02 start with the year, or None if they do not show it."""
    fields = _split_fields(text)
    ambiguous = fields[fields.fits_year_first & fields.fits_year_last]
    if len(ambiguous) >= MIN_AMBIGUOUS_SHARE * len(fields):  # the rest may be typos
        if _are_days_beside_years(ambiguous["last"], ambiguous["first"]):
            return True
        if _are_days_beside_years(ambiguous["first"], ambiguous["last"]):
            return False

    year_first_count = fields.fits_year_first.sum() - len(ambiguous)
    year_last_count = fields.fits_year_last.sum() - len(ambiguous)
    if max(year_first_count, year_last_count) >= MIN_PROVING_DATES:
        return bool(year_first_count > year_last_count)

    # Sorting any dates as text orders them by their first field, so that order is no evidence.
    if len(ambiguous) < MIN_SORTED_DATES or _is_sorted(ambiguous[["first", "middle", "last"]]):
        return None
    year_last_orders = (["last", "middle", "first"], ["last", "first", "middle"])
    return False if any(_is_sorted(ambiguous[order]) for order in year_last_orders) else None


def find_ambiguous_years(text: pd.Series) -> pd.Series:
    """Return the dates that are valid with the year first and with the year last."""
    fields = _split_fields(text)
    return text[fields.index[fields.fits_year_first & fields.fits_year_last]]


def _split_fields(text: pd.Series) -> pd.DataFrame:
    """Return the three numbers of each distinct date, and which year positions they allow."""
    dates = _strip_times(text[text.str.match(_THREE_FIELDS)])
    written = dates.str.extract(f"^{_THREE_FIELDS}$").dropna()
    fields = written.astype(int)
    leading = fields[["first", "middle"]]
    return fields.assign(
        fits_year_first=(written["first"].str.len() == 2)
        & fields["middle"].between(1, 12)
        & fields["last"].between(1, 31),
        fits_year_last=(written["last"].str.len() > 1)
        & leading.min(axis=1).between(1, 12)
        & (leading.max(axis=1) <= 31),
    )


def _strip_times(text: pd.Series) -> pd.Series:
    """Return the distinct dates without their times, which are far fewer."""
    return text.str.replace(r"[ Tt,]+\d\d?[:.]\d\d.*", "", regex=True).drop_duplicates()


def _are_days_beside_years(days: pd.Series, years: pd.Series) -> bool:
    """Return whether one field runs through a whole month while the other has few values.

    The opposite reading is 28 or more years, all after 2000, with the same few days of the month.
    That is plausible only for a series of first or last days.
    """
    has_few_years = years.nunique() < MIN_MONTH_LENGTH / 2
    return days.nunique() >= MIN_MONTH_LENGTH and has_few_years and not years.isin([1, 31]).any()


def _is_sorted(fields: pd.DataFrame) -> bool:
    index = pd.MultiIndex.from_frame(fields)
    return bool(index.is_monotonic_increasing or index.is_monotonic_decreasing)


def are_dotted_times(text: pd.Series) -> bool:
    """Whether cells such as 18.00.00 are times: all could be, and some cannot be dates."""
    if text.empty or not text.str.fullmatch(_DOTTED_TIME).all():
        return False
    parts = _matches(text, _YEAR_LAST)
    if len(parts) < len(text):
        return True
    leading = parts[["day", "month"]].astype(int)
    is_date = leading.min(axis=1).between(1, 12) & (leading.max(axis=1) <= 31)
    return not is_date.all()


def with_colons(text: pd.Series) -> pd.Series:
    return text.str.replace(f"^{_DOTTED_TIME}$", r"\1:\2:\3", regex=True)


def day_comes_first(text: pd.Series) -> bool | None:
    """Whether dates such as 01/02/2024 start with the day; None if no number above 12 shows it."""
    first, second = _leading_numbers(text)
    if (first > 12).any() == (second > 12).any():
        return None
    return bool((first > 12).any())


def are_dotted(text: pd.Series) -> bool:
    """Whether the dates are written as 01.02.2024, which always starts with the day."""
    dates = text[_matches(text, _YEAR_LAST).index]
    return not dates.empty and bool(dates.str.match(r"\d+\.").all())


def either_way_dates(text: pd.Series) -> pd.Series:
    """The dates whose meaning depends on whether the day comes first."""
    first, second = _leading_numbers(text)
    is_either = (first != second) & (first <= 12) & (second <= 12)
    return text[is_either.index[is_either]]


def century_start(text: pd.Series, order: str) -> int | None:
    """The first of the hundred years that two digits stand for. None if they could begin anywhere.

    Two-digit years begin after the longest stretch that none of them falls into.
    """
    written = _parts(_strip_times(text), order).year
    short = np.unique(written[written.str.len() == 2].astype(int))
    if not len(short):
        return int(written.astype(int).median() if len(written) else 2000) - 50

    steps = np.diff(short, append=short[0] + 100)
    unused = int(steps.max()) - 1
    if unused < FEWEST_UNUSED_YEARS:
        return None
    last = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - int(short[steps.argmax()])) % 100
    return last + unused // 2 - 99


def as_days(text: pd.Series, order: str, century: int) -> pd.Series:
    """NaN for what is no date. A time alone is a share of a day. `order` is dmy, mdy or ymd."""
    parts = _parts(text, order)
    years = parts.year.astype(int)
    years = years.where(parts.year.str.len() == 4, century + (years - century) % 100)
    months = parts.month.replace({name: str(k) for k, name in enumerate(MONTHS, 1)})
    written = years.astype("str").str.zfill(4) + "-" + months + "-" + parts.day
    dates = pd.to_datetime(written, format="%Y-%m-%d", errors="coerce", utc=True)

    clocks = parts.clock.str.replace(r"^(\d+)\.(\d\d)\.(\d\d)", r"\1:\2:\3", regex=True)
    clocks = clocks.str.replace(r"^(\d+)\.", r"\1:", regex=True).str.upper()
    times = pd.to_datetime("1970-01-01 " + clocks, format="mixed", errors="coerce", utc=True)

    days = (_since_1970(dates) + _since_1970(times)) / pd.Timedelta(days=1)
    return days.reindex(text.index).rename(text.name)


def _since_1970(moments: pd.Series) -> pd.Series:
    # In nanoseconds, dates would end in the year 2262.
    return moments.dt.as_unit("us") - pd.Timestamp(0, unit="s", tz="UTC")


def _parts(text: pd.Series, order: str) -> pd.DataFrame:
    """The year, month, day and clock of each cell that is spelt like a date, as written."""
    found = []
    for spelling in (*_SPELLINGS, _SHORT_YEAR_FIRST if order == "ymd" else _YEAR_LAST):
        parts = _matches(text, spelling)
        if spelling == _YEAR_LAST and order == "mdy":
            parts = parts.rename(columns={"day": "month", "month": "day"})
        found.append(parts.reindex(columns=list(_EPOCH)).astype("str"))
    return pd.concat(found).fillna(_EPOCH)


def _matches(text: pd.Series, spelling: str) -> pd.DataFrame:
    lower = text.str.lower()
    return lower[lower.str.fullmatch(spelling)].str.extract(f"^{spelling}$")


def _leading_numbers(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    parts = _matches(text, _YEAR_LAST)
    return parts.day.astype(int), parts.month.astype(int)
