"""What a report is made of, before it takes any format, and how its numbers are written."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from pipeline.metrics import Metric
from pipeline.runs.tables import to_parameter_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

SYMBOLS = {"sigma": "σ", "beta": "β", "alpha": "α", "epsilon": "ε"}
MAX_EXTRA_DIGITS = 10


class About(NamedTuple):
    """The one model that a table or figure shows, under one protocol or under all."""

    model: str
    protocol: str | None
    title: str  # its path in that model's MLflow run; it is the same for every model


@dataclass
class Table:
    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)
    on_page: bool = True
    in_terminal: bool = False
    about: About | None = None
    bold_means: str = ""  # a sentence for the formats that have bold
    owner: str = ""  # the folder of the data set that wrote it, if a suite's page only shows it

    @property
    def file(self) -> Path:
        """Within the run's folder. Other formats differ by their suffix."""
        return Path(self.owner) / "tables" / f"{self.name}.csv"

    @property
    def full_caption(self) -> str:
        return f"{self.caption} {self.bold_means}".strip()

    @property
    def is_empty(self) -> bool:
        """Whether it has nothing but the names of its rows."""
        return not any(any(row[1:] or row) for row in self.rows)

    def embolden_best(self, column: int, lowest: bool = False) -> None:
        """Mark a column's best number, as printed."""
        self.bold_means = "Best in bold."
        values = pd.to_numeric(pd.Series([row[column] for row in self.rows]), errors="coerce")
        best = values.min() if lowest else values.max()
        self.bold |= {(row, column) for row in values.index[values == best]}

    @property
    def numeric_columns(self) -> list[bool]:
        """Which columns are set flush right. The first names the rows, and never is."""
        columns = [[row[c] for row in self.rows if row[c]] for c in range(1, len(self.header))]
        return [False, *(all(map(_starts_with_number, cells)) for cells in columns)]


def _starts_with_number(cell: str) -> bool:
    return cell.lstrip("+-[< ")[:1].isdigit()


@dataclass
class Figure:
    name: str
    caption: str
    draw: Callable[["Canvas"], None]
    size: tuple[float, float] = (6.5, 3.6)  # inches
    about: About | None = None
    alt: str = ""  # what it shows, for a reader who cannot see it
    owner: str = ""  # as for a table

    @property
    def file(self) -> Path:
        """Within the run's folder. The PDF differs by its suffix."""
        return Path(self.owner) / "figures" / f"{self.name}.png"


@dataclass
class Section:
    title: str
    blocks: list["Block"]
    in_terminal: bool = False  # for a section that is one list of points
    is_open: bool = False  # on the page, the others are folded away


@dataclass
class Code:
    text: str


@dataclass
class Passage:
    """Text for a paper, which is written to tables/ too."""

    name: str
    paragraphs: list[str]
    references: list[str]
    bibtex: str = ""


# A paragraph, a list of points, and so on. A section within another is folded away.
Block = str | list[str] | Table | Figure | Code | Passage | Section


def blocks_in(blocks: Iterable[Block]) -> Iterator[Block]:
    """All but the sections, however deep."""
    for block in blocks:
        if isinstance(block, Section):
            yield from blocks_in(block.blocks)
        else:
            yield block


def answer_in(sections: list[Section]) -> list[str]:
    points = sections[0].blocks[0]
    assert isinstance(points, list)
    return points


def with_minus_signs(text: str) -> str:
    """For a cell or a caption: a hyphen that is a number's sign becomes a real minus."""
    return re.sub(r"(?:(?<![^\s(\[])|(?<=\de))-(?=\d)", "−", text)


def number(value: float | None, sign: str = "", extra_digits: int = 0) -> str:
    """Three decimals, or another form for numbers too small or too large for that."""
    if value is None or math.isnan(value):
        return ""
    size = abs(value)
    if size < 1e-12:
        return f"{0:.{3 + extra_digits}f}"
    if not 5e-5 <= size < 1e7:
        return f"{value:{sign}.{1 + extra_digits}e}"
    if size < 5e-4:
        return f"{value:{sign}.{4 + extra_digits}f}"
    if size < 100:
        return f"{value:{sign}.{3 + extra_digits}f}"
    return f"{value:{sign}.{1 + extra_digits}f}"


def count_extra_digits(values: pd.Series) -> int:
    """Return the fewest `extra_digits` with which `number` keeps the order and ties of `values`."""
    values = values.dropna()
    for extra_digits in range(MAX_EXTRA_DIGITS):
        printed = values.map(partial(number, extra_digits=extra_digits)).astype(float)
        if printed.rank().equals(values.rank()):
            return extra_digits
    return MAX_EXTRA_DIGITS


def interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"[{number(low)}, {number(high)}]"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value)


def format_p_equation(value: float) -> str:
    text = p_value(value)
    return f"p {text}" if "<" in text else f"p = {text}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, most: int = 40) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def in_words(names: list[str]) -> str:
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def shown_with_interval(rows: pd.DataFrame, column: str, ends: str, metric: Metric) -> pd.DataFrame:
    """The rows with `value`, `low` and `high`, from `column` and the pair `ends`_low and _high."""
    low = metric.shown(rows[f"{ends}_low"])
    high = metric.shown(rows[f"{ends}_high"])
    value = metric.shown(rows[column])
    return rows.assign(value=value, low=np.minimum(low, high), high=np.maximum(low, high))


def setting(value: object) -> str:
    """A hyperparameter's value, whether it was read back as a number or as text."""
    try:
        return f"{float(str(value)):g}"
    except ValueError:
        return str(value)


def point_text(row: pd.Series, axes: list[str]) -> str:
    values = {to_parameter_name(axis): setting(row[axis]) for axis in axes}
    return ", ".join(f"{SYMBOLS.get(name, name)} = {value}" for name, value in values.items())


def format_margin(margin: float) -> str:
    """Return two significant digits, as 220 and not as 2.2e+02."""
    return f"{float(f'{margin:.2g}'):g}"
