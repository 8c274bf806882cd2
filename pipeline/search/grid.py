"""Every model's grid, scored on every split's folds."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.config.settings import SearchSettings
from pipeline.config.types import cell
from pipeline.data.dataset import Dataset
from pipeline.errors import ModelError
from pipeline.metrics import Metric
from pipeline.protocols import Split
from pipeline.runs.tables import to_column_name
from pipeline.search.folds import FoldWork, Scored
from pipeline.search.models import Model, Point
from pipeline.search.planning import Plan, make_plan
from pipeline.search.scoring import PathJob, PathScores, find_indefinite
from pipeline.work.runner import SEARCH, Batch, Runner


class OnPath(NamedTuple):
    """Where a grid point's results are."""

    job: PathJob
    position: int
    by_fold: list[PathScores]


def flattery_of(fold_scores: np.ndarray) -> float:
    """What choosing the best of many points adds to the CV score: each fold is scored again,
    at the point that the other folds choose."""
    scores = fold_scores[np.isfinite(fold_scores).all(axis=1)]
    if not scores.size:
        return 0.0
    totals = scores.sum(axis=1)
    picks = (totals[:, None] - scores).argmax(axis=0)
    return float(totals.max() / scores.shape[1] - scores[picks, range(len(picks))].mean())


@dataclass
class GridScores:
    """One model's grid on one split. Arrays have an entry for each point."""

    model: Model
    split: Split
    points: list[Point]
    fold_scores: np.ndarray  # (points, folds)
    converged: np.ndarray
    indefinite: np.ndarray
    problems: list[str]
    seconds: float  # on one core, whenever the work was done
    paths: list[OnPath]

    @classmethod
    def of_one(cls, model: Model, split: Split, fold_scores: np.ndarray) -> "GridScores":
        """For a model that is not searched."""
        yes = np.ones(1, bool)
        return cls(model, split, [{}], fold_scores[None], yes, ~yes, [], 0.0, [])

    def with_fold_of(self, other: "GridScores", fold: int) -> "GridScores":
        """With one more fold, of a grid that has the same points."""
        pairs = zip(self.paths, other.paths, strict=True)
        converged = [path.by_fold[fold].converged[path.position] for path in other.paths]
        return replace(
            self,
            split=replace(self.split, folds=[*self.split.folds, other.split.folds[fold]]),
            fold_scores=np.column_stack([self.fold_scores, other.fold_scores[:, fold]]),
            converged=self.converged & converged,
            paths=[own._replace(by_fold=[*own.by_fold, more.by_fold[fold]]) for own, more in pairs],
        )

    def flattery(self) -> float:
        return flattery_of(self.fold_scores[self.converged])

    def best(self, **fixed: object) -> int | None:
        """The point with the best mean score among those that converged, and of equals the
        simplest. A NaN never wins."""
        means = self.fold_scores.mean(axis=1)
        allowed = self.converged & np.isfinite(means)
        for axis, value in fixed.items():
            allowed &= np.array([point[axis] == value for point in self.points])
        if not allowed.any():
            return None
        tied = allowed & np.isclose(means, means[allowed].max(), rtol=1e-12, atol=0)
        return min(
            np.flatnonzero(tied).tolist(), key=lambda k: self.model.complexity(self.points[k])
        )

    def table(self) -> pd.DataFrame:
        where = {"protocol": self.split.protocol, "repeat": self.split.repeat}
        columns = where | {"model": [self.model.name] * len(self.points)}
        for axis in self.model.grid:
            columns[to_column_name(axis)] = [cell(point[axis]) for point in self.points]
        columns |= {f"fold_{k}": scores for k, scores in enumerate(self.fold_scores.T)}
        columns |= {
            "cv_mean": self.fold_scores.mean(axis=1),
            "cv_std": self.fold_scores.std(axis=1),
        }
        return pd.DataFrame(columns | {"converged": self.converged, "indefinite": self.indefinite})


def search(
    data: Dataset,
    splits: list[Split],
    models: list[Model],
    settings: SearchSettings,
    metric: Metric,
    seed: int,
    runner: Runner,
    activity: str = SEARCH,
    keep: bool = False,
) -> list[GridScores]:
    """With `keep`, the smaller grids keep their predictions for the folds."""
    models = [model for model in models if not model.is_derived]

    @cache
    def plan_for(draw: int) -> Plan:
        return make_plan(models, settings, metric, [seed, draw], runner.fingerprints, keep)

    work = FoldWork(data)
    searches = []
    for split in splits:
        plan = plan_for(split.repeat if settings.method == "random" else 0)
        folds = [work.add(fold, plan.paths) for fold in split.folds]
        kernels = Batch(find_indefinite, data, split.train, split.train[:1], plan.kernel_groups)
        searches.append(_SplitSearch(split, plan, folds, kernels))
    runner.run([*work.batches, *(each.kernels for each in searches)], activity)
    return [each.grid_of(model) for each in searches for model in models]


@dataclass
class _SplitSearch:
    split: Split
    plan: Plan
    folds: list[Scored]
    kernels: Batch

    def grid_of(self, model: Model) -> GridScores:
        """Gather the model's grid from the finished batches."""
        places = self.plan.places[model.name]
        by_fold = {key: [fold[key] for fold in self.folds] for key, _ in places}
        paths = [path for folds in by_fold.values() for path in folds]
        if all(path.failed for path in paths):
            problem = str(paths[0].problem)
            if model.settings.given is not None and model.layout is None:
                problem += f" (models.{model.name}.features=raw gives it the table's own columns)"
            raise ModelError(f"{model.name} cannot be fitted to this data: {problem}")
        return GridScores(
            model,
            self.split,
            self.plan.points[model.name],
            fold_scores=np.array([[path.scores[k] for path in by_fold[key]] for key, k in places]),
            converged=np.array(
                [all(path.converged[k] for path in by_fold[key]) for key, k in places]
            ),
            indefinite=np.array([self._is_indefinite(key) for key, _ in places]),
            problems=list(dict.fromkeys(path.problem for path in paths if path.problem)),
            seconds=sum(path.seconds for path in paths),
            paths=[OnPath(self.plan.paths[key], k, by_fold[key]) for key, k in places],
        )

    def _is_indefinite(self, path: str) -> bool:
        place = self.plan.kernel_places.get(path)
        return place is not None and self.kernels.results[place.job][place.position]
