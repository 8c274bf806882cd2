"""Small files in the layouts that common tools write, checked against pandas and scikit-learn."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import accuracy_score, roc_auc_score, root_mean_squared_error

from pipeline import StudyError
from pipeline.comparing.stages import read_sheet
from pipeline.config.comparing import comparison_settings
from tests.comparison_support import get_scores, judge_files, list_readings

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def read_paths(paths, *overrides):
    return read_sheet(list(map(Path, paths)), comparison_settings(overrides))


def build_grid(**levels):
    """Return a row for each combination of the levels."""
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


def compute_means(frame, model_column, value_column):
    return pytest.approx(frame.groupby(model_column)[value_column].mean().to_dict())


def test_kaggle_regression_lists_the_solution_first(rng):
    solution = pd.DataFrame({"Id": range(80), "price": rng.integers(100, 900, 80)})
    stump = solution.assign(price=np.where(solution.price > 500, 700.5, 300.5))
    linear = solution.assign(price=solution.price + rng.normal(0, 50, 80))
    files = {"stump.csv": stump, "linear.csv": linear[::-1]}
    files["solution.csv"] = solution.assign(Usage="Public")

    reading = list_readings(files, "data.target=price")[0]
    assert reading == ["compare.truth_path=solution.csv"]
    assert get_scores(judge_files(files, "data.target=price", *reading)) == pytest.approx(
        {
            "stump": root_mean_squared_error(solution.price, stump.price),
            "linear": root_mean_squared_error(solution.price, linear.price),
        }
    )


def test_features_of_the_training_table_are_no_models(scored, rng):
    train = scored[["customer", "churn"]].assign(x1=rng.normal(size=400), x2=rng.normal(size=400))
    files = {"train.csv": train} | {f"{m}.csv": scored[["customer", m]] for m in ("old", "new")}
    reading = list_readings(files, "data.target=churn")[0]
    assert reading == ["compare.truth_path=train.csv"]
    assert read_paths(files, "data.target=churn", *reading).models == ["old", "new"]


def test_series_saved_with_its_index_holds_predictions(scored):
    scored[["customer", "churn"]].to_csv("train.csv", index=False)
    scored.new.rename("churn").to_csv("new.csv")
    overrides = ["data.target=churn", "compare.truth_path=train.csv", "compare.key=position"]
    sheet = read_paths(["new.csv"], *overrides)
    assert sheet.predictions.predicted.tolist() == [(scored.new > 0.5).tolist()]


@pytest.fixture
def tidymodels_predictions(rng):
    """As `collect_predictions` writes them for 3-fold cross-validation, repeated twice."""
    frame = build_grid(wflow_id=["glm", "tree"], id=["Repeat1", "Repeat2"], row=range(1, 61))
    fold_indices = np.tile(np.concatenate([rng.permutation(60), rng.permutation(60)]) % 3, 2)
    is_positive = frame.row % 2 == 0
    probabilities = expit(2 * is_positive - 1 + rng.normal(size=len(frame)))
    frame["id2"] = [f"Fold{index + 1}" for index in fold_indices]
    frame[".pred_class"] = np.where(probabilities > 0.5, "yes", "no")
    frame[".pred_no"] = 1 - probabilities
    frame[".pred_yes"] = probabilities
    frame["Class"] = np.where(is_positive, "yes", "no")
    return frame.rename(columns={"row": ".row"})


def test_repeated_cross_validation_uses_both_fold_columns(tidymodels_predictions):
    files = {"predictions.csv": tidymodels_predictions}
    overrides = ["data.target=Class", "search.metric=roc_auc"]
    overrides += list_readings(files, *overrides)[0]
    by_fold = tidymodels_predictions.groupby(["wflow_id", "id", "id2"])
    aucs = by_fold.apply(lambda fold: roc_auc_score(fold.Class, fold[".pred_yes"]))
    expected = aucs.groupby("wflow_id").mean().to_dict()
    assert get_scores(judge_files(files, *overrides)) == pytest.approx(expected)
    assert read_paths(files, *overrides).layout.overlap == pytest.approx(1 / 2)


def test_labels_and_folds_of_one_model_do_not_name_models(tidymodels_predictions):
    frame = tidymodels_predictions.query("wflow_id == 'glm'").drop(columns="wflow_id")
    (score,) = get_scores(judge_files({"glm.csv": frame}, "data.target=Class")).values()
    assert score == pytest.approx(accuracy_score(frame.Class, frame[".pred_class"]))


def test_metric_column_gives_the_name_and_direction_and_folds_give_the_test_share(rng):
    frame = build_grid(
        wflow_id=["glm", "tree"],
        id=[f"Repeat{number}" for number in range(1, 6)],
        id2=["Fold1", "Fold2", "Fold3"],
        metric=["accuracy", "brier_class"],
    )
    frame[".estimate"] = rng.random(len(frame))
    files = {"metrics.csv": frame.rename(columns={"metric": ".metric"})}
    readings = list_readings(files)
    assert readings == [[f"compare.filter={{.metric:{name}}}"] for name in frame.metric.unique()]

    expected = compute_means(frame.query("metric == 'brier_class'"), "wflow_id", ".estimate")
    assert get_scores(judge_files(files, *readings[1])) == expected
    sheet = read_paths(files, *readings[1], "search.metric=accuracy")
    assert sheet.compared.measure == "brier_class"
    assert sheet.metric.is_error
    assert sheet.layout.overlap == pytest.approx(1 / 2)


def test_pycaret_integer_classes_are_no_regression_target(rng):
    y_true = np.arange(60) % 3
    frame = pd.DataFrame({"width": y_true + rng.normal(0, 0.3, 60), "target": y_true})
    frame["prediction_label"] = np.where(rng.random(60) < 0.8, y_true, 0)
    frame["prediction_score"] = rng.uniform(0.5, 1, 60)
    (score,) = get_scores(judge_files({"holdout.csv": frame}, "data.target=target")).values()
    assert score == pytest.approx(accuracy_score(y_true, frame.prediction_label))


def test_features_and_residuals_beside_a_prediction_are_no_models(rng):
    frame = pd.DataFrame({"bmi": rng.normal(size=60), "actual": rng.normal(150, 75, 60)})
    frame["predicted"] = frame.actual + rng.normal(0, 30, 60)
    frame.to_csv("features.csv", index=False)
    assert read_paths(["features.csv"], "data.target=actual").models == ["predicted"]

    centred = frame[["actual", "predicted"]] - 150
    centred.assign(error=frame.predicted - frame.actual).round(3).to_csv("weka.csv", index=False)
    assert read_paths(["weka.csv"], "data.target=actual").models == ["predicted"]


def test_pycaret_mean_and_std_rows_are_no_folds(rng):
    files = {}
    for name in ("lr", "knn"):
        folds = pd.DataFrame({"Accuracy": rng.random(5), "AUC": rng.random(5)})
        summary = folds.agg(["mean", "std"]).set_axis(["Mean", "Std"])
        files[f"{name}.csv"] = pd.concat([folds, summary]).reset_index(names="Fold")
    expected = {name.removesuffix(".csv"): frame.AUC[5] for name, frame in files.items()}
    assert get_scores(judge_files(files, "compare.value_column=AUC")) == pytest.approx(expected)


def test_weka_quotes_only_the_actual_class(rng):
    y_true = np.arange(60) % 2
    y_pred = np.where(rng.random(60) < 0.8, y_true, 1 - y_true)
    frame = pd.DataFrame({"inst#": range(1, 61)})
    frame["actual"] = np.where(y_true, "2:'very good'", "1:bad")
    frame["predicted"] = np.where(y_pred, "2:very good", "1:bad")
    (score,) = get_scores(judge_files({"weka.csv": frame}, "data.target=actual")).values()
    assert score == pytest.approx(accuracy_score(y_true, y_pred))


def test_weka_experimenter_keys_have_roles(rng):
    frame = build_grid(
        Key_Dataset=["iris", "vote", "glass"],
        Key_Run=[1, 2],
        Key_Fold=[1, 2, 3],
        Key_Scheme=["trees.J48", "rules.OneR"],
    )
    frame["Percent_correct"] = rng.uniform(60, 90, len(frame))
    frame["Mean_absolute_error"] = rng.random(len(frame))
    files = {"experiment.csv": frame}
    run = judge_files(files, *list_readings(files)[0])
    assert get_scores(run) == compute_means(frame, "Key_Scheme", "Percent_correct")
    assert run.info.compared.rows_are == "datasets"


def build_samples(rng, accuracy):
    """Return a sample log of lm-evaluation-harness, with each document once for each filter."""
    frame = build_grid(filter=["strict", "flexible"], doc_id=range(60))
    is_correct = rng.random(len(frame)) < accuracy
    frame["doc"] = [{"question": f"{index} + 0"} for index in frame.doc_id]
    frame["target"] = frame.doc_id.astype(str)
    frame["filtered_resps"] = [[text] for text in frame.target.where(is_correct, "[invalid]")]
    return frame.assign(exact_match=is_correct.astype(float))


def test_sample_logs_are_named_by_their_directories(rng):
    logs = {"old": build_samples(rng, 0.3), "new": build_samples(rng, 0.7)}
    paths = []
    for second, (name, frame) in enumerate(logs.items()):
        Path(name).mkdir()
        paths.append(Path(name, f"samples_gsm8k_2025-01-08T14-48-0{second}.662184.jsonl.gz"))
        paths[-1].write_bytes(gzip.compress(frame.to_json(orient="records", lines=True).encode()))

    sheet = read_paths(paths, "compare.filter={filter:strict}")
    assert sheet.models == ["old", "new"]
    expected = [frame.exact_match[:60].mean() for frame in logs.values()]
    assert sheet.predictions.predicted.mean(axis=1) == pytest.approx(expected)


def test_repeated_answers_are_not_removed_as_duplicate_rows(rng):
    frame = build_samples(rng, 0.5)
    frame["resps"] = frame.filtered_resps
    files = {"samples.csv": frame}
    reading = list_readings(files, "compare.filter={filter:strict}")[0]
    assert reading == ["data.drop=[filtered_resps,resps]"]
    run = judge_files(files, "compare.filter={filter:strict}", *reading)
    assert get_scores(run) == pytest.approx({"exact_match": frame.exact_match[:60].mean()})


def test_mlflow_parent_runs_can_be_dropped(rng):
    frame = build_grid(model=["lr", "tree"], fold=["0", "1", "2", ""]).add_prefix("params.")
    frame["metrics.accuracy"] = rng.random(len(frame))
    files = {"runs.csv": frame}
    (reading,) = list_readings(files)
    run = judge_files(files, *reading)
    children = frame[frame["params.fold"] != ""]
    assert get_scores(run) == compute_means(children, "params.model", "metrics.accuracy")
    assert run.info.compared.incomplete_rows == 2


@pytest.fixture
def benchmark_results(rng):
    """As the AutoML benchmark writes them: AUC for two tasks, and log loss for two others."""
    frame = build_grid(framework=["a", "b", "c"], task=["t1", "t2", "t3", "t4"], fold=range(3))
    frame["seed"] = np.where(frame.framework == "c", 7, 42)
    frame["result"] = rng.random(len(frame))
    frame["auc"] = frame.result.where(frame.task < "t3")
    frame["logloss"] = frame.result.where(frame.task >= "t3")
    return frame


def test_data_sets_may_have_different_metrics_of_one_direction(benchmark_results):
    frame = benchmark_results
    frame["result"] = frame.auc.fillna(-frame.logloss)
    frame["metric"] = np.where(frame.auc.notna(), "auc", "neg_logloss")
    run = judge_files({"results.csv": frame}, "compare.value_column=result")
    assert get_scores(run) == compute_means(frame, "framework", "result")
    assert not run.metric.is_error


@pytest.mark.parametrize("has_metric_column", [False, True])
def test_metrics_of_opposite_directions_are_refused(benchmark_results, has_metric_column):
    frame = benchmark_results
    if has_metric_column:
        frame["metric"] = np.where(frame.auc.notna(), "auc", "logloss")
    with pytest.raises(StudyError, match=r"mixes .*auc, logloss"):
        judge_files({"results.csv": frame}, "compare.value_column=result", "compare.better=higher")
