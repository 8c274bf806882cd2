"""Outcomes as the tables of a run."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor

from pipeline.config.types import cell
from pipeline.data.dataset import Dataset
from pipeline.metrics import Metric, reported_metrics
from pipeline.metrics.predictions import predictions_of
from pipeline.runs.tables import to_column_name
from pipeline.search.evaluate import Outcome


def result_tables(
    data: Dataset, outcomes: list[Outcome], metric: Metric
) -> dict[str, pd.DataFrame]:
    best = [outcome for outcome in outcomes if outcome.is_best]
    rows = {
        "results": [_result(data, outcome, metric) for outcome in best],
        "breakdown": [_result(data, each, metric) for each in outcomes if not each.is_best],
        "timings": list(map(_timing, best)),
        "weights": [row for outcome in best for row in _weights(outcome)],
    }
    tables = {name: pd.DataFrame(records) for name, records in rows.items() if records}
    lines = [pd.DataFrame(_where(outcome) | _prediction_columns(data, outcome)) for outcome in best]
    return tables | {"predictions": pd.concat(lines, ignore_index=True)}


def _where(outcome: Outcome) -> dict[str, Any]:
    split = outcome.grid.split
    return {"protocol": split.protocol, "repeat": split.repeat, "model": outcome.grid.model.name}


def _result(data: Dataset, outcome: Outcome, metric: Metric) -> dict[str, Any]:
    grid = outcome.grid
    truth = data.y[grid.split.test]
    said = outcome.test.predictions
    fold_scores = grid.fold_scores[outcome.point]

    row = _where(outcome)
    params = grid.points[outcome.point]
    row |= {to_column_name(name): cell(value) for name, value in params.items()}
    row |= {"cv_mean": fold_scores.mean(), "cv_std": fold_scores.std()}
    row["test_score"] = metric.test_score(truth, said, data.n_classes)
    for name, reported in reported_metrics(data.n_classes).items():
        row[f"test_{name}"] = reported.shown(reported.test_score(truth, said, data.n_classes))

    # What knowing nothing but the training labels would score.
    blind = DummyClassifier() if data.classes else DummyRegressor()
    blind.fit(grid.split.train, data.y[grid.split.train])
    guesses = predictions_of(blind, truth, data.n_classes)
    row["blind_score"] = metric.test_score(truth, guesses, data.n_classes)
    row["converged"] = outcome.test.converged
    row["indefinite"] = bool(grid.indefinite[outcome.point])
    return row


def _timing(outcome: Outcome) -> dict[str, Any]:
    return _where(outcome) | {
        "fit_seconds": outcome.test.fit_seconds,
        "predict_seconds": outcome.test.predict_seconds,
        "search_seconds": outcome.grid.seconds,
    }


def _weights(outcome: Outcome) -> list[dict[str, Any]]:
    if not (outcome.tuned and outcome.tuned.is_blend):
        return []
    members = outcome.tuned.members
    return [_where(outcome) | {"member": each.name, "weight": each.weight} for each in members]


def _prediction_columns(data: Dataset, outcome: Outcome) -> dict[str, Any]:
    split = outcome.grid.split
    said = outcome.test.predictions
    truth = data.y[split.test]
    predicted = said.predicted[0]
    if data.classes:
        truth = data.labels_at(split.test)
        predicted = np.array(data.classes, dtype=object)[predicted]

    columns = {"row": data.rows[split.test], "truth": truth, "predicted": predicted}
    columns["has_twin"] = np.isin(data.twins[split.test], data.twins[split.train])
    columns["family"] = split.units[split.test]
    for name, by_class in (("score", said.scores), ("decision", said.decisions)):
        if by_class is not None:
            columns |= {f"{name}_{k}": values for k, values in enumerate(by_class[0].T)}
    return columns
