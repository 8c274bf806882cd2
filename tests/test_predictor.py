import numpy as np
import pytest

from pipeline import load_model
from support import blobs


@pytest.mark.parametrize("classes", [(False, True), (3, 10), ("01", "02"), ("1.1", "1.10")])
def test_a_saved_model_answers_in_the_users_own_labels(study, classes):
    frame = blobs(classes=classes).assign(
        code=np.resize([4, 7], 120), note=["just one remark"] + [""] * 119
    )
    run = study(
        "data.categories=[code]",
        "data.text=[note]",
        "split.repeats=1",
        frame=frame,
        models=["logistic"],
    )
    retyped = frame.assign(code=frame.code.map("{:.1f}".format))
    predicted = (
        load_model(run.folder, protocol="grouped")
        .predict(retyped.iloc[run.predictions.row])
        .tolist()
    )
    assert set(predicted) == set(classes)
    assert list(map(str, predicted)) == run.predictions.predicted.tolist()
