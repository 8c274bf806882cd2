"""Each model's columns as labels and scores, and the metric that all of them can give."""

from dataclasses import dataclass

import numpy as np

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.columns import SUM_TOLERANCE, ModelColumns
from pipeline.comparing.directions import infer_direction, orient_scores
from pipeline.config.settings import Settings
from pipeline.data.dataset import are_unbalanced
from pipeline.data.features import Floats
from pipeline.data.target import typed_labels
from pipeline.errors import StudyError, listing
from pipeline.facts.compared import Source
from pipeline.metrics import Metric
from pipeline.metrics.checks import check_metric
from pipeline.metrics.choosing import default_metric, typed_metric
from pipeline.metrics.predictions import Predictions


@dataclass(frozen=True)
class ModelOutput:
    """One model's predictions for the rows that are scored."""

    source: Source
    y_pred: np.ndarray | None  # None for scores without a threshold
    y_score: Floats | None = None  # (rows, classes)
    is_direction_assumed: bool = False

    @property
    def values(self) -> np.ndarray:
        """Its scores for the last class, or else its labels or numbers."""
        return np.asarray(self.y_pred) if self.y_score is None else self.y_score[:, -1]


def read_output(
    name: str,
    model: ModelColumns,
    positions: np.ndarray,
    y_true: np.ndarray,
    classes: list[str],
    settings: Settings,
) -> ModelOutput:
    cells = model.cells
    holds = model.describe_values(bool(classes))
    source = Source(model=name, file=cells.table.name, columns=model.columns, holds=holds)
    numbers = np.array([cells.read_numbers(column)[positions] for column in model.numbers]).T
    if np.isnan(numbers).any():
        raise StudyError(
            f"compare.missing=worst is for labels and results, and {name} has numbers; set "
            "compare.missing=drop"
        )
    if not classes:
        return ModelOutput(source, numbers[:, 0])
    # The sample may have missed the few values that are no probability.
    if "probabilities" in holds and (numbers.min() < 0 or numbers.max() > 1):
        source.holds = [*holds[:-1], "scores"]

    labels = None
    y_pred = None
    if model.labels:
        labels = cells.read_labels(model.labels, classes)[positions]
        source.strays = int((labels < 0).sum())
        y_pred = np.where(labels < 0, (y_true + 1) % len(classes), labels)
    if len(model.numbers) == 1:
        return _read_scores(source, numbers[:, 0], labels, y_pred, settings)
    if model.numbers and y_pred is None:
        _check_sums(source, numbers)
        y_pred = numbers.argmax(axis=1)
    return ModelOutput(source, y_pred, numbers if model.numbers else None)


def _read_scores(
    source: Source,
    scores: Floats,
    labels: np.ndarray | None,
    y_pred: np.ndarray | None,
    settings: Settings,
) -> ModelOutput:
    """Orient a single column of numbers for two classes, and threshold it if it has no labels."""
    is_reversed = source.model in (settings.compare.lower_is_positive or [])
    if labels is not None:
        source.direction = infer_direction(scores, labels, source, settings.data.drop)
    elif is_reversed:
        source.direction = "negative"
    oriented = orient_scores(scores, source.direction, labels)

    source.threshold = settings.compare.thresholds.get(source.model)
    if source.threshold is not None:
        is_lower = source.direction == "negative"
        cut = oriented if source.direction == "predicted_label" else scores
        y_pred = (cut <= source.threshold if is_lower else cut >= source.threshold).astype(int)
    elif y_pred is None and source.holds != ["scores"]:
        y_pred = (oriented > 0.5).astype(int)
    if source.holds == ["labels"]:
        is_positive = scores != 1 if is_reversed else scores == 1
        return ModelOutput(source, is_positive.astype(int), is_direction_assumed=True)
    opposite = 1 - oriented if "probabilities" in source.holds else -oriented
    return ModelOutput(source, y_pred, np.column_stack([opposite, oriented]), labels is None)


def _check_sums(source: Source, probabilities: Floats) -> None:
    totals = probabilities.sum(axis=1)
    is_short = totals.max() < 1 + SUM_TOLERANCE and totals.min() < 1 - SUM_TOLERANCE
    if is_short and "probabilities" in source.holds:
        raise StudyError(
            f"the probabilities of {source.model} add up to as little as {totals.min():.2f}, as if "
            "it had a class that the truth lacks; add a column of its predicted labels"
        )


def choose_metric(
    outputs: list[ModelOutput], y_true: np.ndarray, classes: list[str], settings: Settings
) -> Metric:
    """Return the requested metric, or else the default among those that every model can give."""
    without_labels = [o.source.model for o in outputs if o.y_pred is None]
    without_scores = [o.source.model for o in outputs if o.y_score is None]
    if requested := typed_metric(settings.search, y_true, typed_labels(classes)):
        metric = requested[0]
        check_metric(metric, y_true, len(classes), {})
        # A column of 0 and 1 may be a tree's probabilities, so on request it ranks the rows.
        if set(classes) == {"0", "1"}:
            without_scores = []
    else:
        can_rank = len(classes) == 2 and not without_scores
        is_unbalanced = bool(classes) and are_unbalanced(np.bincount(y_true))
        has_raw_scores = any(output.source.holds == ["scores"] for output in outputs)
        metric = default_metric(
            len(classes), is_unbalanced or (can_rank and has_raw_scores), can_rank
        )

    if metric.needs == "labels" and without_labels:
        readings: list[Reading] = [
            {"compare.thresholds": settings.compare.thresholds | dict.fromkeys(without_labels, cut)}
            for cut in (0.5, 0)
            if all(_separates_means(o.y_score, y_true, cut) for o in outputs if o.y_pred is None)
        ]
        raise AmbiguityError(
            f"{metric.label} needs labels, and the scores of {listing(without_labels)} are not all "
            "from 0 to 1, so they have no default threshold",
            [*readings, {"search.metric": "roc_auc"}],
        )
    lacking = {
        "labels": [],
        "ranking": without_scores,
        "probabilities": [o.source.model for o in outputs if "probabilities" not in o.source.holds],
    }
    if lacking[metric.needs]:
        needed = "scores" if metric.needs == "ranking" else metric.needs
        raise StudyError(
            f"{metric.label} needs {needed}, which {listing(lacking[metric.needs])} cannot give; "
            "set another search.metric, or pick other columns with models=[a,b]"
        )
    return metric


def _separates_means(y_score: Floats | None, y_true: np.ndarray, threshold: float) -> bool:
    """Test whether the threshold lies between the two classes' mean scores."""
    assert y_score is not None
    negative, positive = (y_score[y_true == label, 1].mean() for label in (0, 1))
    return bool(negative < threshold < positive)


def stack_outputs(outputs: list[ModelOutput], metric: Metric) -> Predictions:
    """Stack the models' predictions. One without labels is only ever ranked, so zeros stand in."""
    y_pred = [np.zeros(len(o.values), int) if o.y_pred is None else o.y_pred for o in outputs]
    if metric.needs != "ranking" and any(output.y_score is None for output in outputs):
        return Predictions(np.array(y_pred))
    y_score = [np.eye(2)[o.values] if o.y_score is None else o.y_score for o in outputs]
    return Predictions(np.array(y_pred), np.array(y_score))
