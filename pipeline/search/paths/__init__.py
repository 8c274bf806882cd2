"""Path scorers, which predict for a whole axis of a grid at once. Each is one file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from pipeline.data.dataset import Dataset
from pipeline.data.fold import Fold
from pipeline.fitted.scores import for_all_classes
from pipeline.metrics.predictions import Predictions
from pipeline.search.candidate import Candidate


@dataclass
class PathPredictions:
    """An entry for each value on the path."""

    predictions: Predictions
    converged: list[bool]
    problem: str | None = None  # why some did not converge

    @classmethod
    def of(cls, predictions: Predictions, problems: list[str | None]) -> "PathPredictions":
        """From each fit's reason for not converging, if it has one."""
        first = next(filter(None, problems), None)
        return cls(predictions, [problem is None for problem in problems], first)


class PathScorer(ABC):
    """Subclass this to give a kind of model a faster search.

    One path scorer serves many candidates on its `fold`, so it may keep what they share. Its
    predictions must not depend on which those are.
    """

    axis: ClassVar[str | None]  # the parameter that it answers for, such as C

    def __init__(self, fold: Fold) -> None:
        self.fold = fold

    @classmethod
    @abstractmethod
    def suits(cls, estimator: Any) -> bool:
        """Whether its predictions are those of this estimator."""

    @classmethod
    def memory(cls, estimator: Any, data: Dataset, rows: int) -> float:
        """The bytes that it needs to train on `rows` of the data, beyond their features."""
        return 0.0

    @abstractmethod
    def predict(
        self, candidate: Candidate, values: list[Any], with_scores: bool
    ) -> PathPredictions:
        """Train on the fold, and predict its held-out rows at each of the rising `values`.

        Probabilities or decision values are needed only `with_scores`.
        """

    def from_outputs(self, outputs: np.ndarray) -> Predictions:
        """From predicted numbers, or from logits for the classes that the training rows have."""
        if not self.fold.classes:
            return Predictions(outputs)
        if outputs.ndim == 2:  # for two classes, the second one's log odds
            decisions = np.stack([-outputs, outputs], axis=-1)
            probabilities = softmax(decisions / 2, axis=-1)
        else:
            decisions = outputs
            probabilities = softmax(outputs, axis=-1)

        classes = np.unique(self.fold.y_train)
        return Predictions(
            classes[decisions.argmax(axis=-1)],
            for_all_classes(probabilities, classes, self.fold.n_classes),
            for_all_classes(decisions, classes, self.fold.n_classes),
        )


def has_defaults(estimator: Any, kind: type, but: set[str]) -> bool:
    """Whether it is of exactly that class, with no other parameter changed."""
    if type(estimator) is not kind:
        return False
    defaults = kind().get_params().items()
    return all(repr(getattr(estimator, k)) == repr(v) for k, v in defaults if k not in but)
