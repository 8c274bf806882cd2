"""Wilcoxon's signed-rank test for many pairs of models at once."""

from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import special, stats

from pipeline.data.features import Floats

# The sample sizes up to which `scipy.stats.wilcoxon` uses the exact null distribution.
MAX_EXACT_SIZE = 50
MAX_EXACT_SIZE_WITH_TIES = 13


def compute_differences(a: Floats, b: Floats, relative: bool) -> Floats:
    """Return `a - b`, divided by the mean magnitude of the two if `relative`."""
    differences = a - b
    if relative:
        magnitudes = (np.abs(a) + np.abs(b)) / 2
        differences = differences / np.where(magnitudes > 0, magnitudes, 1)
    return differences.round(12)


def run_signed_rank_tests(
    differences: Floats, alternative: Literal["two-sided", "greater"] = "two-sided"
) -> tuple[Floats, Floats]:
    """Return the signed rank sum and p-value of each row of `differences` (pairs, data sets).

    As in Demšar (2006), zeros are split between the signs, and one is dropped if their count is
    odd. The results equal SciPy's with `zero_method="zsplit"`, which takes up to a second for
    each pair with tied ranks.
    """
    is_nonzero = differences != 0
    zero_counts = (~is_nonzero).sum(axis=1)
    dropped_counts = zero_counts % 2
    zero_counts -= dropped_counts
    sizes = differences.shape[1] - dropped_counts

    ranks = (stats.rankdata(np.abs(differences), axis=1) - dropped_counts[:, None]) * is_nonzero
    rank_sums = (np.sign(differences) * ranks).sum(axis=1)
    statistics = np.abs(rank_sums) if alternative == "two-sided" else rank_sums
    variances = (ranks**2).sum(axis=1) + zero_counts * ((zero_counts + 1) / 2) ** 2
    has_ties = variances < sizes * (sizes + 1) * (2 * sizes + 1) / 6
    is_exact = sizes <= np.where(has_ties, MAX_EXACT_SIZE_WITH_TIES, MAX_EXACT_SIZE)

    tails = np.empty(len(differences))
    tails[~is_exact] = special.ndtr(-statistics[~is_exact] / np.sqrt(variances[~is_exact]))
    # Tied ranks are multiples of 1/2, so they are doubled to serve as indices.
    doubled_ranks = np.sort(2 * ranks[is_exact], axis=1).astype(int).tolist()
    positive_sums = (statistics + ranks.sum(axis=1))[is_exact].astype(int).tolist()
    tails[is_exact] = [
        _compute_survival_function(tuple(pair_ranks))[positive_sum]
        for pair_ranks, positive_sum in zip(doubled_ranks, positive_sums, strict=True)
    ]

    p_values = np.minimum(2 * tails, 1) if alternative == "two-sided" else tails
    return rank_sums, np.where(is_nonzero.sum(axis=1) < 2, 1.0, p_values)


@lru_cache(maxsize=2**MAX_EXACT_SIZE_WITH_TIES)
def _compute_survival_function(ranks: tuple[int, ...]) -> Floats:
    """Return P(the sum of the positive ranks >= index), where each sign is random."""
    probabilities = np.zeros(sum(ranks) + 1)
    probabilities[0] = 1
    for rank in ranks:
        probabilities = (probabilities + np.roll(probabilities, rank)) / 2
    return probabilities[::-1].cumsum()[::-1]
