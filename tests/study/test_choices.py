"""What a path and a target are enough for."""

import numpy as np
import pandas as pd
import pytest

from pipeline import StudyError, load_run
from pipeline.config.compose import as_yaml, settings_for
from pipeline.config.folders import Folders
from pipeline.data.table import RawTable
from pipeline.report.wording.notes import word_note
from pipeline.study.planning import plan_study
from support import QUICK, blobs, csv_files

CLASSIFIERS = ["boosting", "forest", "svm_gaussian", "svm_mixed", "logistic", "blend", "majority"]
REGRESSORS = ["boosting", "forest", "svr_gaussian", "svr_mixed", "ridge", "blend", "mean"]
RMSE = "neg_root_mean_squared_error"


def planned(frame, *overrides, models=None):
    typed = ["data=file", "data.source=frame", "data.target=label"]
    settings = settings_for([*typed, *overrides], models)
    return plan_study(settings, RawTable.of_frame(frame, "the table"))


def planned_again(study, folder, frame, *overrides):
    (folder / "config.yaml").write_text(as_yaml(study.settings))
    settings = settings_for(overrides, folders=Folders(saved=folder))
    return plan_study(settings, RawTable.of_frame(frame, "the table"))


def effort(study):
    models = {name: (m.grid, m.max_rows) for name, m in study.settings.models.items()}
    return models | {"splits": len(study.splits)}


@pytest.mark.parametrize(
    ("label", "models", "metric"),
    [
        (np.arange(300) % 2, CLASSIFIERS, "accuracy"),
        (np.arange(300) % 4 == 0, CLASSIFIERS, "roc_auc"),
        (np.minimum(np.arange(300) % 6, 2), CLASSIFIERS, "balanced_accuracy"),
        (np.arange(300) % 12, CLASSIFIERS, "accuracy"),
        (np.random.default_rng(0).poisson(9, 300), REGRESSORS, RMSE),
        (np.random.default_rng(0).normal(size=300), REGRESSORS, RMSE),
    ],
)
def test_the_target_decides_the_models_and_the_metric(label, models, metric):
    settings = planned(blobs(300).assign(label=label)).settings
    assert (list(settings.models), settings.search.metric, settings.claims) == (models, metric, {})


def test_named_experiments_and_the_bare_command_keep_theirs():
    bare, old = settings_for([]), settings_for(["data.path=x.csv", "experiment=kernels"])
    assert (bare.models, bare.claims, bare.search, bare.split) == (
        old.models,
        old.claims,
        old.search,
        old.split,
    )
    assert "forest" not in bare.models
    assert [
        model.name for model in plan_study(settings_for(["task=regression"])).models
    ] == REGRESSORS


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(45_000, 4))).assign(label=rng.integers(2, size=45_000))


@pytest.fixture(scope="module")
def by_default(large):
    return planned(large)


def test_a_large_table_is_planned_down_and_not_refused(by_default):
    study = by_default
    rows = {model.name: model.settings.max_rows for model in study.models}
    assert rows["svm_gaussian"] <= 8000
    assert rows["boosting"] is None
    assert study.seconds() < 300
    assert f"Gaussian SVM trains on {rows['svm_gaussian']:,} of 36,000" in word_note(
        study.data.notes[-1]
    )


def test_typed_defaults_and_other_parameters_leave_the_plan_as_it_is(large, by_default):
    study = planned(
        large,
        "search.method=grid",
        f"models=[{','.join(dict.fromkeys(CLASSIFIERS + REGRESSORS))},last_value]",
        "+models=[logistic]",
        "models.svm_gaussian.estimator.tol=0.001",
        "models.svm_gaussian.max_rows=null",
        "models.svm_mixed.estimator.class_weight=balanced",
        "models.svm_mixed.grid.C=${powers:2,-5,10}",
        "models.forest.grid.min_samples_leaf=[2]",
    )
    assert effort(study) == effort(by_default)


def test_what_the_user_changed_of_the_effort_stays_and_nothing_else_moves(large, by_default):
    study = planned(large, "models.svm_gaussian.grid.C=[1,2,3]", "models.svm_mixed.max_rows=9000")
    expected = effort(by_default)
    grid, rows = expected["svm_gaussian"]
    expected["svm_gaussian"] = (grid | {"C": [1, 2, 3]}, rows)
    expected["svm_mixed"] = (expected["svm_mixed"][0], 9000)
    assert effort(study) == expected


def test_a_grid_from_python_stays_and_copies_get_the_same_rows(large):
    models = {
        "narrow": {"like": "svm_gaussian", "grid": {"C": [1, 2]}},
        "weighted": {"like": "svm_gaussian", "estimator": {"class_weight": "balanced"}},
    }
    study = planned(large, "split.repeats=7", "split.folds=40", models=models)
    narrow, weighted = study.settings.models.values()
    assert len(study.splits) == 7
    assert narrow.grid == weighted.quick_grid | {"C": [1, 2]}
    assert narrow.max_rows == weighted.max_rows < 8000


@pytest.mark.parametrize("picked", ["models=[svr_gaussian,forest]", "+models=[svr_sin]"])
def test_a_picked_model_for_the_other_task_is_refused(picked):
    with pytest.raises(StudyError, match="not a model for classification"):
        planned(blobs(), picked)


def test_the_default_list_less_one_model_is_still_for_either_task():
    assert list(planned(blobs(), "~models.boosting").settings.models) == CLASSIFIERS[1:]


def test_a_default_protocol_yields_to_a_time_and_a_chosen_one_stays_also_when_saved(tmp_path):
    frame = blobs(200).assign(day=pd.date_range("2020", periods=200))
    kernels = ["experiment=kernels", "models=majority", "data.time=day"]
    for typed in ([], ["split.protocols=[grouped]"]):
        assert planned(frame, *kernels, *typed).settings.split.protocols == ["time"]

    chosen = planned(frame, "data.time=day", "split.protocols=[grouped]")
    assert planned_again(chosen, tmp_path, frame).settings.split.protocols == ["grouped"]

    timed = planned_again(planned(frame), tmp_path, frame, "data.time=day")
    assert timed.settings.split.protocols == ["time"]


def test_a_model_with_max_rows_is_fitted_on_that_many(study, fits):
    run = study(
        "models.nb_gaussian.max_rows=30", "split.repeats=1", frame=blobs(), models=["nb_gaussian"]
    )
    assert {tuple(model.class_count_) for model in fits} == {(15, 15)}
    assert len(run.predictions) == 24


def test_a_path_and_a_target_are_enough_and_the_config_repeats_the_study(here, run_command, capfd):
    blobs(80).assign(c=lambda t: t.c.mask(t.c > 1)).to_csv("mine.csv", index=False)
    typed = ["data.path=mine.csv", "data.target=a", "split.repeats=1", "split.folds=2"]
    run_command(*typed, *QUICK, "output_dir=first")
    printed = capfd.readouterr().out
    assert "so this is regression" in printed
    assert "That takes roughly" in printed
    assert load_run("first").summary.model.tolist() == REGRESSORS
    run_command("rerun", "first", "output_dir=again")
    assert csv_files(here / "again") == csv_files(here / "first")


def test_the_saved_settings_are_not_planned_down_again(large, by_default, tmp_path):
    again = planned_again(by_default, tmp_path, large)
    assert as_yaml(again.settings) == as_yaml(by_default.settings)


def test_a_class_too_small_to_split_is_dropped_with_a_note():
    data = planned(blobs().assign(label=lambda t: t.label.mask(t.index < 2, "odd"))).data
    assert (data.classes, word_note(data.notes[0])) == (
        ["no", "yes"],
        "Dropped 2 rows of the rare classes odd.",
    )
