"""Comparisons with the best (Hsu) and with a baseline (Dunnett), by a seeded max-t.

Many models get Bonferroni's bound instead. The simulation would take time cubic in their number,
and a few folds cannot estimate so many correlations.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.analysis.estimates import LEVEL, Estimate
from pipeline.analysis.evidence import Evidence
from pipeline.data.features import Floats

DRAWS = 20_000
MAX_SIMULATED_MODELS = 50


@dataclass(frozen=True)
class Contrasts:
    """Each other model minus one model, with what it takes to judge them all at once."""

    others: list[int]
    differences: list[Estimate]
    # (DRAWS, others): their standardised errors, as they would vary together. None for
    # Bonferroni's bound, which is exact for one contrast.
    draws: Floats | None

    @classmethod
    def against(
        cls, evidence: Evidence, model: int, seed: int, apart: Collection[int] = ()
    ) -> "Contrasts":
        others = [other for other in range(evidence.n_models) if other not in (model, *apart)]
        differences = [evidence.difference(other, model) for other in others]
        if len(others) == 1 or evidence.n_models > MAX_SIMULATED_MODELS:
            return cls(others, differences, None)

        correlation = _correlation(evidence, model, others)
        # Errors come from different splits where a model lacks some, so they need not fit together.
        values, vectors = np.linalg.eigh(correlation)
        root = vectors * np.sqrt(values.clip(0))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        draws = np.random.default_rng(seed).standard_normal((DRAWS, len(others))) @ root.T
        return cls(others, differences, draws)

    def compute_confidence(self, two_sided: bool) -> float:
        """Return the confidence of each one-sided bound, never less than for one difference."""
        if self.draws is None:
            return _get_bonferroni_confidence(len(self.others), two_sided)
        largest = (np.abs(self.draws) if two_sided else self.draws).max(axis=1)
        return max(stats.norm.cdf(np.quantile(largest, LEVEL)), (1 + LEVEL) / 2)

    def compute_intervals(self, two_sided: bool) -> tuple[Floats, Floats]:
        """Return the simultaneous lower and upper bounds of the differences."""
        return _compute_bounds(self.differences, self.compute_confidence(two_sided))

    def adjusted_p_values(self) -> Floats:
        """Two-sided: the chance that any of the differences would look so large."""
        alone = np.array([each.p_value for each in self.differences])
        if self.draws is None:
            return np.minimum(len(alone) * alone, 1)
        largest = np.abs(self.draws).max(axis=1, keepdims=True)
        return np.maximum((largest >= stats.norm.isf(alone / 2)).mean(axis=0), alone)


@dataclass(frozen=True)
class Standing:
    """A model's lead over the best of the others."""

    lead: float
    low: float
    high: float
    beaten_by: list[int]
    reaches: dict[int, float]  # by rival: the smallest lead of theirs that would rule it out

    @property
    def could_be_best(self) -> bool:
        return not self.beaten_by


def standing(evidence: Evidence, model: int, seed: int, apart: Collection[int] = ()) -> Standing:
    """The true best is ruled out at most 5 % of the time, however many others there are.

    The models `apart` are no rivals.
    """
    if evidence.n_models == len({model, *apart}):
        return Standing(np.nan, np.nan, np.nan, [], {})
    contrasts = Contrasts.against(evidence, model, seed, apart)
    return _summarize_contrasts(contrasts, contrasts.compute_confidence(two_sided=False))


def compute_standings(evidence: Evidence, seed: int, apart: Collection[int] = ()) -> list[Standing]:
    """Return every model's standing.

    Among more than MAX_SIMULATED_MODELS, only the top scorer can rule a model out. That takes one
    difference for each model, and the bound still allows for all of its competitors.
    """
    models = range(evidence.n_models)
    if evidence.n_models <= MAX_SIMULATED_MODELS:
        return [standing(evidence, model, seed, apart) for model in models]

    best = int(pd.DataFrame(evidence.scores).mean().drop(list(apart)).idxmax())
    confidence = _get_bonferroni_confidence(evidence.n_models - 1, two_sided=False)

    def compare_with_best(model: int) -> Standing:
        if model == best:
            return standing(evidence, best, seed, apart)
        difference = evidence.difference(best, model)
        return _summarize_contrasts(Contrasts([best], [difference], None), confidence)

    return list(map(compare_with_best, models))


def _get_bonferroni_confidence(contrast_count: int, two_sided: bool) -> float:
    """Return each one-sided bound's confidence, which is at least that of a single interval."""
    tail_count = 2 * contrast_count if two_sided else max(contrast_count, 2)
    return 1 - (1 - LEVEL) / tail_count


def _compute_bounds(differences: list[Estimate], confidence: float) -> tuple[Floats, Floats]:
    lows, highs = np.transpose([estimate.compute_bounds(confidence) for estimate in differences])
    return lows, highs


def _summarize_contrasts(contrasts: Contrasts, confidence: float) -> Standing:
    means = np.array([difference.mean for difference in contrasts.differences])
    lows, highs = _compute_bounds(contrasts.differences, confidence)
    lowest = np.fmin.reduce  # a rival that cannot be compared rules nothing out
    return Standing(
        lowest(-means),
        lowest(-highs),
        lowest(-lows),
        beaten_by=np.array(contrasts.others)[lows > 0].tolist(),
        reaches=dict(zip(contrasts.others, means - lows, strict=True)),
    )


def _correlation(evidence: Evidence, model: int, others: list[int]) -> Floats:
    """Of the differences from `model`, by the law of cosines. It is 0 where it is unknown."""
    to_model = np.array([evidence.difference(other, model).error for other in others])
    between = np.array(
        [[evidence.difference(a, b).error if a != b else 0 for a in others] for b in others]
    )
    with np.errstate(all="ignore"):
        cosines = (np.add.outer(to_model**2, to_model**2) - between**2) / (
            2 * np.outer(to_model, to_model)
        )
    correlation = np.nan_to_num(cosines).clip(-1, 1)
    np.fill_diagonal(correlation, 1)
    return correlation
