"""How the score varies over each grid."""

from functools import partial

import pandas as pd

from pipeline.metrics import Metric
from pipeline.report import plots
from pipeline.report.content import (
    SYMBOLS,
    About,
    Block,
    Figure,
    Section,
    number,
    point_text,
)
from pipeline.report.figures import line_figure
from pipeline.runs.folder import StudyRun

SEARCH = "The search"


def grids(run: StudyRun) -> Section:
    blocks = _breakdowns(run)
    for model, first in run.select("results", repeat=0).groupby("model", sort=False):
        is_wanted = model == run.winner or run.is_about_kernels
        if is_wanted and (figure := _contours(run, model, first)):
            blocks.append(figure)
    return Section(SEARCH, blocks)


def _contours(run: StudyRun, model: str, first: pd.DataFrame) -> Figure | None:
    """A panel for each protocol, from the model's results on its first split."""
    panels = {}
    axes = []
    for _, best in first.iterrows():
        if found := surface(run, best):
            axis, points = found
            axes.append(axis)
            panels[f"{run.label(model)}, {best.protocol}"] = points
    if not panels:
        return None

    caption = (
        f"{run.label(model)}: CV {run.metric.label} on the first split, with any further "
        "parameter at its best; darker is better."
    )
    return Figure(
        f"contour_{model}",
        caption,
        partial(plots.contours, panels=panels, axis=axes[0], metric=run.metric),
        (1.0 + 2.9 * len(panels), 3.4),
        about=About(model, None, "first_split_contour"),
        alt=contour_alt(panels, axes[0], run.metric),
    )


def contour_alt(panels: dict[str, pd.DataFrame], axis: str, metric: Metric) -> str:
    alt = f"Contours of CV {metric.label} over C and {SYMBOLS.get(axis, axis)}."
    for title, points in panels.items():
        for _, best in points[points.best].iterrows():
            value = number(metric.shown(best.cv_mean))
            alt += f" {title}: the best is {value}, at {point_text(best, ['C', axis])}."
    if any(points.indefinite.any() for points in panels.values()):
        alt += " Dots mark indefinite points."
    return alt


def surface(
    run: StudyRun, best: pd.Series, fixed: str | None = None
) -> tuple[str, pd.DataFrame] | None:
    """The first numeric axis beside C, and the best grid point for each pair of the two.

    `best` is a line of results; with `fixed`, only points that share its value there count.
    """
    grid = run.select("grid", protocol=best.protocol, repeat=best["repeat"], model=best.model)
    axes = run.axes(best.model)
    grid = grid.assign(**{axis: pd.to_numeric(grid[axis], errors="coerce") for axis in axes})
    if fixed:
        grid = grid[grid[fixed] == float(best[fixed])]

    varied = [axis for axis in axes if grid[axis].notna().all() and grid[axis].nunique() > 1]
    if "C" not in varied or len(varied) < 2:
        return None
    axis = next(axis for axis in varied if axis != "C")

    points = grid.sort_values(["converged", "cv_mean"], ascending=False, kind="stable")
    points = points.drop_duplicates(["C", axis])[["C", axis, "cv_mean", "converged", "indefinite"]]
    is_best = (points[["C", axis]] == best[["C", axis]].astype(float)).all(axis=1)
    return axis, points.assign(best=is_best)


def _breakdowns(run: StudyRun) -> list[Block]:
    """The score against the axis that a model is broken down by, such as β."""
    figures: list[Block] = []
    metric = run.metric.label
    for model, entry in run.info.models.items():
        rows = run.select("breakdown", model=model)
        axis = entry.breakdown
        if axis and len(rows):
            means = rows.groupby(["protocol", rows[axis].astype(float)], sort=False)
            series = {
                f"{kind}, {protocol}": run.metric.shown(means[column].mean()[protocol])
                for protocol in rows.protocol.unique()
                for kind, column in (("CV", "cv_mean"), ("Test", "test_score"))
            }
            name = SYMBOLS.get(axis, axis)
            caption = (
                f"{entry.label}: {metric} at the best point for each {name}, averaged over any "
                "repeats."
            )
            figures.append(line_figure(f"{axis}_{model}", caption, series, name, metric))
    return figures
