"""The folds, groups and time of a comparison's rows, which its intervals depend on."""

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError
from pipeline.comparing.long_table import LongTable
from pipeline.comparing.repeated_keys import find_repeated_key
from pipeline.comparing.roles import BY_POSITION, find_fold_columns, read_labels
from pipeline.comparing.sheet import Layout
from pipeline.config.settings import Settings
from pipeline.data.copies import find_families
from pipeline.data.describing import describe_columns
from pipeline.data.formats import values
from pipeline.data.preparing import group_numbers
from pipeline.data.subgroups import named_subgroups
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, listing
from pipeline.facts.compared import Compared, Rows, Source

MAX_TIME_BLOCKS = 20  # which the intervals take as independent
MIN_TIME_BLOCK_ROWS = 10


def describe_input(
    long_table: LongTable, rows_are: Rows, sources: list[Source], settings: Settings
) -> Compared:
    """Record the files and the roles of their columns."""
    roles = long_table.roles
    files = dict.fromkeys(block.table.name for block in long_table.blocks)
    first = long_table.blocks[0]
    return Compared(
        name=settings.data.name or listing(files),
        rows_are=rows_are,
        sources=sources,
        model_column=roles.model,
        dataset=roles.dataset,
        fold=", ".join(roles.folds) or None,
        key=roles.key,
        filter=settings.compare.filter,
        truth_file=first.table.name if first.is_truth else None,
        missing=settings.compare.missing,
        repeated_rows=long_table.repeated_row_count,
    )


def build_layout(
    long_table: LongTable,
    y_true: np.ndarray | None,
    outputs: list[np.ndarray],
    compared: Compared,
    settings: Settings,
) -> tuple[Layout, np.ndarray]:
    """Return the layout of single cases, and the positions of the rows that it covers.

    Rows that merely repeat another are left out. The roles are recorded in `compared`.
    """
    table = long_table.rows
    options = settings.compare
    fold = options.fold and table.column(options.fold, "compare.fold")
    folds = long_table.roles.folds
    if fold and fold not in folds:
        folds = [fold]
    compared.fold = ", ".join(folds) or None
    compared.group = settings.data.group and table.column(settings.data.group, "data.group")
    compared.time = settings.data.time and table.column(settings.data.time, "data.time")
    _check_no_undeclared_fold(table, folds, settings)

    used = {column for source in compared.sources for column in source.columns}
    repeated = find_repeated_key(long_table, used, y_true, outputs, settings)
    positions = np.arange(len(table.cells))
    rows = positions
    groups = positions
    if compared.key and compared.key != BY_POSITION and folds:
        rows = pd.factorize(read_labels(table, compared.key))[0]
    if repeated and folds and not table.cells.duplicated([repeated.column, *folds]).any():
        compared.key = repeated.column  # repeated cross-validation predicts a row in each round
        rows = repeated.keys
    elif repeated and repeated.is_duplicated:
        positions = np.sort(np.unique(repeated.keys, return_index=True)[1])
        compared.key = repeated.column
        compared.repeated_rows += len(rows) - len(positions)
        table = long_table.take(positions).rows
        rows = groups = np.arange(len(positions))
    elif repeated:
        groups = repeated.keys

    by = [table.column(name, "by") for name in settings.by]
    layout = Layout(rows, by=named_subgroups(table.cells[by]))
    if folds:
        layout.folds = (
            table.cells.groupby([read_labels(table, f) for f in folds]).ngroup().to_numpy()
        )
        if layout.folds.max() == 0:
            raise StudyError(f"compare.fold: {compared.fold!r} has only one value")
        share = len(rows) / (layout.folds.max() + 1) / (rows.max() + 1)
        layout.overlap = share / (1 - share) if share < 1 else 0.0
        layout.rotates = share < 1 and compared.time is None
    if compared.group:
        declared = group_numbers(values.as_text(table.cells[compared.group], None).str.lower())
        groups = find_families(groups, declared)
    elif repeated and groups.max() + 1 < len(groups):
        compared.group = repeated.column
    if compared.group:
        layout.links.append(find_families(rows, groups))
        _check_folds_keep_groups(layout, compared.group)
    if compared.time:
        layout.links.append(_find_time_blocks(table, compared.time, settings))
    return layout, positions


def _check_no_undeclared_fold(table: RawTable, folds: list[str], settings: Settings) -> None:
    """Out-of-fold predictions vary more than those of one model, so a gate must know of folds."""
    if folds or settings.require is None:
        return
    for name in find_fold_columns(table, settings):
        if table.cells[name].nunique() > 1:
            raise AmbiguityError(
                f"{name!r} in {table.name} may say which fold predicted each row",
                [{"compare.fold": name}, {"data.drop": [*settings.data.drop, name]}],
            )


def _check_folds_keep_groups(layout: Layout, group: str) -> None:
    """Each fold's groups count as new evidence, unless its rows are known to come again."""
    if layout.folds is None or not layout.rotates:
        return
    folds_of_a_group = pd.Series(layout.folds).groupby(layout.links[0]).nunique()
    if folds_of_a_group.max() > np.bincount(layout.rows).max():
        raise StudyError(
            f"one {group!r} is in several folds; leave out compare.fold, or for repeated "
            "cross-validation, name each row's id with compare.key"
        )


def _find_time_blocks(table: RawTable, name: str, settings: Settings) -> np.ndarray:
    """Rows of one time stay together."""
    read_labels(table, name)
    column = describe_columns(table, [name], settings.data, {})[name]
    if column.kind not in ("number", "date"):
        raise StudyError(f"data.time: {name!r} holds neither dates nor numbers")
    ranks = column.read(table.cells[name], table.place).rank(method="min", na_option="top") - 1
    count = np.clip(len(ranks) // MIN_TIME_BLOCK_ROWS, 2, MAX_TIME_BLOCKS)
    return (ranks.to_numpy() * count // len(ranks)).astype(int)
