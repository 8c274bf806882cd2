"""Rows for which a model has no value, which `compare.missing` decides on."""

import numpy as np

from pipeline.comparing.ambiguity import AmbiguityError
from pipeline.comparing.columns import ModelColumns
from pipeline.comparing.index_columns import join_index
from pipeline.comparing.long_table import LongTable
from pipeline.config.settings import Settings
from pipeline.errors import StudyError, listing


def select_complete_rows(
    long_table: LongTable, models: dict[str, ModelColumns], classes: list[str], settings: Settings
) -> tuple[np.ndarray, int]:
    """Return the positions of the rows to score, and the number of rows with a missing value."""
    is_present = [model.cells.table.cells.index >= 0 for model in models.values()]
    # In a long table, a row may belong only to models that are not compared.
    has_own_files = long_table.roles.model is None or long_table.blocks[0].is_truth
    is_relevant = np.any(is_present, axis=0) | has_own_files
    is_complete = is_relevant.copy()
    for name, model in models.items():
        for column in model.columns:
            is_missing = model.mask_missing(column, classes) & is_relevant
            if is_missing.sum() == is_relevant.sum():
                raise StudyError(f"{column!r} in {model.cells.table.name} has no value for {name}")
            if is_missing.any() and settings.compare.missing is None:
                raise AmbiguityError(
                    _describe_missing(long_table, name, model, column, is_missing),
                    [{"compare.missing": "worst"}, {"compare.missing": "drop"}],
                )
            is_complete &= ~is_missing

    is_scored = is_complete if settings.compare.missing == "drop" else is_relevant
    if not is_scored.any():
        raise StudyError("no row has a value for every model")
    return np.flatnonzero(is_scored), int((is_relevant & ~is_complete).sum())


def _describe_missing(
    long_table: LongTable, name: str, model: ModelColumns, column: str, is_missing: np.ndarray
) -> str:
    table = model.cells.table
    lines = table.cells.index[is_missing]
    if lines[0] >= 0:
        return (
            f"{column!r} has no value on {table.place} {lines[0]} of {table.name} "
            f"({len(lines):,} in all)"
        )
    index = long_table.roles.index
    rows = listing(join_index(long_table.rows, index)[is_missing], 5)
    subject = f"{name} in {table.name}" if long_table.roles.model else table.name
    return f"{subject} lacks {len(lines):,} of the other rows: {', '.join(index)} {rows}"
