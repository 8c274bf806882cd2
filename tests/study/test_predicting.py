"""The winner on all rows, its probabilities, and the command that predicts with it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pipeline import StudyError, load_model
from pipeline.report.outline import sections_of
from support import blobs, first_split


@pytest.mark.parametrize("classes", [("no", "yes"), ("x", "y", "z")])
def test_the_winner_is_tuned_fitted_and_calibrated_on_all_rows(study, classes):
    frame, Cs = blobs(150, classes), [0.03, 0.3, 30.0]
    X, y = frame.drop(columns="label"), frame.label
    run = study("split.repeats=2", frame=frame, models=[(SVC(), {"C": Cs})])
    train, test, folds = first_split(run)
    folds.append((train, test))
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": Cs}, cv=folds).fit(
        X, y
    )
    theirs = CalibratedClassifierCV(
        search.best_estimator_, method="temperature", cv=folds, ensemble=False
    ).fit(X, y)
    saved, new = load_model(run.folder), X + 0.3
    assert run.manifest["final"]["rows"] == 150
    assert saved.predict(new).tolist() == search.predict(new).tolist()
    np.testing.assert_allclose(saved.predict_proba(new), theirs.predict_proba(new), atol=0.02)
    assert load_model(run.folder, protocol="grouped").estimator.estimator_.shape_fit_[0] == 120


def test_only_unbalanced_classes_get_precision_against_recall(study):
    def figures(frame):
        run = study("split.repeats=1", frame=frame, models=["svm_linear"])
        return {getattr(b, "name", "") for section in sections_of(run) for b in section.blocks}

    frame, both = blobs(200), {"calibration", "precision_recall"}
    assert figures(frame) & both == {"calibration"}
    assert figures(frame[(frame.label == "no") | (frame.index < 50)]) >= both


@pytest.fixture
def parts(study):
    frame = blobs(140).assign(metal=np.resize(["brass", "steel", "steel"], 140))
    frame.insert(0, "part_id", [f"P{k:03}" for k in range(140)])
    frame[:100].to_csv("train.csv", index=False)
    options = ["data.path=train.csv", "data.target=label", "split.repeats=1"]
    return study(*options, "search.metric=roc_auc", models=["logistic"]).folder, frame[100:]


def test_predict_writes_ids_and_probabilities_and_prints_the_score(parts, run_command, capfd):
    folder, new = parts
    new.assign(row="007", label=new.label.str.upper()).to_csv("new.csv", index=False)
    run_command("predict", folder, "new.csv", "--keep", "ROW", "-o", "out.csv")
    out = pd.read_csv("out.csv", dtype={"table_row": str})
    assert list(out) == [
        "row",
        "predicted",
        "line",
        "part_id",
        "table_row",
        "probability_no",
        "probability_yes",
    ]
    assert (out.part_id.tolist(), set(out.table_row)) == (new.part_id.tolist(), {"007"})
    area, share = (
        roc_auc_score(new.label, out.probability_yes),
        accuracy_score(new.label, out.predicted),
    )
    assert (
        f"40 rows with a label: ROC AUC {area:.3f}, accuracy {share:.3f}.\n"
        in capfd.readouterr().out
    )
    run_command("predict", folder, "train.csv")
    assert "trained on 100 of this file's rows" in capfd.readouterr().err


def test_unseen_values_are_counted_and_a_column_of_them_is_an_error(parts):
    model, new = load_model(parts[0]), parts[1]
    with pytest.warns(UserWarning, match="3 of the 40 values in column 'metal' never occur"):
        model.predict(new.assign(metal=new.metal.mask(new.index < 103, "tin")))
    initials = new.assign(metal=new.metal.str[0])
    with pytest.raises(StudyError, match=r"40 of the 40 .* where it had 'steel', 'brass'"):
        model.predict(initials)
    with pytest.warns(UserWarning, match="40 of the 40"):
        model.predict(initials, new_values=["metal"])


def test_a_score_follows_the_studys_threshold(study, run_command, capfd):
    frame = blobs().drop(columns="label")
    frame.to_csv("t.csv", index=False)
    options = ["data.path=t.csv", "data.target=a", "data.threshold=1", "split.repeats=1"]
    run_command("predict", study(*options, models=["nb_gaussian"]).folder, "t.csv", "-o", "out.csv")
    share = ((pd.read_csv("out.csv").predicted == "high") == (frame.a >= 1)).mean()
    assert f"accuracy {share:.3f}" in capfd.readouterr().out
