"""Each model as its split's training rows have tuned it, tested once on the test rows."""

from dataclasses import dataclass

import numpy as np

from pipeline.data.dataset import Dataset
from pipeline.errors import ModelError
from pipeline.fitted.blend import Blend
from pipeline.fitted.rule import Rule
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions
from pipeline.predictor import Predictor
from pipeline.protocols import Split
from pipeline.search.grid import GridScores
from pipeline.search.last_value import last_value_predictor, previous_targets
from pipeline.search.models import Model
from pipeline.search.refits import Refit, Request, held_out_of, refit
from pipeline.search.tuned import HeldOut, Tuned, blend_fold_scores, blended, single
from pipeline.work.runner import Runner

REFITS = "the refits"


@dataclass
class Outcome:
    """A grid point's test: a model's best, or its best at one value of its breakdown's axis."""

    grid: GridScores
    point: int
    tuned: Tuned | None  # None for `last_value`, which has nothing to tune
    test: Refit  # with the fitted model, on the first split
    flattery: float = 0.0  # what choosing the point has added to its CV score
    is_best: bool = True


def evaluate(
    data: Dataset, grids: list[GridScores], models: list[Model], metric: Metric, runner: Runner
) -> list[Outcome]:
    """By split, and within a split in the order of `models`."""
    best = [(grid, point) for grid in grids if (point := grid.best()) is not None]
    if grids and not best:
        problems = (grid.problems[0] for grid in grids if grid.problems)
        reason = next(problems, f"{metric.name} is NaN")
        raise ModelError(f"no model has a grid point that converged and has a score: {reason}")

    breakdowns = [(grid, point) for grid in grids for point in _breakdown_points(grid)]
    chosen = [*best, *breakdowns]
    requests = [
        Request(
            grid.model.candidate(grid.points[point]),
            grid.split.train,
            grid.split.test,
            keep=k < len(best) and grid.split.repeat == 0,
        )
        for k, (grid, point) in enumerate(chosen)
    ]
    refits = refit(data, requests, runner, REFITS)
    held_out: list[HeldOut | None] = [None] * len(chosen)
    if needs_held_out(data, models):
        held_out = list(held_out_of(data, chosen, runner, REFITS))

    outcomes = []
    for k, (grid, point) in enumerate(chosen):
        rule = rule_for(data, grid.split.train)
        tuned = single(grid.model, requests[k].candidate, rule, metric, held_out[k])
        test = _combined(tuned, [refits[k]], data, grid.split)
        outcomes.append(Outcome(grid, point, tuned, test, grid.flattery(), k < len(best)))

    splits = {id(grid.split): grid.split for grid in grids}
    for split in splits.values():
        own = [k for k, (grid, _) in enumerate(best) if grid.split is split]
        parts = [(held_out[k], refits[k], outcomes[k].flattery) for k in own]
        for model in models:
            if isinstance(model.estimator, Blend):
                outcomes += _blend(model, split, parts, data, metric)
    outcomes += _last_values(models, list(splits.values()), data, metric)

    places = {key: k for k, key in enumerate([*splits, *(model.name for model in models)])}
    return sorted(outcomes, key=lambda o: (places[id(o.grid.split)], places[o.grid.model.name]))


def needs_held_out(data: Dataset, models: list[Model]) -> bool:
    return data.costs is not None or any(isinstance(model.estimator, Blend) for model in models)


def rule_for(data: Dataset, rows: np.ndarray) -> Rule:
    return Rule.of(data.y[rows], data.n_classes, data.costs)


def _breakdown_points(grid: GridScores) -> list[int]:
    axis = grid.model.settings.breakdown
    if not axis or len(grid.model.grid[axis]) == 1:
        return []
    points = [grid.best(**{axis: value}) for value in grid.model.grid[axis]]
    return [point for point in points if point is not None]


def _combined(tuned: Tuned, members: list[Refit], data: Dataset, split: Split) -> Refit:
    predictor: Predictor | None = None
    if fitted := [member.predictor for member in members if member.predictor]:
        predictor = tuned.predictor(fitted, data, split.train)
    return Refit(
        tuned.predictions([member.predictions for member in members]),
        converged=all(member.converged for member in members),
        fit_seconds=sum(member.fit_seconds for member in members),
        predict_seconds=sum(member.predict_seconds for member in members),
        predictor=predictor,
    )


def _blend(
    model: Model,
    split: Split,
    parts: list[tuple[HeldOut | None, Refit, float]],
    data: Dataset,
    metric: Metric,
) -> list[Outcome]:
    """`parts` has each searched model's held-out predictions, its test and its flattery."""
    held_out = [each for each, _, _ in parts if each and each.model.can_be_blended]
    if not held_out:
        return []
    tests = {each.model.name: test for each, test, _ in parts if each}
    flatteries = {each.model.name: flattery for each, _, flattery in parts if each}

    rule = rule_for(data, split.train)
    tuned = blended(held_out, rule)
    test = _combined(tuned, [tests[member.name] for member in tuned.members], data, split)
    grid = GridScores.of_one(
        model, split, blend_fold_scores(held_out, rule, metric, data.n_classes)
    )
    flattery = sum(member.weight * flatteries[member.name] for member in tuned.members)
    return [Outcome(grid, 0, tuned, test, flattery)]


def _last_values(
    models: list[Model], splits: list[Split], data: Dataset, metric: Metric
) -> list[Outcome]:
    outcomes = []
    for model in (model for model in models if model.is_yardstick):
        previous: Predictions = previous_targets(data)
        for split in splits:
            scores = [
                metric.score(data.y[rows], previous.rows(rows), data.n_classes)[0]
                for _, rows in split.folds
            ]
            predictor = None
            if split.repeat == 0:
                predictor = last_value_predictor(data, split.train)
                predictor.labels = data.labels
            test = Refit(previous.rows(split.test), True, 0.0, 0.0, predictor)
            outcomes.append(
                Outcome(GridScores.of_one(model, split, np.array(scores)), 0, None, test)
            )
    return outcomes
