"""The article's tables and figures, from the first split of each protocol."""

from functools import partial

import pandas as pd

from pipeline.config.settings import Article
from pipeline.report import plots
from pipeline.report.article.about import SOURCE
from pipeline.report.content import (
    SYMBOLS,
    Block,
    Figure,
    Section,
    Table,
    number,
    point_text,
    setting,
)
from pipeline.report.sections.errors import confusion_table
from pipeline.report.sections.search import contour_alt, surface
from pipeline.runs.folder import StudyRun


def article(run: StudyRun) -> Section:
    blocks: list[Block] = []
    if run.info.article:
        first, *others = run.protocols
        blocks += _under(run, run.info.article, first)
        blocks += [
            Section(f"The same on {name} splits", _under(run, run.info.article, name))
            for name in others
        ]
    if blocks:
        blocks.insert(0, f"The article is {SOURCE}. These follow its layout, with our numbers.")
    return Section("The article’s tables and figures", blocks)


def _under(run: StudyRun, layout: Article, protocol: str) -> list[Block]:
    first = run.select("results", protocol=protocol, repeat=0)
    where = f"first {protocol} split"
    tables = []
    figures = []
    # The article's numbers are for one set of tables; any other only follows their layout.
    like = "The article’s"
    if protocol != run.protocols[0]:
        like = f"On {protocol} splits, the layout of"

    kernels = first.set_index("model", drop=False).reindex(layout.kernels).dropna(how="all")
    if len(kernels):
        caption = f"{like} Table 1: the kernels, each at its best grid point ({where})."
        rows = kernels.assign(label=kernels.model.map(run.label))
        tables.append(_table(run, f"table1_{protocol}", caption, "Kernel", rows))

    slices = run.select("breakdown", protocol=protocol, repeat=0, model=layout.searched)
    axis = run.info.models[layout.searched].breakdown if len(slices) else None
    if axis:
        name = SYMBOLS.get(axis, axis)
        caption = f"{like} Table 2: the mixed kernel at each {name} ({where})."
        rows = slices.assign(label=slices[axis].map(setting))
        tables.append(_table(run, f"table2_{protocol}", caption, name, rows, axis))
        figures = _panel(run, protocol, slices, axis, layout.panel, like)

    ran = [model for model in (layout.searched, *layout.kernels) if model in set(first.model)]
    if ran:
        lines = run.select("predictions", repeat=0, protocol=protocol, model=ran[0])
        subject = (
            f"{like} Table 3. Confusion matrix of {run.label(ran[0])} (first {protocol} split)"
        )
        tables.append(confusion_table(f"table3_{protocol}", lines, run.classes, subject))
    return [*tables, *figures]


def _published(run: StudyRun, row: pd.Series, column: str, axis: str | None) -> float | None:
    """The article's number for a row: by its model, or in Table 2 by its value of `axis`."""
    for claim in run.info.claims.values():
        if claim.value is None or (claim.column, claim.protocol) != (column, row.protocol):
            continue
        if axis:
            is_this_row = claim.where.get(axis) == float(row[axis])
        else:
            is_this_row = claim.models == [row.model]
        if is_this_row:
            return claim.value
    return None


def _table(
    run: StudyRun,
    name: str,
    caption: str,
    heading: str,
    results: pd.DataFrame,
    axis: str | None = None,
) -> Table:
    metric = run.metric.label
    header = [heading, "Best point", f"CV {metric}", "CV s.d.", f"Test {metric}"]
    rows = []
    for _, row in results.iterrows():
        axes = [a for a in run.axes(row.model) if a != axis and a != "beta"]
        published = [_published(run, row, column, axis) for column in ("cv_mean", "test_score")]
        cv_mean, test_score = run.metric.shown(row[["cv_mean", "test_score"]])
        values = [cv_mean, row.cv_std, test_score, *published]
        rows.append([row.label, point_text(row, axes), *map(number, values)])

    if any(any(row[-2:]) for row in rows):
        header += ["Published CV", "Published test"]
    table = Table(name, caption, header, [row[: len(header)] for row in rows])
    table.embolden_best(2, run.metric.is_error)
    table.embolden_best(4, run.metric.is_error)
    return table


def _panel(
    run: StudyRun, protocol: str, slices: pd.DataFrame, axis: str, values: list[float], like: str
) -> list[Block]:
    name = SYMBOLS.get(axis, axis)
    panels = {}
    for _, best in slices[slices[axis].astype(float).isin(values)].iterrows():
        if found := surface(run, best, fixed=axis):
            other, points = found
            panels[f"{name} = {setting(best[axis])}"] = points
    if not panels:
        return []

    score = f"CV {run.metric.label}"
    caption = (
        f"{like} Figure 3: {score} of the mixed kernel; darker is better (first {protocol} split)."
    )
    draw = partial(plots.contours, panels=panels, axis=other, metric=run.metric)
    alt = contour_alt(panels, other, run.metric)
    return [Figure(f"figure3_{protocol}", caption, draw, (7.2, 3.1), alt=alt)]
