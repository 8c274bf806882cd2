"""From rows with labels or targets to the solver's duals, and from decisions back to classes."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from pipeline.svm.compiled import Floats, Indices, Matrix


@dataclass(frozen=True)
class Dual:
    """One dual problem: a pair of classes, or a regression."""

    members: Indices  # into its problem's rows
    targets: Floats  # for a pair of classes, +1 for the later one and -1 for the other
    weights: Floats
    gap: float = math.inf  # for a regression, 2ε

    def sides_and_linear(self, coef: Floats | None) -> tuple[Floats, Floats]:
        """The side of 0 on which each coefficient starts, and the linear term that goes with it."""
        if math.isinf(self.gap):
            return self.targets, self.targets
        sides = np.ones(len(self.targets)) if coef is None else np.where(coef < 0, -1.0, 1.0)
        return sides, self.targets - sides * self.gap / 2

    def of_rows(self, rows: Indices) -> "Dual":
        parts = {name: getattr(self, name)[rows] for name in ("members", "targets", "weights")}
        return replace(self, **parts)


@dataclass(frozen=True)
class Problem:
    """Training rows with equal ones merged: k equal rows act as one with k times the C."""

    rows: Indices  # into the caller's rows
    duals: list[Dual]

    @staticmethod
    def _merged(X: Matrix, codes: Indices, weights: Floats) -> tuple[Indices, Floats]:
        used = np.flatnonzero(weights > 0)
        # Sorted by content, so that the solution does not depend on the order of the caller's rows.
        _, content = np.unique(row_contents(X)[used], return_inverse=True)
        keys = content * (codes.max() + 1) + codes[used]
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        return used[first], np.bincount(merged, weights[used]).astype(float)


@dataclass(frozen=True)
class Classification(Problem):
    classes: np.ndarray

    @classmethod
    def of(
        cls, X: Matrix, y: np.ndarray, class_weight: Any = None, sample_weight: Floats | None = None
    ) -> "Classification":
        classes, codes = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if class_weight is not None:
            by_class = compute_class_weight(
                class_weight, classes=classes, y=y, sample_weight=sample_weight
            )
            weights = weights * by_class[codes]
        rows, weights = cls._merged(X, codes, weights)
        present, codes = np.unique(codes[rows], return_inverse=True)
        if len(present) < 2:
            raise ValueError("an SVM needs two classes with weight above zero, not 1 class or none")
        duals = []
        for first, second in combinations(range(len(present)), 2):
            members = np.flatnonzero((codes == first) | (codes == second))
            signs = np.where(codes[members] == second, 1.0, -1.0)
            duals.append(Dual(members, signs, weights[members]))
        return cls(rows, duals, classes[present])


@dataclass(frozen=True)
class Regression(Problem):
    """Its one dual has the target standardised."""

    centre: float
    scale: float

    @classmethod
    def of(cls, X: Matrix, y: np.ndarray, epsilon: float) -> "Regression":
        centre, scale = float(y.mean()), float(y.std()) or 1.0
        rows, weights = cls._merged(X, np.unique(y, return_inverse=True)[1], np.ones(len(y)))
        dual = Dual(np.arange(len(rows)), (y[rows] - centre) / scale, weights, 2.0 * epsilon)
        return cls(rows, [dual], centre, scale)


def class_scores(decisions: list[Floats], n_classes: int) -> Floats:
    """Turn one array of decisions for each pair of classes into scores, with classes last.

    The highest score is LIBSVM's one-against-one answer: most votes, and the first class on a tie.
    """
    if n_classes == 2:
        return np.stack([-decisions[0], decisions[0]], axis=-1)
    votes = np.zeros((*decisions[0].shape, n_classes))
    confidence = np.zeros_like(votes)
    for (first, second), decision in zip(combinations(range(n_classes), 2), decisions, strict=True):
        votes[..., first] += decision < 0
        votes[..., second] += decision >= 0
        confidence[..., first] -= decision
        confidence[..., second] += decision
    winner = np.arange(n_classes) == votes.argmax(axis=-1)[..., None]
    nudge = confidence / (3 * (np.abs(confidence) + 1))  # under 1/3, so it overturns no vote
    return votes + winner + nudge


def row_contents(X: Matrix) -> np.ndarray:
    """Each row as one sortable value, equal for equal rows."""
    if isinstance(X, np.ndarray):
        big_endian = np.ascontiguousarray(X, ">f8")  # to sort by the leading digits
        row_bytes = big_endian.itemsize * X.shape[1]
        return big_endian.view(f"S{row_bytes}").ravel()
    spans = zip(X.indptr[:-1], X.indptr[1:], strict=True)
    contents = [X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in spans]
    return np.array(contents, object)
