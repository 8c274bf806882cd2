"""Every layout gives the scores of the wide table, and an error lists readings that work."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from comparison_support import get_scores, judge_files, list_readings
from pipeline import StudyError

pytestmark = pytest.mark.usefixtures("here")
TARGET = "data.target=churn"


def compute_aucs(scored):
    aucs = {name: roc_auc_score(scored.churn == "yes", scored[name]) for name in ("old", "new")}
    return pytest.approx(aucs)


@pytest.fixture
def long(scored):
    frame = scored.melt(["customer", "churn", "age"], var_name="model", value_name="p")
    return frame.sample(frac=1, random_state=0)


@pytest.fixture
def results():
    """Return three models' accuracies in three folds of eight data sets, with other numbers."""
    rng = np.random.default_rng(0)
    levels = [[f"set{index}" for index in range(8)], ["a", "b", "c"], range(3)]
    frame = pd.MultiIndex.from_product(levels, names=["task", "framework", "fold"])
    frame = frame.to_frame(index=False)
    accuracy = (0.6 + 0.05 * (frame.framework == "b") + rng.normal(0, 0.01, 72)).round(4)
    return frame.assign(
        seed=rng.integers(10**9, size=72), models=rng.integers(40, size=72), acc=accuracy
    )


def test_long_predictions_give_the_scores_of_wide_ones(scored, long):
    run = judge_files({"long.csv": long}, TARGET)
    assert get_scores(run) == compute_aucs(scored)
    assert (run.info.compared.model_column, run.info.compared.key) == ("model", "customer")


def test_model_column_under_another_name_is_asked_for(scored, long):
    files = {"long.csv": long.rename(columns={"model": "variant, v2"})}
    reading = list_readings(files, TARGET)[0]
    assert reading == ["compare.model_column=variant, v2"]
    assert get_scores(judge_files(files, TARGET, *reading)) == compute_aucs(scored)


def test_feature_named_model_is_no_model_column(scored):
    cars = scored.assign(model=np.random.default_rng(0).choice(["golf", "polo"], 400))
    assert get_scores(judge_files({"wide.csv": cars}, TARGET)) == compute_aucs(scored)


def test_submissions_are_scored_against_a_filtered_solution(scored):
    usage = np.where(scored.index < 100, "Public", "Private")
    files = {
        f"{name}.csv": scored[["customer"]].assign(churn=scored[name]) for name in ("old", "new")
    }
    files["solution.csv"] = scored[["customer", "churn"]].assign(Usage=usage)
    (reading,) = list_readings(files, TARGET)
    assert reading == ["compare.truth_path=solution.csv"]
    assert get_scores(judge_files(files, TARGET, *reading)) == compute_aucs(scored)

    del files["solution.csv"]
    private = judge_files(files, TARGET, *reading, "compare.filter={usage:Private}")
    assert get_scores(private) == compute_aucs(scored[100:])


def test_files_without_a_key_are_paired_by_position_only_on_request(scored):
    files = {f"{name}.csv": scored[["churn", name]] for name in ("old", "new")}
    (reading,) = list_readings(files, TARGET)
    assert get_scores(judge_files(files, TARGET, *reading)) == compute_aucs(scored)


def test_one_model_gets_its_score_and_interval(scored):
    run = judge_files({"one.csv": scored.drop(columns="old")}, TARGET)
    (row,) = run.summary.itertuples()
    assert row.test_score == pytest.approx(roc_auc_score(scored.churn == "yes", scored.new))
    assert row.ci_low < row.test_score < row.ci_high


def test_probabilities_of_zero_and_one_stay_with_their_labels(scored):
    frame = scored[["churn"]].assign(churn=(scored.churn == "yes") * 1)
    for name, scores in {"line": scored.new, "tree": scored.old.round()}.items():
        frame[f"{name}_pred"] = (scores > 0.5) * 1
        frame[f"{name}_proba"] = scores
    expected = {
        name: roc_auc_score(frame.churn, frame[f"{name}_proba"]) for name in ("line", "tree")
    }
    assert get_scores(judge_files({"both.csv": frame}, TARGET)) == pytest.approx(expected)


def test_long_results_ignore_counts_and_seeds(results):
    run = judge_files({"results.csv": results})
    assert get_scores(run) == pytest.approx(dict(results.groupby("framework").acc.mean()))
    assert run.info.compared.ignored == ["seed", "models"]


def test_each_listed_reading_resolves_every_ambiguity_at_once(results):
    results = results.assign(result=1 - results.acc)
    results.loc[4, ["acc", "result"]] = np.nan
    files = {"results.csv": results}
    readings = list_readings(files)
    assert ["compare.value_column=acc", "compare.missing=drop"] in readings
    assert [
        "compare.value_column=result",
        "compare.missing=worst",
        "compare.better=lower",
    ] in readings
    for reading in readings:
        assert len(judge_files(files, *reading).summary) == 3


@pytest.mark.parametrize("is_absent", [True, False])
def test_missing_result_ranks_last_or_drops_its_row(results, is_absent):
    results = results[results.fold == 0]
    is_failed = (results.task == "set0") & (results.framework == "b")
    failed = results[~is_failed] if is_absent else results.assign(acc=results.acc.mask(is_failed))
    assert list_readings({"r.csv": failed}) == [["compare.missing=worst"], ["compare.missing=drop"]]
    worst = judge_files({"r.csv": failed}, "compare.missing=worst").summary.set_index("model")
    assert worst.mean_rank["b"] == pytest.approx((3 + 7 * 1) / 8)
    assert judge_files({"r.csv": failed}, "compare.missing=drop").info.rows == 7


def test_columns_for_seeds_are_averaged_within_each_file(results):
    wide = results.pivot_table("acc", ["framework", "task"], "fold").add_prefix("seed_")
    files = {f"{name}.csv": wide.loc[name].reset_index() for name in "ab"}
    expected = {name: wide.loc[name].mean(axis=None) for name in "ab"}
    assert get_scores(judge_files(files, "compare.better=higher")) == pytest.approx(expected)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_one_value_for_each_metric_cannot_be_tested(is_transposed):
    frame = pd.DataFrame(
        {"MAE": [2.1, 1.8], "RMSE": [3.0, 2.6], "R2": [0.5, 0.6]}, ["tree", "line"]
    )
    frame = (
        frame.T.reset_index(names="metric") if is_transposed else frame.reset_index(names="Model")
    )
    with pytest.raises(StudyError, match="cannot be tested"):
        judge_files({"board.csv": frame}, "compare.rows=folds", "compare.better=lower")


def test_model_may_be_named_like_a_row_number():
    frame = pd.DataFrame({"fold": range(4), "line": [0.9, 0.91, 0.92, 0.9], "tree": 0.8})
    assert judge_files({"folds.csv": frame}, "compare.better=higher").winner == "line"


def test_two_filters_of_one_question_are_compared_apart():
    rng = np.random.default_rng(0)
    index = pd.DataFrame(
        {"doc_id": np.tile(range(60), 2), "filter": np.repeat(["strict", "lax"], 60)}
    )
    files = {f"{name}.csv": index.assign(exact_match=rng.integers(2, size=120)) for name in "ab"}
    readings = list_readings(files)
    assert readings == [["compare.filter={filter:strict}"], ["compare.filter={filter:lax}"]]
    expected = {name[0]: frame.exact_match[:60].mean() for name, frame in files.items()}
    assert get_scores(judge_files(files, *readings[0])) == pytest.approx(expected)


def test_halving_search_is_judged_on_its_last_round_without_failed_fits():
    frame = pd.DataFrame({"iter": [0] * 4 + [1] * 3, "n_resources": [50] * 4 + [150] * 3})
    frame["param_depth"] = [1, 2, 3, 4, 2, 3, 4]
    for split in range(3):
        frame[f"split{split}_test_score"] = (
            np.array([99, 70, 70, 70, 80, 81, np.nan]) / 100 + split / 1e3
        )
    run = judge_files({"cv_results.csv": frame})
    assert get_scores(run) == pytest.approx({"depth=2": 0.801, "depth=3": 0.811})
    assert run.info.compared.failed_models == ["depth=4"]
