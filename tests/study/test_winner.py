"""There is one recommendation, and it is the saved model."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from pipeline import load_model
from pipeline.report.sections.answer import answer
from support import blobs

NEIGHBOURS = {"near": KNeighborsClassifier(9), "logistic": "logistic"}


def rings():
    frame = blobs(200)
    return frame.assign(label=np.where(frame.c.abs() + 0.2 * frame.a > 0.85, "out", "in"))


def test_a_clear_lead_wins_and_is_saved(study):
    run = study("split.repeats=5", frame=rings(), models=NEIGHBOURS)
    first, second, *_ = answer(run).blocks[0]

    assert run.winner == run.info.headline.model == "near"
    assert f"use {run.label('near')}." in first
    assert "clear win" in second
    assert "KNeighbors" in repr(load_model(run.folder).estimator)


def test_the_simple_model_wins_within_the_margin(study):
    run = study("split.repeats=2", "margin=0.45", frame=rings(), models=NEIGHBOURS)

    assert run.summary.set_index("model").test_score.idxmax() == "near"
    assert run.winner == "logistic"


def test_a_given_test_set_has_no_say(study):
    frame = rings()
    frame.to_csv("train.csv", index=False)
    straight = blobs(200, seed=1)
    straight.assign(label=np.where(straight.a > 0.75, "out", "in")).to_csv("test.csv", index=False)
    files = ["data.path=train.csv", "data.target=label", "data.test_path=test.csv"]
    run = study(*files, models=NEIGHBOURS)

    assert run.summary.set_index("model").test_score.idxmax() == "logistic"
    assert run.winner == "near"
