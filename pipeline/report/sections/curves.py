"""ROC and precision-recall curves, averaged over the splits as the tables' scores are."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from pipeline.analysis.tested import as_arrays
from pipeline.data.features import Floats
from pipeline.errors import listing
from pipeline.metrics import Metric, with_unseen_as_wrong
from pipeline.report import plots
from pipeline.report.content import About, Figure, counted
from pipeline.report.style import short_labels
from pipeline.runs.folder import StudyRun

MAX_ROC_CURVES = 20
MAX_PRECISION_RECALL_CURVES = 10
RATE_GRID = np.linspace(0, 1, 501)  # the false positive rates or recalls to average curves at
BinarySplit = tuple[np.ndarray, Floats]  # one split's y_true and y_score, for one class


def build_roc_figures(run: StudyRun, protocol: str) -> Iterator[Figure]:
    """Plot every model for a binary target, or the winner for each class of a multiclass one.

    Yields nothing if no test set has two classes.
    """
    predictions = run.select("predictions", protocol=protocol)
    if len(run.classes) == 2:
        subject = f"for “{run.classes[1]}”"
        series = [(run.label(model), model, 1) for model in predictions.model.unique()]
    else:
        subject = f"of {run.label(run.winner)} for each class"
        classes = run.classes[:MAX_ROC_CURVES]
        series = [(label, run.winner, index) for index, label in enumerate(classes)]

    curves = {}
    labels = short_labels(label for label, _, _ in series)
    for label, (_, model, class_index) in zip(labels, series, strict=True):
        model_predictions = predictions[predictions.model == model]
        if splits := _binarize_splits(model_predictions, run.classes, class_index):
            true_positive_rates, area = average_roc_curves(splits)
            curves[f"{label}: {area:.3f}"] = np.r_[0, RATE_GRID], np.r_[0, true_positive_rates]
    if not curves:
        return

    caption = f"ROC curves {subject}, with their areas ({_describe_splits(predictions, protocol)})."
    alt = f"ROC curves with the areas {listing(curves)}."
    yield Figure(f"roc_{protocol}", caption, partial(plots.roc, curves=curves), (6.2, 3.6), alt=alt)


def build_precision_recall_figures(run: StudyRun, class_indices: list[int]) -> Iterator[Figure]:
    """Plot the winner's curve for each of `class_indices` that the test sets contain."""
    predictions = run.select("predictions", protocol=run.main_protocol, model=run.winner)
    class_indices = class_indices[:MAX_PRECISION_RECALL_CURVES]
    labels = short_labels(run.classes[index] for index in class_indices)
    curves = {}
    for label, class_index in zip(labels, class_indices, strict=True):
        if splits := _binarize_splits(predictions, run.classes, class_index):
            precisions, area = average_precision_recall_curves(splits)
            prevalence = float(np.mean([y_true.mean() for y_true, _ in splits]))
            curves[f"{label}: {area:.3f}"] = RATE_GRID, precisions, prevalence
    if not curves:
        return

    caption = (
        f"Precision against recall of {run.label(run.winner)} for the rarer "
        f"class{'es' if len(curves) > 1 else ''}, with the average precision "
        f"({_describe_splits(predictions, run.main_protocol)}). Recall is the share of the class "
        "that is found, and precision the share of finds that are right; a dotted line is what "
        "guessing gives."
    )
    draw = partial(plots.precision_recall, curves=curves)
    about = About(run.winner, run.main_protocol, "precision_recall")
    alt = f"Precision against recall, with the average precision {', '.join(curves)}."
    yield Figure("precision_recall", caption, draw, (6.2, 3.6), about, alt)


def average_roc_curves(splits: list[BinarySplit]) -> tuple[Floats, float]:
    """Return the mean true positive rate at each point of RATE_GRID, and the mean ROC AUC."""
    curves = []
    areas = []
    for y_true, y_score in splits:
        false_positive_rates, true_positive_rates, _ = roc_curve(y_true, y_score)
        curves.append(np.interp(RATE_GRID, false_positive_rates, true_positive_rates))
        areas.append(auc(false_positive_rates, true_positive_rates))
    return np.mean(curves, axis=0), float(np.mean(areas))


def average_precision_recall_curves(splits: list[BinarySplit]) -> tuple[Floats, float]:
    """Return the mean precision at each recall of RATE_GRID, and the mean average precision."""
    curves = []
    areas = []
    for y_true, y_score in splits:
        precisions, recalls, _ = precision_recall_curve(y_true, y_score)
        # Order by increasing recall, and drop the conventional end point at recall 0.
        precisions = precisions[-2::-1]
        recalls = recalls[-2::-1]
        curves.append(precisions[np.searchsorted(recalls, RATE_GRID)])
        areas.append(np.diff(recalls, prepend=0) @ precisions)
    return np.mean(curves, axis=0), float(np.mean(areas))


def _binarize_splits(
    predictions: pd.DataFrame, classes: list[str], class_index: int
) -> list[BinarySplit]:
    """Convert one model's predictions to one-vs-rest arrays, with the scores that ROC AUC uses.

    Splits that lack positives or negatives are omitted.
    """
    splits = []
    for _, split_predictions in predictions.groupby("repeat"):
        arrays = as_arrays(split_predictions, classes)
        y_true, outputs = with_unseen_as_wrong(Metric("roc_auc"), *arrays, len(classes))
        y_score = outputs.ranking if len(classes) == 2 else outputs.scores
        assert y_score is not None
        is_positive = y_true == class_index
        if is_positive.any() and not is_positive.all():
            splits.append((is_positive, y_score[0, :, class_index]))
    return splits


def _describe_splits(predictions: pd.DataFrame, protocol: str) -> str:
    split_count = predictions["repeat"].nunique()
    splits = counted(split_count, f"{protocol} split")
    return f"mean of {splits}" if split_count > 1 else splits
