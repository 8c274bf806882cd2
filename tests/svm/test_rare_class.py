"""With a rare class, decision values can differ by far less than `tol`. Their order must hold."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from pipeline.svm import Gaussian, KernelSVC, Polynomial, growing, paths, rounded, solver
from pipeline.svm.gram import gram_matrix
from pipeline.svm.paths import PathSolver
from pipeline.svm.problem import Classification

CS = [2.0**k for k in range(-5, 1)]


def solve_as_large(monkeypatch):
    monkeypatch.setattr(rounded, "BOUNDED_WORKING_ROWS", 60)
    for module in (paths, growing):
        monkeypatch.setattr(module, "MOST_EXACT_ROWS", 20)


@pytest.fixture(params=["float64", "float32"])
def precision(request, monkeypatch):
    if request.param == "float32":
        solve_as_large(monkeypatch)


def table(common_share=0.94):
    """Training rows, their labels, and new rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 4))
    risk = X[:500, 0] + rng.logistic(size=500)
    return X[:500], risk > np.quantile(risk, common_share), X[500:]


def searched_and_refitted(kernel, X, y, new):
    """The decisions at the last of CS."""
    (path,) = PathSolver(X, Classification.of(X, y), new).solve(kernel, CS, 1e-3, 10**7)
    assert path.converged.all()

    refitted = KernelSVC(kernel, C=CS[-1]).fit(X, y)
    return path.held_out_decisions[-1], refitted.decision_function(new)


def test_the_ranking_is_that_of_libsvm_with_a_tight_tolerance(precision):
    X, y, new = table()
    kernel = Gaussian(4.0)
    # LIBSVM keeps kernel values in float32. Less 1 they keep more digits, with the same solution.
    oracle = SVC(kernel="precomputed", C=CS[-1], tol=5e-7)
    oracle.fit(gram_matrix(kernel, X, X) - 1, y)
    expected = oracle.decision_function(gram_matrix(kernel, new, X) - 1)
    assert expected.std() < 1e-3

    for decisions in searched_and_refitted(kernel, X, y, new):
        assert spearmanr(decisions, expected).statistic > 0.99


@pytest.mark.parametrize("sigma", [8.0, 16.0])
def test_a_large_table_ranks_as_a_small_one_below_what_float32_can_see(monkeypatch, sigma):
    expected, _ = searched_and_refitted(Gaussian(sigma), *table())
    assert 0 < np.ptp(expected) < 1e-4

    solve_as_large(monkeypatch)
    for decisions in searched_and_refitted(Gaussian(sigma), *table()):
        assert spearmanr(decisions, expected).statistic > 0.99


@pytest.mark.parametrize("kernel", [Polynomial(1), Gaussian(1024.0)])
def test_a_solution_that_only_rounding_would_rank_is_a_constant(precision, kernel):
    with pytest.warns(ConvergenceWarning, match="is a constant"):
        both = searched_and_refitted(kernel, *table())

    for decisions in both:
        assert np.ptp(decisions) == 0
        assert decisions[0] == pytest.approx(-1, abs=1e-3)


def test_tiny_decision_values_with_an_order_of_their_own_keep_it(precision):
    X, y, new = table(common_share=0.5)
    # Every coefficient is at its bound, so a wide kernel ranks by the difference of the means.
    expected = new @ (X[y].mean(axis=0) - X[~y].mean(axis=0))

    for decisions in searched_and_refitted(Gaussian(1e5), X, y, new):
        assert np.ptp(decisions) < 1e-5
        assert spearmanr(decisions, expected).statistic > 0.999


def test_a_point_that_the_search_ranks_by_is_not_flat_on_more_rows():
    X, y, new = table()
    search = PathSolver(X[:400], Classification.of(X[:400], y[:400]), new)
    kernels = [Gaussian(sigma) for sigma in np.geomspace(16, 1024, 25)]
    ranking = [k for k in kernels if search.solve(k, [1.0], 1e-3, 10**7)[0].coefs.any()]

    assert 0 < len(ranking) < len(kernels)
    assert all(KernelSVC(kernel).fit(X, y).support_.size for kernel in ranking)


def test_a_solver_that_stalls_under_tol_has_converged_to_a_constant(monkeypatch):
    monkeypatch.setattr(solver, "DOUBLE_ROUNDING", 0.0)  # so it aims at what it cannot reach
    X, y, new = table()
    search = PathSolver(X, Classification.of(X, y), new)
    (path,) = search.solve(Polynomial(1), [1024.0], 1e-3, 10**7)

    assert path.statuses.tolist() == [solver.STALLED]
    assert path.converged.all()
    assert np.ptp(path.held_out_decisions) == 0
