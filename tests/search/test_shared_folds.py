import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB

from support import blobs

ONE_POINT = ["models.nb_gaussian.grid.var_smoothing=1e-9", "data.checks=false"]


def test_a_round_fits_ten_times_and_scores_each_split_as_on_its_own(study, fits):
    frame = blobs(200)
    run = study("split.repeats=5", *ONE_POINT, frame=frame, models=["nb_gaussian"])
    assert len(fits) == 10

    parts = run.splits.pivot(index="row", columns="repeat", values="fold")
    blocks = (parts == "test").to_numpy().argmax(axis=1)
    for repeat, line in run.grid.set_index("repeat").iterrows():
        is_train = blocks != repeat
        X, y = frame[is_train].drop(columns="label"), frame.label[is_train]
        theirs = cross_val_score(GaussianNB(), X, y, cv=PredefinedSplit(blocks[is_train]))
        np.testing.assert_allclose(line.filter(like="fold_").astype(float), theirs)


def test_a_splits_test_rows_have_no_say_in_its_choices_though_the_same_fits_score_them(study):
    frame = blobs(200)
    options = ["split.repeats=5", "search.metric=roc_auc", "models.svm_gaussian.grid.sigma=[1,30]"]
    models = ["svm_gaussian", "logistic", "blend"]
    before = study(*options, frame=frame, models=models)
    frame.loc[before.select("splits", repeat=0, fold="test").row, ["a", "b"]] *= -1000
    after = study(*options, frame=frame, models=models)
    for table in ("grid", "weights"):
        pd.testing.assert_frame_equal(before.select(table, repeat=0), after.select(table, repeat=0))
    assert not before.select("grid", repeat=1).equals(after.select("grid", repeat=1))


def test_other_folds_are_a_splits_own(study, fits):
    study("split.repeats=5", "split.folds=5", *ONE_POINT, frame=blobs(200), models=["nb_gaussian"])
    assert len(fits) == 25


@pytest.mark.parametrize(("folds", "searched", "more"), [(4, 10, 0), (5, 25, 1)])
def test_the_saved_model_is_tuned_on_folds_that_are_scored_already(
    study, fits, folds, searched, more
):
    options = ["models.nb_gaussian.grid.var_smoothing=[1e-9,1e-3]", "data.checks=false"]
    options += ["split.repeats=5", f"split.folds={folds}"]
    study(*options, frame=blobs(200), models=["nb_gaussian"])
    assert len(fits) == 2 * (searched + more)
