"""A gate passes only if the challenger, the scores' directions and the rows' keys are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from comparison_support import get_scores, judge_files, list_readings
from pipeline import StudyError
from pipeline.report.sections.compared_input import describe_roles
from pipeline.report.wording.gate import gate_lines

pytestmark = pytest.mark.usefixtures("here")
TARGET = "data.target=churn"
GATE = ["baseline=old", "require=better"]


@pytest.mark.parametrize("threshold", [0.5, 0.3])
@pytest.mark.parametrize("direction", ["positive", "negative", "predicted_label"])
def test_score_is_oriented_by_the_label_beside_it(scored, direction, threshold):
    is_flagged = scored.new > threshold
    scores = {
        "positive": scored.new,
        "negative": 1 - scored.new,
        "predicted_label": scored.new.where(is_flagged, 1 - scored.new),
    }
    frame = scored[["churn"]].assign(
        prediction_label=np.where(is_flagged, "yes", "no"),
        prediction_score=scores[direction].round(2),
    )
    run = judge_files({"out.csv": frame}, TARGET)
    expected = roc_auc_score(scored.churn == "yes", scored.new)
    assert run.summary.test_score.item() == pytest.approx(expected, abs=1e-3)
    assert run.info.compared.sources[0].direction == direction


def test_score_that_contradicts_its_label_is_refused(scored):
    frame = scored[["churn"]].assign(label=scored.churn, score=scored.age / 100 - 0.1)
    assert list_readings({"out.csv": frame}, TARGET)[0] == ["data.drop=[score]"]


def test_only_the_reversed_marker_is_flipped(scored):
    files = {
        "markers.csv": scored[["churn"]].assign(a=50 + 10 * scored.old, b=50 - 10 * scored.new)
    }
    reading = list_readings(files, TARGET)[0]
    assert reading == ["compare.lower_is_positive=[b]"]
    expected = [roc_auc_score(scored.churn == "yes", scored[name]) for name in ("old", "new")]
    assert list(get_scores(judge_files(files, TARGET, *reading)).values()) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_challenger_never_beats_scores_for_the_other_class(seed):
    rng = np.random.default_rng(seed)
    is_good = rng.random(150) < 0.7
    old = (0.45 + 0.1 * is_good + rng.normal(0, 0.1 * (1 + seed), 150)).clip(0, 1)
    frame = pd.DataFrame(
        {"churn": np.where(is_good, "good", "bad"), "old": old, "new": rng.random(150)}
    )
    try:
        run = judge_files({"t.csv": frame}, TARGET, *GATE, "search.metric=roc_auc")
    except StudyError as error:
        assert "data.positive=good" in str(error)
    else:
        assert run.info.compared.gate_obstacle
        assert not run.info.gate.is_met


def test_baseline_below_chance_stops_the_gate_even_for_a_good_challenger(scored):
    noise = np.random.default_rng(0).random(400) - 0.03 * (scored.churn == "yes")
    frame = scored.assign(old=noise.clip(0, 1))
    assert 0.42 < roc_auc_score(frame.churn == "yes", frame.old) < 0.5
    run = judge_files({"t.csv": frame}, TARGET, *GATE)
    assert (run.baseline.ci_low.item() > 0, run.info.gate.is_met) == (True, False)


@pytest.mark.parametrize("broken", [None, "failed", "tensor({:.1f})"])
def test_feature_does_not_replace_an_unusable_challenger(scored, broken):
    price = 100 * scored.new
    frame = pd.DataFrame({"price": price, "list_price": price + 0.5, "old": 100 * scored.old})
    frame["new"] = price.map(broken.format) if broken else None
    with pytest.raises(StudyError, match="'new' may be the challenger"):
        judge_files({"t.csv": frame}, "data.target=price", *GATE)


def test_feature_does_not_replace_a_challenger_that_is_far_off(scored):
    frame = scored.assign(share=scored.new, new=np.random.default_rng(0).normal(0, 9, 400))
    assert ["models=[old,new]"] in list_readings({"t.csv": frame}, TARGET, *GATE)


def test_score_outside_zero_to_one_has_no_default_threshold(scored):
    labels = np.where(scored.new > 0.5, "yes", "no")
    files = {"t.csv": scored[["churn"]].assign(old=1.4 * scored.new - 0.1, new=labels)}
    reading = list_readings(files, TARGET, "search.metric=accuracy")[0]
    assert reading == ["compare.thresholds={old:0.5}"]
    run = judge_files(files, TARGET, "search.metric=accuracy", *reading)
    expected = accuracy_score(scored.churn == "yes", files["t.csv"].old >= 0.5)
    assert get_scores(run)["old"] == pytest.approx(expected)
    assert "cut at 0.5" in describe_roles(run.info.compared, run.metric)[1]


@pytest.mark.parametrize("suffix", ["", "_failed"])
def test_gate_asks_what_a_one_means(suffix):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"old": rng.random(300) < 0.02, "new": rng.random(300) < 0.26}) * 1
    files = {"flags.csv": frame.add_suffix(suffix)}
    gate = [f"baseline=old{suffix}", "require=better"]
    assert list_readings(files, *gate) == [["compare.better=higher"], ["compare.better=lower"]]
    assert not judge_files(files, *gate, "compare.better=lower").info.gate.is_met


@pytest.mark.parametrize("key", ["email", "x7"])
def test_rows_that_repeat_a_key_count_once_under_any_name(scored, key):
    rows = scored[:30][["churn", "old", "new"]].assign(**{key: np.arange(30) * 7 + 1001})
    once = judge_files({"once.csv": rows}, TARGET, "models=[old,new]")
    repeated = judge_files({"often.csv": pd.concat([rows] * 20)}, TARGET, "models=[old,new]")
    pd.testing.assert_frame_equal(repeated.comparisons, once.comparisons)


def test_repeats_of_a_key_with_other_predictions_are_one_group(scored):
    rows = pd.concat([scored[:40].rename(columns={"customer": "email"})] * 10, ignore_index=True)
    rows["new"] = (rows.new + np.random.default_rng(0).normal(0, 0.01, 400)).clip(0, 1)
    inferred = judge_files({"t.csv": rows}, TARGET)
    declared = judge_files({"t.csv": rows}, TARGET, "data.group=email")
    assert inferred.info.compared.group == "email"
    assert inferred.comparisons.p_value.item() == pytest.approx(declared.comparisons.p_value.item())


def test_gate_asks_about_a_column_with_few_values_and_one_truth_each(scored):
    rows = pd.concat([scored[:9].rename(columns={"customer": "email"})] * 30, ignore_index=True)
    rows["new"] = (rows.new + np.random.default_rng(0).normal(0, 0.01, 270)).clip(0, 1)
    files = {"t.csv": rows[["email", "churn", "old", "new"]]}
    assert list_readings(files, TARGET, *GATE) == [["data.group=email"], ["data.drop=[email]"]]


def test_gate_asks_about_a_fold_column(scored):
    files = {"oof.csv": scored.assign(fold=scored.index % 5)}
    assert list_readings(files, TARGET, *GATE) == [["compare.fold=fold"], ["data.drop=[fold]"]]


@pytest.mark.parametrize("name", ["new", "forest"])
@pytest.mark.parametrize("broken", ["percentages", "other_labels"])
def test_feature_does_not_replace_a_challenger_that_looks_like_a_feature(scored, name, broken):
    noise = np.random.default_rng(0).integers(0, 100, 400)
    frame = scored[["churn", "old"]].assign(risk=scored.new)
    frame[name] = noise if broken == "percentages" else np.where(noise < 50, "stay", "leave")
    with pytest.raises(StudyError, match="may be no model"):
        judge_files({"t.csv": frame}, TARGET, *GATE)


@pytest.mark.parametrize("names", [("pred_a", "pred_b"), ("v1", "v2"), ("linear", "candidate")])
def test_challenger_named_like_a_model_needs_no_declaration(scored, names):
    frame = scored.rename(columns=dict(zip(["old", "new"], names, strict=True)))
    run = judge_files({"t.csv": frame}, TARGET, f"baseline={names[0]}", "require=better")
    assert run.info.gate.model == names[1]


@pytest.mark.parametrize("overrides", [[], GATE, [*GATE, "models=[old,new]"]])
def test_feature_does_not_replace_the_empty_column_of_a_file(scored, overrides):
    rows = scored[["customer", "churn"]].assign(risk=scored.new)
    files = {"old.csv": rows.assign(pred=scored.old), "new.csv": rows.assign(pred=None)}
    with pytest.raises(StudyError, match=r"'pred' in new\.csv has no usable values"):
        judge_files(files, TARGET, *overrides)


def test_model_without_values_is_not_omitted_silently(scored):
    rows = scored[["customer", "churn"]]
    predictions = {"old": scored.old, "new": scored.new, "failed": np.nan}
    frame = pd.concat(rows.assign(model=name, pred=each) for name, each in predictions.items())
    assert list_readings({"long.csv": frame}, TARGET) == [["models=[old,new]"]]


def test_feature_in_the_file_of_the_truth_is_no_challenger(scored):
    files = {
        "train.csv": scored[["customer", "churn"]].assign(risk=scored.new),
        "old.csv": scored[["customer"]].assign(pred=scored.old),
        "new.csv": scored[["customer"]].assign(pred=scored.old),
    }
    assert ["models=[old,new]"] in list_readings(files, TARGET, *GATE)


def build_fold_files(old_column, new_column):
    folds = pd.DataFrame({"fold": range(5)})
    scores = np.random.default_rng(0).uniform(0.4, 0.5, (2, 5))
    return {
        "old.csv": folds.assign(**{old_column: scores[0]}),
        "new.csv": folds.assign(**{new_column: scores[1] + 0.3}),
    }


@pytest.mark.parametrize("columns", [("rmse", "mae"), ("accuracy", "error"), ("acc", "top5_acc")])
def test_gate_refuses_files_of_different_metrics(columns):
    with pytest.raises(StudyError, match="named like different metrics"):
        judge_files(build_fold_files(*columns), *GATE)


@pytest.mark.parametrize("columns", [("old_acc", "new_acc"), ("neg_log_loss", "neg_log_loss")])
def test_name_of_one_metric_proves_the_direction(columns):
    assert judge_files(build_fold_files(*columns), *GATE).info.gate.is_met


@pytest.mark.parametrize(
    "name", ["not_correct", "inaccuracy", "1-acc", "error_free", "neg_log_likelihood", "neg_auc"]
)
def test_modified_metric_name_proves_no_direction(name):
    readings = list_readings(build_fold_files(name, name), *GATE)
    assert readings == [["compare.better=higher"], ["compare.better=lower"]]


def test_outcome_words_prove_the_direction_of_their_own_column_only(scored):
    frame = scored[["old", "new"]].assign(lint=np.where(scored.churn == "yes", "pass", "fail"))
    readings = list_readings({"t.csv": frame}, *GATE, "models=[old,new]")
    assert readings == [["compare.better=higher"], ["compare.better=lower"]]


def test_baseline_with_shifted_class_codes_stops_the_gate():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 300)
    frame = pd.DataFrame({"churn": codes + 1, "old": codes, "new": rng.integers(1, 5, 300)})
    run = judge_files({"t.csv": frame}, TARGET, *GATE)
    assert (run.baseline.ci_low.item() > 0, run.info.gate.is_met) == (True, False)
    assert "less often right than chance" in gate_lines(run)[0]


def test_claim_does_not_pass_on_an_assumed_direction(scored):
    claim = "{says:wins,measure:difference,models:[new,old],above:0}"
    overrides = [TARGET, "require=claims", f"+claims.wins={claim}"]
    assert judge_files({"t.csv": scored.assign(old=0.5)}, *overrides).info.gate.is_met
    run = judge_files({"t.csv": scored.assign(old=1 - scored.new)}, *overrides)
    assert not run.info.gate.is_met
    assert "nothing shows which class" in gate_lines(run)[0]


def test_rows_that_repeat_a_name_are_not_separate_data_sets():
    rows = pd.DataFrame({"name": list("abc"), "old": [0.7, 0.6, 0.8], "new": [0.72, 0.63, 0.81]})
    files = {"t.csv": pd.concat([rows] * 10)}
    overrides = [*GATE, "compare.rows=datasets", "compare.better=higher"]
    reading = list_readings(files, *overrides)[0]
    assert reading == ["compare.dataset_column=name"]
    assert not judge_files(files, *overrides, *reading).info.gate.is_met


def test_duplicate_rows_without_a_key_count_as_their_originals(scored):
    rows = scored[:30][["churn", "old", "new"]]
    repeated = judge_files({"t.csv": pd.concat([rows] * 20)}, TARGET)
    keyed = pd.concat([rows.assign(case=range(30))] * 20)
    grouped = judge_files({"keyed.csv": keyed}, TARGET, "data.group=case", "data.drop=[case]")
    assert repeated.comparisons.p_value.item() == pytest.approx(grouped.comparisons.p_value.item())
    assert judge_files({"all.csv": scored.round(1)}, TARGET).info.compared.group is None


def test_rows_of_the_truth_that_no_model_predicts_are_an_error(scored):
    files = {f"{name}.csv": scored[["customer", name]][:300] for name in ("old", "new")}
    files["truth.csv"] = scored[["customer", "churn"]]
    assert list_readings(files, TARGET) == [["compare.missing=drop"]]
