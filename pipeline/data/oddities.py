"""Values that are read as they stand, but that the user should look at."""

import numpy as np
import pandas as pd

from pipeline.data.columns import Column
from pipeline.data.formats import values
from pipeline.facts import notes as noted
from pipeline.facts.findings import Finding, MissingCode

FEWEST_CODE_CELLS = 3
FEWEST_OTHER_VALUES = 10  # with fewer, they are a scale or codes themselves
# A spreadsheet counts days from 1900. These are 1950 and 2050.
DATE_NUMBERS = (18_264, 54_789)
DAY_DOT_MONTH_BELOW = 100  # what it takes for a date, such as 10.2 or 3.75, is this small
TWO_SCALES_SHARE = 0.95


def likely_missing_codes(numbers: pd.DataFrame) -> list[Finding]:
    """Repeated values that lie further from a column's others than those lie from one another."""
    ends = {}
    codes = set()
    for name, cells in numbers.items():
        distinct, counts = np.unique(cells.dropna(), return_counts=True)
        ends[name] = [*distinct[:1], *distinct[-1:]]
        if len(distinct) <= FEWEST_OTHER_VALUES:
            continue
        for end, others in ((0, distinct[1:]), (-1, distinct[:-1])):
            is_far = abs(distinct[end] - others[end]) > np.ptp(others)
            if is_far and counts[end] >= FEWEST_CODE_CELLS:
                codes.add(float(distinct[end]))

    findings: list[Finding] = []
    for code in sorted(codes):
        # One code serves a whole table, but 0 is an ordinary end of other columns.
        names = [name for name in ends if code in ends[name]]
        cells = int((numbers[names] == code).sum().sum())
        if code:
            findings.append(MissingCode(columns=names, code=code, cells=cells))
    return findings


def column_notes(column: Column, cells: pd.Series, parsed: pd.Series) -> list[noted.Note]:
    if column.drops_full_stop and values.has_stray_full_stop(cells.astype("str").dropna()).any():
        return [noted.FullStops(column=column.name)]
    return _two_scales(column.name, parsed) if column.kind == "number" else []


def _two_scales(name: str, parsed: pd.Series) -> list[noted.Note]:
    numbers = parsed.to_numpy()
    is_date = (numbers >= DATE_NUMBERS[0]) & (numbers <= DATE_NUMBERS[1]) & (numbers % 1 == 0)
    dates = numbers[is_date]
    small = numbers[np.abs(numbers) < DAY_DOT_MONTH_BELOW]
    # One value alone may be a code for "none" or "unknown".
    has_both = len(np.unique(dates)) > 1 and len(np.unique(small)) > 1
    if not has_both or len(dates) + len(small) < TWO_SCALES_SHARE * parsed.count():
        return []
    small_cells = (len(small), small.min(), small.max())
    date_cells = (len(dates), dates.min(), dates.max())
    return [noted.TwoScales(column=name, small=small_cells, dates=date_cells)]
