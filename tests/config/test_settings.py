import pytest
from hydra import compose, initialize_config_dir

from pipeline import StudyError
from pipeline.files import CONF
from support import SMALL


def names(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


@pytest.mark.parametrize("name", sorted(set(names("data")) - {"file", "uci"}))
def test_every_data_set_in_conf_loads_with_its_credit(study, name):
    run = study(f"data={name}", "split.repeats=1", "split.folds=2", models=["majority"])
    data = run.manifest["data"]
    assert data["credit"]
    assert data["rows"] >= 150
    assert [column for column, _ in data["left_out"]] == (["id"] if name == "glass" else [])


BAD = {
    "unknown model 'svm_gausian'; did you mean 'svm_gaussian'": ["models=[svm_gausian]"],
    "unknown key split.sead": ["split.sead=1"],
    "unknown key nonsense": ["+nonsense=1"],
    "grid.C is empty": ["models.svm_mixed.grid.C=[]"],
    "sigma must be a number above 0": ["models.svm_sin.grid.sigma=[1,0]"],
    "beta must be between 0 and 1": ["models.svm_mixed.grid.beta=[1.5]"],
    "'C' parameter": ["models.logistic.grid.C=[-1]"],
    "no parameter 'sigmaa'": ["models.svm_sin.grid.sigmaa=[1]"],
    "'mlp' is not among": ["models.mlp.grid.alpha=[1]"],
    "leaves one class": ["data.threshold=9"],
    "split.test_size": ["split.test_size=1.5"],
    "unknown protocol 'group'; did you mean 'grouped'": ["split.protocols=[group]"],
    "unknown search.metric": ["search.metric=acuracy"],
    "f1_macro": ["search.metric=f1", "data.threshold=null"],
    "needs probabilities": ["search.metric=neg_log_loss"],
    "cannot score regression": ["experiment=regression", "search.metric=accuracy"],
    "needs data=file": ["data=iris", "data.path=x.csv"],
    "over the limit of 50,000": ["models.svm_mixed.grid.beta=${powers:0.99,1,300}"],
    "data.sample": ["data=wine", "memory_gb=0.6"],
    "cannot build": ["models.logistic.estimator._target_=no.Such"],
    "probes.importance.shuffles": ["probes.importance={shuffles:0,rows:9}"],
    "breakdown must be": ["+models.logistic.breakdown=solver"],
    "a suite takes its data": ["experiment=suite", "data=iris"],
    "must subclass pipeline.probes.Probe": ["+probes.odd={_target_:pathlib.Path}"],
    "kernel_svm does not suit": ["+models.logistic.path=kernel_svm"],
    "unknown probe": ["+probes.odd={}"],
    "if it is text": ["name=a;b"],
}


@pytest.mark.parametrize("message", BAD)
def test_bad_settings_are_refused_before_any_work(study, here, message):
    with pytest.raises(StudyError, match=message) as caught:
        study(*BAD[message])
    assert "\n" not in str(caught.value)
    assert not (here / "outputs").exists()


def test_a_study_runs_inside_the_callers_own_hydra(study, here):
    (here / "theirs").mkdir()
    (here / "theirs" / "config.yaml").write_text("rate: 3")
    with initialize_config_dir(str(here / "theirs"), version_base="1.2"):
        assert study(*SMALL).winner == "majority"
        assert compose("config").rate == 3


def test_endless_powers_are_refused(study):
    with pytest.raises(StudyError, match="over the limit"):
        study("models.logistic.grid.C=${powers:2,0,100000000}")
