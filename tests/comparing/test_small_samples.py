"""Comparisons that rest on few rows, groups or folds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from benchmarks.false_passes import LAYOUTS, NOMINAL_RATE, run_trials
from pipeline.analysis.small_samples import PseudoObservationTest
from pipeline.comparing.sheet import Layout, Sheet
from pipeline.comparing.stages import evaluate_comparison, read_sheet
from pipeline.config.comparing import comparison_settings
from pipeline.data.table import RawTable
from pipeline.facts.compared import Compared, Source
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions
from pipeline.report.sections.methods.compared import comparison

HIGHER = "compare.better=higher"


@pytest.fixture
def evaluate(tmp_path):
    def run(columns, *overrides, require="better"):
        gate = ["models=[old,new]", "baseline=old", f"require={require}"]
        settings = comparison_settings([*gate, *overrides])
        sheet = read_sheet(RawTable.of_frame(pd.DataFrame(columns), "the table"), settings)
        return evaluate_comparison(sheet, settings, tmp_path, "")

    return run


def make_results(wins, losses, row_count):
    counts = [wins, losses, row_count - wins - losses]
    return {"old": np.repeat([0, 1, 1], counts), "new": np.repeat([1, 0, 1], counts)}


def assert_verdicts_agree(run, is_significant):
    (pair,) = run.comparisons.itertuples()
    (baseline,) = run.baseline.itertuples()
    lead = run.info.compared.duel.lead
    assert (pair.p_value < 0.05) == is_significant
    assert (pair.ci_high < 0) == is_significant
    assert run.info.gate.is_met == is_significant
    assert run.summary.could_be_best[0] != is_significant
    assert (baseline.ci_low, baseline.ci_high) == pytest.approx((-pair.ci_high, -pair.ci_low))
    assert (lead.low, lead.high) == pytest.approx((baseline.ci_low, baseline.ci_high))
    assert (run.summary.lead_low[1], run.summary.lead_high[1]) == pytest.approx(
        (lead.low, lead.high)
    )


@pytest.mark.parametrize(
    ("wins", "losses", "row_count"),
    [(1, 0, 50), (4, 0, 50), (5, 0, 5000), (6, 0, 50), (9, 3, 12), (17, 7, 99), (18, 6, 5000)],
)
def test_few_discordant_rows_get_the_exact_mcnemar_test(evaluate, wins, losses, row_count):
    run = evaluate(make_results(wins, losses, row_count), HIGHER)
    expected = mcnemar([[0, wins], [losses, 0]], exact=True).pvalue
    assert run.comparisons.p_value.item() == pytest.approx(expected)
    assert_verdicts_agree(run, expected < 0.05)
    assert "exact test of McNemar" in " ".join(comparison(run))


def test_a_proportion_gets_the_clopper_pearson_bound():
    contributions = np.repeat([1 / 20, -1 / 20], [17, 3])
    test = PseudoObservationTest.from_units(contributions, np.full(20, 1 / 20), 1 / 20)
    expected = 2 * stats.binomtest(17, 20).proportion_ci().low - 1
    assert test.find_lower_bound(0.975, at_most=0.7) == pytest.approx(expected)


def test_the_p_value_is_close_to_that_of_the_bayesian_bootstrap():
    rng = np.random.default_rng(0)
    values = rng.standard_t(3, size=15) + 1
    weights = rng.dirichlet(np.ones(16), 100_000)
    expected = (weights @ np.append(values, -3) < 0).mean()
    test = PseudoObservationTest.from_units(values / 15, np.full(15, 1 / 15), 3 / 15)
    assert test.compute_p_value(0) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(("row_count", "is_met"), [(300, False), (400, True)])
def test_equal_results_show_not_worse_only_on_enough_rows(evaluate, better, row_count, is_met):
    """A challenger that fails 1 % of the rows fails none of 367 with probability 2.5 %."""
    results = make_results(0, 0, row_count)
    run = evaluate(results, f"compare.better={better}", "margin=0.01", require="not_worse")
    assert run.info.gate.is_met == is_met
    assert (run.summary.ci_low < run.summary.ci_high).all()


@pytest.mark.parametrize(
    "metric", ["roc_auc", "balanced_accuracy", "f1", "average_precision", "neg_log_loss"]
)
def test_one_positive_row_decides_nothing(evaluate, metric):
    negatives = np.linspace(0.01, 0.4, 60)
    columns = {"y": [1] + [0] * 60, "old": np.r_[0.3, negatives], "new": np.r_[0.99, negatives]}
    run = evaluate(columns, "data.target=y", f"search.metric={metric}")
    assert_verdicts_agree(run, False)
    assert "pseudo-observation" in " ".join(comparison(run))
    assert (run.summary.ci_high - run.summary.ci_low > 0.1).all()


@pytest.mark.parametrize(
    "metric", ["neg_mean_absolute_error", "r2", "neg_mean_absolute_percentage_error"]
)
@pytest.mark.parametrize(("changed_count", "is_significant"), [(4, False), (20, True)])
def test_errors_that_differ_on_few_rows(evaluate, metric, changed_count, is_significant):
    rng = np.random.default_rng(0)
    y_true = rng.normal(100, 10, size=200)
    new = y_true + rng.normal(size=200) / 10
    columns = {"y": y_true, "old": new + 3 * (np.arange(200) < changed_count), "new": new}
    run = evaluate(columns, "data.target=y", f"search.metric={metric}")
    assert_verdicts_agree(run, is_significant)


@pytest.mark.parametrize(("group_count", "is_significant"), [(4, False), (8, True)])
def test_groups_that_all_agree_get_at_least_the_sign_test(evaluate, group_count, is_significant):
    results = pd.concat(
        pd.DataFrame(make_results(20, 0, 50)).assign(site=f"S{index}")
        for index in range(group_count)
    )
    run = evaluate(results.reset_index(drop=True), HIGHER, "data.group=site")
    expected = stats.binomtest(group_count, group_count).pvalue
    assert run.comparisons.p_value.item() == pytest.approx(expected)
    assert_verdicts_agree(run, is_significant)


def test_folds_that_each_differ_by_one_row_get_the_sign_test(evaluate):
    old = np.array([27, 28, 26]) / 30
    run = evaluate({"old": old, "new": old + 1 / 30}, HIGHER, "compare.rows=folds")
    assert run.comparisons.p_value.item() == pytest.approx(stats.binomtest(3, 3).pvalue)
    assert_verdicts_agree(run, False)


def test_an_overconfident_model_does_not_pass_before_its_first_error(evaluate):
    y_true = np.arange(30) % 2
    old = np.where(y_true, 0.9, 0.1) + np.linspace(-0.01, 0.01, 30)
    columns = {"y": y_true, "old": old, "new": np.where(y_true, 0.9995, 0.0005)}
    assert not evaluate(columns, "data.target=y", "search.metric=neg_log_loss").info.gate.is_met


@pytest.mark.parametrize("metric", ["roc_auc", "balanced_accuracy", "neg_log_loss"])
@pytest.mark.parametrize("positive_count", [1, 3, 8])
def test_an_equal_challenger_rarely_has_a_positive_lower_bound(metric, positive_count):
    y_true = (np.arange(30) < positive_count).astype(int)
    sources = [Source(model=name, file="", columns=[], holds=[]) for name in ("old", "new")]
    classes = [("0", 30 - positive_count), ("1", positive_count)]
    compared = Compared(name="", rows_are="predictions", sources=sources, classes=classes)
    compared.target = "y"
    passes = []
    for scores in np.random.default_rng(0).random((100, 2, 30)):
        predictions = Predictions((scores > 0.5).astype(int), np.stack([1 - scores, scores], -1))
        sheet = Sheet(compared, Metric(metric), y_true, predictions, Layout(np.arange(30)))
        passes.append(sheet.evidence(0).difference(1, 0).interval[0] > 0)
    assert np.mean(passes) <= NOMINAL_RATE


def test_in_all_layouts_the_gate_passes_better_challengers_and_not_the_smallest_samples():
    smallest = pd.concat(run_trials(layout, 0, "Equal", 2) for layout in LAYOUTS)
    assert not smallest.outcome.eq("pass").any()
    largest = pd.concat(run_trials(layout, 3, "Better", 1) for layout in LAYOUTS)
    assert largest.outcome.eq("pass").mean() > 0.5
