import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from pipeline import StudyError, load_model
from pipeline.config.compose import settings_for
from pipeline.files import CONF
from pipeline.search.building import OtherTask, build_model
from pipeline.study.choices import load_data
from support import SMALL, blobs


def names(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


@pytest.mark.parametrize("place", ["estimator.class_weight={1:50}", "grid.class_weight=[{1:50}]"])
def test_class_weights_go_by_the_users_labels(study, place):
    run = study(
        f"models.logistic.{place}",
        "models.logistic.grid.C=1",
        "split.repeats=2",
        frame=blobs(classes=(1, 2)),
        models=["logistic"],
    )
    assert (run.predictions.predicted == "1").mean() > 0.7


def test_every_model_in_conf_runs_on_mixed_columns(study):
    rng = np.random.default_rng(0)
    frame = blobs(60, classes=("x", "y", "z")).assign(
        kind=np.resize(list("uvwx"), 60),
        note=[" ".join(rng.choice(list("abcdefg"), 5)) for _ in range(60)],
    )
    options = ["split.repeats=1", "split.folds=2", "search.method=random", "search.budget=2"]
    need_more = {"svm_precomputed", "last_value"}  # a kernel matrix, and a time
    on_columns = [name for name in names("models") if name not in need_more]
    settings = settings_for([f"models=[{','.join(on_columns)}]"])
    data = load_data(settings_for(["data=iris"])).data

    def classifies(name):
        try:
            build_model(name, settings.models[name], data, 0, settings.search)
        except OtherTask:
            return False
        return True

    classifiers = list(filter(classifies, on_columns))
    regressors = [name for name in on_columns if name not in classifiers]
    numeric = frame.assign(label=(frame.a + frame.b + 9 + rng.normal(size=60)).round(2))
    for table, models in ((frame, classifiers), (numeric, regressors)):
        results = study(*options, frame=table, models=models).results
        assert sorted(results.model) == models
        assert np.isfinite(results.test_score).all()


REGRESSION = ["task=regression", "search.metric=r2", "split.repeats=1"]


def test_a_count_in_a_grid_does_not_become_a_share(study):
    forest = ["+models.forest.estimator._target_=sklearn.ensemble.RandomForestRegressor"]
    forest += ["models.forest.estimator.n_estimators=3", "models.forest.grid.max_features=[1]"]
    frame = blobs().drop(columns="label")
    run = study(*REGRESSION, *forest, frame=frame, target="a", models=["mean"])
    fitted = load_model(run.folder, "forest").estimator
    assert isinstance(fitted, RandomForestRegressor)
    assert fitted.estimators_[0].max_features_ == 1


FAULTY = """
import ctypes, sys
from sklearn.naive_bayes import GaussianNB

class Faulty(GaussianNB):
    def __init__(self, fault=None):
        super().__init__()
        self.fault = fault

    def fit(self, X, y):
        if self.fault == "exit":
            sys.exit(0)
        if self.fault == "crash":
            ctypes.string_at(0)
        if self.fault == "last" and len(y) > 100:
            raise KeyError("too many rows")
        return super().fit(X, y)

    def predict(self, X):
        return super().predict(X) + (0.5 if self.fault == "halves" else 0.0)
"""


def faulty(here, fault):
    (here / "faulty.py").write_text(FAULTY)
    return f"+models.own.estimator={{_target_:faulty.Faulty,fault:{fault}}}"


@pytest.mark.parametrize(
    ("fault", "message"),
    [("exit", "SystemExit"), ("last", "KeyError: 'too many"), ("halves", "not among the classes")],
)
def test_a_faulty_model_is_named_in_one_line(study, here, fault, message):
    with pytest.raises(StudyError, match=f"(Faulty|own).*{message}"):
        study(*SMALL, faulty(here, fault))


def test_classes_that_a_model_predicts_as_floats_are_classes(study, here):
    run = study(faulty(here, "floats"), "split.repeats=1", frame=blobs(), models=["nb_gaussian"])
    assert run.summary.test_score.nunique() == 1
    assert set(load_model(run.folder, "own").predict(blobs())) == {"no", "yes"}


def test_a_model_that_crashes_its_process_is_one_line(command, here):
    errors = command(*SMALL, faulty(here, "crash"), ok=False).stderr
    assert errors.splitlines()[-1].startswith("error: a worker process died of SIGSEGV")
