"""Which model to use, and the score to expect of it. Arrays only."""

from dataclasses import dataclass

import numpy as np

from pipeline.analysis.best import MAX_SIMULATED_MODELS
from pipeline.analysis.evidence import Evidence
from pipeline.data.features import Floats

DRAWS = 20_000
DRAWS_FOR_MANY_MODELS = 2_000
SHRINKING = 2.0  # a gap under the root of this many standard errors counts as none
WILDEST = 3.0  # a rival's standard error counts up to this many times the advised model's
FEWEST_DRAWS = 50  # in which the advised model is picked; with fewer, their mean says nothing


@dataclass(frozen=True)
class Choice:
    """A simpler kind of model wins if it is within the margin of the best score. Failing that, the
    best score wins, less each model's handicap."""

    simplicity: np.ndarray  # for each model: 2 if it is blind, 1 if simple, else 0
    may_win: np.ndarray
    margin: float
    handicaps: Floats | float = 0.0

    def pick(self, scores: Floats) -> np.ndarray:
        """From scores (…, models). Of equals, the first listed wins."""
        mantissas, exponents = np.frexp(scores)
        rounded = np.ldexp(mantissas.round(12), exponents)  # an error may have any magnitude
        known = np.where(self.may_win & np.isfinite(scores), rounded, -np.inf)
        is_close = self.may_win & (known >= known.max(axis=-1, keepdims=True) - self.margin)
        kinds = np.where(is_close, self.simplicity, -1)
        simplest = kinds.max(axis=-1, keepdims=True)
        known = np.nan_to_num(known)
        among_simple = np.where(kinds == simplest, known, -np.inf)
        among_all = np.where(self.may_win, known - self.handicaps, -np.inf)
        return np.where(simplest > 0, among_simple, among_all).argmax(axis=-1)


def luck_of_the_pick(evidence: Evidence, choice: Choice, advised: int, seed: int) -> float:
    """How much of the advised model's mean test score it owes to having been picked by it.

    This is a parametric bootstrap of the whole rule, in the spirit of Tsamardinos and others
    (2018). It counts the draws that end in the same advice, so a rival's bad split cannot leak in.
    Among many models too few draws do, so each draw counts for the model that it selects.
    """
    means = np.array([evidence.of(k).mean for k in range(evidence.n_models)])
    covariance = _tamed(evidence.covariance(), advised)
    gaps = means - means[advised]
    gap_variances = covariance.diagonal() + covariance[advised, advised] - 2 * covariance[advised]

    # The gaps that were seen are too wide for the same reason, so the draws start from narrower.
    with np.errstate(all="ignore"):
        shrunk = gaps * np.nan_to_num(1 - SHRINKING * gap_variances / gaps**2).clip(0, 1)
    values, vectors = np.linalg.eigh(covariance)
    has_many_models = evidence.n_models > MAX_SIMULATED_MODELS
    draw_count = DRAWS_FOR_MANY_MODELS if has_many_models else DRAWS
    noise = np.random.default_rng(seed).standard_normal((draw_count, len(means)))
    noise = noise @ (vectors * np.sqrt(values.clip(0))).T
    selected = choice.pick(shrunk + noise)
    is_same = selected == advised
    if is_same.all():  # no selection took place, so the mean would be only simulation error
        return 0.0
    if has_many_models:
        return max(float(noise[np.arange(draw_count), selected].mean()), 0.0)
    return max(float(noise[is_same, advised].mean()), 0.0) if is_same.sum() > FEWEST_DRAWS else 0.0


def score_to_expect(
    evidence: Evidence, picks: int | np.ndarray, luck: float = 0.0
) -> tuple[float, float, float]:
    """The score and its interval's ends, for one model or for one on each split."""
    low, high = evidence.interval_of(picks)
    # The luck is itself uncertain, so the interval keeps its upper end.
    score, low = np.maximum([evidence.of(picks).mean - luck, low - luck], evidence.metric.range[0])
    return float(score), float(low), high


def _tamed(covariance: Floats, advised: int) -> Floats:
    """A rival that explodes on one split varies so much that it would seem to have nearly won."""
    errors = np.sqrt(covariance.diagonal())
    limit = WILDEST * errors[advised]
    scales = np.divide(limit, errors, out=np.ones(len(errors)), where=errors > limit)
    return covariance * np.outer(scales, scales)
