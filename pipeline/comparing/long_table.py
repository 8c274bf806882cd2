"""Any layout as one long table: a block of rows for each model, all in the same order.

A wide file is one block with several models' columns. Rows are matched by their index columns,
and never by position unless `compare.key=position` says so.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.index_columns import (
    MAX_FILTER_VALUES,
    check_unique,
    find_roles,
    have_shared_values,
    join_index,
)
from pipeline.comparing.inputs import Block
from pipeline.comparing.roles import (
    MODEL_NAME,
    Roles,
    find_fold_columns,
    find_named_columns,
    has_text,
    list_undeclared_columns,
    read_labels,
)
from pipeline.config.settings import Settings
from pipeline.data.table import RawTable, loose
from pipeline.errors import StudyError, listing

MAX_MODELS = 1000


@dataclass(frozen=True)
class LongTable:
    """`rows` has each column once, for the truth and the other attributes of a row.

    Where a block lacks a row, its cells are missing and its index is negative.
    """

    blocks: list[Block]
    rows: RawTable
    roles: Roles
    repeated_row_count: int = 0  # of identical rows that were removed

    def take(self, positions: np.ndarray) -> "LongTable":
        if len(positions) == len(self.rows.cells):
            return self
        blocks = [replace(block, table=_take(block.table, positions)) for block in self.blocks]
        return replace(self, blocks=blocks, rows=_take(self.rows, positions))


def build_long_table(files: list[Block], settings: Settings) -> LongTable:
    """Split the files by their model column, if they have one, and align all blocks."""
    blocks = []
    model_column = None
    for file in files:
        column = None if file.is_truth else find_model_column(file, settings)
        blocks += _split_by_model(file, column) if column else [file]
        model_column = model_column or column
    if settings.compare.model_column and model_column is None:
        files[-1].table.column(settings.compare.model_column, "compare.model_column")

    # Two files may each have a model of the same name.
    names = pd.Series([block.name for block in blocks])
    for index in np.flatnonzero(names.duplicated(keep=False)):
        block = blocks[index]
        blocks[index] = replace(block, name=f"{block.table.name}/{block.name}")
    return _align(blocks, replace(find_roles(blocks, settings), model=model_column), settings)


def find_model_column(file: Block, settings: Settings) -> str | None:
    """Return the declared model column, or the one that its name and its values suggest."""
    table = file.table
    if settings.compare.model_column:
        return table.find(settings.compare.model_column)

    partitions: dict[bytes, str] = {}
    for name in find_named_columns(table, MODEL_NAME, settings):
        codes = pd.factorize(table.cells[name], use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        if len(counts) == 1 or not has_text(table, name):
            continue
        # Beside predictions it may be a feature, such as the model of a car.
        is_balanced = counts.min() == counts.max() > 1
        if not settings.data.target or is_balanced or _can_split(file, name, settings):
            partitions.setdefault(codes.tobytes(), name)
    if len(partitions) > 1:
        raise AmbiguityError(
            f"any of {listing(partitions.values())} in {table.name} could name the models",
            [{"compare.model_column": name} for name in partitions.values()],
        )
    return next(iter(partitions.values()), None)


def check_single_model(long_table: LongTable, model_columns: list[str], settings: Settings) -> None:
    """Refuse to score a table as one model's if some column divides it into several."""
    block = long_table.blocks[-1]
    if long_table.roles.model or settings.compare.models:
        return
    taken = [*long_table.roles.index, *model_columns, *find_fold_columns(block.table, settings)]
    for name in list_undeclared_columns(block.table, settings):
        if name not in taken and has_text(block.table, name) and _can_split(block, name, settings):
            readings: list[Reading] = [{"compare.model_column": name}]
            labels = read_labels(block.table, name).unique()
            if len(labels) <= MAX_FILTER_VALUES:
                filters = (settings.compare.filter | {name: label} for label in labels)
                readings += [{"compare.filter": row_filter} for row_filter in filters]
            raise AmbiguityError(
                f"{block.table.name} has the same rows for each value of {name!r}, which may name "
                "the models",
                [*readings, {"data.drop": [*settings.data.drop, name]}],
            )


def _can_split(file: Block, column: str, settings: Settings) -> bool:
    """Test whether the rows of each value of `column` can be matched with those of the others."""
    if not 1 < file.table.cells[column].nunique() <= min(len(file.table.cells) / 2, 100):
        return False
    try:
        blocks = _split_by_model(file, column)
        index = find_roles(blocks, settings).index
        first, second = (join_index(block.table, index) for block in blocks[:2])
    except StudyError:
        return False
    return have_shared_values(first.to_series(), second.to_series())


def _split_by_model(file: Block, column: str) -> list[Block]:
    table = file.table
    by_model = table.cells.drop(columns=column).groupby(read_labels(table, column), sort=False)
    if by_model.ngroups > MAX_MODELS:
        raise StudyError(
            f"{column!r} names {by_model.ngroups:,} models, over the limit of {MAX_MODELS:,}; "
            "select some with compare.filter"
        )
    return [replace(file, name=name, table=replace(table, cells=rows)) for name, rows in by_model]


def _align(blocks: list[Block], roles: Roles, settings: Settings) -> LongTable:
    if len(blocks) == 1:
        return LongTable(blocks, blocks[0].table, roles)

    indexes = [join_index(block.table, roles.index) for block in blocks]
    repeated_row_count = 0
    for position, block in enumerate(blocks):
        if not indexes[position].is_unique:
            is_first = ~block.table.cells.duplicated().to_numpy()
            repeated_row_count = max(repeated_row_count, int((~is_first).sum()))
            block = replace(block, table=_take(block.table, np.flatnonzero(is_first)))
            blocks[position] = block
            indexes[position] = indexes[position][is_first]
            check_unique(block, indexes[position], roles, settings)

    # A filter on one file, such as the solution, also selects the rows of the others.
    selected = [index for index, block in zip(indexes, blocks, strict=True) if block.is_filtered]
    first, *others = selected or indexes
    all_rows = first.append([index for index in others if not index.equals(first)]).unique()
    aligned = [
        replace(block, table=_reindex(block.table, index, all_rows))
        for block, index in zip(blocks, indexes, strict=True)
    ]
    return LongTable(aligned, _merge_columns(aligned), roles, repeated_row_count)


def _take(table: RawTable, positions: np.ndarray) -> RawTable:
    return replace(table, cells=table.cells.iloc[positions])


def _reindex(table: RawTable, index: pd.Index, all_rows: pd.Index) -> RawTable:
    if index.equals(all_rows):
        return table
    positions = index.get_indexer(all_rows)
    lines = np.where(positions < 0, -1 - np.arange(len(positions)), table.cells.index[positions])
    return replace(table, cells=table.cells.reindex(lines))


def _merge_columns(blocks: list[Block]) -> RawTable:
    """Take each cell from the first block that has its column and its row."""
    first = blocks[0].table
    columns = {name: first.cells[name] for name in first.cells}
    spellings = {loose(name): name for name in columns}
    for block in blocks[1:]:
        for name, cells in block.table.cells.set_axis(first.cells.index).items():
            name = spellings.setdefault(loose(name), name)
            if name not in columns:
                columns[name] = cells
            elif not blocks[0].is_truth and columns[name].hasnans:
                columns[name] = columns[name].astype(object).fillna(cells)
    return replace(first, cells=pd.DataFrame(columns))
