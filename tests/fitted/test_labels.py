"""Labels that find the rare class, and follow from the probability beside them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import get_scorer, precision_score, recall_score

from pipeline import StudyError, load_model
from pipeline.report.sections.answer import answer
from support import blobs


def rare(rows, seed=0, labels=("good", "bad")):
    """About one row in eight has the second label."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    is_rare = rng.random(rows) < expit(1.5 * frame.a - 2.6)
    return frame.assign(label=np.where(is_rare, labels[1], labels[0]))


@pytest.mark.parametrize("model", ["logistic", "svm_linear"])
def test_labels_catch_the_rare_class_with_calibrated_probabilities(study, model):
    frame = rare(600)
    run = study("split.repeats=2", f"models.{model}.grid.C=1", frame=frame, models=[model])
    fresh = rare(4000, seed=1)
    answers = load_model(run.folder).predict_frame(fresh)

    share = (frame.label == "bad").mean()
    assert ((answers.predicted == "bad") == (answers.probability_bad >= share)).all()
    assert answers.probability_bad.mean() == pytest.approx((fresh.label == "bad").mean(), abs=0.03)
    assert recall_score(fresh.label, answers.predicted, pos_label="bad") > 0.6


def test_the_answer_counts_the_labels_that_the_saved_rule_gives(study):
    frame = rare(400)
    run = study("split.repeats=2", "miss_cost=3", frame=frame, models=["nb_gaussian"])
    lines = run.predictions
    assert ((lines.predicted == "bad") == (lines.score_1 >= 0.25)).all()

    first = lines[lines.repeat == 0]
    fitted = load_model(run.folder, protocol="grouped")
    assert fitted.predict(frame.iloc[first.row]).tolist() == first.predicted.tolist()

    caught = recall_score(lines.truth, lines.predicted, pos_label="bad")
    right = precision_score(lines.truth, lines.predicted, pos_label="bad")
    counts = f"it catches {100 * caught:.0f}; of 100 that it flags, {100 * right:.0f} are"
    assert counts in " ".join(answer(run).blocks[0])


def test_recall_is_quoted_with_the_threshold_at_which_it_was_measured(study):
    train = rare(410)
    test = pd.concat([rare(200, seed=1), rare(600, seed=2).query("label == 'bad'")])
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    options = ["data.path=train.csv", "data.test_path=test.csv", "data.target=label"]
    run = study(*options, models=["nb_gaussian"])

    tested_threshold = (train.label == "bad").mean()
    saved_threshold = (pd.concat([train, test]).label == "bad").mean()
    is_positive = run.predictions.truth == "bad"
    recall = (run.predictions.score_1[is_positive] >= tested_threshold).mean()
    (line,) = (line for line in answer(run).blocks[0] if "threshold" in line)
    assert f"it catches {100 * recall:.0f};" in line
    assert f"measured at a probability threshold of {tested_threshold:.2g}." in line
    assert f"refitted on all rows, flags from {saved_threshold:.2g};" in line


def test_predict_cuts_at_the_given_threshold(study, run_command):
    frame = rare(300)
    frame.to_csv("new.csv", index=False)
    run = study("split.repeats=1", frame=frame, models=["nb_gaussian"])
    run_command("predict", run.folder, "new.csv", "--threshold", "0.4", "-o", "out.csv")

    answers = pd.read_csv("out.csv")
    assert set(answers.predicted) == {"good", "bad"}
    assert ((answers.predicted == "bad") == (answers.probability_bad >= 0.4)).all()


def test_many_classes_weigh_alike(study):
    frame = blobs(600, ("x", "y", "z"))
    frame = frame[(frame.label != "y") | (frame.index < 90)]
    run = study("split.repeats=1", frame=frame, models=["nb_gaussian"])
    fitted = load_model(run.folder)

    shares = frame.label.value_counts()[fitted.classes_].to_numpy()
    likeliest = (fitted.predict_proba(frame) / shares).argmax(axis=1)
    assert fitted.predict(frame).tolist() == fitted.classes_[likeliest].tolist()
    assert "y" in fitted.predict(frame)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(("good", "bad"), "bad"), (("Yes", "No"), "Yes"), (("1", "2"), "1"), (("a", "b"), "b")],
)
def test_the_positive_class_says_yes_or_is_rarer(study, labels, positive):
    frame = rare(200, labels=labels)
    run = study("split.repeats=1", frame=frame, models=["nb_gaussian"])

    assert run.classes[1] == positive
    assert get_scorer("roc_auc")(load_model(run.folder), frame, frame.label) > 0.7


def test_a_cost_of_misses_needs_two_classes(study):
    with pytest.raises(StudyError, match="miss_cost needs a target with two classes"):
        study("miss_cost=2", frame=blobs(90, ("x", "y", "z")), models=["nb_gaussian"])
