from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pipeline.svm import Gaussian, Kernel
from support import blobs


def test_plain_scikit_learn_recomputes_the_scores_from_the_splits(study, red_wine):
    X, y = red_wine
    Cs, sigmas = np.array([0.5, 8.0]), np.array([1.0, 4.0])
    run = study(
        "split.repeats=1",
        "split.protocols=[random,grouped]",
        f"models.logistic.grid.C={Cs.tolist()}",
        f"models.svm_gaussian.grid.C={Cs.tolist()}",
        f"models.svm_gaussian.grid.sigma={sigmas.tolist()}",
        models=["svm_gaussian", "logistic"],
    )
    oracles = {
        "svm_gaussian": (SVC(), {"svc__C": Cs, "svc__gamma": 0.5 / sigmas**2}),
        "logistic": (LogisticRegression(), {"logisticregression__C": Cs}),
    }
    for result in run.results.itertuples():
        fold = run.select("splits", protocol=result.protocol).fold.to_numpy()
        train, (estimator, grid) = fold != "test", oracles[result.model]
        assert (~train).sum() == pytest.approx(320, abs=2)
        folds = PredefinedSplit(fold[train].astype(int))
        search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, cv=folds)
        search.fit(X[train], y[train])
        ours = run.select("grid", protocol=result.protocol, model=result.model)
        np.testing.assert_allclose(ours.cv_mean, search.cv_results_["mean_test_score"], atol=0.002)
        np.testing.assert_allclose(ours.cv_std, search.cv_results_["std_test_score"], atol=0.002)
        for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc"):
            theirs = get_scorer(name)(search, X[~train], y[~train])
            assert getattr(result, f"test_{name}") == pytest.approx(theirs, abs=0.004)


def test_ties_go_to_the_simpler_model_in_any_order(study):
    apart = blobs().assign(a=lambda t: t.a + 50 * (t.label == "yes"), b=0, c=0)
    grid = ["models.svm_gaussian.grid.C=[8,2,4]", "models.svm_gaussian.grid.sigma=[1,2,0.5]"]
    run = study(*grid, "split.repeats=1", "data.keep=[a]", frame=apart, models=["svm_gaussian"])
    assert (run.grid.cv_mean == 1).all()
    assert (run.results.C[0], run.results.sigma[0]) == (2, 2)


@dataclass
class Counting(Kernel):
    sigma: float = 1.0
    semidefinite = True
    calls = []  # noqa: RUF012

    def __call__(self, pairs):
        self.calls.append((self.sigma, pairs))
        return Gaussian(self.sigma)(pairs) * (np.nan if self.sigma == 3 else 1)


def test_one_gram_matrix_serves_every_c_and_model_and_nan_never_wins(study):
    overrides = ["split.repeats=1"]
    for model, sigmas in (("svm_gaussian", "[3,0.01,0.02]"), ("svm_sin", "[0.02]")):
        overrides += [f"models.{model}.estimator.kernel._target_=test_grid.Counting"]
        overrides += [f"models.{model}.grid.sigma={sigmas}"]
    run = study(*overrides, frame=blobs(), models=["svm_gaussian", "svm_sin"])
    folds = [pairs for sigma, pairs in Counting.calls if sigma == 3]
    assert len(folds) == 5  # the last is the winner's, on the test rows
    for fold in folds[:4]:
        assert [sigma for sigma, pairs in Counting.calls if pairs is fold] == [3, 0.01, 0.02]
    broken = run.grid[run.grid.sigma == 3]
    assert broken.cv_mean.isna().all()
    assert not broken.converged.any()
    assert 3 not in set(run.results.sigma)


def test_a_point_that_did_not_converge_cannot_win(study):
    run = study(
        "models.logistic.grid.C=1",
        "models.logistic.grid.max_iter=[2,1000]",
        "split.repeats=3",
        frame=blobs(),
        models=["logistic"],
    )
    assert run.grid.converged.tolist() == [False, True] * 3
    assert (run.results.max_iter == 1000).all()
    (message,) = run.select("findings", kind="unfinished").message
    assert "3 of 6 grid points did not converge" in message


def test_random_search_is_seeded_and_keeps_whole_c_paths(study):
    def drawn(seed):
        options = [
            "search.method=random",
            "search.budget=64",
            "split.repeats=1",
            f"split.seed={seed}",
            "reuse=false",
        ]
        return study(*options, frame=blobs(), models=["svm_mixed_tuned"]).grid

    grid = drawn(0)
    assert grid.groupby(["sigma", "beta"]).C.nunique().tolist() == [16] * 4
    quarters = np.floor((np.log2(grid.sigma.unique()) + 5) / 15 * 4)
    assert sorted(quarters) == [0, 1, 2, 3]
    pd.testing.assert_frame_equal(grid, drawn(0))
    assert set(grid.sigma).isdisjoint(drawn(1).sigma)


@pytest.mark.parametrize("step", ["model", "repeat", "param_model", "pca"])
def test_a_pipeline_step_may_have_the_name_of_a_table_column(study, step):
    estimators = [DummyClassifier(), GaussianNB()]
    models = {"mine": (Pipeline([(step, GaussianNB())]), {step: estimators})}
    run = study("split.repeats=2", "split.folds=2", frame=blobs(), models=models)

    column = step if step == "pca" else f"param_{step}"
    assert run.grid[column].tolist() == ["DummyClassifier(random_state=0)", "GaussianNB()"] * 2
    assert run.results[["model", "repeat", column]].to_numpy().tolist() == [
        ["mine", repeat, "GaussianNB()"] for repeat in range(2)
    ]
    assert run.info.final.point == {step: "GaussianNB()"}
