"""The weighted average of the tuned models."""

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import pipeline
from pipeline.fitted.blend import PRIOR_ROWS, blend_weights, without_light
from support import blobs, first_split


def least_squares_weights(errors):
    prior = PRIOR_ROWS * (errors**2).mean(axis=1).min()
    found = minimize(
        lambda w: (((w @ errors) ** 2).sum() + prior * w @ w) / prior,
        np.full(len(errors), 1 / len(errors)),
        bounds=[(0, 1)] * len(errors),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    return without_light(found.x)


def amounts(rows=150):
    frame = blobs(rows).drop(columns="label")
    noise = np.random.default_rng(1).normal(size=rows)
    return frame.assign(label=frame.a + 2 * (frame.b > 0) + 0.5 * noise)


@given(st.integers(0, 1000), st.integers(1, 5))
def test_the_weights_make_the_squared_error_least(seed, members):
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=60) + rng.normal(size=(members, 60)) * rng.uniform(
        0.3, 3, (members, 1)
    )

    np.testing.assert_allclose(blend_weights(errors), least_squares_weights(errors), atol=1e-3)


def test_a_blend_is_weighted_by_the_folds_alone(study):
    frame = amounts()
    X = frame.drop(columns="label")
    members = {"line": LinearRegression(), "tree": DecisionTreeRegressor(max_depth=2)}
    run = study("split.repeats=1", frame=frame, models=members | {"blend": "blend"})

    train, test, folds = first_split(run)
    places = [tuple(np.searchsorted(train, rows) for rows in fold) for fold in folds]
    X_train = X.iloc[train]
    y_train = frame.label.to_numpy()[train]
    held_out = [cross_val_predict(each, X_train, y_train, cv=places) for each in members.values()]
    weights = least_squares_weights(np.array(held_out) - y_train)
    said = [each.fit(X_train, y_train).predict(X.iloc[test]) for each in members.values()]

    ours = run.select("predictions", model="blend").sort_values("row").predicted
    np.testing.assert_allclose(run.weights.weight, weights, atol=1e-3)
    np.testing.assert_allclose(ours, weights @ said, atol=1e-2)


@pytest.mark.parametrize("classes", [("no", "yes"), ("x", "y", "z")])
def test_a_saved_blend_repeats_what_the_study_scored(study, classes):
    frame = blobs(150, classes)
    own_columns = make_column_transformer((StandardScaler(), ["a"]))
    models = {"own": make_pipeline(own_columns, LogisticRegression())}
    models |= {name: name for name in ("svm_linear", "nb_gaussian", "blend")}
    run = study("split.repeats=1", frame=frame, models=models)

    lines = run.select("predictions", model="blend")
    answers = pipeline.load_model(run.folder, "blend", "grouped").predict_frame(
        frame.iloc[lines.row]
    )
    assert answers.predicted.tolist() == lines.predicted.tolist()
    np.testing.assert_allclose(answers.filter(like="probability"), lines.filter(like="score_"))


def test_a_winning_blend_is_saved_and_served_with_its_range(study):
    frame = amounts()
    members = {"line": LinearRegression(), "tree": DecisionTreeRegressor(max_depth=2)}
    options = ["split.repeats=2", "tracking.enabled=true"]
    run = study(*options, frame=frame, models=members | {"blend": "blend"})
    assert run.winner == "blend"

    client = mlflow.MlflowClient("sqlite:///outputs/mlflow.db")
    experiment = client.get_experiment_by_name("kernel-study").experiment_id
    (logged,) = client.search_logged_models([experiment], "tags.model = 'blend'")
    served = mlflow.pyfunc.load_model(logged.artifact_location)
    rows = frame.drop(columns="label")
    expected = pipeline.load_model(run.folder).predict_frame(rows)
    pd.testing.assert_frame_equal(served.predict(rows, {"ranges": True}), expected)


def test_a_blend_of_one_model_is_no_rival_of_that_model(study):
    frame = blobs(600)[["a"]].assign(label=lambda t: np.sin(3 * t.a) + t.index % 7 / 50)
    run = study("split.repeats=2", frame=frame, models=["svr_gaussian", "ridge", "blend"])
    assert set(run.weights.member) == {"svr_gaussian"}
    assert run.winner == "svr_gaussian"
    assert run.select("summary", model="blend").beats_blind.item()
    assert "It is a clear win" in (run.folder / "report.html").read_text()
