"""Whether points or commas mark a table's decimals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.data.columns import holds_numbers
from pipeline.data.formats import values
from pipeline.data.formats.units import find_common_unit, strip_unit
from pipeline.data.stacks import Stack, stacks
from pipeline.errors import StudyError

MARK_SAMPLE = 2000  # different cells


@dataclass(frozen=True)
class Marks:
    """What one column's cells show."""

    used: str = ""  # of point and comma, in any role
    proven: str | None = None  # the decimal mark under which more of them are numbers
    either_way: str | None = None  # if none is proven, a cell such as 1,234
    has_hundreds: bool = False  # such as 567, beside which 1.234 may be thousands


def marks_of(cells: pd.DataFrame, names: list[str], missing: list[str] | None) -> dict[str, Marks]:
    found = {}
    for name in names:
        found[name] = Marks("." if _has_typed_decimals(cells[name]) else "")
    for stack in text_stacks(cells, names):
        found |= _marks_in(stack, missing)
    return found


def usual_mark(marks: dict[str, Marks]) -> str | None:
    """The decimal mark, if all the columns that prove one agree."""
    proven = {each.proven for each in marks.values()} - {None}
    return proven.pop() if len(proven) == 1 else None


def unclear_mark(name: str, cell: str) -> StudyError:
    return StudyError(
        f"in column {name!r}, the mark in {cell!r} may be for decimals or for thousands; "
        "set data.decimal=, or data.decimal=."
    )


def text_stacks(cells: pd.DataFrame, names: list[str]) -> Iterator[Stack]:
    return stacks(cells, {name: "" for name in names if not holds_numbers(cells[name])})


def units_in(stack: Stack, text: pd.Series) -> np.ndarray:
    """Each column's unit, or ""."""
    units = np.full(len(stack.names), "", object)
    for k in np.flatnonzero(stack.count(text.str.contains("[^0-9]$"))).tolist():
        units[k] = find_common_unit(stack.column(text, k))
    return units


def _has_typed_decimals(cells: pd.Series) -> bool:
    if cells.dtype.kind in "iubmM" or cells.dtype in ("str", "category"):
        return False
    numbers = cells[values.is_typed_number(cells)].dropna().to_numpy(float)
    return bool((numbers != numbers.round()).any())


def _marks_in(stack: Stack, missing: list[str] | None) -> dict[str, Marks]:
    # Typed numbers say nothing about how text writes numbers.
    text = values.as_text(stack.cells[~values.is_typed_number(stack.cells)], missing)
    units = units_in(stack, text)
    for unit in set(units) - {""}:
        has_it = (units == unit)[stack.owners(text)]
        text = text.mask(has_it, strip_unit(text, unit))

    marked = text[text.str.contains(rf"^(?:\W|{values.CURRENCY})*\d[\d{values.SPACES}'’]*[.,]")]
    marked = marked[~marked.to_frame("cell").assign(owner=stack.owners(marked)).duplicated()]
    marked = marked.groupby(stack.owners(marked)).head(MARK_SAMPLE)
    if marked.empty:
        return {}

    valid = {mark: stack.count(values.as_numbers(marked, mark).notna()) for mark in ".,"}
    counts = {mark: stack.count(marked.str.contains(mark, regex=False)) for mark in ".,"}
    hundreds = stack.count(text.str.fullmatch(r"-?\d{3}"))
    found = {}
    for k in np.flatnonzero(valid["."] + valid[","]).tolist():
        used = "".join(mark for mark in ".," if counts[mark][k])
        if valid["."][k] == valid[","][k]:
            example = stack.column(marked, k).iloc[0]
            found[stack.names[k]] = Marks(used, None, example, bool(hundreds[k]))
        else:
            found[stack.names[k]] = Marks(used, "." if valid["."][k] > valid[","][k] else ",")
    return found
