"""The kernels' smallest eigenvalues."""

import pandas as pd

from pipeline.probes.eigenvalues import TABLE
from pipeline.report.content import SYMBOLS, Figure, Section
from pipeline.report.figures import line_figure
from pipeline.report.sections.search import SEARCH
from pipeline.runs.folder import StudyRun

FEWEST_VALUES = 4  # on an axis that gets a figure


def section(run: StudyRun) -> Section:
    by_axis = run.select(TABLE).groupby("axis")
    drawn = [(axis, rows) for axis, rows in by_axis if rows.value.nunique() >= FEWEST_VALUES]
    return Section(SEARCH, [_figure(run, axis, rows) for axis, rows in drawn])


def _figure(run: StudyRun, axis: str, rows: pd.DataFrame) -> Figure:
    by_model = rows.set_index("value").sort_index().groupby("model", sort=False).smallest
    caption = (
        f"The smallest eigenvalue of each kernel’s Gram matrix on {rows.rows.max():,} distinct "
        "training rows. Below zero the kernel is indefinite; more rows can only lower it."
    )
    series = {run.label(model): values for model, values in by_model}
    return line_figure(
        f"eigenvalues_{axis}",
        caption,
        series,
        xlabel=SYMBOLS.get(axis, axis),
        ylabel="Smallest eigenvalue",
        log_x=2 if rows.value.min() > 0 else None,
        reference=0,
    )
