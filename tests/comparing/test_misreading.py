"""Input that is easily read as something else, which would give a wrong verdict."""

import numpy as np
import pandas as pd
import pytest

from pipeline import StudyError
from support import ROOT

TARGET = "data.target=churn"
HIGHER = "compare.better=higher"


@pytest.fixture
def hits(scored):
    right = scored[["old", "new"]].gt(0.5).eq(scored.churn == "yes", axis=0)
    return right.astype(int).assign(id=scored.customer)


@pytest.fixture
def scores():
    old = np.linspace(0.6, 0.8, 10)
    return pd.DataFrame({"dataset": list("abcdefghij"), "old": old, "new": old**0.8})


def test_a_column_that_is_no_model_cannot_pass_the_gate(compare, scored, scores):
    gate = ["baseline=new", "require=better"]
    recoded = scored.assign(left=scored.churn == "yes")
    for frame, setting in ((recoded, TARGET), (scores.assign(n=np.arange(10) ** 2), HIGHER)):
        with pytest.raises(StudyError, match=r"models=\[(old,new|new,old)\]"):
            compare(frame, None, setting, *gate)
    assert not compare(recoded, None, TARGET, "models=[old,new]", *gate).info.gate.is_met


def test_ones_that_mean_the_other_class_are_refused(compare, scored):
    stays = (scored[["old", "new"]] < 0.5).astype(int)
    with pytest.raises(StudyError, match=r"data\.positive=no"):
        compare(scored.churn, stays.assign(noise=scored.age % 2))


def test_labels_may_be_coded_otherwise_than_the_truth(compare, scored):
    truth = (scored.churn == "no").astype(int)
    said = (scored[["old", "new"]] < 0.5).astype(int)
    pd.testing.assert_frame_equal(
        compare(truth, 2 * said - 1).summary, compare(truth, said).summary
    )


def test_percentages_are_probabilities(compare, scored):
    frame = scored.assign(old=scored.old.map("{:.0%}".format))
    assert compare(frame, None, TARGET).info.compared.sources[0].holds == ["probabilities"]


def test_two_names_never_get_one_column(compare, scored):
    assert compare(scored.churn, {"svm": scored.old, "SVM": scored.new}).winner == "SVM"
    with pytest.raises(StudyError, match="read as one model"):
        compare(scored.churn, {"lr": scored.churn, "lr_proba": scored.new})


def test_amounts_that_are_taken_for_no_class_point_to_the_task(compare, scored):
    with pytest.raises(StudyError, match="task=regression"):
        compare(scored.age % 5, {"old": scored.old + 9, "new": scored.new + 9})


def test_rows_that_come_again_are_not_new_evidence(compare, scored):
    twice = pd.concat([scored, scored], ignore_index=True)
    pd.testing.assert_frame_equal(
        compare(twice, None, TARGET).summary, compare(scored, None, TARGET).summary
    )
    assert compare(twice, None, TARGET, "data.drop=[customer]").info.rows == 800


def test_a_group_in_several_folds_is_not_new_evidence(compare, scored):
    frame = scored.assign(shop=np.arange(400) // 10, fold=np.arange(400) % 5)
    typed = [TARGET, "data.group=shop", "compare.fold=fold"]
    with pytest.raises(StudyError, match="one 'shop' is in several folds"):
        compare(frame, None, *typed)
    rounds = [frame.assign(fold=frame.shop % 5), frame.assign(fold=5 + frame.shop // 8)]
    again = pd.concat(rounds, ignore_index=True)
    assert compare(again, None, *typed, "compare.key=customer").info.rows == 400


def test_a_doubtful_direction_is_asked_for(compare, scores, hits):
    long = scores.melt("dataset", var_name="model")
    negated = long.assign(value=-long.value)
    named = negated.rename(columns={"value": "test_neg_mean_squared_error"})
    assert compare(named).winner == "old"

    for given in (
        negated.rename(columns={"value": "rmse"}),
        long.rename(columns={"value": "accuracy_loss"}),
        hits[["old", "new"]].add_suffix("_error"),
    ):
        with pytest.raises(StudyError, match=r"set compare\.better"):
            compare(given)


def test_a_model_that_only_one_run_has_is_refused(compare):
    folders = [ROOT / "tests" / "stored" / name for name in ("format_1", "format_2")]
    with pytest.raises(StudyError, match="only format_2 has it"):
        compare(folders, None, "models=[forest]")


def test_many_folds_are_not_taken_for_cases(compare, scored):
    with pytest.raises(StudyError, match=r"set compare\.rows"):
        compare(scored[["old", "new"]].assign(fold=np.arange(400) % 10), None, HIGHER)


def test_a_named_fold_gives_the_test_share(compare, scores):
    frame = scores[["old", "new"]].assign(k=np.arange(10) % 5)
    run = compare(frame, None, HIGHER, "compare.rows=folds", "compare.fold=k")
    assert run.info.protocols["given"].test_share == pytest.approx(0.2)


def test_a_row_of_means_is_refused(compare, scores):
    with pytest.raises(StudyError, match="'Average' in the table sums up"):
        compare(scores.replace("j", "Average"), None, HIGHER)


def test_questions_are_matched_by_their_id_beside_other_columns(compare, hits):
    long = hits.melt("id", var_name="model", value_name="correct")
    for model, own in long.groupby("model"):
        own.drop(columns="model").assign(task="sums").to_csv(f"{model}.csv", index=False)
    for given in (["old.csv", "new.csv"], long.assign(answer=long.model + " says")):
        pd.testing.assert_frame_equal(compare(given).summary, compare(hits).summary)
