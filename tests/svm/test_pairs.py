from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from pipeline.svm import Kernel, KernelSVC, KernelSVR, Pairs
from pipeline.svm.paths import PathSolver
from pipeline.svm.problem import Classification

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(30, 12)) * (RNG.random((30, 12)) < 0.6)
LEFT, RIGHT = ROWS[:12], ROWS[8:]


def with_long_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


@dataclass
class Laplacian(Kernel):
    sigma: float = 1.0

    def __call__(self, pairs):
        return np.exp(-pairs.distance("l1") / self.sigma)


@pytest.mark.parametrize("metric", ["cityblock", "cosine", "euclidean", "sqeuclidean"])
@pytest.mark.parametrize("left_form", [np.asarray, sparse.csr_matrix, with_long_indices])
@pytest.mark.parametrize("right_form", [np.asarray, sparse.csc_array])
def test_distances_match_scipy(metric, left_form, right_form):
    distances = Pairs(left_form(LEFT), right_form(RIGHT)).distance(metric)
    np.testing.assert_allclose(distances, cdist(LEFT, RIGHT, metric), atol=1e-12)
    assert not distances.flags.writeable


def test_each_distance_is_computed_once_under_any_name():
    pairs = Pairs(LEFT, RIGHT)
    assert pairs.distance("l1") is pairs.distance("manhattan") is pairs.distance("cityblock")
    assert pairs.distance("l2") is pairs.distance("euclidean")
    assert pairs.distance("sqeuclidean") is pairs.squared_distances


def test_a_row_of_zeros_has_a_cosine_distance_of_one():
    X = np.array([[0.0, 0.0], [1.0, 0.0]])
    assert Pairs(X, X).distance("cosine").tolist() == [[1, 1], [1, 0]]


def test_unsorted_sparse_rows_are_measured_and_left_as_they_are():
    X = sparse.csr_array(([1.0, 2.0, 5.0], [2, 0, 0], [0, 2, 3]), shape=(2, 3))
    assert Pairs(X, X).distance("l1").tolist() == [[0, 4], [4, 0]]
    assert X.indices.tolist() == [2, 0, 0]


def test_an_unknown_metric_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"one of cityblock.*not 'mahalanobis'"):
        Pairs(LEFT, RIGHT).distance("mahalanobis")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_laplacian_kernel_matches_libsvm(red_wine, form):
    X, y = scale(red_wine[0][:600]), red_wine[1][:600]
    train, held_out, labels = X[::2], X[1::2], y[::2]
    libsvm = SVC(kernel="precomputed", C=4).fit(laplacian_kernel(train, gamma=1 / 8), labels)
    expected = libsvm.decision_function(laplacian_kernel(held_out, train, gamma=1 / 8))

    fitted = KernelSVC(Laplacian(8.0), C=4).fit(form(train), labels)
    np.testing.assert_allclose(fitted.decision_function(form(held_out)), expected, atol=0.01)
    solver = PathSolver(form(train), Classification.of(form(train), labels), form(held_out))
    (path,) = solver.solve(Laplacian(8.0), [1.0, 4.0], 1e-3, 10**7)
    np.testing.assert_allclose(path.held_out_decisions[-1], expected, atol=0.01)


def test_a_regression_without_support_vectors_predicts_its_constant():
    X = sparse.csr_array(LEFT)
    fitted = KernelSVR(Laplacian()).fit(X, np.full(len(LEFT), 3.0))
    np.testing.assert_allclose(fitted.predict(X), 3.0)
