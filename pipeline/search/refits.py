"""Fitting candidates on all of a split's training rows, and what they said on its folds."""

import time
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from pipeline.data.dataset import Dataset
from pipeline.data.fold import Fold
from pipeline.errors import blamed_on
from pipeline.fitted.seen import Seen
from pipeline.metrics.predictions import Predictions, predictions_of
from pipeline.predictor import Predictor, sendable
from pipeline.search.candidate import Candidate, fit
from pipeline.search.folds import FoldWork
from pipeline.search.grid import GridScores
from pipeline.search.tuned import HeldOut
from pipeline.work.runner import Batch, Runner


@dataclass
class Request:
    candidate: Candidate
    train: np.ndarray
    test: np.ndarray
    keep: bool  # whether the fitted model is wanted too


@dataclass
class Refit:
    predictions: Predictions  # for the test rows
    converged: bool
    fit_seconds: float
    predict_seconds: float
    predictor: Predictor | None


def refit(data: Dataset, requests: list[Request], runner: Runner, activity: str) -> list[Refit]:
    batches: dict[int, Batch] = {}  # requests of one split share its rows
    places = []
    for request in requests:
        empty = Batch(fit_and_test, data, request.train, request.test, {})
        batch = batches.setdefault(id(request.train), empty)
        job = request.candidate, request.keep
        key = runner.fingerprints.of(job)
        batch.jobs[key] = job
        places.append((batch, key))
    runner.run(list(batches.values()), activity)
    return [batch.results[key] for batch, key in places]


def fit_and_test(whole: Fold, jobs: list[tuple[Candidate, bool]]) -> list[Refit]:
    results = []
    for candidate, keep in jobs:
        fold = whole.at_most(candidate.max_rows)
        encoder, X, held_out = fold.encoded(candidate.encoding)
        estimator = clone(candidate.estimator)
        with blamed_on(estimator, candidate.advice):
            started = time.perf_counter()
            converged = fit(estimator, X.copy(), fold.y_train) is None
            fitted = time.perf_counter()
            estimator.predict(held_out.copy())
            predicted = time.perf_counter()
            predictions = predictions_of(estimator, held_out, fold.n_classes)

        predictor = None
        if keep:
            seen = Seen.of(encoder.columns, fold.train)
            predictor = Predictor(encoder, sendable(estimator), fold.classes, seen=seen)
        results.append(
            Refit(predictions, converged, fitted - started, predicted - fitted, predictor)
        )
    return results


def held_out_of(
    data: Dataset, chosen: list[tuple[GridScores, int]], runner: Runner, activity: str
) -> list[HeldOut]:
    """For each grid's point. A large grid keeps no predictions, so that one path is run again."""
    work = FoldWork(data)
    again = []
    for grid, point in chosen:
        job = replace(grid.paths[point].job, keeps_predictions=True)
        key = runner.fingerprints.of(job)
        folds = [] if grid.paths[point].job.keeps_predictions else grid.split.folds
        again.append((key, [work.add(fold, {key: job}) for fold in folds]))
    runner.run(work.batches, activity)

    found = []
    for (grid, point), (key, scored) in zip(chosen, again, strict=True):
        path = grid.paths[point]
        by_fold = [fold[key] for fold in scored] or path.by_fold
        said = [fold.predictions.candidate(path.position) for fold in by_fold if fold.predictions]
        found.append(HeldOut.of(data, grid, point, said))
    return found
