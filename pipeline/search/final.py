"""The models to take away. Nothing here bears on a test score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pipeline.config.settings import Settings
from pipeline.config.types import cell
from pipeline.data.dataset import Dataset
from pipeline.fitted.blend import without_light
from pipeline.fitted.calibration import Temperature
from pipeline.metrics import Metric
from pipeline.predictor import Predictor
from pipeline.search.evaluate import Outcome, needs_held_out, rule_for
from pipeline.search.grid import GridScores, search
from pipeline.search.prediction_intervals import fit_prediction_intervals
from pipeline.search.refits import Request, held_out_of, refit
from pipeline.search.tuned import HeldOut, single, with_weights
from pipeline.work.runner import Runner

FINAL = "the winner"


@dataclass
class Final:
    predictor: Predictor
    point: dict[str, str]  # or for a blend, its members' weights
    rows: int
    converged: bool
    tables: dict[str, pd.DataFrame]


def first_split_models(data: Dataset, outcomes: list[Outcome]) -> dict[tuple[str, str], Predictor]:
    """By protocol and model. What they lack, they learn from their test rows."""
    predictors = {}
    for outcome in outcomes:
        predictor = outcome.test.predictor
        if predictor is None:
            continue
        split = outcome.grid.split
        name = outcome.grid.model.name
        if not data.classes:
            model_outcomes = outcomes_of(outcomes, split.protocol, name)
            predictor.ranges = fit_prediction_intervals(data, model_outcomes, split.train)
        elif not hasattr(predictor, "predict_proba"):
            scores = np.asarray(outcome.test.predictions.scores)[0]
            predictor.calibration = Temperature.fit(scores, data.y[split.test])
        predictors[split.protocol, name] = predictor
    return predictors


def outcomes_of(outcomes: list[Outcome], protocol: str, model: str) -> list[Outcome]:
    return [
        each
        for each in outcomes
        if each.is_best and (each.grid.split.protocol, each.grid.model.name) == (protocol, model)
    ]


def fit_final(
    data: Dataset,
    own: list[Outcome],
    grids: list[GridScores],
    settings: Settings,
    metric: Metric,
    runner: Runner,
) -> Final:
    """The winner on all rows. `own` are its outcomes, and `grids` all those of its protocol."""
    model = own[0].grid.model
    weights = mean_weights(own)
    lacks_probabilities = bool(data.classes) and not model.has_probabilities
    is_calibrated = needs_held_out(data, [model]) or lacks_probabilities
    chosen = [
        _on_all_rows(data, own_grids, settings, metric, runner)
        if is_calibrated or len(own_grids[0].points) > 1
        else (own_grids[0], 0)
        for own_grids in ([g for g in grids if g.model.name == name] for name in weights.index)
    ]
    rows = data.known_rows
    rule = rule_for(data, rows)
    held_out = held_out_of(data, chosen, runner, FINAL) if is_calibrated else []

    if model.is_derived:
        tuned = with_weights([each.member() for each in held_out], weights.to_numpy(), rule)
        point = {name: f"{weight:.2f}" for name, weight in weights.items()}
    else:
        ((grid, best),) = chosen
        candidate = model.candidate(grid.points[best])
        tuned = single(model, candidate, rule, metric, next(iter(held_out), None))
        point = {axis: cell(value) for axis, value in grid.points[best].items()}

    requests = [Request(member.candidate, rows, rows[:1], keep=True) for member in tuned.members]
    fits = refit(data, requests, runner, FINAL)
    predictor = tuned.predictor([fit.predictor for fit in fits if fit.predictor], data, rows)
    tables = {}
    if not data.classes:
        predictor.ranges = fit_prediction_intervals(data, own, rows)
    elif not hasattr(predictor, "predict_proba") and held_out:
        predictor.calibration = Temperature.fit(held_out[0].outputs, held_out[0].truth)
        tables["probabilities"] = _cross_fitted(data, chosen[0][0], held_out[0])
    converged = all(fit.converged for fit in fits)
    return Final(predictor, point, model.rows_of(len(rows)), converged, tables)


def mean_weights(own: list[Outcome]) -> pd.Series:
    """Of each member over the splits, which is steadier than any one split's."""
    by_split = [{m.name: m.weight for m in each.tuned.members} for each in own if each.tuned]
    means = pd.DataFrame(by_split).fillna(0.0).mean()
    weights = pd.Series(without_light(means.to_numpy()), means.index)
    return weights[weights > 0].sort_values(ascending=False, kind="stable")


def _on_all_rows(
    data: Dataset, grids: list[GridScores], settings: Settings, metric: Metric, runner: Runner
) -> tuple[GridScores, int]:
    """A model's grid and its best point, by the folds of every split that tried the same points.

    The first split's test rows become one more fold, so the folds keep to any protocol's rules.
    It is fitted only if no other split has a fold of those rows.
    """
    known = next(grid for grid in grids if grid.best() is not None)
    split = known.split
    alike = [each for each in grids if each.points == known.points]
    if not any(_folds_of_rows(alike, split.test)):
        on_test_rows = replace(split, folds=[(split.train, split.test)])
        keep = any(path.job.keeps_predictions for path in known.paths)
        seed = settings.split.seed
        alike += search(
            data, [on_test_rows], [known.model], settings.search, metric, seed, runner, FINAL, keep
        )
    grid = known.with_fold_of(*next(_folds_of_rows(alike, split.test)))

    pooled = replace(
        grid,
        fold_scores=np.hstack([each.fold_scores for each in alike]),
        converged=np.all([each.converged for each in alike], axis=0),
    )
    for choosing in (pooled, grid):
        if (best := choosing.best()) is not None:
            return grid, best
    return known, known.best() or 0


def _folds_of_rows(grids: list[GridScores], rows: np.ndarray) -> Iterator[tuple[GridScores, int]]:
    """Each grid with the number of a fold that holds out exactly these rows."""
    for grid in grids:
        for fold, (_, held_out) in enumerate(grid.split.folds):
            if np.array_equal(held_out, rows):
                yield grid, fold


def _cross_fitted(data: Dataset, grid: GridScores, held_out: HeldOut) -> pd.DataFrame:
    """To judge the calibration: each fold's probabilities, as the other folds calibrate them."""
    chances = []
    for fold in np.unique(held_out.folds):
        is_own = held_out.folds == fold
        others = Temperature.fit(held_out.outputs[~is_own], held_out.truth[~is_own])
        chances.append(others(held_out.outputs[is_own]))
    rows = np.concatenate([rows for _, rows in grid.split.folds])
    columns = {"row": data.rows[rows], "truth": data.labels_at(rows)}
    return pd.DataFrame(columns | {f"score_{k}": p for k, p in enumerate(np.vstack(chances).T)})
