"""Probabilities that mean what they say, from scores for rows that a model was not fitted on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, logit, softmax

from pipeline.data.features import Floats

SUREST = 1e-3  # a forest's 0 and 1 count as this far from certain
MOST_STEPS = 100
LONGEST_STEP = 4.0  # in log odds
SETTLED = 1e-9
SHARPNESS_RANGE = (-7.0, 5.0)  # as logarithms, for scores of unit spread


@dataclass
class Calibration:
    """Platt's sigmoid for each class against the rest."""

    slopes: Floats
    intercepts: Floats
    takes_probabilities: bool = False  # or else decision values

    @classmethod
    def fit(cls, scores: Floats, truth: np.ndarray, are_probabilities: bool) -> "Calibration":
        """`scores` has the shape (rows, classes)."""
        values = _log_odds(scores) if are_probabilities else scores
        slopes, intercepts = _sigmoids(values, truth[:, None] == np.arange(scores.shape[1]))
        return cls(slopes, intercepts, are_probabilities)

    def __call__(self, scores: Floats) -> Floats:
        values = _log_odds(scores) if self.takes_probabilities else scores
        chances = expit(values * self.slopes + self.intercepts).clip(min=1e-300)
        return chances / chances.sum(axis=-1, keepdims=True)


@dataclass
class Temperature:
    """One factor on all decision values, so that the model's own label stays the likeliest."""

    sharpness: float

    @classmethod
    def fit(cls, scores: Floats, truth: np.ndarray) -> "Temperature":
        centred = scores - scores.mean(axis=1, keepdims=True)
        spread = centred.std() or 1.0
        doubt = 1 / (len(truth) + 2)  # as in Platt's targets
        inside = truth[:, None] == np.arange(scores.shape[1])
        targets = np.where(inside, 1 - doubt, doubt / (scores.shape[1] - 1))

        def loss(power: float) -> float:
            return -(targets * log_softmax(np.exp(power) * centred / spread, axis=1)).sum()

        return cls(float(np.exp(minimize_scalar(loss, bounds=SHARPNESS_RANGE).x) / spread))

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.sharpness * scores, axis=-1)


def _log_odds(probabilities: Floats) -> Floats:
    """Squeezed rather than clipped, so that the rows keep their order."""
    return logit(SUREST + (1 - 2 * SUREST) * probabilities)


def _sigmoids(scores: Floats, inside: np.ndarray) -> tuple[Floats, Floats]:
    """By Newton's method, for all classes at once."""
    counts = inside.sum(axis=0)
    # Platt's targets stop short of 0 and 1, so that separable classes have a finite slope.
    targets = np.where(inside, (counts + 1) / (counts + 2), 1 / (len(inside) - counts + 2))
    centre = scores.mean(axis=0)
    spread = np.where(np.ptp(scores, axis=0) > 0, scores.std(axis=0), 1.0)
    design = np.stack([((scores - centre) / spread).T, np.ones(scores.shape[::-1])], axis=-1)

    flat = np.column_stack([np.zeros(len(counts)), logit(targets.mean(axis=0))])
    lines = flat.copy()
    for _ in range(MOST_STEPS):
        chances = expit(design @ lines[:, :, None])
        gradient = design.mT @ (chances - targets.T[:, :, None])
        hessian = design.mT @ (design * chances * (1 - chances)) + SETTLED * np.eye(2)
        steps = np.linalg.solve(hessian, gradient)[:, :, 0]
        largest = np.abs(design @ steps[:, :, None]).max(axis=1)
        # A short step cannot overshoot. Later ones may be longer, as far rows stop counting.
        allowed = np.maximum(LONGEST_STEP, np.abs(design @ lines[:, :, None]).max(axis=1) / 2)
        lines -= steps / np.maximum(largest / allowed, 1)
        if largest.max() < SETTLED:
            break

    # A higher score never means a lower probability.
    slopes, intercepts = np.where(lines[:, :1] > 0, lines, flat).T
    return slopes / spread, intercepts - slopes * centre / spread
