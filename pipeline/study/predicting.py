"""Predicting for a new file with one of a run's saved models, and scoring it on any labels."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.config.settings import FileFormat
from pipeline.data.grams import KernelRows, read_matrix
from pipeline.data.later import read_later_file
from pipeline.data.table import RawTable, beside
from pipeline.data.target import later_target
from pipeline.errors import StudyError
from pipeline.facts.notes import Note
from pipeline.files import appearing_whole, csv_bytes
from pipeline.loading import load_study
from pipeline.metrics import Metric, reported_metrics
from pipeline.metrics.own import own_metric
from pipeline.metrics.predictions import Predictions
from pipeline.predictor import PROBABILITY, NewRows, Predictor
from pipeline.runs.folder import StudyRun
from pipeline.runs.saved_models import is_final, load_saved


@dataclass
class Request:
    model: str | None = None
    protocol: str | None = None
    keep: list[str] = field(default_factory=list)  # columns to copy
    new_values: list[str] = field(default_factory=list)  # columns whose values may mostly be new
    threshold: float | None = None  # the probability from which a row is flagged


@dataclass
class Scored:
    """How the model does on the file's rows that have a label."""

    rows: int
    scores: dict[str, float | None]  # by the metric's name; None if its code is not here
    trained_on: int  # how many of the file's rows equal a training row


@dataclass
class Answers:
    table: pd.DataFrame
    first_split_of: str | None  # the model's label, unless it is the one fitted on all rows
    notes: list[Note] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # the model's own
    scored: Scored | None = None
    unscored: StudyError | None = None  # why the file's labels could not be used


def predict_file(folder: Path, file: Path, layout: FileFormat, request: Request) -> Answers:
    if request.threshold is not None and not 0 <= request.threshold <= 1:
        raise StudyError(f"--threshold is a probability from 0 to 1, not {request.threshold:g}")
    run = load_study(folder, with_tables=False)
    model = request.model or run.winner
    fitted = load_saved(run, model, request.protocol)
    is_first_split = run.info.final and not is_final(run, model, request.protocol)
    first_split_of = run.label(model) if is_first_split else None
    if isinstance(fitted.encoder, KernelRows):
        if request.keep:
            raise StudyError("--keep needs a table, and this model takes a kernel matrix")
        answers = fitted.answers(
            NewRows(fitted.encoder.read(read_matrix(file)), []), request.threshold
        )
        return Answers(answers.reset_index(names="row"), first_split_of)

    reading = run.info.data.reading
    columns = fitted.encoder.columns
    table = read_later_file(file, reading, [column.name for column in columns], layout)
    rows = fitted.read(table, request.new_values, layout)
    answers = fitted.answers(rows, request.threshold).reset_index(names="row")
    written = _with_own_columns(answers, table, run.info.data.ids, request.keep)
    result = Answers(written, first_split_of, table.notes, rows.notes)
    if not table.find(reading.target.name):
        return result

    try:
        target = later_target(table, reading, run.classes or None, columns, layout)
    except StudyError as error:
        result.unscored = error
        return result
    if len(target.y):
        labelled = answers.iloc[table.cells.index.get_indexer(target.y.index)]
        scores = _scores(run, fitted, target.numbered(), labelled)
        result.notes += target.notes
        result.scored = Scored(len(labelled), scores, rows.trained_on)
    return result


def _with_own_columns(
    answers: pd.DataFrame, table: RawTable, ids: list[str], keep: list[str]
) -> pd.DataFrame:
    chances = answers.filter(regex=f"^({PROBABILITY}|predicted_)")
    leading = answers.drop(columns=chances.columns)
    if table.place == "line":
        leading.insert(2, "line", table.cells.index)
    names = [*filter(None, map(table.find, ids)), *(table.column(name, "--keep") for name in keep)]
    own = table.cells[list(dict.fromkeys(names))].reset_index(drop=True)
    return pd.concat([leading, beside(own, [*leading, *chances]), chances], axis=1)


def _scores(
    run: StudyRun, fitted: Predictor, truth: np.ndarray, answers: pd.DataFrame
) -> dict[str, float | None]:
    predictions = Predictions(answers.predicted.to_numpy()[None])
    if run.classes:
        chances = answers.filter(items=[PROBABILITY + label for label in run.classes]).to_numpy()
        predicted = pd.Index(fitted.own_classes).get_indexer(answers.predicted)
        predictions = Predictions(predicted[None], chances[None] if chances.size else None)

    scores: dict[str, float | None] = {}
    plainest = next(iter(reported_metrics(len(run.classes)).values()))
    for named in (run.metric, plainest):
        metric = _with_its_code(named, fitted, truth)
        if metric is None:
            scores[named.name] = None
        elif predictions.scores is not None or metric.needs == "labels":
            scores[named.name] = metric.test_score(truth, predictions, len(run.classes))
    return scores


def _with_its_code(metric: Metric, fitted: Predictor, truth: np.ndarray) -> Metric | None:
    if not metric.is_own:
        return metric
    labels = fitted.own_classes if fitted.classes else np.arange(0)
    try:
        return own_metric(None, metric.as_typed, truth, labels)[0]
    except StudyError:
        return None


def write_predictions(predictions: pd.DataFrame, path: Path) -> None:
    with appearing_whole(path) as partial, partial.open("wb") as file:
        if path.suffix.lower() == ".xlsx":
            as_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
            predictions.to_excel(file, index=False, engine="xlsxwriter", engine_kwargs=as_text)
        else:
            file.write(csv_bytes(predictions))
