"""A window with one class, or with no flagged row, is neither a perfect nor a zero score."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, precision_score, recall_score

from support import blobs


def test_such_windows_are_scored_together_with_the_others(study):
    frame = blobs(400).assign(day=np.arange(400))
    frame = frame[(frame.label == "no") | ((frame.day % 6 == 1) & (frame.day < 300))]
    options = ["data.time=day", "data.drop=[day]", "search.metric=balanced_accuracy"]
    run = study(*options, frame=frame, models=["nb_gaussian", "majority"])
    summary = run.summary.set_index("model")
    assert run.select("results", repeat=0).test_score.isna().all()
    assert summary.test_score["majority"] == pytest.approx(0.5)

    rows = run.select("predictions", model="nb_gaussian")
    truth, said = rows.truth == "yes", rows.predicted == "yes"
    own = summary.loc["nb_gaussian"]
    assert own.test_score == pytest.approx(balanced_accuracy_score(truth, said))
    assert own.test_precision == pytest.approx(precision_score(truth, said))
    assert own.test_recall == pytest.approx(recall_score(truth, said))
    assert own.ci_low < own.test_score < own.ci_high
