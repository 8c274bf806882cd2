"""A classifier is logged and served with labels of any dtype."""

import json

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.pyfunc import scoring_server

from support import blobs


@pytest.mark.parametrize(
    ("labels", "expected_type", "expected_labels"),
    [
        (np.array([0.0, 1.0]), "double", {0.0, 1.0}),
        (np.array([2**63 + 1, 2**63 + 2], np.uint64), "long", {2**63 + 1, 2**63 + 2}),
        (pd.to_datetime(["2024-01-01", "2024-06-01"]), "string", {"2024-01-01", "2024-06-01"}),
    ],
)
def test_labels_are_logged_and_served(study, here, labels, expected_type, expected_labels):
    frame = blobs(classes=(0, 1))
    frame["label"] = labels[frame.label.to_numpy()]
    overrides = ["tracking.enabled=true", "split.repeats=1", "split.folds=2", "task=classification"]
    study(*overrides, frame=frame, models=["nb_gaussian"])

    (model_file,) = here.rglob("model/MLmodel")
    model = mlflow.pyfunc.load_model(str(model_file.parent))
    assert model.metadata.get_output_schema().input_types()[0].name == expected_type
    schema = model.metadata.get_input_schema()
    response = scoring_server.invocations(frame.to_csv(index=False), "text/csv", model, schema)
    assert set(json.loads(response.response)["predictions"]) == expected_labels
