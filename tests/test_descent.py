import doctest

import numpy as np
import pytest
from sklearn.datasets import make_regression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline import descent
from pipeline.descent import LinearNetwork

X, y = make_regression(80, 4, noise=5, bias=3, random_state=0)


# Some checks use features near 100, where this rate diverges.
@pytest.mark.filterwarnings("ignore:gradient descent diverged")
@parametrize_with_checks([LinearNetwork(epochs=1000)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_network_ends_at_least_squares():
    ours, theirs = LinearNetwork(rate=0.1, epochs=500).fit(X, y), LinearRegression().fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


def test_too_high_a_rate_warns_and_leaves_no_answer():
    with pytest.warns(ConvergenceWarning, match="diverged at rate 5"):
        network = LinearNetwork(rate=5, epochs=50).fit(X, y)
    assert np.isnan(network.predict(X)).all()


def test_the_example_in_the_docstring_holds():
    results = doctest.testmod(descent)
    assert results.attempted > 0
    assert results.failed == 0
