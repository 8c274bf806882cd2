"""Orange's headers: a line of types and one of flags below the names, or names such as cD#iris."""

import re
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from pipeline.config.settings import FileFormat
from pipeline.data.formats import declared
from pipeline.data.formats.rows import Rows, table_of_rows
from pipeline.data.table import RawTable, distinct_names, loose

NAME_LINE = 1
TYPE_LINE = 2
FLAG_LINE = 3

CATEGORIES = {"d", "discrete", "categorical"}
NUMBERS = {"c", "continuous", "n", "numeric"}
STRINGS = {"s", "string", "text"}
TIMES = {"t", "time"}  # in ISO 8601 or in seconds, which need no help to be read
TYPES = CATEGORIES | NUMBERS | STRINGS | TIMES | {""}

TARGETS = {"c", "class"}
NOT_FEATURES = {"m", "meta", "i", "ignore", "w", "weight"}
FLAGS = TARGETS | NOT_FEATURES

WORD = re.compile(r"(?:\\ |\S)+")  # a space within one is escaped
PREFIXED = re.compile(r"(?P<prefix>[cmiw][CDST]?|[CDST][cmiw]?)#(?P<name>[^\W\d_].*)")
MISSING = ["", "?", "~", "."]


@dataclass
class Variable:
    name: str
    kind: str
    flags: set[str]


def has_header(rows: Rows, suffix: str, expected: list[str]) -> bool:
    """Outside Orange's own .tab files it takes more evidence, as any cell may be a `c` or `d`."""
    if NAME_LINE not in rows:
        return False
    if _has_three_lines(rows):
        words = {*_cells(rows, TYPE_LINE), *_cells(rows, FLAG_LINE)} & (TYPES | FLAGS)
        if suffix == ".tab" or any(len(word) > 1 for word in words):
            return True

    wanted = set(map(loose, expected))
    prefixed = list(filter(None, map(PREFIXED.fullmatch, _cells(rows, NAME_LINE))))
    if not prefixed or any(loose(match[0]) in wanted for match in prefixed):
        return False

    letters = {letter for match in prefixed for letter in match["prefix"]}
    is_asked_for = any(loose(match["name"]) in wanted for match in prefixed)
    return suffix == ".tab" or len(letters) > 1 or is_asked_for


def read(rows: Rows, name: str, layout: FileFormat, expected: list[str]) -> RawTable:
    plain = dict(rows)
    if _has_three_lines(rows):
        variables = _of_three_lines(rows)
        plain.pop(TYPE_LINE, None)
        plain.pop(FLAG_LINE, None)
    else:
        variables = list(map(_of_prefixed_name, _cells(rows, NAME_LINE)))

    plain[NAME_LINE] = [variable.name for variable in variables]
    table = table_of_rows(plain, name, layout, expected)

    targets = []
    for column, variable in zip(distinct_names(plain[NAME_LINE]), variables, strict=True):
        if column not in table.cells:  # it has neither a name nor cells
            continue
        table.cells[column] = _typed(table.cells[column], variable.kind)
        if variable.flags & NOT_FEATURES:
            table.not_features.append(column)
        elif variable.flags & TARGETS:
            targets.append(column)
        elif variable.kind in STRINGS:  # to Orange, every string is a meta attribute
            table.not_features.append(column)

    declared.set_targets(table, targets)
    return table


def _cells(rows: Rows, line: int) -> list[str]:
    return [str(cell).strip() for cell in rows.get(line, [])]


def _has_three_lines(rows: Rows) -> bool:
    kinds = _cells(rows, TYPE_LINE)
    flags = [flag for cell in _cells(rows, FLAG_LINE) for flag in WORD.findall(cell)]
    has_data = max(rows) > FLAG_LINE

    are_types = all(kind in TYPES or _lists_values(kind) for kind in kinds)
    are_flags = all(flag in FLAGS or "=" in flag for flag in flags)
    return has_data and bool(kinds or flags) and are_types and are_flags


def _lists_values(kind: str) -> bool:
    return " " in kind


def _of_three_lines(rows: Rows) -> list[Variable]:
    lines = [_cells(rows, line) for line in (NAME_LINE, TYPE_LINE, FLAG_LINE)]
    return [
        Variable(name, kind, set(WORD.findall(flags)))
        for name, kind, flags in zip_longest(*lines, fillvalue="")
    ]


def _of_prefixed_name(cell: str) -> Variable:
    """A capital letter is the type, and a small one the flag."""
    match = PREFIXED.fullmatch(cell)
    if match is None:
        return Variable(cell, "", set())

    kind = "".join(filter(str.isupper, match["prefix"])).lower()
    return Variable(match["name"], kind, set(filter(str.islower, match["prefix"])))


def _typed(cells: pd.Series, kind: str) -> pd.Series:
    text = cells.str.strip()
    text = text.mask(text.isin(MISSING))

    if kind in CATEGORIES or _lists_values(kind):
        return text.astype("category")
    if kind in NUMBERS:
        return declared.numbers(text)
    return text
