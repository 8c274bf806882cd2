"""The fall in the winner's test score when one input column is shuffled, on every split."""

import math
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from sklearn.base import clone

from pipeline.data.columns import NUMERIC_KINDS
from pipeline.data.fold import Fold
from pipeline.data.table import distinct_names
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions, predictions_of
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema
from pipeline.search.tuned import Tuned

# A numeric column's partial dependence is measured at these quantiles of its test values.
QUANTILES = np.linspace(0.05, 0.95, 10)
PARTIAL_DEPENDENCE = tuple(f"partial_dependence_{index}" for index in range(len(QUANTILES)))
PARTIAL_DEPENDENCE_ROWS = 100  # test rows that it is averaged over, in all splits together
# `trend` is the correlation of a number with the prediction, or with the score of the class
# `toward`. For a category, `highest` is the value that raises that most.
TABLE = Schema(
    "importance",
    (
        *SPLIT_AND_MODEL,
        *("column", "fall", "fall_std", "trend", "highest", "toward"),
        *PARTIAL_DEPENDENCE,
    ),
    text=("column", "highest", "toward"),
)
WIDE = 200  # columns
LEADING = 50  # of a wide table's columns, only so many are shuffled again
BATCH_ROWS = 4000
BATCH_CELLS = 4_000_000  # of shuffled copies that are predicted at once


class Importance(Probe):
    shuffles: PositiveInt  # in all, but at least one on each split
    rows: PositiveInt  # at most so many of a split's test rows are used
    tables = (TABLE,)

    def measure(self, context: Context) -> Frames:
        shared = {
            "metric": context.metric,
            "shuffles": math.ceil(self.shuffles / len(context.advised)),
            "rows": self.rows,
            "dependence_row_count": math.ceil(PARTIAL_DEPENDENCE_ROWS / len(context.advised)),
        }
        seed = context.settings.split.seed
        cases = [
            (each.grid, shared | {"tuned": each.tuned, "seed": [seed, each.grid.split.repeat]})
            for each in context.advised
            if each.tuned and context.data.columns and not each.grid.model.grams
        ]
        return context.measure(TABLE, _falls, cases)


class _Shuffler:
    """A tuned model as fitted on a fold, which answers for shuffled copies of some test rows."""

    def __init__(self, fold: Fold, tuned: Tuned, chosen: np.ndarray) -> None:
        self.tuned = tuned
        self.n_classes = fold.n_classes
        self.parts = []
        self.width = 1
        for member in tuned.members:
            candidate = member.candidate
            sample = fold.at_most(candidate.max_rows)
            encoder, X, _ = sample.encoded(candidate.encoding)
            estimator = clone(candidate.estimator).fit(X.copy(), sample.y_train)
            frame = fold.inputs(candidate.encoding)[1].iloc[chosen]
            self.parts.append((encoder, estimator, frame))
            self.width = max(self.width, frame.shape[1], *X.shape[1:])

    @property
    def names(self) -> set[str]:
        return {column.name for encoder, _, _ in self.parts for column in encoder.columns}

    def get_batch_size(self, row_count: int) -> int:
        """Return how many copies of `row_count` rows to predict in one call."""
        return max(min(BATCH_ROWS, BATCH_CELLS // self.width) // row_count, 1)

    def said(self, names: list[str], orders: np.ndarray) -> Predictions:
        """With a candidate for each copy, in which one column has that order.

        The copies hold the first `orders.shape[1]` rows.
        """
        own = []
        for encoder, estimator, frame in self.parts:
            X = encoder.transform(_copies(frame, names, orders))
            own.append(predictions_of(estimator, X, self.n_classes))
        by_copy = {
            part: values.reshape(*orders.shape, *values.shape[2:])
            for part, values in vars(self.tuned.predictions(own)).items()
            if values is not None
        }
        return Predictions(**by_copy)


def _falls(
    fold: Fold,
    tuned: Tuned,
    metric: Metric,
    shuffles: int,
    rows: int,
    dependence_row_count: int,
    seed: list[int],
) -> Rows:
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(fold.y_held_out))[:rows]
    y = fold.y_held_out[chosen]
    model = _Shuffler(fold, tuned, chosen)
    unshuffled = model.said([""], np.arange(len(y))[None])
    whole = metric.test_score(y, unshuffled, fold.n_classes)
    kinds = {column.name: column.kind for column in fold.columns}
    size = model.get_batch_size(len(y))

    def measured(names: list[str], times: int) -> dict[str, dict[str, Any]]:
        each = [name for name in names for _ in range(times)]
        orders = np.array([rng.permutation(len(y)) for _ in each])
        falls = []
        changes = []
        for start in range(0, len(each), size):
            said = model.said(each[start : start + size], orders[start : start + size])
            falls += list(whole - metric.score(y, said, fold.n_classes))
            changes += list(_outputs(said) - _outputs(unshuffled))

        found = {}
        for k, name in enumerate(names):
            own = slice(k * times, (k + 1) * times)
            cells = fold.held_out[name].to_numpy()[chosen]
            found[name] = {
                "fall": np.mean(falls[own]),
                "fall_std": np.std(falls[own]),
                **_direction(kinds[name], cells, orders[own], np.array(changes[own]), fold.classes),
            }
        return found

    names = [name for name in kinds if name in model.names]
    found = {}
    if len(names) > WIDE and shuffles > 1:
        found = {name: row | {"fall_std": np.nan} for name, row in measured(names, 1).items()}
        # These start afresh, or the luck that made them lead would count.
        names = sorted(names, key=lambda name: -found[name]["fall"])[:LEADING]
    found |= measured(names, shuffles)

    columns = {
        name: fold.held_out[name].to_numpy(float)[chosen]
        for name in names
        if kinds[name] in NUMERIC_KINDS
    }
    for name, outputs in _predict_at_quantiles(model, columns, dependence_row_count).items():
        class_index = fold.classes.index(str(found[name]["toward"])) if fold.classes else 0
        found[name] |= dict(zip(PARTIAL_DEPENDENCE, outputs[:, class_index], strict=True))
    return [{"column": name} | row for name, row in found.items()]


def _predict_at_quantiles(
    model: _Shuffler, columns: dict[str, np.ndarray], row_count: int
) -> dict[str, np.ndarray]:
    """Compute each column's partial dependence, of shape (quantiles, classes or 1).

    Every quantile is applied to the same `row_count` rows, so a monotonic model gives an exactly
    monotonic curve. `columns` holds the test values; those that are all missing are skipped.
    """
    columns = {name: values for name, values in columns.items() if np.isfinite(values).any()}
    if not columns:
        return {}
    row_count = min(row_count, *map(len, columns.values()))
    names = [name for name in columns for _ in QUANTILES]
    source_rows = np.concatenate([_find_quantile_rows(values) for values in columns.values()])
    orders = np.repeat(source_rows[:, None], row_count, axis=1)

    batch_size = model.get_batch_size(row_count)
    means = []
    for start in range(0, len(names), batch_size):
        batch = slice(start, start + batch_size)
        means += list(_outputs(model.said(names[batch], orders[batch])).mean(axis=1))
    return dict(zip(columns, np.split(np.array(means), len(columns)), strict=True))


def _find_quantile_rows(values: np.ndarray) -> np.ndarray:
    """Return the index of the row at each of QUANTILES, ignoring missing values."""
    order = np.argsort(values)[: np.isfinite(values).sum()]
    rows = order[np.round(QUANTILES * (len(order) - 1)).astype(int)]
    if values[rows[0]] == values[rows[-1]]:  # a rare indicator varies only outside QUANTILES
        rows[[0, -1]] = order[[0, -1]]
    return rows


def _outputs(said: Predictions) -> np.ndarray:
    """Of shape (copies, rows, classes or 1)."""
    return said.predicted[..., None] if said.scores is None else said.scores


def _direction(
    kind: str, cells: np.ndarray, orders: np.ndarray, changes: np.ndarray, classes: list[str] | None
) -> dict[str, Any]:
    """From how each row's output changes when it gets another row's value."""
    toward = 1 if classes and len(classes) == 2 else int(changes.std(axis=(0, 1)).argmax())
    change = changes[..., toward].ravel()
    found: dict[str, Any] = {"toward": classes[toward] if classes else None}
    if kind in NUMERIC_KINDS:
        ranks = pd.Series(cells, dtype=float).rank(pct=True).fillna(0.5).to_numpy()
        steps = (ranks[orders] - ranks).ravel()
        lengths = np.linalg.norm(steps) * np.linalg.norm(change)
        found["trend"] = steps @ change / lengths if lengths else np.nan
    elif kind == "category" and change.any():
        by_value = pd.Series(change).groupby(cells[orders].ravel())
        found["highest"] = (by_value.sum() / np.sqrt(by_value.size())).idxmax()
    return found


def _copies(frame: pd.DataFrame, names: list[str], orders: np.ndarray) -> pd.DataFrame:
    """One below the other, each with the named column in its order."""
    unshuffled = np.tile(np.arange(orders.shape[1]), len(names))
    copies = frame.take(unshuffled).reset_index(drop=True)
    owners = np.repeat(names, orders.shape[1])
    for place, name in enumerate(distinct_names(frame.columns)):
        if name in names:
            order = np.where(owners == name, orders.ravel(), unshuffled)
            copies.isetitem(place, frame.iloc[:, place].take(order).reset_index(drop=True))
    return copies
