"""Changes to a grid, that would help its model."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd

from pipeline.config.types import cell, is_number
from pipeline.facts.findings import GridChange
from pipeline.runs.folder import StudyRun
from pipeline.runs.tables import to_parameter_name

Side = Literal["smallest", "largest"]
SIDES: tuple[Side, ...] = ("largest", "smallest")
SCALES = ("C", "sigma", "alpha", "gamma")  # these pass through 1, unlike a count or a share
NEARLY_ALL = 0.95
FEWEST = 2  # one of something, or a degree of one, is another kind of model


def further_values(axis: str, values: list[Any], side: Side) -> list[Any]:
    """Up to two values that go on as the axis does. There are none past its natural end."""
    if len(values) < 2 or not all(map(is_number, values)):
        return []

    ordered = sorted(values, reverse=side == "smallest")
    inner, edge = ordered[-2:]
    steps = np.diff(ordered)
    if min(values) > 0 and not np.allclose(steps, steps[0], atol=0):
        further = [edge * (edge / inner) ** k for k in (1, 2)]
    else:
        further = [edge + (edge - inner) * k for k in (1, 2)]

    is_scale = axis.rpartition("__")[2] in SCALES  # a Pipeline puts its step in front
    if not is_scale and all(isinstance(value, int) for value in values):
        return [v for v in dict.fromkeys(map(round, further)) if v >= FEWEST and v not in values]
    if not is_scale and side == "largest" and 0.5 <= edge <= 1:  # a share
        return [(edge + 1) / 2] if edge < NEARLY_ALL else []
    return [float(f"{value:.6g}") for value in further if value > 0 and math.isfinite(value)]


def configured(run: StudyRun, model: str, axis: str) -> list[Any]:
    """The axis as it was set, which a random search only draws from."""
    recipe = run.info.models[model].recipe
    return recipe.grid.get(to_parameter_name(axis), []) if recipe else []


def is_drawn(run: StudyRun, model: str, axis: str) -> bool:
    """Whether a random search drew the axis, and so did not try it whole at each other setting."""
    if run.info.method != "random":
        return False
    grid = run.select("grid", protocol=run.main_protocol, model=model)
    others = [other for other in run.axes(model) if other != axis]
    tried = grid.groupby(["repeat", *others], dropna=False)[axis].nunique()
    return bool(tried.min() < len(set(map(cell, configured(run, model, axis)))))


def without(run: StudyRun, model: str, grid: pd.DataFrame, is_bad: pd.Series) -> GridChange | None:
    """The change that keeps the largest part of the grid in which no point is bad."""
    changes = []
    kept_share = {}
    for axis in run.axes(model):
        values = configured(run, model, axis)
        tried = pd.to_numeric(grid[axis], errors="coerce")
        if tried.notna().all() and all(map(is_number, values)) and is_bad.any():
            low = tried[is_bad].min()
            high = tried[is_bad].max()
            below = [v for v in values if v < low]
            above = [v for v in values if v > high]
            sound = max(below, above, key=len)
        else:
            bad = {cell(value) for value in grid[axis][is_bad]}
            sound = [v for v in values if cell(v).rpartition("/")[2] not in bad]

        if 0 < len(sound) < len(values):
            parameter = to_parameter_name(axis)
            kept_share[parameter] = len(sound) / len(values)
            changes.append(GridChange(model=model, axis=parameter, values=sound))
    return max(changes, key=lambda change: (kept_share[change.axis], change.axis), default=None)
