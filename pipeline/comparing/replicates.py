"""The layout of results whose rows are folds or data sets."""

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.long_table import LongTable
from pipeline.comparing.measures import is_measure_name
from pipeline.comparing.roles import (
    SUMMARY_LABEL,
    has_text,
    is_repeat_column,
    read_labels,
)
from pipeline.comparing.score_tables import check_one_measure
from pipeline.comparing.sheet import Layout
from pipeline.config.settings import Settings
from pipeline.data.formats import values
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, listing
from pipeline.facts.compared import Rows

MAX_FOLDS = 10  # more are repeats of fewer


def build_replicate_layout(
    long_table: LongTable, rows_are: Rows, ignored: list[str], settings: Settings
) -> Layout:
    """Return the layout of rows that are folds or data sets."""
    if settings.by or settings.data.group or settings.data.time:
        raise StudyError(f"by, data.group and data.time need single cases, and not {rows_are}")
    table = long_table.rows
    roles = long_table.roles
    index = [name for name in roles.index if table.find(name)]
    labelled = [name for name in ignored if has_text(table, name) and table.cells[name].is_unique]
    for name in index or labelled[:1]:
        labels = values.as_text(table.cells[name], []).unique().tolist()
        if summaries := list(filter(SUMMARY_LABEL.fullmatch, labels)):
            raise StudyError(
                f"{summaries[0]!r} in {table.name} sums up the other scores; remove it"
            )
        if len(labels) > 1 and sum(map(is_measure_name, labels)) > len(labels) / 2:
            check_one_measure(labels, table)

    positions = np.arange(len(table.cells))
    if rows_are == "datasets":
        column = roles.dataset or next(iter([*index, *labelled]), None)
        if column is None:
            _check_no_dataset_column(table, ignored, settings)
        labels = read_labels(table, column) if column else table.cells.index.map("row {}".format)
        return Layout(positions, by=pd.DataFrame({"dataset": list(labels)}))

    if roles.dataset and table.cells[roles.dataset].nunique() > 1:
        raise StudyError(
            f"the folds are of several values of {roles.dataset!r}; set compare.rows=datasets, or "
            "select one with compare.filter"
        )
    # Each fold is a split with one result, which leaves only the corrected t.
    folds = [name for name in roles.folds if not is_repeat_column(table, name)] or roles.folds
    count = table.cells[folds[0]].nunique() if folds else len(positions)
    usual_share = 1 / count if 1 < count <= MAX_FOLDS else settings.split.test_size
    share = settings.compare.test_share or usual_share
    return Layout(positions, folds=positions, overlap=share / (1 - share), rotates=False)


def _check_no_dataset_column(table: RawTable, ignored: list[str], settings: Settings) -> None:
    """Refuse to count each row as a data set if a text column may say that some are the same."""
    names = [name for name in ignored if has_text(table, name) and table.cells[name].nunique() > 1]
    if names:
        readings: list[Reading] = [{"compare.dataset_column": name} for name in names]
        raise AmbiguityError(
            f"{listing(map(repr, names))} in {table.name} may name the data set of several rows",
            [*readings, {"data.drop": [*settings.data.drop, *names]}],
        )
