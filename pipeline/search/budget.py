"""Planning repeats, grids and rows from the table's shape, so that the answer takes minutes.

The clock plays no part, so the same table always gets the same plan.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pipeline.config.settings import Settings
from pipeline.data.columns import Column
from pipeline.data.dataset import Dataset
from pipeline.data.features import encoded_width
from pipeline.facts.notes import Note, ScaledDown
from pipeline.protocols import LARGE_TABLE_ROWS, find_protocols, repeats_per_round
from pipeline.search.models import Model
from pipeline.svm.nested import kernels_in

# Seconds on one core, by the table's rows.
BUDGET_ROWS = (1000, 4000, 32_000, 100_000)
BUDGET_SECONDS = (9, 22, 110, 420)
MOST_ROWS = 200_000
MOST_CELLS = 12_000_000  # a larger table is sampled
WHOLE_ROUND = 5  # splits, which test every row once at the default test_size
SOME_REPEATS = 3
MOST_KERNEL_ROWS = 8000  # for their memory
MIN_TRAINING_ROWS = 2000  # no model is trained on a smaller sample to save time
MIN_SAMPLE_ROWS = 500  # of a table with over MOST_CELLS
# A model keeps its rows unless a sample could save these shares of its own and of the total time.
MIN_MODEL_SAVING = 0.5
MIN_TOTAL_SAVING = 0.2
WORDS_IN_A_TEXT = 15
FEWER = 0.8  # rows, at each step


@dataclass
class Budget:
    repeats: int
    models: list[Model]
    notes: list[Note]


def affordable_rows(data: Dataset) -> int:
    width = encoded_width([c for c in data.columns if c.kind != "text"], data.features, "scaled")
    return min(MOST_ROWS, max(MOST_CELLS // max(width, 1), MIN_SAMPLE_ROWS))


class Timing:
    """Roughly how long models take on this data. One without a `cost` counts for nothing."""

    def __init__(self, settings: Settings, data: Dataset) -> None:
        protocols = find_protocols(data, settings.split)
        self.rotates = all(protocol.rotates for protocol in protocols)
        self.shares_fits = settings.split.folds_are_test_sets and self.rotates
        self.settings = settings
        self.n_classes = data.n_classes
        given_test = 0 if data.is_test is None else data.is_test.sum()
        self.rows = len(data.y) - int(given_test or round(len(data.y) * settings.split.test_size))
        styles = {model.features for model in settings.models.values()}
        self._widths = {s: encoded_width(data.columns, data.features, s) for s in styles}
        some = data.features.iloc[:: max(len(data.y) // 1000, 1)]
        self._entries = sum(_entries(column, some[column.name]) for column in data.columns)

    def seconds(self, model: Model, splits: int = 1) -> float:
        """For the search and the final fit of so many splits."""
        cost = model.settings.cost
        if cost is None:
            return 0.0

        folds = self.settings.split.folds
        width = self._widths[model.settings.features]
        per_row = cost.cell * width + cost.entry * self._entries

        def one_path(rows: int) -> float:
            return cost.fit + cost.column * width + per_row * rows + cost.pair * rows**2

        points = math.prod(map(len, model.grid.values()))
        if self.settings.search.method == "random":
            points = min(points, self.settings.search.budget)
        paths = max(points / len(model.path_values), 1)
        on_a_fold = one_path(model.rows_of(self.rows * (folds - 1) // folds))
        times = self.n_classes if cost.for_each_class and self.n_classes > 2 else 1
        if axis := cost.for_each:
            times *= max(model.grid.get(axis) or [model.parameters.get(axis, 1)])

        fits = splits * folds
        if self.shares_fits:  # any two splits of a round have one in common
            rounds, rest = divmod(splits, folds + 1)
            fits -= rounds * math.comb(folds + 1, 2) + math.comb(rest, 2)
        return times * (fits * paths * on_a_fold + splits * one_path(model.rows_of(self.rows)))


def _entries(column: Column, cells: pd.Series) -> float:
    """In an average row, how many of the column's encoded values are not the commonest."""
    if column.kind == "text":
        return WORDS_IN_A_TEXT
    return 1 - np.bincount(cells.array.factorize(use_na_sentinel=False)[0]).max() / len(cells)


def plan_budget(
    settings: Settings, data: Dataset, models: list[Model], most_repeats: int
) -> Budget:
    """As many repeats as fit, with quick grids and then fewer rows where those are needed.

    The plan is made for the models' default effort. The axes and `max_rows` that the user has
    changed then take their place in it, so that they weaken no other model. Set repeats stay too.
    """
    timing = Timing(settings, data)
    seconds = float(np.interp(len(data.y), BUDGET_ROWS, BUDGET_SECONDS))
    seconds /= len(settings.split.protocols)
    whole = [_with_default_effort(m) for m in models if m.settings.cost]
    whole = [_with_rows(m, MOST_KERNEL_ROWS, timing) if m.has_kernel else m for m in whole]
    quick = list(map(_quick, whole))

    full_round = max(repeats_per_round(settings.split.test_size), WHOLE_ROUND)
    if not settings.split.repeats and timing.rotates:
        most_repeats = max(most_repeats, full_round)
    min_repeats = full_round if len(data.y) <= LARGE_TABLE_ROWS else 1
    steps = (2 * full_round, full_round, SOME_REPEATS, 1)
    choices = [most_repeats, *(step for step in steps if min_repeats <= step < most_repeats)]

    def plans() -> Iterator[tuple[int, list[Model]]]:
        """From the most thorough to the quickest."""
        for repeats in choices:
            if timing.rows <= MOST_KERNEL_ROWS:  # beyond, a large C takes far too long
                yield repeats, whole
            # One round tests every row, so a second is not worth a lesser search.
            if repeats <= full_round or repeats == choices[-1]:
                for sampled in _reduce_training_rows(quick, timing, kernels_only=True):
                    yield repeats, sampled
        for fewer in _reduce_training_rows(sampled, timing, kernels_only=False):
            yield choices[-1], fewer

    for repeats, chosen in plans():
        if sum(timing.seconds(model, repeats) for model in chosen) <= seconds:
            break

    repeats = settings.split.repeats or repeats
    planned = {model.name: model for model in chosen}
    after = [_with_own_effort(model, planned.get(model.name, model)) for model in models]
    return Budget(repeats, after, _notes(models, after, repeats, most_repeats, timing.rows))


def _reduce_training_rows(
    models: list[Model], timing: Timing, kernels_only: bool
) -> Iterator[list[Model]]:
    """Yield `models`, and then again with fewer rows for the model that this speeds up most.

    Part of a model's time does not depend on its rows, so the budget may be out of reach. The
    sequence therefore ends once no sample is worth its loss of rows.
    """

    def compute_saving(model: Model) -> float:
        return timing.seconds(model) - timing.seconds(_with_rows(model, MIN_TRAINING_ROWS, timing))

    def is_worth_sampling(model: Model, total_seconds: float) -> bool:
        if kernels_only:
            return model.has_kernel and compute_saving(model) > 0
        min_saving = max(MIN_MODEL_SAVING * timing.seconds(model), MIN_TOTAL_SAVING * total_seconds)
        return compute_saving(model) > min_saving

    while True:
        yield models
        total_seconds = sum(map(timing.seconds, models))
        candidates = [model for model in models if is_worth_sampling(model, total_seconds)]
        if not candidates:
            return

        slowest = max(candidates, key=compute_saving)
        rows = max(_round(FEWER * slowest.rows_of(timing.rows)), MIN_TRAINING_ROWS)
        # A model and its copies are only comparable on the same rows.
        lineage = _lineage(slowest)
        models = [_with_rows(m, rows, timing) if _lineage(m) == lineage else m for m in models]


def _lineage(model: Model) -> tuple[Any, ...]:
    """What a model shares with its copies, whatever their columns, parameters and axes."""
    kernels = [type(kernel) for kernel in kernels_in(model.estimator)]
    return model.settings.default_grid, model.settings.cost, kernels


def _round(rows: float) -> int:
    return int(float(f"{rows:.2g}"))


def _changed_axes(model: Model) -> dict[str, list[Any]]:
    default = model.settings.default_grid
    return {
        axis: values for axis, values in model.settings.grid.items() if values != default.get(axis)
    }


def _with_default_effort(model: Model) -> Model:
    default = model.settings.default_grid
    restored = {axis: default[axis] for axis in _changed_axes(model) if axis in default}
    return _with(model, grid=model.settings.grid | restored, max_rows=None)


def _with_own_effort(model: Model, planned: Model) -> Model:
    grid = planned.settings.grid | _changed_axes(model)
    return _with(model, grid=grid, max_rows=model.settings.max_rows or planned.settings.max_rows)


def _quick(model: Model) -> Model:
    quick = model.settings.quick_grid
    grid = {axis: quick.get(axis, values) for axis, values in model.settings.grid.items()}
    return _with(model, grid=grid)


def _with_rows(model: Model, rows: int, timing: Timing) -> Model:
    return model if rows >= model.rows_of(timing.rows) else _with(model, max_rows=rows)


def _with(model: Model, **changes: Any) -> Model:
    return replace(model, settings=model.settings.model_copy(update=changes))


def _notes(
    before: list[Model], after: list[Model], repeats: int, most_repeats: int, rows: int
) -> list[Note]:
    pairs = list(zip(before, after, strict=True))
    smaller_grids = [new.label for old, new in pairs if old.grid != new.grid]
    fewer_rows = [
        (new.label, new.rows_of(rows))
        for old, new in pairs
        if old.settings.max_rows != new.settings.max_rows
    ]
    if repeats >= most_repeats and not (smaller_grids or fewer_rows):
        return []
    note = ScaledDown(
        repeats=repeats,
        usual_repeats=most_repeats,
        smaller_grids=smaller_grids,
        fewer_rows=fewer_rows,
        training_rows=rows,
    )
    return [note]
