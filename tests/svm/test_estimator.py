import doctest
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline.svm import Gaussian, Kernel, KernelSVC, KernelSVR, Mixed, Mixture, Pairs


@parametrize_with_checks([KernelSVC(), KernelSVC(Mixed(2.0)), KernelSVR()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5.0, 1: 0.2}])
def test_decisions_match_libsvm(red_wine, class_weight):
    X, y = scale(red_wine[0]), red_wine[1]
    ours = KernelSVC(Gaussian(2.0), C=4, class_weight=class_weight).fit(X[::2], y[::2])
    theirs = SVC(C=4, gamma=1 / 8, class_weight=class_weight).fit(X[::2], y[::2])
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)


def test_many_classes_vote_as_in_libsvm():
    X, y = load_digits(return_X_y=True)
    X, labels = X[:, 20:26] / 16, np.array(list("abcdefghij"))[y]  # few features, so votes tie
    ours = KernelSVC(Gaussian(0.5), tol=1e-6).fit(X[:600], labels[:600]).predict(X[600:])
    theirs = SVC(gamma=2, tol=1e-6).fit(X[:600], labels[:600]).predict(X[600:])
    np.testing.assert_array_equal(ours, theirs)


def test_grid_search_reaches_the_kernels_parameters():
    X, y = load_wine(return_X_y=True)
    sigmas = np.array([0.5, 1.0, 4.0])
    ours = GridSearchCV(
        make_pipeline(StandardScaler(), KernelSVC(Gaussian())), {"kernelsvc__kernel__sigma": sigmas}
    )
    theirs = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__gamma": 0.5 / sigmas**2})
    scores = [search.fit(X, y).cv_results_["mean_test_score"] for search in (ours, theirs)]
    np.testing.assert_allclose(*scores)
    assert len(set(scores[0])) == 3


def test_a_plain_function_is_no_kernel():
    with pytest.raises(ValueError, match="Kernel"):
        KernelSVC(lambda a, b: a @ b.T).fit([[0], [1]], [0, 1])


def test_stopping_early_warns(red_wine):
    with pytest.warns(ConvergenceWarning):
        KernelSVC(max_iter=3).fit(*red_wine)


def test_regression_matches_svr(red_wine):
    X, y = scale(red_wine[0][:300, :-1]), red_wine[0][:300, -1]
    theirs = SVR(gamma=1 / 8).fit(X, scale(y)).predict(X) * y.std() + y.mean()
    np.testing.assert_allclose(KernelSVR(Gaussian(2.0)).fit(X, y).predict(X), theirs, atol=0.01)


@pytest.mark.parametrize("public", [KernelSVC, KernelSVR, Kernel, Mixture, Pairs])
def test_the_examples_in_docstrings_hold(public):
    results = doctest.testmod(sys.modules[public.__module__])
    assert ">>>" in public.__doc__
    assert results.attempted > 0
    assert results.failed == 0


def test_the_svm_package_stands_alone():
    code = "import sys, pipeline.svm; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "pipeline.svm.solver" in loaded
    assert not {"hydra", "mlflow"} & set(loaded)
    packages = {name.split(".")[1] for name in loaded if name.startswith("pipeline.")}
    # `pipeline` itself imports the errors, and they escape their messages.
    assert packages <= {"svm", "internals", "errors", "escaping"}
