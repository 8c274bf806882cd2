"""The solver against its optimality conditions, checked afresh in float64, and LIBSVM."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from pipeline.svm import Gaussian, KernelSVC, KernelSVR, Mixed, Polynomial, Sin, growing, paths
from pipeline.svm.gram import gram_matrix
from pipeline.svm.paths import PathSolver
from pipeline.svm.problem import Classification, Dual, Regression
from pipeline.svm.solver import packed_copy, solve_path

CS = [2.0**k for k in range(-5, 11)]
TOL = 1e-3


def assert_stationary(gram, signs, bounds, coef):
    alpha, gradient = signs * coef, signs - gram @ coef
    assert ((alpha >= 0) & (alpha <= bounds * (1 + 1e-12))).all()
    assert abs(coef.sum()) <= 1e-9 * max(alpha.max(), 1e-300)
    below_bound, above_zero = alpha < bounds * (1 - 1e-12), alpha > 0
    rises = np.where(signs > 0, below_bound, above_zero)
    falls = np.where(signs > 0, above_zero, below_bound)
    assert gradient[rises].max() - gradient[falls].min() < TOL * 1.001


def objective(gram, signs, coef):
    return coef @ gram @ coef / 2 - signs @ coef


def path_of(gram, signs, weights, Cs, max_iter=10**7):
    dual = Dual(np.arange(len(signs)), signs, weights.astype(float))
    return solve_path(gram, packed_copy(gram), dual, Cs, TOL, max_iter)


def solved(gram, signs, weights, Cs):
    path = path_of(gram, signs, weights, Cs)
    assert path.converged.all()
    return path.coefs[-1]


@pytest.mark.parametrize(
    "kernel", [Gaussian(0.1), Gaussian(2.0), Gaussian(300.0), Sin(64.0), Polynomial(2)]
)
@pytest.mark.parametrize("steps", [1, 6, 11, 16])
def test_objective_matches_libsvm_along_the_path(red_wine, kernel, steps):
    X, signs = scale(red_wine[0][:300]), 2.0 * red_wine[1][:300] - 1
    gram, C = gram_matrix(kernel, X, X), CS[steps - 1]
    coef = solved(gram, signs, np.ones(len(X)), CS[:steps])
    assert_stationary(gram, signs, C, coef)
    oracle, theirs = SVC(kernel="precomputed", C=C).fit(gram, signs), np.zeros(len(X))
    theirs[oracle.support_] = oracle.dual_coef_[0]
    assert objective(gram, signs, coef) == pytest.approx(objective(gram, signs, theirs), rel=1e-4)


def test_grid_accuracies_match_libsvm(red_wine):
    X, y = scale(red_wine[0]), red_wine[1]
    train = slice(0, None, 6)
    held_out = slice(1, None, 4)
    solver, gaps = PathSolver(X[train], Classification.of(X[train], y[train]), X[held_out]), []
    for sigma in CS:
        ours = solver.solve(Gaussian(sigma), CS, TOL, 10**7)[0].held_out_decisions > 0
        for C, predicted in zip(CS, ours, strict=True):
            oracle = SVC(C=C, gamma=0.5 / sigma**2).fit(X[train], y[train])
            gaps.append((predicted == y[held_out]).mean() - oracle.score(X[held_out], y[held_out]))
    assert np.mean(np.abs(gaps) <= 0.005) >= 0.99


@st.composite
def awkward_problems(draw):
    """Few distinct values give equal rows with different labels, and constant features."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, levels = draw(st.integers(2, 150)), draw(st.sampled_from([1, 2, 4, 1000]))
    X = rng.integers(levels, size=(rows, draw(st.integers(1, 5)))) * 3 / levels
    signs = np.where(rng.random(rows) < draw(st.sampled_from([0, 0.1, 0.5])), 1.0, -1.0)
    signs[:2] = 1, -1
    sigma = 10.0 ** draw(st.integers(-6, 6))
    kernel = draw(st.sampled_from([Gaussian(sigma), Sin(sigma), Mixed(sigma), Polynomial(3)]))
    exponents = draw(
        st.sets(st.floats(-6, 5).map(lambda value: round(value, 1)), min_size=1, max_size=8)
    )
    return X, signs, rng.choice([0.3, 1, 7], rows), kernel, sorted(10.0**k for k in exponents)


@given(awkward_problems())
def test_awkward_problems_end_at_a_stationary_point(problem):
    X, signs, weights, kernel, Cs = problem
    gram = gram_matrix(kernel, X, X)
    coef = solved(gram, signs, weights, Cs)
    assert_stationary(gram, signs, Cs[-1] * weights, coef)
    np.testing.assert_array_equal(coef, solved(gram, signs, weights, Cs))


@pytest.mark.parametrize("kernel", [Sin(0.25), Mixed(1.0), Gaussian(2.0)])
def test_the_estimator_is_stationary_on_rows_that_it_never_took_in(red_wine, kernel):
    X, first = np.unique(scale(red_wine[0]), axis=0, return_index=True)
    signs = 2.0 * red_wine[1][first] - 1
    svm, coef = KernelSVC(kernel, C=256.0).fit(X, signs), np.zeros(len(X))
    coef[svm.support_] = svm.dual_coef_[0]
    assert_stationary(gram_matrix(kernel, X, X), signs, 256.0, coef)


def test_more_rows_than_fit_in_thirteen_bits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8300, 2))
    signs = np.where((X**2).sum(axis=1) + rng.normal(size=len(X)) > 1.4, 1.0, -1.0)
    gram = gram_matrix(Gaussian(1.0), X, X)
    assert_stationary(gram, signs, 4.0, solved(gram, signs, np.ones(len(X)), [1.0, 4.0]))


def test_the_step_limit_and_bad_values_show_as_not_converged(red_wine):
    X, signs = scale(red_wine[0][:200]), 2.0 * red_wine[1][:200] - 1
    gram = gram_matrix(Gaussian(1.0), X, X)
    assert not path_of(gram, signs, np.ones(200), [8.0], 5).converged.any()
    assert not path_of(gram * np.nan, signs, np.ones(200), [1.0, 8.0]).converged.any()


def assert_stationary_regression(gram, dual, C, coef):
    bounds, residuals, epsilon = C * dual.weights, dual.targets - gram @ coef, dual.gap / 2
    assert (np.abs(coef) <= bounds * (1 + 1e-12)).all()
    assert abs(coef.sum()) <= 1e-9 * max(np.abs(coef).max(), 1e-300)
    gain = (residuals - np.where(coef >= 0, epsilon, -epsilon))[coef < bounds * (1 - 1e-12)]
    loss = (residuals - np.where(coef > 0, epsilon, -epsilon))[coef > -bounds * (1 - 1e-12)]
    assert gain.max(initial=-np.inf) - loss.min(initial=np.inf) < TOL * 1.001


@pytest.mark.parametrize("sigma", [0.5, 4.0, 64.0])
@pytest.mark.parametrize("epsilon", [0.0, 0.1, 10.0])
def test_regression_matches_libsvm_along_the_path(red_wine, sigma, epsilon):
    table = scale(red_wine[0][:260])
    X, held_out, y = table[:200, :-1], table[200:, :-1], scale(table[:200, -1])
    solver = PathSolver(X, Regression.of(X, y, epsilon), held_out)
    (path,) = solver.solve(Gaussian(sigma), CS[:13], TOL, 10**7)
    assert path.converged.all()
    for C, ours in list(zip(CS, path.held_out_decisions, strict=False))[::3]:
        oracle = SVR(C=C, gamma=0.5 / sigma**2, epsilon=epsilon, tol=1e-5).fit(X, y)
        np.testing.assert_allclose(ours, oracle.predict(held_out), atol=0.02)


@given(awkward_problems(), st.sampled_from([0.0, 0.1, 1.0]), st.sampled_from([1, 3, 1000]))
def test_awkward_regressions_end_at_a_stationary_point(problem, epsilon, levels):
    X, _, _, kernel, Cs = problem
    y = np.random.default_rng(len(X)).integers(levels, size=len(X)).astype(float)
    regression = Regression.of(X, y, epsilon)
    (path,) = PathSolver(X, regression, X[:0]).solve(kernel, Cs, TOL, 10**7)
    assert path.converged.all()
    gram = gram_matrix(kernel, X[regression.rows], X[regression.rows])
    assert_stationary_regression(gram, regression.duals[0], Cs[-1], path.coefs[-1])


@pytest.fixture
def in_float32(monkeypatch):
    """As a large table is solved."""
    for module in (paths, growing):
        monkeypatch.setattr(module, "MOST_EXACT_ROWS", 20)


@pytest.mark.parametrize(
    "kernel", [Gaussian(0.1), Gaussian(2.0), Gaussian(300.0), Mixed(1.0), Polynomial(3)]
)
def test_a_float32_matrix_alone_still_passes_the_float64_check(red_wine, in_float32, kernel):
    X, y = scale(red_wine[0][:400]), red_wine[1][:400]
    problem = Classification.of(X[:300], y[:300])
    (dual,), rows = problem.duals, X[problem.rows]
    (path,) = PathSolver(X, problem, X[300:]).solve(kernel, CS, TOL, 10**7)
    assert path.converged.all()
    for C, coef in zip(CS, path.coefs, strict=True):
        assert_stationary(gram_matrix(kernel, rows, rows), dual.targets, C * dual.weights, coef)
    expected = path.coefs @ gram_matrix(kernel, rows, X[300:]) + path.biases[:, None]
    np.testing.assert_allclose(path.held_out_decisions, expected, atol=1e-6)


def test_the_estimators_match_libsvm_in_float32(red_wine, in_float32):
    X, y = scale(red_wine[0][:600]), red_wine[1][:600]
    ours = KernelSVC(Gaussian(1.0), C=8.0).fit(X, y).decision_function(X)
    np.testing.assert_allclose(ours, SVC(C=8, gamma=0.5).fit(X, y).decision_function(X), atol=0.01)
    ours = KernelSVR(Gaussian(1.0), C=8.0).fit(X[:, 1:], X[:, 0]).predict(X[:, 1:])
    theirs = SVR(C=8, gamma=0.5).fit(X[:, 1:], X[:, 0]).predict(X[:, 1:])
    np.testing.assert_allclose(ours, theirs, atol=0.01)
