"""A comparison's tests against independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.api import OLS
from statsmodels.stats.contingency_tables import mcnemar

RNG = np.random.default_rng(1)


def test_roc_auc_gets_delongs_test(compare, scored):
    run = compare(scored.churn, scored[["old", "new"]])
    (pair,) = run.comparisons.itertuples()
    # From roc.test(old, new, method = "delong") of R's pROC 1.18
    assert (pair.p_value, pair.ci_low, pair.ci_high) == pytest.approx(
        (0.03976657, -0.1021211, -0.002446186), rel=1e-5
    )
    theirs = [roc_auc_score(scored.churn, scored[model]) for model in ("old", "new")]
    np.testing.assert_allclose(run.summary.test_score, theirs)


def test_labels_get_mcnemars_test_and_no_auc(compare, scored):
    truth = scored.churn == "yes"
    labels = scored[["old", "new"]] > 0.5
    assert compare(truth, labels).metric.name == "balanced_accuracy"

    run = compare(truth, labels, metric="accuracy")
    table = pd.crosstab(labels.old == truth, labels.new == truth)
    theirs = mcnemar(table, exact=False, correction=False)
    assert run.comparisons.p_value.item() == pytest.approx(theirs.pvalue)
    duel = run.info.compared.duel
    assert (duel.model, duel.wins, duel.losses) == ("new", table.iloc[0, 1], table.iloc[1, 0])
    assert "test_roc_auc" not in run.summary

    hits = compare(None, labels.eq(truth, axis=0))
    pd.testing.assert_frame_equal(hits.comparisons, run.comparisons)


def test_errors_get_the_paired_t_and_groups_the_clustered_one(compare):
    groups = np.arange(600) // 10
    truth = RNG.normal(size=600)
    said = {name: truth + RNG.normal(size=60)[groups] + RNG.normal(size=600) / 9 for name in "ab"}
    a, b = (np.abs(each - truth) for each in said.values())

    (plain,) = compare(truth, said, metric="neg_mean_absolute_error").comparisons.itertuples()
    assert plain.p_value == pytest.approx(stats.ttest_rel(a, b).pvalue)

    run = compare(truth, said, metric="neg_mean_absolute_error", groups=groups)
    clustered = OLS(b - a, np.ones(600)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    reach = run.comparisons.ci_high.item() - plain.difference
    assert reach == pytest.approx(2.03 * clustered.bse[0], rel=0.04)


def test_time_and_folds_widen_the_interval(compare):
    drift = np.repeat(RNG.normal(size=20), 30)
    frame = pd.DataFrame({"y": RNG.normal(size=600), "day": range(600), "k": np.arange(600) % 5})
    frame = frame.assign(a=frame.y + drift, b=frame.y + RNG.normal(size=600))

    def width(*more):
        (pair,) = compare(
            frame, None, "data.target=y", "models=[a,b]", *more
        ).comparisons.itertuples()
        return pair.ci_high - pair.ci_low

    assert width("data.time=day") > 2.5 * width()
    assert width("compare.fold=k") / width() == pytest.approx(np.sqrt(1.1 * 1.15), rel=0.08)


def test_a_search_gets_the_corrected_t(compare):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 70]}, cv=10)
    results = search.fit(*load_iris(return_X_y=True)).cv_results_
    leads = np.array([-np.diff(results[f"split{k}_test_score"])[0] for k in range(10)])
    t = leads.mean() / np.sqrt((1 / 10 + 1 / 9) * leads.var(ddof=1))
    run = compare(results)
    assert run.winner == "n_neighbors=5"
    assert run.comparisons.p_value.item() == pytest.approx(2 * stats.t.sf(t, 9))


def test_data_sets_are_ranked_alike_in_any_shape(compare):
    errors = pd.DataFrame(RNG.random((12, 3)) / 9 + [0.3, 0.2, 0.31], columns=list("ABC"))
    wide = errors.assign(dataset=[f"set {k}" for k in range(12)])
    long = wide.melt("dataset", var_name="method", value_name="error").sample(
        frac=1, random_state=0
    )
    turned = wide.set_index("dataset").T.rename_axis("model")
    runs = [
        compare(
            wide, None, "compare.better=lower", "baseline=A", "require=better", "models=[A,B,C]"
        ),
        compare(long),
        compare(turned, None, "compare.better=lower", "compare.rows=datasets"),
    ]
    for run in runs:
        ranks = run.summary.set_index("model").mean_rank.sort_index()
        np.testing.assert_allclose(ranks, errors.rank(axis=1).mean())
    assert (runs[0].winner, runs[0].info.gate.is_met) == ("B", True)
    assert (runs[0].folder / "figures" / "critical_difference.png").exists()


def test_it_names_the_group_where_the_order_reverses(compare):
    regions = np.resize(["north", "south", "east"], 900)
    is_east = regions == "east"
    frame = pd.DataFrame({"region": regions, "old": RNG.random(900) < np.where(is_east, 0.9, 0.5)})
    frame["new"] = RNG.random(900) < np.where(is_east, 0.6, 0.9)
    run = compare(frame, None, "by=[region]")
    assert [each.value for each in run.info.compared.reversals] == ["east"]
    scores = run.subgroups.set_index(["value", "model"]).test_score
    assert scores["east", "old"] == pytest.approx(frame.old[is_east].mean())


def test_the_rows_that_it_asks_for_decide_four_times_in_five(compare):
    old = np.repeat([1, 1, 0, 0], [140, 14, 22, 24])
    new = np.repeat([1, 0, 1, 0], [140, 14, 22, 24])
    rows = compare(None, {"old": old, "new": new}).info.compared.duel.rows_needed
    losses, wins, _ = RNG.multinomial(rows, [0.07, 0.11, 0.82], 2000).T
    assert ((wins - losses) / np.sqrt(wins + losses) > 1.96).mean() == pytest.approx(0.8, abs=0.05)
