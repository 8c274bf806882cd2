"""Columns that can teach a model nothing, or would hide repeated rows and give away order."""

import re

import numpy as np
import pandas as pd

from pipeline.data.columns import FEW_VALUES, NUMERIC_KINDS, Column
from pipeline.data.table import RawTable
from pipeline.facts.reasons import Reason, Why

# Names count only where the values could be an id's as well as an amount's.
AN_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|qid)$|^id[\W_])|[a-z]I[dD]$")
WHO = re.compile(
    r"(patient|subject|speaker|participant|person|user|customer|client|household|machine|"
    r"device|session|account|acct|member|student|employee)[\W_]*(id|no|nr|num|number|code|name)?\W*",
    re.IGNORECASE,
)
A_COUNTER = re.compile(
    r"(row[\W_]?)?(index|idx|id|no|nr|number|key|#)\W*|row[\W_]?(names?)?|unnamed.*", re.IGNORECASE
)
UNNAMED = "column_1"  # as pandas and R write their index

MOSTLY_DISTINCT = 0.5  # different values as a share of the filled cells
MIN_COUNTER_ROWS = 10
MAX_COUNTER_STEP = 1.1  # on average, which allows for a few deleted rows
YEARS = (1800, 2100)


def names_an_id(name: str) -> bool:
    is_a_name = name.lower() == "name"
    return is_a_name or bool(AN_ID.search(name) or WHO.fullmatch(name) or A_COUNTER.fullmatch(name))


def are_whole(numbers: pd.Series) -> bool:
    return not (numbers.to_numpy() % 1 > 0).any()


def are_years(numbers: pd.Series) -> bool:
    values = numbers.to_numpy()
    return not ((values < YEARS[0]) | (values > YEARS[1])).any() and are_whole(numbers)


def ids_of(table: RawTable, left_out: dict[str, Reason], group: str | None) -> pd.DataFrame:
    """What tells a reader which row is which: the user's index, and the columns that name rows."""
    names = [
        name
        for name, reason in left_out.items()
        if reason.why in ("numbers_rows", "names_rows") or name == group or names_an_id(name)
    ]
    ids = table.cells[names].reset_index(drop=True)
    index = ids.index if table.given is None else table.given.index
    if index.equals(ids.index) and index.name is None:
        return ids

    unnamed = ["index"] if index.nlevels == 1 else [f"level_{k}" for k in range(index.nlevels)]
    titles = [str(name or default) for name, default in zip(index.names, unnamed, strict=True)]
    levels = pd.DataFrame({title: index.get_level_values(k) for k, title in enumerate(titles)})
    both = pd.concat([levels, ids], axis=1)
    return both.loc[:, ~both.columns.duplicated()]


def reason_to_leave_out(column: Column, parsed: pd.Series) -> Why | None:
    present = parsed.dropna() if column.kind in NUMERIC_KINDS else parsed[parsed != ""]
    if present.empty:
        return "empty"
    if parsed.nunique(dropna=column.kind in NUMERIC_KINDS) == 1:
        return "constant"

    is_mostly_distinct = present.nunique() > MOSTLY_DISTINCT * len(present)
    if column.kind == "category" and is_mostly_distinct and present.nunique() > FEW_VALUES:
        return "names_rows"
    is_whole = column.kind == "number" and are_whole(present)
    if is_whole and _count_the_rows(present):
        return "numbers_rows"

    # A dose or an hour also counts up and starts again, so the whole name must be a counter's.
    is_counter = column.name == UNNAMED or A_COUNTER.fullmatch(column.name)
    if is_whole and is_counter and _count_with_restarts(present):
        return "numbers_rows"
    if (is_whole or column.kind == "text") and is_mostly_distinct and names_an_id(column.name):
        return "named_like_id"
    return None


def _count_the_rows(numbers: pd.Series) -> bool:
    if len(numbers) < MIN_COUNTER_ROWS or not numbers.is_unique or are_years(numbers):
        return False
    steps = np.diff(np.sort(numbers))
    return steps.std() == 0 or steps.mean() < MAX_COUNTER_STEP


def _count_with_restarts(numbers: pd.Series) -> bool:
    """Whether the numbers run 1, 2, 3 … and start again, as when files were stacked."""
    steps = np.diff(numbers)
    counts = numbers.min() in (0, 1) and steps.all() and np.median(steps) == 1
    return counts and numbers.nunique() >= MIN_COUNTER_ROWS
