"""Finding the columns that match the rows of several models."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.inputs import Block
from pipeline.comparing.roles import (
    BY_POSITION,
    DATASET_NAME,
    POSITION_NAME,
    REPEAT_NAME,
    Roles,
    find_fold_columns,
    find_metric_column,
    find_named_columns,
    has_codes,
    has_text,
    is_named_like_id,
    list_undeclared_columns,
    read_labels,
)
from pipeline.config.settings import Settings
from pipeline.data.formats import values
from pipeline.data.table import RawTable, loose
from pipeline.errors import StudyError, listing

MIN_DISTINCT_SHARE = 0.9
MIN_SHARED_VALUES = 0.5
MAX_FILTER_VALUES = 8


def find_roles(blocks: list[Block], settings: Settings) -> Roles:
    """Return the declared index columns, and as many others as it takes to identify a row."""
    first = blocks[0].table
    options = settings.compare
    shared = [name for name in first.cells if all(block.table.find(name) for block in blocks)]
    is_by_position = options.key == BY_POSITION and not first.find(BY_POSITION)
    if is_by_position and len({len(block.table.cells) for block in blocks}) > 1:
        raise StudyError("compare.key=position needs the same number of rows for each model")

    def find_declared(name: str | None, setting: str) -> str | None:
        spellings = [block.table.column(name, setting) for block in blocks] if name else [None]
        return spellings[0]

    key = None if is_by_position else find_declared(options.key, "compare.key")
    dataset = find_declared(options.dataset_column, "compare.dataset_column")
    # A fold that only some files have is an attribute of the row, and no part of its index.
    folds = [name for name in shared if name == first.find(options.fold or "")]
    if not settings.data.target:
        named = [
            name for name in find_named_columns(first, DATASET_NAME, settings) if name in shared
        ]
        dataset = dataset or next(iter(named), None)
    # Repeated cross-validation has two fold columns, and compare.fold names only one.
    if folds or not settings.data.target:
        folds += [name for name in find_fold_columns(first, settings) if name in shared]
    # A seed that is not needed to identify a row is a parameter of the run.
    index = Roles(dataset=dataset, folds=folds, key=key).index
    repeats = [] if settings.data.target else find_named_columns(first, REPEAT_NAME, settings)
    if repeats and not _is_unique_index(blocks, index):
        folds += [name for name in repeats if name in shared and _has_shared_values(blocks, name)]
    if is_by_position and len(blocks) > 1:
        return Roles(dataset=dataset, folds=folds, key=BY_POSITION)

    roles = Roles(dataset=dataset, folds=folds, key=key)
    if len(blocks) == 1 or key or (roles.index and join_index(first, roles.index).is_unique):
        return roles
    free = [name for name in list_undeclared_columns(first, settings) if name in shared]
    taken = [*roles.index, find_metric_column(first)]
    candidates = [
        name
        for name in free
        if name not in taken and has_codes(first, name) and _has_shared_values(blocks, name)
    ]
    candidates.sort(key=lambda name: first.cells[name].nunique(), reverse=True)
    key = next((name for name in candidates if _is_key(blocks, name)), None)
    if key or (roles.index and not settings.data.target):
        return replace(roles, key=key)

    names = listing(dict.fromkeys(block.table.name for block in blocks))
    min_distinct_count = len(first.cells) if settings.data.target else 2
    keys = [name for name in candidates if first.cells[name].nunique() >= min_distinct_count]
    raise AmbiguityError(
        f"the models in {names} share no id to match their rows by",
        [{"compare.key": name} for name in [*keys, BY_POSITION]],
    )


def _is_unique_index(blocks: list[Block], columns: list[str]) -> bool:
    return bool(columns) and all(join_index(block.table, columns).is_unique for block in blocks)


def _has_shared_values(blocks: list[Block], column: str) -> bool:
    if len(blocks) == 1:
        return True
    first, second = (
        values.as_text(block.table.cells[block.table.find(column)], []) for block in blocks[:2]
    )
    return have_shared_values(first, second)


def have_shared_values(first: pd.Series, second: pd.Series) -> bool:
    """Test whether most values of either series occur in the other."""
    # `Series.isin` takes ten seconds for a million distinct strings.
    codes = pd.factorize(pd.concat([first, second]))[0]
    a, b = np.split(codes, [len(first)])
    return bool(max(np.isin(a, b).mean(), np.isin(b, a).mean()) > MIN_SHARED_VALUES)


def _is_key(blocks: list[Block], column: str) -> bool:
    """A row number, or any number without an id's name, proves nothing across two files."""
    table = blocks[0].table
    is_one_file = len({block.table.name for block in blocks}) == 1
    if POSITION_NAME.fullmatch(loose(column)) and not is_one_file:
        return False
    is_distinct = table.cells[column].nunique() > MIN_DISTINCT_SHARE * len(table.cells)
    return is_named_like_id(column) or (is_distinct and (is_one_file or has_text(table, column)))


def join_index(table: RawTable, columns: list[str]) -> pd.Index:
    """Return one label for each row, made of its values in these columns."""
    if BY_POSITION in columns and not table.find(BY_POSITION):
        return pd.RangeIndex(len(table.cells))
    first, *others = (read_labels(table, str(table.find(name))) for name in columns)
    return pd.Index(first.str.cat(others, sep=", ") if others else first)


def check_unique(block: Block, index: pd.Index, roles: Roles, settings: Settings) -> None:
    """Refuse a block with two different lines for one row, and offer what distinguishes them."""
    if index.is_unique:
        return
    table = block.table
    fold_names = find_fold_columns(table, settings) + find_named_columns(
        table, REPEAT_NAME, settings
    )
    metric_column = find_metric_column(table)
    readings: list[Reading] = []
    for name in list_undeclared_columns(table, settings):
        labels = values.as_text(table.cells[name], [])
        if not has_codes(table, name) or pd.MultiIndex.from_arrays([index, labels]).has_duplicates:
            continue
        if name in fold_names:
            readings.insert(0, {"compare.fold": name})
        elif labels.nunique() <= MAX_FILTER_VALUES:
            filters = (settings.compare.filter | {name: value} for value in labels.unique())
            readings += [{"compare.filter": each} for each in filters]
        if not (name in fold_names or settings.data.target or roles.key or name == metric_column):
            readings.append({"compare.key": name})

    repeated = index[index.duplicated()][0]
    lines = listing(table.cells.index[index == repeated], 4)
    raise AmbiguityError(
        f"{table.name} repeats {', '.join(roles.index)} {repeated} with other values, on "
        f"{table.place}s {lines}",
        [*readings, *([{"compare.key": BY_POSITION}] if not readings else [])],
    )
