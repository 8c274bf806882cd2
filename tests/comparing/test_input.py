"""What a comparison takes from files, and what it refuses."""

import numpy as np
import pandas as pd
import pytest

from pipeline import StudyError, load_model, load_run
from support import blobs


def test_features_and_ids_are_ignored_and_a_logit_is_not(compare, scored):
    frame = scored.assign(raw=np.log(scored.new + 0.01) + 1, number=range(400))
    compared = compare(frame, None, "data.target=churn").info.compared
    assert [source.model for source in compared.sources] == ["old", "new", "raw"]
    assert compared.ignored == ["customer", "age", "number"]


def test_files_are_joined_by_their_id_however_they_are_saved(compare, scored):
    scored[["customer", "churn", "old"]].to_parquet("old.parquet")
    new = scored.sample(frac=1, random_state=0).assign(p_no=lambda t: 1 - t.new)
    new = new.rename(columns={"customer": "CUSTOMER", "new": "p_yes"}).drop(columns="old")
    new.to_csv("new.csv", sep=";", decimal=",", index=False)
    joined = compare(["old.parquet", "new.csv"], None, "data.target=churn")
    pd.testing.assert_frame_equal(
        joined.comparisons, compare(scored.churn, scored[["old", "new"]]).comparisons
    )


FAULTS = {
    "new.csv lacks 1 of the other rows: customer C7": lambda t: t.drop(7),
    "old.csv lacks 1 of .* customer X": lambda t: pd.concat([t, t[:1].assign(customer="X")]),
    "repeats customer C3 with other values, on lines 5, 402": lambda t: pd.concat(
        [t, t[3:4].assign(new=0.123)]
    ),
    "'maybe' in new.csv, for customer C9": lambda t: t.assign(
        churn=t.churn.mask(t.index == 9, "maybe")
    ),
    "'new' has no value on line 4": lambda t: t.assign(new=t.new.mask(t.index == 2)),
    "share no id": lambda t: t.drop(columns="customer"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_rows_that_do_not_match_are_named(compare, scored, message):
    scored[["customer", "churn", "old"]].to_csv("old.csv")
    FAULTS[message](scored[["customer", "churn", "new"]]).to_csv("new.csv")
    with pytest.raises(StudyError, match=message):
        compare(["old.csv", "new.csv"], None, "data.target=churn")


def test_what_cannot_be_known_is_asked_for(compare, scored):
    said = scored[["old", "new"]]
    with pytest.raises(StudyError, match=r"compare.rows=datasets compare.better=higher"):
        compare(said[:20])
    with pytest.raises(StudyError, match=r"data\.positive=no"):
        compare(scored.churn, 1 - said)
    with pytest.raises(StudyError, match="ROC AUC needs scores, which old cannot"):
        compare(scored.churn, said.assign(old=scored.churn), metric="roc_auc")
    with pytest.raises(StudyError, match="different indexes"):
        compare(scored.churn[::-1], said)
    with pytest.raises(StudyError, match="needs baseline"):
        compare(scored.churn, said, "require=better")
    with pytest.raises(StudyError, match=r"does not take split\.repeats"):
        compare(scored.churn, said, "split.repeats=3")


def test_models_may_be_numbered_like_the_classes_and_a_stray_label_is_wrong(compare):
    truth = np.arange(60) % 3
    unsure = np.where(np.arange(60) < 6, "unsure", truth.astype(str))
    frame = pd.DataFrame({"y": truth, "model_0": truth, "model_1": unsure, "model_2": 0})
    run = compare(frame, None, "data.target=y")
    np.testing.assert_allclose(run.summary.test_score, [1, 0.9, 1 / 3])


def test_it_reads_what_predict_writes(study, compare, run_command):
    fresh = blobs(90, tuple("xyz"), seed=1).assign(id=[f"r{k}" for k in range(90)])
    fresh.to_csv("fresh.csv", index=False)
    run = study(
        "split.repeats=1", frame=blobs(90, tuple("xyz")), models=["logistic", "nb_gaussian"]
    )
    for model in run.info.models:
        run_command(
            "predict",
            run.folder,
            "fresh.csv",
            "--model",
            model,
            "--keep",
            "id",
            "-o",
            f"{model}.csv",
        )
    fresh[["id", "label"]].to_csv("truth.csv", index=False)

    compared = compare(["truth.csv", "logistic.csv", "nb_gaussian.csv"], None, "data.target=label")
    saved = {model: load_model(run.folder, model).predict_proba(fresh) for model in run.info.models}
    pd.testing.assert_frame_equal(compared.summary, compare(fresh.label, saved).summary)


def test_two_studies_are_paired_on_their_rows_unless_those_differ(study, compare):
    def studied(name, *more, frame=None, models=("logistic",)):
        frame = blobs(200) if frame is None else frame
        return study(
            "split.repeats=5", f"output_dir={name}", *more, frame=frame, models=list(models)
        )

    studied("old", models=["nb_gaussian"])
    studied("new")
    both = studied("both", models=["nb_gaussian", "logistic"])
    paired = compare(["old", "new"]).comparisons
    numbers = ["difference", "p_value"]
    np.testing.assert_allclose(paired[numbers], both.comparisons[numbers], atol=1e-3)
    # The models differ on few rows, where a comparison widens the study's interval.
    bounds = ["ci_low", "ci_high"]
    widening = (paired[bounds] / both.comparisons[bounds]).to_numpy()
    assert ((widening >= 1) & (widening < 1.25)).all()

    studied("lean", "data.drop=[a]", "split.seed=1")
    run = compare(["lean", "new"], None, "baseline=lean", "require=better")
    assert (run.info.rows, run.info.gate.is_met) == (200, True)
    assert dict(run.info.compared.differences)["split.seed"] == ["1", "0"]

    studied("other", frame=blobs(200, seed=1))
    with pytest.raises(StudyError, match="other values or another order"):
        compare(["new", "other"])
    with pytest.raises(StudyError, match="is a comparison"):
        load_model(load_run(run.folder).folder)
