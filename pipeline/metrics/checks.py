"""Refusing a metric that cannot score this target, or one of these models."""

import warnings
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, get_scorer, get_scorer_names, r2_score, roc_auc_score

from pipeline import internals
from pipeline.config.settings import SearchSettings
from pipeline.config.types import Task
from pipeline.errors import StudyError, listing, one_line, suggestion
from pipeline.metrics import Metric, reported_metrics
from pipeline.metrics.own import imported
from pipeline.metrics.predictions import Predictions
from pipeline.metrics.replay import Replay

# Where scikit-learn keeps the scorers that mean something for each task. Those for clusterings
# ignore which label is which, and give a model that is always wrong full marks.
CLASSIFICATION_MODULES = {each.__module__ for each in (accuracy_score, roc_auc_score, get_scorer)}
REGRESSION_MODULES = {r2_score.__module__}


def get_metric_task(settings: SearchSettings) -> Task | None:
    """Return the task of the user-specified metric, or None unless scikit-learn computes it."""
    if settings.scorer:
        scorer = settings.scorer
    elif Metric(settings.metric).is_own:
        scorer = imported(settings.metric)
    elif settings.metric in get_scorer_names():
        scorer = get_scorer(settings.metric)
    else:
        return None

    module = getattr(internals.score_function(scorer) or scorer, "__module__", None)
    if module in CLASSIFICATION_MODULES:
        return Task.CLASSIFICATION
    return Task.REGRESSION if module in REGRESSION_MODULES else None


def check_metric(metric: Metric, y: np.ndarray, n_classes: int, estimators: dict[str, Any]) -> None:
    name = metric.name
    if not metric.is_own:
        if name not in get_scorer_names():
            raise StudyError(
                f"unknown search.metric {name!r}; {suggestion(name, get_scorer_names())}"
            )
        if reason := _why_meaningless(name, y, n_classes):
            target = f"{n_classes} classes" if n_classes else "regression"
            raise StudyError(f"search.metric={name} cannot score {target}; {reason}")

    lacking = [model for model, each in estimators.items() if not hasattr(each, "predict_proba")]
    if metric.needs == "probabilities" and lacking:
        raise StudyError(
            f"search.metric={name} needs probabilities, which {listing(lacking)} cannot give; "
            "leave it out, or wrap it in CalibratedClassifierCV"
        )


def _why_meaningless(metric: str, y: np.ndarray, n_classes: int) -> str | None:
    function = internals.score_function(get_scorer(metric))
    modules = CLASSIFICATION_MODULES if n_classes else REGRESSION_MODULES
    if function and function.__module__ not in modules:
        usual = listing(each.name for each in reported_metrics(n_classes).values())
        return f"it is made for another task, so choose one such as {usual}"
    if metric == "top_k_accuracy" and n_classes == 2:
        return "the true class is always among the best two, so choose accuracy"
    if metric == "neg_mean_absolute_percentage_error" and not y.all():
        return "it divides by the target, which has zeros"
    truth = np.tile(np.arange(n_classes), 2) if n_classes else y
    scores = np.eye(n_classes)[None, truth] if n_classes else None
    blind = truth if n_classes else np.full(len(y), y.mean())
    try:
        with warnings.catch_warnings(action="ignore"):
            replay = Replay.of(Predictions(blind[None], scores), np.arange(n_classes))
            replay.scored(get_scorer(metric), truth)
    except (ValueError, AttributeError, TypeError) as error:
        others = [name for name in get_scorer_names() if name.startswith(f"{metric}_")]
        return f"try {', '.join(others)}" if n_classes and others else one_line(error)
    return None
