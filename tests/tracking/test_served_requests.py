"""A logged model gives one answer, however the rows reach it."""

import json
import shutil
import sys
from io import StringIO

import mlflow.pyfunc
import mlflow.sklearn
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.pyfunc import scoring_server
from mlflow.types.schema import AnyType, ColSpec, Schema

import pipeline
from support import blobs

# The label is a function of the two categories, in cells that pandas would read as something else.
CODES = np.resize(["01", "1", "1.10", "1.1"], 120)
PLANS = np.resize(["None", "", "basic"], 120)
ROWS = pd.DataFrame(
    {
        " code": CODES,
        "care  plan ": PLANS,
        "size": np.random.default_rng(0).normal(size=120).round(3),
    }
)
LABELS = [
    f"class {2 * (code in ('01', '1.10')) + (plan == 'None')}"
    for code, plan in zip(CODES, PLANS, strict=True)
]
REQUESTS = {
    "csv": ("text/csv", ROWS.to_csv(index=False)),
    "records": ("application/json", json.dumps({"dataframe_records": ROWS.to_dict("records")})),
    "split": ("application/json", json.dumps({"dataframe_split": ROWS.to_dict("split")})),
    "inputs": ("application/json", json.dumps({"inputs": ROWS.to_dict("list")})),
    "instances": ("application/json", json.dumps({"instances": ROWS.to_dict("records")})),
}


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    overrides = ["n_jobs=1", "split.repeats=1", "split.folds=2", "probes.importance=null"]
    overrides += ["data.categories=[code]", "models.extra_trees.estimator.n_estimators=10"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("sys.path", list(sys.path))
        patch.setattr("pipeline.report.drawing.render", lambda figure: {"png": b"", "pdf": b""})
        table = ROWS.assign(label=LABELS)
        pipeline.run(table, "label", models=["extra_trees"], overrides=overrides, quiet=True)
    (description,) = folder.rglob("model/MLmodel")
    return str(description.parent)


@pytest.fixture(scope="module")
def model(logged):
    return mlflow.pyfunc.load_model(logged)


@pytest.mark.parametrize("kind", REQUESTS)
def test_every_kind_of_request_gets_the_right_labels(model, kind):
    content_type, body = REQUESTS[kind]
    schema = model.metadata.get_input_schema()
    answer = scoring_server.invocations(body, content_type, model, schema)
    assert json.loads(answer.response)["predictions"] == LABELS


def test_both_flavours_take_the_training_frame(logged, model):
    assert model.predict(ROWS.assign(label=LABELS)).tolist() == LABELS
    assert mlflow.sklearn.load_model(logged).predict(ROWS).tolist() == LABELS


def test_the_signature_still_requires_each_column(model):
    assert model.metadata.get_input_schema().input_names() == ["code", "care plan", "size"]
    with pytest.raises(MlflowException, match=r"missing inputs \['size'\]"):
        model.predict(ROWS.drop(columns="size"))


def test_other_models_requests_are_read_as_before(model):
    schema = Schema([ColSpec(AnyType(), "code")])
    assert scoring_server.parse_csv_input(StringIO("code\n01\n"), schema).code.tolist() == [1]


def predict_csv(model_directory, body):
    model = mlflow.pyfunc.load_model(str(model_directory))
    schema = model.metadata.get_input_schema()
    response = scoring_server.invocations(body, "text/csv", model, schema)
    return json.loads(response.response)["predictions"]


def test_a_model_logged_without_its_table_schema_reads_csv(logged, tmp_path):
    model_directory = shutil.copytree(logged, tmp_path / "model")
    description = Model.load(model_directory)
    description.metadata = None
    description.save(model_directory / "MLmodel")
    assert predict_csv(model_directory, ROWS.to_csv(index=False, sep=";")) == LABELS


def test_a_request_needs_no_header_if_the_training_file_had_none(study, here):
    frame = blobs()
    frame.to_csv("train.csv", header=False, index=False)
    overrides = ["data.path=train.csv", "data.header=false", "data.target=column_4"]
    run = study(*overrides, "tracking.enabled=true", "split.repeats=1", models=["nb_gaussian"])

    features = frame.drop(columns="label").set_axis(["column_1", "column_2", "column_3"], axis=1)
    expected = pipeline.load_model(run.folder).predict(features).tolist()
    (model_file,) = here.rglob("model/MLmodel")
    assert predict_csv(model_file.parent, features.to_csv(header=False, index=False)) == expected
