"""A table that comes from Python: a DataFrame with its target, or X and y."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipeline.data.formats import limits
from pipeline.data.table import RawTable, distinct_names
from pipeline.errors import StudyError

NAME = "the table"


def given_table(X: Any, target: Any) -> tuple[RawTable, str | None]:
    """The table with its target among the columns, and that column's name."""
    if sparse.issparse(X):
        limits.check_columns(X.shape[1], NAME)
        X = X.toarray()
    if isinstance(X, str) or not hasattr(X, "__len__"):
        raise StudyError("pass a DataFrame or an array; for a file, set data.path in overrides")
    try:
        frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    except ValueError as error:
        raise StudyError(f"X must have rows and columns: {error}") from error
    if frame.columns.has_duplicates:
        frame = frame.set_axis(distinct_names(frame.columns), axis=1)
    if isinstance(target, Hashable) and not isinstance(target, tuple | range):
        name = None if target is None else str(target)
    else:
        frame, name = _with_target(frame, target)
    table = RawTable.of_frame(frame, NAME)
    table.given = frame
    return table, name


def _with_target(frame: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, str]:
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = pd.DataFrame(y).iloc[:, 0]
    if np.ndim(y) != 1 or len(y) != len(frame):
        raise StudyError(
            f"y must have one value for each of the {len(frame):,} rows of X, not the shape "
            f"{np.shape(y)}"
        )
    if isinstance(y, pd.Series) and may_be_misaligned(y.index, frame.index):
        raise StudyError(
            "X and y have different indexes; pass y.loc[X.index] to match rows by index, or "
            "y.to_numpy() to match them by position"
        )
    y = pd.Series(y).set_axis(frame.index)
    name = y.name if isinstance(y.name, str) else "target"
    taken = distinct_names(frame.columns)
    if name in frame and frame[name].equals(y):
        return frame, name
    while name in taken:
        name += "_y"
    return frame.assign(**{name: y}), name


def is_reordered(one: pd.Index, other: pd.Index) -> bool:
    return not one.equals(other) and set(one) == set(other)


def may_be_misaligned(one: pd.Index, other: pd.Index) -> bool:
    """An index from 0 up may only mean that none was set."""
    are_both_set = not any(index.equals(pd.RangeIndex(len(index))) for index in (one, other))
    return is_reordered(one, other) or (are_both_set and not one.equals(other))
