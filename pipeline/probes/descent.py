"""The path of gradient descent towards the answer that a direct solver gives."""

import numpy as np
from pydantic import PositiveInt
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score

from pipeline.data.features import Encoding
from pipeline.data.fold import Fold
from pipeline.descent import Objective, descend, with_ones
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema

TABLE = Schema(
    "descent",
    (
        *SPLIT_AND_MODEL,
        "epoch",
        "listed",
        "rate",
        "diverged",
        "loss",
        "solver_loss",
        "loss_gap",
        "distance",
        "r2",
        "solver_r2",
        "r2_gap",
    ),
)
MAX_WORK = 2e10  # rows × features × epochs on a split; beyond it, fewer rows are used


class Descent(Probe):
    """Log loss at C = 1, or squared error; at the model's own rate, or else at a safe one."""

    model: str
    epochs: list[PositiveInt]  # those that the table lists
    tables = (TABLE,)

    def measure(self, context: Context) -> Frames:
        shared = {"epochs": self.epochs, "seed": context.settings.split.seed}
        cases = []
        for grid in context.grids:
            if grid.model.name == self.model:
                estimator = grid.model.candidate(grid.points[grid.best() or 0]).estimator
                cases.append((grid, shared | {"rate": getattr(estimator, "rate", None)}))
        return context.measure(TABLE, _path, cases)


def _path(fold: Fold, rate: float | None, epochs: list[int], seed: int) -> Rows:
    _, X, held_out = fold.encoded(Encoding(dense=True))
    most = int(MAX_WORK / X.shape[1] / max(epochs))
    rows = np.sort(np.random.default_rng(seed).permutation(len(X))[:most])
    X = X[rows]
    y = fold.y_train[rows]

    if fold.classes:
        solver = LogisticRegression(C=1.0, tol=1e-10, max_iter=10_000).fit(X, y)
        one_hot = (y[:, None] == solver.classes_).astype(float)
        Y = one_hot[:, 1:] if len(solver.classes_) == 2 else one_hot
        objective = Objective(with_ones(X), Y, "log", penalty=1 / len(X))
    else:
        solver = LinearRegression().fit(X, y)
        objective = Objective(with_ones(X), y[:, None], "squared")

    if rate is None:
        rate = _safe_rate(objective)
    optimum = np.vstack([np.atleast_2d(solver.coef_).T, solver.intercept_])
    marks = sorted({*epochs, *np.geomspace(1, max(epochs), 40).astype(int).tolist()})

    table = []
    for epoch, weights in zip(marks, descend(objective, rate, marks, seed), strict=True):
        loss = objective.value(weights)
        diverged = bool(np.isnan(weights).any())
        solver_loss = objective.value(optimum)
        row = {
            "epoch": epoch,
            "listed": epoch in epochs,
            "rate": rate,
            "diverged": diverged,
            "loss": loss,
            "solver_loss": solver_loss,
            "loss_gap": loss - solver_loss,
            "distance": np.linalg.norm(weights[:-1] - optimum[:-1]) / np.linalg.norm(optimum[:-1]),
        }
        if not fold.classes:
            predicted = with_ones(held_out) @ weights[:, 0]
            row["r2"] = np.nan if diverged else r2_score(fold.y_held_out, predicted)
            row["solver_r2"] = solver.score(held_out, fold.y_held_out)
            row["r2_gap"] = row["r2"] - row["solver_r2"]
        table.append(row)
    return table


def _safe_rate(objective: Objective) -> float:
    """One over a bound on the loss's curvature."""
    if objective.loss == "squared":
        steepest = 2.0
    elif objective.Y.shape[1] == 1:
        steepest = 1 / 4
    else:
        steepest = 1 / 2
    curvature = steepest * np.linalg.norm(objective.X, 2) ** 2 / len(objective.X)
    return float(1 / (curvature + objective.penalty))
