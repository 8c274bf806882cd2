"""The section that the probes of the baselines share, and its kind of figure."""

import pandas as pd

from pipeline.report.content import Block, Section, counted
from pipeline.report.figures import line_figure
from pipeline.runs.folder import StudyRun


def behaviour(blocks: list[Block]) -> Section:
    if blocks:
        blocks = ["Apart from what is varied, each model keeps its best parameters.", *blocks]
    return Section("How the baselines behave", blocks)


def mean_of_splits(run: StudyRun) -> str:
    splits = counted(run.info.repeats, f"{run.main_protocol} split")
    return f"mean of {splits}"


def curve(
    run: StudyRun,
    name: str,
    caption: str,
    rows: pd.DataFrame,
    labels: dict[str, str],
    log_x: int | None = 10,
) -> list[Block]:
    """A line for each model, if any has rows. `labels` names the x column and then the y column."""
    (x, xlabel), (y, ylabel) = labels.items()
    if x not in rows or rows.empty:
        return []
    if y in ("cv_mean", "test_score"):
        rows = rows.assign(**{y: run.metric.shown(rows[y])})
    by_model = rows.dropna(subset=x).astype({x: float}).groupby("model", sort=False)
    series = {run.label(model): part.groupby(x)[y].mean() for model, part in by_model}
    caption = f"{caption} ({mean_of_splits(run)})."
    return [line_figure(name, caption, series, xlabel, ylabel, log_x=log_x)]
