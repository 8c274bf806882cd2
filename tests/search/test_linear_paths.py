"""The paths of logistic and ridge regression against a fit of scikit-learn's for each value."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from pipeline.search.paths import logistic, ridge
from support import blobs

FEW = ["split.repeats=1", "split.folds=2"]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rows", [12, 300])  # the first are separable
def test_newton_finds_scikit_learns_weights(classes, rows):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, 6)) + y[:, None] / 2
    X = np.column_stack([X, X[:, 0], np.zeros(rows)])
    Cs = [0.01, 1.0, 1000.0]
    for C, (weights, problem) in zip(Cs, logistic._newton_path(X, y, Cs), strict=True):
        oracle = LogisticRegression(C=C, solver="newton-cg", tol=1e-11).fit(X, y)
        assert problem is None
        np.testing.assert_allclose(weights[:, :-1], oracle.coef_, atol=1e-4)
        np.testing.assert_allclose(weights[:, -1], oracle.intercept_, atol=1e-4)


@pytest.mark.parametrize("is_small", [True, False])
@pytest.mark.parametrize(
    ("model", "target", "options"),
    [
        (
            "logistic",
            "label",
            ["search.metric=neg_log_loss", "models.logistic.grid.C=[0.01,0.1,1]"],
        ),
        ("ridge", "a", ["task=regression", "search.metric=r2"]),
    ],
)
def test_a_path_scores_as_a_fit_for_each_value(
    study, monkeypatch, is_small, model, target, options
):
    if not is_small:
        monkeypatch.setattr(logistic, "MOST_NEWTON_WEIGHTS", 0)
        monkeypatch.setattr(ridge, "MOST_WORK", 0)
    frame = blobs(120, tuple("xyz"))
    path, plain = (
        study(*FEW, *options, *more, frame=frame, target=target, models=[model]).grid
        for more in ([], [f"+models.{model}.path=plain"])
    )
    np.testing.assert_allclose(path.cv_mean, plain.cv_mean, atol=1e-3)
    assert path.cv_mean.nunique() == len(path)


def test_other_objectives_are_fitted_as_they_are():
    assert logistic.LogisticPath.suits(LogisticRegression(C=3, max_iter=1000))
    assert not logistic.LogisticPath.suits(
        LogisticRegression(class_weight="balanced", max_iter=1000)
    )
    assert not logistic.LogisticPath.suits(LogisticRegression(max_iter=5))
    assert ridge.RidgePath.suits(Ridge(alpha=2))
    assert not ridge.RidgePath.suits(Ridge(positive=True))


def test_a_grid_over_another_parameter_is_honoured(study):
    frame = blobs(120).assign(a=lambda t: t.a + 100)
    options = ["task=regression", "+models.ridge.grid.fit_intercept=[true,false]"]
    grid = study(*FEW, *options, "search.metric=r2", frame=frame, target="a", models=["ridge"]).grid
    assert grid.cv_mean.nunique() == len(grid) == 12
