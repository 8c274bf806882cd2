"""Rows that repeat a key are no new evidence, whatever the key's column is named."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.long_table import LongTable
from pipeline.comparing.roles import (
    find_fold_columns,
    has_codes,
    has_text,
    is_named_like_id,
    list_undeclared_columns,
)
from pipeline.config.settings import Settings
from pipeline.data.amounts import MOST_CLASSES
from pipeline.data.formats import values
from pipeline.data.preparing import group_numbers

MIN_EXPECTED_EXCEPTIONS = 10  # with fewer, rows could agree by chance
MIN_KEYS = 10


@dataclass(frozen=True)
class RepeatedKey:
    column: str
    keys: np.ndarray  # an integer for each row
    is_duplicated: bool  # whether the rows of a key also agree in every model's value


def find_repeated_key(
    long_table: LongTable,
    used: set[str],
    y_true: np.ndarray | None,
    outputs: list[np.ndarray],
    settings: Settings,
) -> RepeatedKey | None:
    """Return a column whose repeated values mark the same case, if the table has one.

    `used` are the models' columns and `outputs` their values, with the rows along axis 0.
    """
    table = long_table.rows
    roles = long_table.roles
    folds = find_fold_columns(table, settings)
    names = [name for name in list_undeclared_columns(table, settings) if name not in used]
    names = [
        name for name in names if name not in (*roles.index, *folds) and has_codes(table, name)
    ]
    declared = [roles.key] if roles.key and len(long_table.blocks) == 1 else []

    found = []
    for name in [*declared, *names]:
        if not 1 < table.cells[name].nunique() < len(table.cells):
            continue
        keys = group_numbers(values.as_text(table.cells[name], None))
        first_rows = np.unique(keys, return_index=True)[1][keys]
        if keys.max() + 1 == len(keys):
            continue

        is_key = name in declared
        is_id = is_named_like_id(name)
        columns = outputs if y_true is None else [y_true, *outputs]
        agrees = all(np.array_equal(column, column[first_rows], True) for column in columns)
        is_label = is_id or has_text(table, name)
        marks_cases = _marks_cases(keys, first_rows, y_true, is_label)
        # With fewer than MIN_KEYS values, it could as well be a subtype of the class.
        is_doubtful = is_id or (marks_cases and y_true is not None and settings.require)
        if agrees and (is_key or is_id or _is_beyond_chance(columns, keys)):
            if not (is_key or is_id):
                _check_not_a_cause(name, keys, outputs, table.name, settings)
            found.append(RepeatedKey(name, keys, is_duplicated=True))
        elif is_key or (marks_cases and keys.max() + 1 >= MIN_KEYS):
            found.append(RepeatedKey(name, keys, is_duplicated=False))
        elif is_doubtful and not (settings.data.group or roles.key):
            readings: list[Reading] = [
                {"data.group": name},
                {"data.drop": [*settings.data.drop, name]},
            ]
            raise AmbiguityError(
                f"{name!r} repeats in {table.name}, and its rows may or may not belong together",
                readings,
            )
    if (
        not (found or roles.index or settings.compare.fold or settings.data.drop)
        and y_true is not None
    ):
        return _find_repeated_predictions(", ".join(sorted(used)), y_true, outputs)
    # The declared key comes first. Of the others, the coarsest is the most conservative.
    return min(found, key=lambda key: (key.column not in declared, key.keys.max()), default=None)


def _find_repeated_predictions(
    columns: str, y_true: np.ndarray, outputs: list[np.ndarray]
) -> RepeatedKey | None:
    """Without a key, rows with equal scores are one case if they never differ in their truth."""
    if not any((output % 1).any() for output in outputs):
        return None
    hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(outputs))), index=False)
    keys = pd.factorize(hashes)[0]
    if not MIN_KEYS <= keys.max() + 1 <= len(keys) / 2:
        return None
    first_rows = np.unique(keys, return_index=True)[1][keys]
    is_repeated = _marks_cases(keys, first_rows, y_true, is_label=False)
    return RepeatedKey(columns, keys, is_duplicated=False) if is_repeated else None


def _check_not_a_cause(
    column: str, keys: np.ndarray, outputs: list[np.ndarray], file_name: str, settings: Settings
) -> None:
    """Refuse to change the score by removing rows whose agreement has another explanation.

    A model's answer or an error type also determines a label or a 0/1 result, and is no key.
    """
    sizes = np.bincount(keys)
    if sizes.min() < sizes.max() and not any((output % 1).any() for output in outputs):
        raise AmbiguityError(
            f"rows of {file_name} with the same {column!r} have the same result, and may or may "
            "not be the same case",
            [{"data.drop": [*settings.data.drop, column]}, {"data.group": column}],
        )


def _is_beyond_chance(columns: list[np.ndarray], keys: np.ndarray) -> bool:
    """Test whether rows with one key would often differ, if they were independent."""
    order = np.random.default_rng(0).permutation(len(keys))
    differs = np.zeros(len(keys), bool)
    for column in columns:
        differs |= (column != column[order]).reshape(len(keys), -1).any(axis=1)
    return bool(differs.mean() * (len(keys) - keys.max() - 1) >= MIN_EXPECTED_EXCEPTIONS)


def _marks_cases(
    keys: np.ndarray, first_rows: np.ndarray, y_true: np.ndarray | None, is_label: bool
) -> bool:
    """Test whether a key has one truth, or without a truth, whether all keys repeat equally."""
    sizes = np.bincount(keys)
    if y_true is None:
        return is_label and sizes.min() == sizes.max()
    class_count = len(pd.unique(y_true))
    is_class_name = class_count <= MOST_CLASSES and len(sizes) < 2 * class_count
    has_one_truth = np.array_equal(y_true, y_true[first_rows])
    return has_one_truth and not is_class_name and _is_beyond_chance([y_true], keys)
