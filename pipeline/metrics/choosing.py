"""The metric that the settings name, or else the one that suits the target."""

import numpy as np

from pipeline.config.settings import SearchSettings
from pipeline.facts.notes import Note
from pipeline.metrics import Metric
from pipeline.metrics.own import own_metric


def typed_metric(
    settings: SearchSettings, y: np.ndarray, labels: np.ndarray
) -> tuple[Metric, list[Note]] | None:
    named = Metric(settings.metric)
    if settings.scorer or named.is_own:
        return own_metric(settings.scorer, named.name, y, labels)
    return (named, []) if named.name else None


def default_metric(n_classes: int, are_unequal: bool, can_rank: bool) -> Metric:
    """Accuracy rewards guessing if the classes are unequal, in size or in cost."""
    if not n_classes:
        return Metric("neg_root_mean_squared_error")
    if not are_unequal:
        return Metric("accuracy")
    return Metric("roc_auc" if can_rank else "balanced_accuracy")
