"""Where each model goes wrong on the test rows."""

from dataclasses import replace
from functools import partial

import pandas as pd
from sklearn.metrics import confusion_matrix

from pipeline.errors import listing
from pipeline.report import plots
from pipeline.report.content import About, Block, Figure, Section, Table, number
from pipeline.report.sections.curves import build_roc_figures
from pipeline.report.style import short_labels
from pipeline.runs.folder import StudyRun


def errors(run: StudyRun) -> Section:
    by_protocol = {name: _under(run, name) for name in run.protocols}
    blocks = by_protocol.pop(run.main_protocol)
    blocks += [Section(f"On {name} splits", others) for name, others in by_protocol.items()]
    intro = "On the test rows of all splits."
    if not run.classes:
        intro += " Each is shown once, as it was first tested."
        return Section("Predictions and residuals", [intro, *blocks])
    intro += " A matrix counts a row each time that it was tested, and shades its share of a class."
    return Section("Confusion matrices and ROC curves", [intro, *blocks])


def _under(run: StudyRun, protocol: str) -> list[Block]:
    """The advised model comes first."""
    lines = run.select("predictions", protocol=protocol)
    models = sorted(lines.model.unique(), key=lambda model: model != run.winner)
    blocks: list[Block] = [*build_roc_figures(run, protocol)]
    for model, label in zip(models, short_labels(map(run.label, models), 28), strict=True):
        title = f"{label}, {protocol}" if len(run.protocols) > 1 else label
        title += "\n(advised)" * (model == run.winner)
        rows = lines[lines.model == model]
        if run.classes:
            name = f"confusion_{model}_{protocol}"
            about = About(model, protocol, "confusion_matrix")
            subject = f"Confusion matrix of {run.label(model)} (all {protocol} splits)"
            table = confusion_table(name, rows, run.classes, subject)
            blocks.append(replace(table, on_page=False, about=about))
            figure = confusion_figure(name, rows, run.classes, title)
        else:
            about = About(model, protocol, "residuals")
            figure = _residuals(f"residuals_{model}_{protocol}", rows.drop_duplicates("row"), title)
        blocks.append(replace(figure, about=about))
    return blocks


def _residuals(name: str, rows: pd.DataFrame, title: str) -> Figure:
    truth = rows.truth.to_numpy()
    predicted = rows.predicted.to_numpy()
    errors = truth - predicted
    alt = (
        f"{title}: predicted against true values, and the errors, which run from "
        f"{number(errors.min())} to {number(errors.max())}."
    )
    draw = partial(plots.residuals, truth=truth, predicted=predicted, title=title)
    return Figure(name, "", draw, (4.4, 2.3), alt=alt)


def _counts(rows: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    labels = list(dict.fromkeys([*classes, *rows.truth]))  # a given test set may have further ones
    truth, predicted = map(pd.Index(labels).get_indexer, (rows.truth, rows.predicted))
    counts = confusion_matrix(truth, predicted, labels=range(len(labels)))
    return pd.DataFrame(counts, index=labels, columns=labels)


def confusion_table(name: str, rows: pd.DataFrame, classes: list[str], subject: str) -> Table:
    counts = _counts(rows, classes)
    caption = f"{subject}; rows are true classes and columns predicted ones."
    cells = [[label, *map(str, row)] for label, row in counts.iterrows()]
    return Table(name, caption, ["True class", *counts.columns], cells)


def confusion_figure(name: str, rows: pd.DataFrame, classes: list[str], title: str) -> Figure:
    side = min(2.0 + 0.25 * len(classes), 10) + 0.04 * min(max(map(len, classes)), 16)
    counts = _counts(rows, classes)
    right = (f"{row[label]} of {row.sum()} “{label}”" for label, row in counts.iterrows())
    alt = f"Confusion matrix of {title}. It gets right {listing(right)}."
    draw = partial(plots.confusion, counts=counts, title=title)
    return Figure(name, "", draw, (side + 0.4, side), alt=alt)
