"""Which metric each row's result is, in a table with one column for the results of several."""

import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError
from pipeline.comparing.long_table import LongTable
from pipeline.comparing.measures import find_directions, find_measure_words
from pipeline.comparing.roles import find_metric_column
from pipeline.comparing.score_tables import check_one_measure
from pipeline.config.settings import Settings
from pipeline.data.formats import values
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, listing


def list_row_metrics(long_table: LongTable, value_column: str, settings: Settings) -> list[str]:
    """Return the metrics of `value_column`, if its own name is generic and other columns say so.

    Data sets may differ in their metric, but not in its direction.
    """
    table = long_table.rows
    if find_measure_words(value_column) or not table.find(value_column):
        return []
    column = find_metric_column(table)
    if column is None:
        _check_copied_metrics(table, table.column(value_column, "compare.value_column"))
        return []

    labels = values.as_text(table.cells[column], [])
    labels = labels[labels != ""]
    metrics = list(labels.unique())
    dataset = long_table.roles.dataset
    if labels.is_unique and not dataset:
        check_one_measure(metrics, table)
    counts = labels.groupby(table.cells[dataset]).nunique() if dataset else pd.Series(len(metrics))
    if counts.max() > 1 or _have_opposite_directions(metrics):
        raise AmbiguityError(
            f"{value_column!r} in {table.name} mixes the metrics {listing(metrics)}",
            [{"compare.filter": settings.compare.filter | {column: name}} for name in metrics],
        )
    return metrics


def _check_copied_metrics(table: RawTable, value_column: str) -> None:
    """Refuse a column that equals `auc` in some rows and `logloss` in others."""
    names = list(filter(find_measure_words, table.cells))
    if not _have_opposite_directions(names):
        return
    results = values.as_text(table.cells[value_column], None)
    copied = []
    for name in names:
        text = values.as_text(table.cells[name], None)
        if (text != "").any() and (text == results)[text != ""].all():
            copied.append(name)
    if _have_opposite_directions(copied):
        raise StudyError(
            f"{value_column!r} in {table.name} mixes {listing(copied)}, which have opposite "
            "directions; name one metric's column with compare.value_column"
        )


def _have_opposite_directions(metrics: list[str]) -> bool:
    directions = list(map(find_directions, metrics))
    return {"higher"} in directions and {"lower"} in directions
