"""Predictions that come from Python, as a table like a file's."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from pipeline.config.settings import Settings
from pipeline.data.formats import values
from pipeline.data.frames import NAME, may_be_misaligned
from pipeline.data.table import RawTable
from pipeline.errors import StudyError

TRUTH = "the truth"
GROUPS = "groups"


def given_input(
    truth: Any, predictions: Any, groups: Any, settings: Settings
) -> list[Path] | RawTable:
    """It also tells the `settings` which column is which."""
    if predictions is None:
        if groups is not None:
            raise StudyError("groups goes with predictions; for a table, set data.group")
        return _on_its_own(truth)
    if not hasattr(predictions, "items"):
        raise StudyError('give the predictions by name, as in {"old": p_old, "new": p_new}')

    models = {" ".join(str(name).split()): said for name, said in predictions.items()}
    known = {TRUTH: truth, GROUPS: groups}
    known = {name: each for name, each in known.items() if each is not None}
    _check_aligned(known | models)
    columns = {name: _flat(name, each) for name, each in known.items()}
    for name, said in models.items():
        columns |= _columns(name, said, columns.get(TRUTH))

    settings.data.target = TRUTH if TRUTH in known else None
    settings.data.group = GROUPS if GROUPS in known else None
    settings.compare.models = settings.compare.models or list(models)
    return RawTable.of_frame(pd.DataFrame(columns), "the predictions")


def _on_its_own(given: Any) -> list[Path] | RawTable:
    if isinstance(given, pd.DataFrame | Mapping):
        frame = pd.DataFrame(given)
        has_names = frame.index.name or not pd.api.types.is_integer_dtype(frame.index)
        return RawTable.of_frame(frame.reset_index(drop=not has_names), NAME)
    paths = given if isinstance(given, list | tuple) else [given]
    paths = [getattr(each, "folder", each) for each in paths]
    if not (paths and all(isinstance(each, str | PathLike) for each in paths)):
        raise StudyError("pass the truth and the predictions, or else a table, files or runs")
    return [Path(each).expanduser() for each in paths]


def _check_aligned(given: dict[str, Any]) -> None:
    lengths = {name: len(each) if np.ndim(each) else 1 for name, each in given.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {count:,}" for name, count in lengths.items())
        raise StudyError(f"all must have the same number of rows, but {counts}")

    indexed = [(name, each.index) for name, each in given.items() if hasattr(each, "iloc")]
    for name, index in indexed[1:]:
        if may_be_misaligned(indexed[0][1], index):
            raise StudyError(
                f"{indexed[0][0]} and {name} have different indexes; match them with .loc, or by "
                "position with .to_numpy()"
            )


def _flat(name: str, given: Any) -> pd.Series:
    if np.ndim(given) == 1:
        return pd.Series(given if hasattr(given, "iloc") else np.asarray(given)).reset_index(
            drop=True
        )
    if np.shape(given)[1:] != (1,):
        raise StudyError(
            f"{name} must have one value for each row, not the shape {np.shape(given)}"
        )
    return pd.Series(np.asarray(given)[:, 0])


def _columns(name: str, said: Any, truth: pd.Series | None) -> dict[str, pd.Series]:
    if np.ndim(said) != 2 or np.shape(said)[1] == 1 or truth is None:
        return {name: _flat(name, said)}

    classes = sorted(truth.dropna().unique())
    is_by_class = isinstance(said, pd.DataFrame) and set(said.columns) == set(classes)
    numbers = np.asarray(said[classes] if is_by_class else said, float)
    if numbers.shape[1] != len(classes):
        raise StudyError(f"{name} has {numbers.shape[1]} columns, for {len(classes)} classes")
    if numbers.min() < 0 or numbers.max() > 1:  # logits
        numbers = softmax(numbers, axis=1)
    labels = values.as_text(pd.Series(classes), [])
    return {
        f"{name}: {label}": pd.Series(each) for label, each in zip(labels, numbers.T, strict=True)
    }
