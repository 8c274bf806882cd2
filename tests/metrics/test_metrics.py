import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pipeline import StudyError
from pipeline.metrics import Metric
from pipeline.metrics.known import KNOWN
from pipeline.metrics.predictions import predictions_of
from support import blobs

FORMULAS = [name for name in KNOWN if Metric(name).formula and "result" not in name]
FOR_NUMBERS = [metric for metric in FORMULAS if metric == "r2" or metric.endswith("_error")]
FOR_CLASSES = [metric for metric in FORMULAS if metric not in FOR_NUMBERS]


def score(metric, model, X, y, n_classes):
    return Metric(metric).score(y, predictions_of(model, X, n_classes), n_classes)[0]


@given(st.integers(0, 10**6), st.sampled_from(FOR_NUMBERS), st.sampled_from([0, 1e9]))
def test_errors_equal_scikit_learns(seed, metric, offset):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 2)), offset + rng.normal(size=30)
    model = LinearRegression().fit(X, y)
    theirs = get_scorer(metric)(model, X, y)
    assert score(metric, model, X, y, 0) == pytest.approx(theirs, abs=1e-6)


@given(
    st.integers(0, 10**6),
    st.sampled_from([2, 4]),
    st.sampled_from([*FOR_CLASSES, "matthews_corrcoef"]),
)
def test_metrics_equal_scikit_learns(seed, n_classes, metric):
    n_classes = 2 if metric in ("f1", "precision", "recall", "roc_auc") else n_classes
    rng = np.random.default_rng(seed)
    X, y = (
        rng.integers(3, size=(40, 2)),
        np.r_[range(n_classes), rng.integers(n_classes, size=40 - n_classes)],
    )
    model = LogisticRegression(C=10.0 ** rng.integers(-3, 2)).fit(X, y)
    with warnings.catch_warnings(action="ignore"):
        theirs = get_scorer(metric)(model, X, y)
    assert score(metric, model, X, y, n_classes) == pytest.approx(theirs)


def test_text_labels_work_with_f1_and_the_positive_class_can_be_chosen(study):
    frame = blobs(classes=("cat", "dog"))
    run = study(
        "search.metric=f1",
        "data.positive=CAT",
        "split.repeats=1",
        frame=frame,
        models=["nb_gaussian"],
    )
    test = frame.index.isin(run.predictions.row)
    model = make_pipeline(StandardScaler(), GaussianNB(var_smoothing=run.results.var_smoothing[0]))
    X, is_cat = frame[["a", "b", "c"]], frame.label == "cat"
    model.fit(X[~test], is_cat[~test])
    assert run.results.test_score[0] == pytest.approx(
        get_scorer("f1")(model, X[test], is_cat[test])
    )
    assert run.results.test_roc_auc[0] == pytest.approx(
        roc_auc_score(is_cat[test], model.predict_proba(X[test])[:, 1])
    )


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "neg_log_loss"])
def test_rows_are_ranked_as_scikit_learn_ranks_them_where_probabilities_tie(metric):
    frame = blobs()
    X, y = frame[["a", "b", "c"]].to_numpy(), (frame.label == "yes").to_numpy(int)
    model = LogisticRegression().fit(X, y)
    X = 1000 * X
    assert (model.predict_proba(X) == 1).any(axis=1).mean() > 0.9
    theirs = get_scorer(metric)(model, X, y)
    assert score(metric, model, X, y, 2) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("metric", "target"),
    [
        ("top_k_accuracy", "label"),
        ("rand_score", "label"),
        ("r2", "label"),
        ("rand_score", "a"),
        ("neg_mean_poisson_deviance", "a"),
    ],
)
def test_a_scorer_that_means_nothing_for_the_target_is_refused(study, metric, target):
    task, model = ("regression", "mean") if target == "a" else ("classification", "majority")
    with pytest.raises(StudyError, match=f"{metric} cannot score"):
        study(
            f"task={task}", f"search.metric={metric}", frame=blobs(), target=target, models=[model]
        )


def test_decisions_for_three_pairs_are_not_taken_for_three_classes():
    X, y = load_iris(return_X_y=True)
    model = make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")).fit(X, y)
    assert score("roc_auc_ovr", model, X, y, 3) > 0.95
