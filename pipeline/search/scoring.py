"""What the search runs on workers: scoring paths on a fold, and testing kernels on a split."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from pipeline.data.fold import Fold
from pipeline.errors import blamed_on, one_line
from pipeline.fitted.rule import Rule
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions
from pipeline.search.candidate import Candidate
from pipeline.search.paths import PathScorer
from pipeline.svm.nested import indefinite_models


@dataclass
class PathJob:
    """A candidate at each of the rising `values` of its path scorer's axis."""

    path_scorer: type[PathScorer]
    candidate: Candidate
    values: list[Any]
    metric: Metric
    keeps_predictions: bool = False


@dataclass
class PathScores:
    """An entry for each value on the path."""

    scores: list[float]
    converged: list[bool]
    problem: str | None = None  # why it did not converge, or failed
    failed: bool = False
    seconds: float = 0.0
    predictions: Predictions | None = None  # as the estimator gave them, if its job keeps them


def score_paths(fold: Fold, jobs: list[PathJob]) -> list[list[PathScores]]:
    """For each job, and each part of the held-out rows."""
    path_scorers: dict[tuple[type[PathScorer], int | None], PathScorer] = {}
    results = []
    for job in jobs:
        with blamed_on(job.candidate.estimator, job.candidate.advice):
            key = job.path_scorer, job.candidate.max_rows
            if key not in path_scorers:
                path_scorers[key] = job.path_scorer(fold.at_most(job.candidate.max_rows))
            start = time.perf_counter()
            parts = _score_path(path_scorers[key], job)
            seconds = (time.perf_counter() - start) / len(parts)
            results.append([replace(part, seconds=seconds) for part in parts])
    return results


def _score_path(path_scorer: PathScorer, job: PathJob) -> list[PathScores]:
    fold = path_scorer.fold
    length = len(job.values)
    parts = np.split(np.arange(len(fold.y_held_out)), fold.cuts)
    with_scores = job.keeps_predictions or job.metric.needs != "labels" or fold.costs is not None
    try:
        path = path_scorer.predict(job.candidate, job.values, with_scores)
    except (ValueError, ArithmeticError) as error:  # this point does not suit these rows
        problem = one_line(error) + job.candidate.advice
        return [PathScores([np.nan] * length, [False] * length, problem, failed=True)] * len(parts)
    shapes = path.predictions.predicted.shape, len(path.converged)
    if shapes != ((length, len(fold.y_held_out)), length):
        raise ValueError(
            f"{job.path_scorer.__name__} must answer for each row at each value on its path"
        )

    rule = Rule.of(fold.y_train, fold.n_classes, fold.costs)
    results = []
    for rows in parts:
        own = path.predictions.rows(rows)
        said = _by_the_rule(own, rule, job.candidate.estimator)
        scores = job.metric.score(fold.y_held_out[rows], said, fold.n_classes).tolist()
        kept = replace(own, decisions=None) if job.keeps_predictions else None
        results.append(PathScores(scores, path.converged, path.problem, predictions=kept))
    return results


def _by_the_rule(said: Predictions, rule: Rule, estimator: Any) -> Predictions:
    """As near to the saved rule as a fold can come, which has no rows left to calibrate on."""
    if rule.is_never_negative:
        return Predictions(rule.numbers(said.predicted))
    if rule.class_weights is None or isinstance(estimator, DummyClassifier):
        return said
    assert said.scores is not None
    if hasattr(estimator, "predict_proba"):
        labels = rule.labels(said.scores)
    else:  # a class is likelier than usual where its decision value is higher than usual
        labels = (said.scores - said.scores.mean(axis=1, keepdims=True)).argmax(axis=-1)
    return replace(said, predicted=np.where(np.isfinite(said.predicted), labels, said.predicted))


def find_indefinite(fold: Fold, groups: list[list[Candidate]]) -> list[list[bool]]:
    """For each group of kernel models with one encoding, which are indefinite on these rows."""
    results = []
    for group in groups:
        sample = fold.at_most(group[0].max_rows)
        X = sample.encoded(group[0].encoding)[1]
        estimators = [candidate.estimator for candidate in group]
        with blamed_on(estimators[0]):
            results.append(indefinite_models(estimators, X, sample.y_train))
    return results
