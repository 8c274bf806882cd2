"""Models come back from a run's folder, or one line says how to get them back."""

import json
import shutil
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression

import pipeline
from pipeline import StudyError, load_model, load_run
from pipeline.runs import model_file
from pipeline.tracking.store import MlflowClient, Store

STORED = Path(__file__).parent.parent / "stored"
TABLE = pd.read_csv(STORED / "table.csv")
OWN_MODELS = """
from fractions import Fraction
from threading import Lock
from sklearn.linear_model import LogisticRegression

class WithLambda(LogisticRegression):
    def fit(self, X, y):
        self.link_ = lambda x: x
        return super().fit(X, y)

class WithLock(LogisticRegression):
    def fit(self, X, y):
        self.lock_ = Lock()
        return super().fit(X, y)

class WithOtherTypes(LogisticRegression):
    def fit(self, X, y):
        self.share_ = Fraction(1, 3)
        return super().fit(X, y)
"""
ESTIMATORS = {
    "lgbm": "{_target_: lightgbm.LGBMClassifier, min_child_samples: 3, verbose: -1}",
    "with_lambda": "{_target_: unusual_models.WithLambda}",
    "with_lock": "{_target_: unusual_models.WithLock}",
    "other_types": "{_target_: unusual_models.WithOtherTypes}",
}


def assert_predicts_as_in_its_study(fitted, folder, model):
    expected = pd.read_csv(folder / "predictions.csv").query("model == @model")
    assert fitted.predict(TABLE.iloc[expected.row]).tolist() == expected.predicted.tolist()


def copy_saved_with(version, folder):
    shutil.copytree(STORED / "scikit_learn_1_9", folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["versions"]["scikit-learn"] = version
    manifest["command"] = "kernel-study data=file"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.filterwarnings("error::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("model", ["extra_trees", "boosted", "lgbm", "logistic"])
@pytest.mark.parametrize("saved_with", ["scikit_learn_1_9", "scikit_learn_1_10"])
def test_a_model_opens_under_either_scikit_learn(saved_with, model):
    fitted = load_model(STORED / saved_with, model)
    assert_predicts_as_in_its_study(fitted, STORED / saved_with, model)
    assert type(fitted.estimator).__name__ in repr(fitted.estimator)


def test_a_model_that_this_version_cannot_use_names_the_way_back(tmp_path):
    folder = copy_saved_with("1.2.0", tmp_path / "run")
    fitted = load_model(STORED / "scikit_learn_1_9", "logistic")
    fitted.estimator = LogisticRegression()  # loads, but lacks what predicting needs
    (folder / "models/grouped/logistic.skops").write_bytes(model_file.dumps(fitted))
    with pytest.raises(StudyError) as caught:
        load_model(folder, "logistic")
    message = str(caught.value)
    assert f"this is scikit-learn {sklearn.__version__}" in message
    assert "pip install scikit-learn==1.2.0" in message
    assert message.endswith(f"kernel-study rerun {folder}")


@pytest.mark.parametrize("size", [0, 500])
def test_a_damaged_model_file_is_one_line(tmp_path, size):
    folder = copy_saved_with(sklearn.__version__, tmp_path / "run")
    path = folder / "models/grouped/logistic.skops"
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(StudyError, match=r"^cannot load .*kernel-study rerun \S+$"):
        load_model(folder, "logistic")


def test_unusual_models_never_cost_the_study(here, blank_figures, capsys):
    (here / "unusual_models.py").write_text(OWN_MODELS)
    (here / "conf/models").mkdir(parents=True)
    for name, estimator in ESTIMATORS.items():
        text = f"{name}: {{label: {name}, estimator: {estimator}, grid: {{}}}}"
        (here / f"conf/models/{name}.yaml").write_text(text)
    quick = ["n_jobs=2", "split.repeats=1", "split.folds=2", "probes.importance=null"]
    run = pipeline.run(TABLE, "label", models=list(ESTIMATORS), overrides=quick)

    printed = capsys.readouterr()
    lines = [line for line in (printed.out + printed.err).splitlines() if "not be saved" in line]
    assert np.isfinite(load_run(run.folder).results.test_score).sum() == len(ESTIMATORS)
    for name, line in zip(("with_lambda", "with_lock"), lines, strict=True):
        assert f"{name!r} could not be saved" in line
        with pytest.raises(StudyError, match=f"{name!r} could not be saved"):
            load_model(run.folder, name)
    for name in ("lgbm", "other_types"):
        assert_predicts_as_in_its_study(load_model(run.folder, name), run.folder, name)

    store = Store.at(None)
    client, experiment = MlflowClient(store.uri), store.open_experiment("kernel-study")
    assert [entry.info.status for entry in client.search_runs([experiment])] == ["FINISHED"] * 5
    logged = {model.tags["model"]: model for model in client.search_logged_models([experiment])}
    assert set(logged) == {"lgbm", "other_types"}
    served = mlflow.pyfunc.load_model(logged["lgbm"].artifact_location)
    assert_predicts_as_in_its_study(served, run.folder, "lgbm")
    (requirements,) = here.glob(f"outputs/**/{logged['lgbm'].model_id}/*/requirements.txt")
    assert "lightgbm==" in requirements.read_text()
