"""CatBoost's boosted trees as scikit-learn estimators, which can be saved without a pickle."""

import tempfile
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from pipeline.data.features import Floats
from pipeline.svm.parameters import COUNT, POSITIVE, Range, WithRanges

USUAL_ROWS = 600
DEEPEST = 16
RATES = (0.05, 0.25)
ROWS_PER_BIN = 10
BINS = (32, 254)


class BoostedTrees(WithRanges, BaseEstimator):
    """Symmetric trees, each fitted to what the earlier ones left.

    Parameters
    ----------
    max_iter : int, default=400
        The number of trees. The first trees are the same whatever it is.
    max_depth : int, default=5
    learning_rate : float, optional
        By default it rises with the fourth root of the rows, as more rows bear more detail.
    max_features : float, default=0.5
        The share of the columns that each split may choose from.
    l2_regularization : float, default=3.0
    random_state : int, optional

    Attributes
    ----------
    trees_ : CatBoost or None
        None if the rows have nothing to learn from.
    start_ : array of shape (outputs,)
        What the trees' sum is added to.
    """

    ranges: ClassVar[dict[str, Range]] = {
        "max_iter": COUNT,
        "max_depth": COUNT,
        "max_features": POSITIVE,
        "l2_regularization": Range(0, is_inclusive=True),
    }
    trees_: Any

    def __init__(
        self,
        max_iter: int = 400,
        max_depth: int = 5,
        learning_rate: float | None = None,
        max_features: float = 0.5,
        l2_regularization: float = 3.0,
        random_state: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_features = max_features
        self.l2_regularization = l2_regularization
        self.random_state = random_state

    def validate(self) -> None:
        super().validate()
        if self.max_features > 1 or self.max_depth > DEEPEST:
            raise ValueError(f"max_features must be at most 1, and max_depth at most {DEEPEST}")

    def outputs(self, X: Any, counts: list[int]) -> Floats:
        """Of shape (counts, rows, outputs): the sums of so many first trees, from `start_`."""
        from catboost import Pool

        sums = np.zeros((len(counts), len(X), len(self.start_)))
        if self.trees_ is not None and len(X):
            rows = Pool(_single(X), thread_count=1)
            for own, count in zip(sums, counts, strict=True):
                said = self.trees_.predict(rows, "RawFormulaVal", ntree_end=count, thread_count=1)
                own += said.reshape(own.shape)
        return self.start_ + sums

    def _grow(self, X: Any, y: np.ndarray, loss: str, usual_rate: float) -> None:
        from catboost import CatBoost, Pool

        X = _single(X)
        self.n_features_in_ = X.shape[1]
        self.trees_ = None
        is_same = (X[0] == X) | (np.isnan(X) & np.isnan(X[0]))
        if is_same.all() or np.ptp(y) == 0:  # CatBoost refuses these
            return

        rate = np.clip(usual_rate * (len(X) / USUAL_ROWS) ** 0.25, *RATES)
        options = {
            "loss_function": loss,
            "iterations": self.max_iter,
            "depth": self.max_depth,
            "learning_rate": self.learning_rate or float(rate),
            "rsm": self.max_features,
            "l2_leaf_reg": self.l2_regularization,
            "border_count": int(np.clip(len(X) // ROWS_PER_BIN, *BINS)),
            "leaf_estimation_iterations": 1,
            "random_seed": self.random_state or 0,
            "thread_count": 1,
            "logging_level": "Silent",
            "allow_writing_files": False,
        }
        rows = Pool(X, y, baseline=np.tile(self.start_, (len(X), 1)), thread_count=1)
        self.trees_ = CatBoost(options).fit(rows)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.get("trees_") is not None:
            with tempfile.TemporaryDirectory() as folder:  # CatBoost saves only to a file
                self.trees_.save_model(str(Path(folder) / "trees"))
                state["trees_"] = (Path(folder) / "trees").read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state.get("trees_") is not None:
            from catboost import CatBoost

            self.trees_ = CatBoost().load_model(blob=state["trees_"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostedClassifier(ClassifierMixin, BoostedTrees):
    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        logits = np.log(counts / len(codes))
        is_binary = len(counts) == 2
        self.start_ = np.diff(logits) if is_binary else logits
        self._grow(X, codes, "Logloss" if is_binary else "MultiClass", usual_rate=0.08)
        return self

    def at(self, X: Any, counts: list[int]) -> Floats:
        """The decision values after so many trees."""
        outputs = self.outputs(X, counts)
        return outputs[..., 0] if len(self.classes_) == 2 else outputs

    def decision_function(self, X: Any) -> Floats:
        return self.at(X, [self.max_iter])[0]

    def predict_proba(self, X: Any) -> Floats:
        values = self.decision_function(X)
        return softmax(np.column_stack([-values, values]) / 2 if values.ndim == 1 else values, 1)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class BoostedRegressor(RegressorMixin, BoostedTrees):
    def fit(self, X: Any, y: np.ndarray) -> Self:
        # CatBoost holds targets in single precision.
        self.centre_ = float(np.mean(y))
        self.spread_ = float(np.std(y)) or 1.0
        self.start_ = np.zeros(1)
        self._grow(X, (y - self.centre_) / self.spread_, "RMSE", usual_rate=0.14)
        return self

    def at(self, X: Any, counts: list[int]) -> Floats:
        """The predictions after so many trees."""
        return self.centre_ + self.spread_ * self.outputs(X, counts)[..., 0]

    def predict(self, X: Any) -> Floats:
        return self.at(X, [self.max_iter])[0]


def _single(X: Any) -> np.ndarray:
    largest = np.finfo(np.float32).max
    return np.asarray(X, float).clip(-largest, largest).astype(np.float32, order="F")
