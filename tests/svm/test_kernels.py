import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import scale

from pipeline.svm import Gaussian, Mixed, Polynomial, Sin
from pipeline.svm.definiteness import indefinite, smallest_eigenvalue
from pipeline.svm.gram import gram_matrix

X = np.random.default_rng(0).normal(size=(70, 4))
D = cdist(X, X, "sqeuclidean")
FORMULAS = [
    (Gaussian(0.7), np.exp(-D / (2 * 0.7**2))),
    (Sin(3.0), np.sin(np.pi / (2 + 3 * D))),
    (Sin(1e-4), np.sin(np.pi / (2 + 1e-4 * D))),
    (Mixed(2.0, 0.3), 0.3 * np.sin(np.pi / (2 + 2 * D)) + 0.7 * np.exp(-D / 8)),
    (Polynomial(4), (1 + X @ X.T / 4) ** 4),
]


@pytest.mark.parametrize(("kernel", "expected"), FORMULAS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_kernels_follow_their_formulas(kernel, expected, form):
    np.testing.assert_allclose(
        gram_matrix(kernel, form(X), form(X)), expected, rtol=1e-12, atol=1e-14
    )


def test_equal_rows_are_alike_under_the_narrowest_kernel():
    np.testing.assert_array_equal(gram_matrix(Gaussian(1e-200), X, X).round(30), np.eye(len(X)))


def test_three_points_show_that_sin_is_indefinite():
    points = np.array([[0.0], [0.5], [1.0]])
    by_hand = np.linalg.eigvalsh(np.sin(np.pi / (2 + (points - points.T) ** 2)))[0]
    assert smallest_eigenvalue(Sin(1.0), points) == pytest.approx(by_hand)
    assert by_hand < -0.02
    assert indefinite([Sin(1.0), Gaussian(1.0)], points) == [True, False]


@pytest.mark.parametrize("sigma", [1 / 32, 0.25, 1.0, 4.0, 64.0])
def test_the_cheap_test_agrees_with_eigenvalues(red_wine, sigma):
    rows = scale(red_wine[0][:600])
    kernels = [Mixed(sigma, beta) for beta in (0.1, 0.9, 0.5, 0.0)] + [Sin(sigma)]
    for kernel, flag in zip(kernels, indefinite(kernels, rows), strict=True):
        lowest = np.linalg.eigvalsh(gram_matrix(kernel, rows, rows))[0]
        assert lowest < -1e-5 if flag else lowest > -2e-4


@pytest.mark.parametrize(
    "kernel", [Gaussian(0), Sin(-1), Mixed(1, 1.5), Mixed(np.nan), Polynomial(2.5)]
)
def test_parameters_out_of_range_are_refused(kernel):
    with pytest.raises(ValueError, match="must be"):
        kernel.validate()
