"""A subgroup is reported only where the model makes more errors than it predicts for itself."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from pipeline.analysis.weak_subgroups import (
    compute_interval_errors,
    compute_label_errors,
    select_weak_subgroup,
)
from pipeline.fitted.ranges import Ranges

CLASSES = ["no", "yes"]
ROW_COUNT = 800


def make_features(rng):
    features = pd.DataFrame(rng.normal(size=(ROW_COUNT, 3)), columns=list("abc"))
    subgroups = features.apply(lambda values: pd.qcut(values, 4, labels=list("1234")).astype(str))
    return features, subgroups


def make_predictions(is_positive, probabilities, threshold=0.5, cluster_size=1):
    rows = np.arange(len(is_positive))
    return pd.DataFrame(
        {
            "repeat": 0,
            "row": rows,
            "family": rows // cluster_size,
            "truth": np.where(is_positive, "yes", "no"),
            "predicted": np.where(probabilities >= threshold, "yes", "no"),
            "score_0": 1 - probabilities,
            "score_1": probabilities,
        }
    )


def find_subgroups(predictions, subgroups):
    errors = list(compute_label_errors(predictions, CLASSES))
    return select_weak_subgroup(errors, subgroups, np.unique(predictions.row))


def make_reversed_subgroup(seed=0):
    """The model has the sign of `a` wrong in the top quarter of `c`."""
    rng = np.random.default_rng(seed)
    features, subgroups = make_features(rng)
    signs = np.where(subgroups.c == "4", -1, 1)
    is_positive = rng.random(ROW_COUNT) < expit(2 * signs * features.a)
    return make_predictions(is_positive, expit(2 * features.a)), subgroups


@pytest.mark.parametrize(("intercept", "threshold"), [(0, 0.5), (-2.5, 0.12)])
def test_true_probabilities_rarely_give_a_finding(intercept, threshold):
    finding_count = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        features, subgroups = make_features(rng)
        probabilities = expit(intercept + 1.5 * features.a + features.b)
        is_positive = rng.random(ROW_COUNT) < probabilities
        predictions = make_predictions(is_positive, probabilities, threshold)
        finding_count += len(find_subgroups(predictions, subgroups))
    assert finding_count <= 0.05 * 40


def test_a_misspecified_subgroup_is_reported_with_its_counts():
    predictions, subgroups = make_reversed_subgroup()
    (finding,) = find_subgroups(predictions, subgroups)
    inside = predictions[subgroups.c == "4"]
    assert (finding.columns, finding.value, finding.error_type) == (["c"], "4", "misclassified")
    assert finding.row_count == len(inside)
    assert finding.observed == (inside.truth != inside.predicted).sum()
    assert finding.expected == pytest.approx(np.minimum(inside.score_0, inside.score_1).sum())


def test_decision_values_are_converted_to_probabilities():
    predictions, subgroups = make_reversed_subgroup()
    decisions = 7 * logit(predictions.score_1)
    (finding,) = find_subgroups(
        predictions.assign(score_0=-decisions, score_1=decisions), subgroups
    )
    assert (finding.columns, finding.value) == (["c"], "4")


def test_a_row_that_is_tested_repeatedly_counts_once():
    predictions, subgroups = make_reversed_subgroup()
    repeated = pd.concat([predictions.assign(repeat=repeat) for repeat in range(4)])
    (once,) = find_subgroups(predictions, subgroups)
    (finding,) = find_subgroups(repeated, subgroups)
    assert (finding.row_count, finding.observed) == (once.row_count, once.observed)
    assert finding.expected == pytest.approx(once.expected)


@pytest.mark.parametrize(("cluster_size", "finding_count"), [(1, 1), (40, 0)])
def test_the_rows_of_a_cluster_count_as_one(cluster_size, finding_count):
    rows = np.arange(ROW_COUNT)
    is_positive = rows < 80
    subgroups = pd.DataFrame({"site": np.where(rows < 160, "east", "west")})
    predictions = make_predictions(is_positive, np.full(ROW_COUNT, 0.1), cluster_size=cluster_size)
    assert len(find_subgroups(predictions, subgroups)) == finding_count


def test_overconfidence_on_all_rows_is_not_attributed_to_a_subgroup():
    rng = np.random.default_rng(0)
    features, subgroups = make_features(rng)
    is_positive = (features.a > 0) ^ (rng.random(ROW_COUNT) < 0.3)
    predictions = make_predictions(is_positive, np.where(features.a > 0, 0.99, 0.01))
    assert find_subgroups(predictions, subgroups) == []


@pytest.mark.parametrize("noise_column", ["a", "c"])
def test_heteroscedastic_noise_is_a_finding_only_if_the_intervals_fail(noise_column):
    """The intervals follow noise that grows with the prediction `a`, but not with `c`."""
    rng = np.random.default_rng(0)
    features, subgroups = make_features(rng)
    y_pred = features.a.to_numpy()
    y_true = y_pred + np.exp(0.7 * features[noise_column].to_numpy()) * rng.normal(size=ROW_COUNT)
    rows = np.arange(ROW_COUNT)
    predictions = pd.DataFrame({"row": rows, "family": rows, "truth": y_true, "predicted": y_pred})
    errors = compute_interval_errors(predictions, Ranges.fit(y_pred, y_true, ROW_COUNT))
    findings = select_weak_subgroup([errors], subgroups, rows)
    expected = [(["c"], "4")] if noise_column == "c" else []
    assert [(finding.columns, finding.value) for finding in findings] == expected
