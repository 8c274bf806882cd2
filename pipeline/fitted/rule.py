"""From what a model says to what is acted on. The study scores the rule that it saves."""

from dataclasses import dataclass

import numpy as np

from pipeline.data.dataset import Costs
from pipeline.data.features import Floats


@dataclass(frozen=True)
class Rule:
    class_weights: Floats | None = None  # without them, labels are the model's own
    is_never_negative: bool = False

    @classmethod
    def of(cls, y: np.ndarray, n_classes: int, costs: Costs) -> "Rule":
        """For the training rows' target."""
        if not n_classes:
            return cls(is_never_negative=bool(y.min() >= 0))
        if costs is None:
            return cls()
        if costs == "equal_classes":
            counts = np.bincount(y, minlength=n_classes)
            return cls(np.divide(1, counts, out=np.zeros(n_classes), where=counts > 0))
        return cls(np.array([1.0, costs]))

    @property
    def threshold(self) -> float | None:
        """Of two classes, the probability from which a row is flagged."""
        if self.class_weights is None or len(self.class_weights) != 2:
            return None
        return float(self.class_weights[0] / self.class_weights.sum())

    def labels(self, probabilities: Floats) -> np.ndarray:
        if self.threshold is not None:
            return (probabilities[..., 1] >= self.threshold).astype(int)
        weights = 1.0 if self.class_weights is None else self.class_weights
        return (probabilities * weights).argmax(axis=-1)

    def numbers(self, predicted: Floats) -> Floats:
        return np.maximum(predicted, 0.0) if self.is_never_negative else predicted
