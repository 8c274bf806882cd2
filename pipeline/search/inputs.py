"""Which of a table's columns a model gets, and in what form."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from pipeline.config.settings import ModelSettings
from pipeline.config.types import GRAM
from pipeline.data.dataset import Dataset
from pipeline.data.own_columns import Form, Layout
from pipeline.data.table import RawTable, distinct_names
from pipeline.errors import StudyError, listing
from pipeline.search.models import Model


def dropped_columns(name: str, settings: ModelSettings, data: Dataset) -> tuple[str, ...]:
    setting = f"models.{name}.drop"
    header = RawTable(pd.DataFrame(columns=[*data.features, *data.left_out]), data.name)
    drop = tuple(dict.fromkeys(header.column(column, setting) for column in settings.drop))

    for column in drop:
        if column in data.left_out:
            raise StudyError(
                f"{setting}: no model sees {column!r}, as it is left out; data.keep=[{column}] "
                "would let the others"
            )
    if drop and len(drop) == len(data.columns):
        raise StudyError(f"{setting} leaves it no column")
    return drop


def layout_for(
    estimator: Any, grid: dict[str, list[Any]], data: Dataset, drop: tuple[str, ...]
) -> Layout:
    """A column that it may not see is absent, unless it would then fail or pick the wrong ones."""
    labels = data.own.columns.tolist()
    names = dict(zip(labels, distinct_names(labels), strict=True))
    hidden = [
        label for label in labels if names[label] in drop or names[label] not in data.features
    ]

    steps = [value for values in grid.values() for value in values if hasattr(value, "get_params")]
    wanted = [key for part in [estimator, *steps] for key in _selected(part)]
    form: Form = "array" if labels == list(range(len(labels))) else "frame"
    if len(labels) - len(hidden) == 1 and _takes_one_column(estimator):
        form = "series"
    elif form == "array" or not all(isinstance(key, str) for key in wanted):
        wanted = labels
    blanked = tuple(names[label] for label in hidden if label in wanted)
    return Layout(blanked, form, from_file=not data.is_frame, digest=_digest(data))


def _digest(data: Dataset) -> str:
    cells = pd.util.hash_pandas_object(data.own.astype("str")).to_numpy().tobytes()
    types = repr([(label, repr(dtype)) for label, dtype in data.own.dtypes.items()])
    return hashlib.sha256(cells + types.encode() + data.rows.tobytes()).hexdigest()


def _selected(estimator: Any) -> list[Any]:
    """The names and positions that its ColumnTransformers list."""
    parts = [estimator, *estimator.get_params().values()]
    lists = [
        columns
        for part in parts
        if isinstance(part, ColumnTransformer)
        for _, _, columns in part.transformers
        if not callable(columns)
    ]
    return [key for columns in lists for key in np.ravel(np.array(columns, dtype=object))]


def _takes_one_column(estimator: Any) -> bool:
    """As a Pipeline does that starts with a vectoriser for text."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[0][1]
    return hasattr(estimator, "__sklearn_tags__") and not get_tags(estimator).input_tags.two_d_array


def takes_a_gram(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise


def check_inputs(model: Model, data: Dataset) -> None:
    name = model.name
    grid = model.settings.grid
    is_precomputed = takes_a_gram(model.estimator)
    if is_precomputed and GRAM not in grid:
        raise StudyError(f"{name} needs kernel matrices: models.{name}.grid.gram=[a.npy,b.npy]")
    if GRAM in grid and not is_precomputed:
        raise StudyError(f"models.{name}.grid.gram needs an estimator whose kernel is precomputed")
    if GRAM in grid and (model.drop or "pca" in grid):
        raise StudyError(f"{name} sees only its kernel matrix, so it takes neither drop nor pca")
    if model.layout and "pca" in grid and model.is_encoding_parameter("pca"):
        raise StudyError(f"{name} gets the table's own columns, so put PCA into its Pipeline")
    if not (data.columns or is_precomputed or model.is_blind or model.is_derived):
        left_out = f"; left out: {listing(data.left_out)}" if data.left_out else ""
        raise StudyError(f"{name} needs features, and {data.name} has none{left_out}")
