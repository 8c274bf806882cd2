from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from pipeline.analysis.ranks import rank_models, wins_ties_losses
from pipeline.analysis.signed_ranks import run_signed_rank_tests


def test_ranks_against_a_worked_example():
    # Four models in one order on 14 sets: χ² = 3 · 14.
    ranking = rank_models(
        pd.DataFrame(np.tile([0.9, 0.6, 0.8, 0.7], (14, 1)), columns=list("adbc"))
    )
    assert ranking.mean_ranks.to_dict() == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert ranking.friedman_p == pytest.approx(stats.chi2.sf(42, 3))


def test_pairs_get_wilcoxons_test_with_holms_adjustment():
    noise = np.random.default_rng(0).normal(size=(20, 4))
    scores = pd.DataFrame(noise + np.array([0, 1.5, 1.6, 4]), columns=list("abcd"))
    ranking = rank_models(scores)
    pairs = list(combinations("abcd", 2))
    p_values = [stats.wilcoxon(scores[a], scores[b]).pvalue for a, b in pairs]
    is_rejected, expected, *_ = multipletests(p_values, method="holm")
    np.testing.assert_allclose([ranking.p_adjusted.loc[pair] for pair in pairs], expected)
    assert [ranking.beats.loc[b, a] for a, b in pairs] == is_rejected.tolist()
    assert ranking.could_be_best.to_dict() == {"a": False, "b": False, "c": False, "d": True}


def test_no_model_is_ruled_out_unless_friedmans_test_rejects():
    # `a` beats `b` on every data set, and the other models rank above both or below both.
    others = np.random.default_rng(0).choice([-1.0, 1.0], size=(12, 8)) * np.arange(1, 9)
    scores = pd.DataFrame(others).assign(a=np.arange(1, 13) / 100, b=0.0)
    ranking = rank_models(scores)
    assert ranking.p_values.loc["a", "b"] * 45 < 0.05 < ranking.friedman_p
    assert ranking.p_adjusted.loc["a", "b"] == ranking.friedman_p
    assert ranking.could_be_best.all()


def test_rounding_error_is_a_tie_at_any_magnitude():
    scores = pd.DataFrame({"a": [0.1 + 0.2, 1e8 * (0.1 + 0.2)], "b": [0.3, 3e7]})
    assert rank_models(scores).mean_ranks.tolist() == [1.5, 1.5]


def test_a_lead_within_each_sets_margin_is_a_tie():
    scores = pd.DataFrame({"a": [0.9, 0.9, 0.9, 0.5, 0.7], "b": [0.8, 0.895, 0.8, 0.6, 0.1]})
    margins = pd.Series([0.01, 0.01, 0.2, 0.01, 0.01])
    assert wins_ties_losses(scores, margins, "a", "b") == (2, 2, 1)
    assert wins_ties_losses(scores, margins, "b", "a") == (1, 2, 2)


def test_wilcoxon_shares_ties_as_demsar_does():
    leads = [5, -8, 17, 33, 6, 5, 7, 0, 63, 21, -6, 9, 29, 0]
    ranking = rank_models(pd.DataFrame({"a": leads, "b": 0}))
    assert (ranking.count_wins("a", "b"), ranking.count_wins("b", "a")) == (10, 2)
    behind = 5.5 + 8 + 3 / 2  # the ranks of -6 and -8, and half of those of the two zeros
    z = (behind - 14 * 15 / 4) / (14 * 15 * 29 / 24) ** 0.5
    assert ranking.p_adjusted.loc["a", "b"] == pytest.approx(2 * stats.norm.cdf(z), rel=0.01)


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
@pytest.mark.parametrize(
    "leads",
    [[3, -1, 2, 5, 4], [0, 0, 1, 1, -1, 2, 2, 3], [-1, -1, -2, 2, -4, -5], [1, -1], range(1, 14)],
)
def test_few_sets_get_scipys_exact_p_value(leads, alternative):
    theirs = stats.wilcoxon(leads, zero_method="zsplit", alternative=alternative).pvalue
    _, p_values = run_signed_rank_tests(np.array([leads]), alternative)
    assert p_values.item() == pytest.approx(theirs)


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
@pytest.mark.parametrize("data_set_count", [16, 50, 70])
def test_each_row_gets_scipys_p_value_without_an_odd_zero(data_set_count, alternative):
    differences = np.random.default_rng(0).normal(0.2, size=(12, data_set_count))
    differences[4:] = differences[4:].round()
    differences[0, 0] = 0
    _, p_values = run_signed_rank_tests(differences, alternative)
    for row, p_value in zip(differences, p_values, strict=True):
        zeros = np.flatnonzero(row == 0)
        kept = np.delete(row, zeros[: len(zeros) % 2])
        expected = stats.wilcoxon(kept, zero_method="zsplit", alternative=alternative).pvalue
        assert p_value == pytest.approx(expected)
