"""Models that come from Python, as names or objects, in the form of the config."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from pipeline.config.copies import Config
from pipeline.config.types import GRAM
from pipeline.errors import StudyError


def described(models: Any) -> Config:
    """By name, from a dict or a list of config names, estimators and (estimator, grid) pairs."""
    if isinstance(models, Mapping):
        pairs = [(str(name), model) for name, model in models.items()]
    else:
        is_one = isinstance(models, str) or _is_pair(models) or hasattr(models, "fit")
        pairs = [(_name_of(model), model) for model in ([models] if is_one else models)]
    result: Config = {}
    for label, model in pairs:
        name = stem = re.sub(r"[^\w-]+", "_", label).strip("_-") or "model"
        while name in result:
            name = f"{stem}_{sum(other.startswith(stem) for other in result) + 1}"
        if isinstance(model, str):
            result[name] = {"like": model} | ({} if label == model else {"label": label})
        else:
            result[name] = _of_object(name, model) | {"label": label}
    if not result:
        raise StudyError("models is empty; give it at least one")
    return result


def _is_pair(model: Any) -> bool:
    return isinstance(model, tuple) and len(model) == 2 and isinstance(model[1], Mapping | list)


def _name_of(model: Any) -> str:
    model = model[0] if _is_pair(model) else model
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    return model if isinstance(model, str) else type(model).__name__


def _of_object(name: str, model: Any) -> Config:
    estimator, grid = model if _is_pair(model) else (model, {})
    if isinstance(grid, list) and len(grid) == 1:
        (grid,) = grid
    if not isinstance(grid, Mapping):
        raise StudyError(f"{name} has a list of grids; give each as a model of its own")
    grid = {axis: _values(name, axis, values) for axis, values in grid.items()}
    if isinstance(estimator, str):
        return {"like": estimator, "grid": grid}
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise StudyError(
            f"{name} must be a model's name, a scikit-learn estimator such as SVC(), or a pair of "
            "one and its grid"
        )
    parts = [estimator, *estimator.get_params().values()]
    return {
        "estimator": {"given": " ".join(repr(estimator).split())},
        "given": estimator,
        "features": "raw" if any(isinstance(part, Pipeline) for part in parts) else "scaled",
        "grid": grid,
    }


def _values(name: str, axis: str, values: Any) -> Any:
    if hasattr(values, "rvs"):
        raise StudyError(
            f"{name}: list the values of {axis}; search.method=random draws between their ends "
            f"if you set models.{name}.log_uniform=[{axis}]"
        )
    if axis == GRAM:  # matrices, perhaps by name
        return values
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        values = [values]
    return [value.item() if isinstance(value, np.generic) else value for value in values]
