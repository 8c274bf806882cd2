"""The statistics on arrays, against textbook answers and in small seeded simulations."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, matthews_corrcoef, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint
from threadpoolctl import threadpool_limits

from benchmarks.calibration import simulate
from benchmarks.simulated import LINEAR, Setting, class_tree
from pipeline.analysis.best import Contrasts, standing
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.spread import spread_of
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions


def evidence_from(name, truth, predicted, n_classes=0, families=None, splits=1):
    """The rows in `splits` test sets. `predicted` is (models, rows)."""
    families = np.arange(len(truth)) if families is None else families
    metric = Metric(name)
    tested = np.array_split(np.arange(len(truth)), splits)
    rng = np.random.default_rng(0)
    parts = [(truth[rows], Predictions(predicted[:, rows]), families[rows]) for rows in tested]
    scores = np.array([metric.score(*part[:2], n_classes) for part in parts])
    spreads = [spread_of(metric, *part, n_classes, splits, rng) for part in parts]
    return Evidence(metric, scores, spreads, tested, overlap=0.25, rotates=True)


def assert_at_most_one_in_twenty(events):
    assert stats.binomtest(sum(events), len(events), 0.05, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize(
    ("metric", "oracle"),
    [("f1", f1_score), ("roc_auc", roc_auc_score), ("matthews_corrcoef", matthews_corrcoef)],
)
def test_the_spread_is_that_of_leaving_out_each_row(metric, oracle):
    rng = np.random.default_rng(0)
    truth = np.arange(120) % 2
    values = truth + rng.normal(size=120) - 0.5
    said = values if metric == "roc_auc" else values > 0
    without = [oracle(np.delete(truth, k), np.delete(said, k)) for k in range(120)]
    predictions = Predictions((values > 0)[None], np.stack([-values, values], axis=-1)[None])
    spread = spread_of(Metric(metric), truth, predictions, np.arange(120), 2, 1, rng)
    error = np.linalg.norm(spread.influence)
    assert error == pytest.approx(
        np.sqrt(119 * np.var(without)), rel=0.08 if "corr" in metric else 0.01
    )


def test_copies_of_a_row_are_no_more_evidence():
    rng = np.random.default_rng(0)
    truth, predicted = rng.normal(size=50), rng.normal(size=(2, 50))
    once = evidence_from("r2", truth, predicted).difference(0, 1)
    copies = np.repeat(np.arange(50), 4)
    linked = evidence_from("r2", truth[copies], predicted[:, copies], families=copies)
    assert linked.difference(0, 1).interval == pytest.approx(once.interval)


@pytest.mark.parametrize(("only_a", "only_b"), [(4, 0), (9, 0), (22, 7), (15, 10)])
def test_one_split_decides_as_mcnemars_test_does(only_a, only_b):
    counts, truth = [only_a, only_b, 200 - only_a - only_b], np.arange(200) % 2
    hits = np.array([np.repeat([1, 0, 1], counts), np.repeat([0, 1, 1], counts)])
    ours = evidence_from("accuracy", truth, np.where(hits, truth, 1 - truth), 2).difference(0, 1)
    theirs = mcnemar([[0, only_a], [only_b, 0]]).pvalue
    assert (ours.p_value < 0.05) == (theirs < 0.05)


@pytest.mark.parametrize("metric", ["neg_median_absolute_error", "neg_max_error"])
def test_equal_models_are_not_told_apart_by_an_error_that_is_no_mean(metric):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(80):
        evidence = evidence_from(metric, np.zeros(200), rng.standard_t(4, (2, 200)), splits=5)
        alarms.append(evidence.difference(0, 1).p_value < 0.05)
    assert_at_most_one_in_twenty(alarms)


@pytest.mark.parametrize("hits", [20, 100, 180])
def test_the_interval_of_an_accuracy_leans_as_wilsons_does(hits):
    truth = np.arange(200) % 2
    said = np.where(np.arange(200) < hits, truth, 1 - truth)
    rows = 200 / 1.3  # as many as the inflated variance stands for
    wilson = proportion_confint(hits / 1.3, rows, method="wilson")
    ours = evidence_from("accuracy", truth, said[None], 2).interval_of(0)
    assert ours == pytest.approx(wilson, abs=0.006)


def test_a_model_that_found_none_of_15_rare_rows_may_find_one_in_ten():
    truth = (np.arange(300) % 20 == 0).astype(int)
    evidence = evidence_from("f1", truth, np.zeros((1, 300), int), 2, splits=5)
    assert evidence.interval_of(0)[1] > f1_score([1] * 10, [1] + [0] * 9)


def test_one_split_gives_no_interval_for_the_largest_error():
    evidence = evidence_from("neg_max_error", np.zeros(9), np.array([[1.0] * 9, [5.0] * 9]))
    assert np.isnan([*evidence.interval_of(0), *evidence.difference(0, 1).interval]).all()
    assert standing(evidence, 1, seed=0).could_be_best


def test_the_max_t_has_dunnetts_critical_values():
    # For five treatments against a control, his tables give 2.23 and, two-sided, 2.51.
    errors = np.random.default_rng(0).normal(size=(6, 20_000))
    evidence = evidence_from("neg_mean_absolute_error", np.zeros(20_000), errors)
    contrasts = Contrasts.against(evidence, 0, seed=0)
    scale = [each.error for each in contrasts.differences]
    for two_sided, expected in ((False, 2.23), (True, 2.51)):
        lows, highs = contrasts.compute_intervals(two_sided)
        np.testing.assert_allclose((highs - lows) / 2 / scale, expected, atol=0.03)
    theirs = stats.dunnett(*-np.abs(errors[1:]), control=-np.abs(errors[0]), rng=0).pvalue
    assert (contrasts.adjusted_p_values() >= theirs - 0.02).all()
    np.testing.assert_allclose(contrasts.adjusted_p_values(), theirs, atol=0.06)


def test_one_of_many_equal_models_is_seldom_ruled_out_and_a_worse_one_is():
    rng, lost, kept = np.random.default_rng(0), [], []
    for _ in range(200):
        errors = rng.normal(size=(7, 150)) * np.r_[np.ones(6), 1.7][:, None]
        evidence = evidence_from("neg_mean_absolute_error", np.zeros(150), errors)
        lost.append(not standing(evidence, 0, seed=0).could_be_best)
        kept.append(standing(evidence, 6, seed=0).could_be_best)
    assert_at_most_one_in_twenty(lost)
    assert_at_most_one_in_twenty(kept)


def test_the_benchmark_in_small():
    setting = Setting("Small", 150, (*LINEAR, class_tree), repeats=(5,))
    with threadpool_limits(1):
        results = [simulate(setting, seed)[Metric("accuracy"), 5] for seed in range(30)]
    assert_at_most_one_in_twenty([not result["headline"] for result in results])
    assert np.mean([result["pairs"] for result in results]) > 0.9
    widths = [np.mean([result[key] for result in results]) for key in ("width", "t_width")]
    assert widths[0] < 0.8 * widths[1]
