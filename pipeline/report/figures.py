"""Kinds of figure that several sections use, each with words for those who cannot see it."""

from functools import partial
from typing import Any

import pandas as pd

from pipeline.errors import listing
from pipeline.report import plots
from pipeline.report.content import Figure, number

MOST_NAMED = 5


def line_figure(
    name: str, caption: str, series: dict[str, pd.Series], xlabel: str, ylabel: str, **options: Any
) -> Figure:
    known = {label: values.dropna() for label, values in series.items() if values.notna().any()}
    courses = "; ".join(
        f"{label} goes from {number(values.iloc[0])} to {number(values.iloc[-1])}"
        for label, values in known.items()
    )
    draw = partial(plots.lines, series=series, xlabel=xlabel, ylabel=ylabel, **options)
    return Figure(name, caption, draw, (6.0, 3.0), alt=f"{ylabel} against {xlabel}: {courses}.")


def interval_figure(
    name: str, caption: str, rows: pd.DataFrame, xlabel: str, **options: Any
) -> Figure:
    """`rows` have `label`, `value`, `low` and `high`, with the largest value first."""
    draw = partial(plots.intervals, rows=rows.assign(series=""), xlabel=xlabel, **options)
    alt = f"{xlabel}, largest first: {leading_values(rows)}."
    return Figure(name, caption, draw, (6.0, 0.9 + 0.22 * len(rows)), alt=alt)


def leading_values(rows: pd.DataFrame) -> str:
    named = (f"{row.label} {number(row.value)}" for row in rows.itertuples())
    return listing(named, MOST_NAMED)
