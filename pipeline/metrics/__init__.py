"""One type for any metric, applied to predictions that are already made."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

from pipeline.data.dataset import UNSEEN
from pipeline.data.features import Floats
from pipeline.errors import StudyError, one_line
from pipeline.metrics.formulas import Formula
from pipeline.metrics.known import KNOWN, Known, Needs
from pipeline.metrics.predictions import Predictions
from pipeline.metrics.replay import Replay

Scores = TypeVar("Scores", float, np.ndarray, pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class OwnScorer:
    scorer: Callable[..., float]
    labels: np.ndarray  # the classes, as it knows them
    needs: Needs


@dataclass(frozen=True)
class Metric:
    """Higher is always better, so the score of an error is that error negated."""

    # A scikit-learn scorer's, or the user's `module.function`. An error's starts with neg_.
    name: str
    own: OwnScorer | None = None  # a stored run has only the name
    measure: str | None = field(default=None, compare=False)  # what the input calls its results

    @property
    def label(self) -> str:
        plain = self.name.removeprefix("neg_").split(".")[-1].replace("_", " ")
        return self.measure or self._known.label or plain

    @property
    def is_own(self) -> bool:
        return "." in self.name

    @property
    def as_typed(self) -> str:
        """For `search.metric`. The user's own scorer goes by its import path."""
        return self.name.removeprefix("neg_") if self.is_own else self.name

    @property
    def is_error(self) -> bool:
        return self.name.startswith("neg_")

    @property
    def has_unit(self) -> bool:
        """Whether its size depends on the table, so that only relative differences compare."""
        return self.is_error or self.is_own

    @property
    def needs(self) -> Needs:
        return self.own.needs if self.own else self._known.needs

    @property
    def formula(self) -> Formula | None:
        return self._known.formula

    @property
    def is_mean_over_rows(self) -> bool:
        return self._known.is_mean_over_rows

    @property
    def hinges_on_one_row(self) -> bool:
        """Then the rows cannot say how it varies."""
        return self._known.hinges_on_one_row

    @property
    def range(self) -> tuple[float, float]:
        if self.is_own:
            return -np.inf, np.inf
        return self._known.range or ((-np.inf, 0.0) if self.is_error else (0.0, 1.0))

    @property
    def _known(self) -> Known:
        return KNOWN.get(self.name, Known())

    def shown(self, scores: Scores) -> Scores:
        """Scores as readers know them, with errors positive."""
        return -scores if self.is_error else scores

    def score(self, truth: np.ndarray, predictions: Predictions, n_classes: int) -> Floats:
        """Each candidate's score, or NaN where it has none."""
        truth, predictions = with_unseen_as_wrong(self, truth, predictions, n_classes)
        is_sound = np.isfinite(predictions.predicted).all(axis=1)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            if self.formula:
                values = self.formula(truth, predictions, n_classes)
            else:
                values = np.full(len(is_sound), np.nan)
                for k in np.flatnonzero(is_sound).tolist():
                    values[k] = self._by_scorer(truth, predictions.candidate(k), n_classes)
        return np.where(is_sound & np.isfinite(values), values, np.nan)

    def test_score(self, truth: np.ndarray, predictions: Predictions, n_classes: int) -> float:
        """One model's score, or NaN where only a convention would give these rows one."""
        has_one_class = n_classes and truth.min() == truth.max()
        if has_one_class and not (self.is_mean_over_rows or self.is_own):
            return np.nan
        if self._known.needs_a_flag and not predictions.predicted.any():
            return np.nan
        return float(self.score(truth, predictions, n_classes)[0])

    def _by_scorer(self, truth: np.ndarray, predictions: Predictions, n_classes: int) -> float:
        scorer = self.own.scorer if self.own else get_scorer(self.name)
        labels = self.own.labels if self.own else np.arange(n_classes)
        try:
            return float(Replay.of(predictions, labels).scored(scorer, truth))
        except (ArithmeticError, ValueError):  # such as a rate among no rows
            return np.nan
        except (Exception, SystemExit) as error:  # the user's own code may raise anything
            source = self.name.removeprefix("neg_")
            raise StudyError(f"the scorer {source} failed: {one_line(error)}") from error


def reported_metrics(n_classes: int) -> dict[str, Metric]:
    """The further columns of results.csv, each after `test_`. They hold errors as positive."""
    if n_classes == 0:
        names = {
            "rmse": "neg_root_mean_squared_error",
            "mae": "neg_mean_absolute_error",
            "r2": "r2",
        }
    else:
        average = "" if n_classes == 2 else "_macro"
        names = {"accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy"}
        names |= {name: name + average for name in ("precision", "recall", "f1")}
        names["roc_auc"] = "roc_auc" if n_classes == 2 else "roc_auc_ovr"
    return {column: Metric(name) for column, name in names.items()}


def with_unseen_as_wrong(
    metric: Metric, truth: np.ndarray, predictions: Predictions, n_classes: int
) -> tuple[np.ndarray, Predictions]:
    """Our formulas for labels count a class that training lacked as one that is never found. For
    any other metric, its rows become rows of the first class, taken for the second."""
    is_unseen = truth == UNSEEN
    counts_labels = metric.formula and metric.needs == "labels"
    if counts_labels or not (n_classes and is_unseen.any()):
        return truth, predictions

    def sure_of_the_second(scores: Floats | None) -> Floats | None:
        if scores is None:
            return None
        is_second = np.arange(n_classes) == 1
        lowest = np.minimum(scores.min(axis=(1, 2), keepdims=True), 0)
        highest = np.maximum(scores.max(axis=(1, 2), keepdims=True), 1)
        return np.where(is_unseen[:, None], np.where(is_second, highest, lowest), scores)

    predicted = np.where(is_unseen, 1, predictions.predicted)
    scores = sure_of_the_second(predictions.scores)
    decisions = sure_of_the_second(predictions.decisions)
    return np.where(is_unseen, 0, truth), Predictions(predicted, scores, decisions)
