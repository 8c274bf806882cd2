"""Columns that determine the target are removed, and ordinary strong predictors stay."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs, make_regression

from benchmarks.alarms import run_checks
from support import plan_frame


def make_table(row_count=300, seed=0):
    """Return positive, correlated numbers with two decimals."""
    rng = np.random.default_rng(seed)
    values = 20 + 3 * rng.normal(size=(row_count, 1)) + 3 * rng.normal(size=(row_count, 14))
    return pd.DataFrame(values.round(2), columns=list("abcdefghijklmn"))


def get_removed(result):
    return "".join(sorted(set(result.data.left_out) - set(result.original.left_out)))


FORMULAS = {
    "sum": (lambda t: t.a + t.b, "ab"),
    "difference": (lambda t: t.c - t.a + t.f, "acf"),
    "ten terms": (lambda t: t[list("abcdefghij")].sum(axis=1), "abcdefghij"),
    "mean": (lambda t: t[list("bcd")].mean(axis=1).round(2), "bcd"),
    "whole weights": (lambda t: t.a + 2 * t.b + 3 * t.c, "abc"),
    "product": (lambda t: (t.a * t.e).round(2), "ae"),
    "ratio with a square": (lambda t: t.a / t.b**2, "ab"),
    "logarithm of a sum": (lambda t: np.log(t.a + t.b), "ab"),
    "sign of a difference": (lambda t: t.a > t.b, "ab"),
    "rare threshold of a sum": (lambda t: t.a + t.b > 48, "ab"),
    "three outcomes": (lambda t: pd.cut(t.a - t.b, [-99, -2, 2, 99], labels=list("ldw")), "ab"),
}


@pytest.mark.parametrize(("formula", "expected"), FORMULAS.values(), ids=FORMULAS)
def test_terms_of_an_exact_formula_are_removed_in_any_column_order(formula, expected):
    table = make_table()
    table["y"] = formula(table)
    shuffled = table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    assert get_removed(run_checks(table, "y")) == expected
    assert get_removed(run_checks(shuffled, "y")) == expected


@pytest.mark.parametrize("seed", range(3))
def test_noise_in_a_sum_keeps_its_terms(seed):
    table = make_table(seed=seed)
    total = table.a + table.b + np.random.default_rng(seed).normal(0, 0.8, len(table))
    assert get_removed(run_checks(table.assign(y=total), "y")) == ""
    assert get_removed(run_checks(table.assign(y=total > 40), "y")) == ""


@pytest.mark.parametrize("blank_means_zero", [True, False])
def test_sum_is_found_whether_a_blank_term_is_zero_or_unknown(blank_means_zero):
    table = make_table()
    is_blank = np.random.default_rng(1).random(len(table)) < 0.4
    table["y"] = table.a + table.b + table.c.mask(is_blank & blank_means_zero, 0)
    table["c"] = table.c.mask(is_blank)
    assert get_removed(run_checks(table, "y")) == "abc"


def test_close_predictor_of_a_skewed_target_stays_and_a_rounded_copy_is_removed():
    rng = np.random.default_rng(0)
    table = make_table(1000).assign(previous=rng.lognormal(8, 2, 1000).round())
    table["y"] = (table.previous * rng.lognormal(0, 0.02, 1000)).round()
    table["z"] = -np.log1p(table.y).round(2)
    table.loc[:4, "z"] = 0  # mistyped
    result = run_checks(table, "y")
    assert (get_removed(result), result.suspects) == ("z", ["previous"])


def test_sum_with_one_dominant_term_is_removed():
    table = make_table(1000)
    table["a"] = np.random.default_rng(1).lognormal(8, 2, 1000).round(2)
    assert get_removed(run_checks(table.assign(y=table.a + table.b), "y")) == "ab"


def test_noiseless_linear_model_is_reported_and_kept():
    X, y, weights = make_regression(200, 8, n_informative=4, coef=True, random_state=1)
    result = run_checks(pd.DataFrame(X, columns=list("abcdefgh")).assign(y=y), "y")
    assert get_removed(result) == ""
    assert result.suspects == [name for name, w in zip("abcdefgh", weights, strict=True) if w]


def list_separable_tables():
    iris = load_iris(as_frame=True).frame[:100]
    wine = load_wine(as_frame=True).frame.query("target != 1")
    X, y = make_blobs(600, 6, centers=2, random_state=0)
    millimetres = pd.DataFrame(10 * X).round().add_prefix("x").assign(target=y)
    return {"iris": iris, "wine": wine, "whole numbers": millimetres}


@pytest.mark.parametrize("table", list_separable_tables().values(), ids=list_separable_tables())
def test_naturally_separated_classes_keep_their_measurements(table):
    result = run_checks(table, "target")
    assert get_removed(result) == ""
    assert result.suspects


def test_all_terms_are_reported_and_kept_if_no_other_feature_exists():
    table = make_table().iloc[:, :10]
    result = run_checks(table.assign(y=table.sum(axis=1)), "y")
    assert (result.suspects, result.are_suspects_exact) == (list("abcdefghij"), True)
    assert len(result.data.columns) == 10


def test_keeping_one_term_still_removes_the_other():
    table = make_table()
    study = plan_frame(table.assign(label=table.a * table.b), "data.keep=[a]")
    assert list(study.data.left_out) == ["b"]


def test_duration_removes_the_end_date_and_keeps_the_start():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=300), "D")
    days = rng.gamma(2, 20, 300).round()
    table = make_table().assign(start=start, end=start + pd.to_timedelta(days, "D"), y=days)
    assert get_removed(run_checks(table, "y")) == "end"


def make_expeditions():
    """A successful expedition reaches its peak's height, and a failed one a round number."""
    rng = np.random.default_rng(0)
    peaks = rng.integers(25, size=500)
    success = rng.random(500) < rng.uniform(0.3, 0.8, 25)[peaks]
    heights = 100 * rng.integers(52, 88, 25) + rng.integers(1, 99, 25)
    reached = np.where(success, heights[peaks], 100 * rng.integers(45, 75, 500))
    columns = {"peak": [f"p{peak}" for peak in peaks], "days": rng.normal(20, 5, 500)}
    return pd.DataFrame(columns).assign(reached=reached, label=success)


def test_column_recorded_after_the_outcome_is_leakage_and_no_group():
    study = plan_frame(make_expeditions())
    assert [(each.kind, each.columns) for each in study.data.findings] == [
        ("giveaway", ["reached"])
    ]
    assert plan_frame(make_expeditions(), "data.drop=[reached]").data.findings == []


@pytest.mark.parametrize("overrides", [[], ["data.drop=[laps]"], ["data.drop=[pace]"]])
def test_result_that_sorts_each_block_is_no_time(overrides):
    rng = np.random.default_rng(0)
    heats = np.repeat(np.arange(16), 16)
    pace = (rng.uniform(20, 45, 16)[heats] + rng.normal(0, 0.3, 256)).round(2)
    table = pd.DataFrame({"length": rng.uniform(10, 20, 16)[heats], "pace": pace})
    table["laps"] = rng.integers(1, 12, 16)[heats]
    table = table.assign(label=table.laps * pace).iloc[np.lexsort([pace, heats])]
    assert plan_frame(table, *overrides).data.time is None
