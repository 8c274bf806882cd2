"""Models compared over many data sets: Friedman's test, then Wilcoxon's with Holm's adjustment.

The pairs are not tested on mean ranks, whose verdict on two models depends on which others took
part (Benavoli et al., 2016). The answer, `could_be_best`, the diagram and the gate all read one
`Ranking`.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.analysis.estimates import LEVEL, ROUNDING, holm
from pipeline.analysis.signed_ranks import compute_differences, run_signed_rank_tests
from pipeline.data.features import Floats
from pipeline.runs.folder import Run

ALPHA = 1 - LEVEL
ABSOLUTE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Ranking:
    """Mean ranks and pairwise tests. Models are in the order of `mean_ranks` on every axis."""

    scores: pd.DataFrame  # data sets by models
    mean_ranks: pd.Series  # best first; 1 is the best rank
    friedman_p: float  # NaN with fewer than three models or two data sets
    p_values: pd.DataFrame  # Wilcoxon's, two-sided
    p_adjusted: pd.DataFrame  # Holm's over all pairs, and at least `friedman_p`
    beats: pd.DataFrame  # whether the row's model is significantly better than the column's

    @property
    def could_be_best(self) -> pd.Series:
        return ~self.beats.any(axis=0)

    @property
    def has_enough_data_sets(self) -> bool:
        """Whether a model that won on every data set would be significantly better."""
        data_set_count, model_count = self.scores.shape
        all_wins = np.arange(1.0, data_set_count + 1)[None]
        pair_count = model_count * (model_count - 1) / 2
        _, smallest_p = run_signed_rank_tests(all_wins)
        return smallest_p.item() * pair_count < ALPHA

    def count_wins(self, model: str, other: str) -> int:
        """Return the number of data sets on which `model` scores higher than `other`."""
        return int((self.scores[model] > self.scores[other]).sum())


def get_data_set_scores(run: Run, protocol: str) -> pd.DataFrame:
    """Return the test scores, data sets by models, with NaN where a model has no result."""
    rows = run.select("suite", protocol=protocol)
    return merge_ties(rows.pivot_table("test_score", "dataset", "model", sort=False))


def rank_run(run: Run, protocol: str) -> Ranking:
    """Rank the models that have a result on every data set."""
    return rank_models(get_data_set_scores(run, protocol).dropna(axis=1), run.metric.has_unit)


def merge_ties(scores: pd.DataFrame) -> pd.DataFrame:
    """Give one value to the scores of a row that differ only by rounding error."""
    order = np.argsort(scores.to_numpy(float), axis=1)
    ordered = np.take_along_axis(scores.to_numpy(float), order, axis=1)
    is_tied = np.isclose(ordered[:, 1:], ordered[:, :-1], rtol=ROUNDING, atol=ABSOLUTE_TOLERANCE)
    for column in range(1, ordered.shape[1]):
        rows = is_tied[:, column - 1]
        ordered[rows, column] = ordered[rows, column - 1]
    merged = np.take_along_axis(ordered, np.argsort(order, axis=1), axis=1)
    return pd.DataFrame(merged, scores.index, scores.columns)


def rank_models(scores: pd.DataFrame, relative: bool = False) -> Ranking:
    """Rank and test the columns of `scores`, which has a row for each data set.

    Higher is better. With `relative`, each difference is divided by the magnitude of its scores,
    as errors in each data set's own unit require.
    """
    scores = merge_ties(scores)
    mean_ranks = scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    scores = scores[mean_ranks.index]
    data_set_count, model_count = scores.shape
    by_model = scores.to_numpy().T

    friedman_p = np.nan
    if model_count >= 3 and data_set_count >= 2:
        is_constant = (by_model == by_model[0]).all()
        friedman_p = 1.0 if is_constant else float(stats.friedmanchisquare(*by_model).pvalue)

    p_values, is_ahead = _test_pairs(tuple(map(tuple, by_model.tolist())), relative)
    upper = np.triu_indices(model_count, 1)
    p_adjusted = np.ones_like(p_values)
    # A pair counts only if Friedman's test rejects too, so the larger p-value decides.
    p_adjusted[upper] = np.fmax(holm(p_values[upper]), friedman_p)
    p_adjusted = np.minimum(p_adjusted, p_adjusted.T)

    matrices = p_values, p_adjusted, is_ahead & (p_adjusted < ALPHA)
    frames = (pd.DataFrame(matrix, scores.columns, scores.columns) for matrix in matrices)
    return Ranking(scores, mean_ranks, friedman_p, *frames)


@lru_cache(maxsize=2)  # several sections rank the same scores, and 1,000 models take seconds
def _test_pairs(
    by_model: tuple[tuple[float, ...], ...], relative: bool
) -> tuple[Floats, np.ndarray]:
    """Return the matrices of p-values, and of whether the signed ranks favour the row's model."""
    scores = np.array(by_model)
    p_values = np.ones((len(scores), len(scores)))
    rank_sums = np.zeros_like(p_values)
    for model in range(len(scores) - 1):
        others = slice(model + 1, None)
        differences = compute_differences(scores[model], scores[others], relative)
        rank_sums[model, others], p_values[model, others] = run_signed_rank_tests(differences)
    return np.minimum(p_values, p_values.T), rank_sums - rank_sums.T > 0


def wins_ties_losses(
    scores: pd.DataFrame, margins: pd.Series, a: str, b: str
) -> tuple[int, int, int]:
    """A difference within the data set's practical margin is a tie."""
    lead = scores[a] - scores[b]
    wins = int((lead > margins).sum())
    losses = int((lead < -margins).sum())
    return wins, len(lead) - wins - losses, losses
