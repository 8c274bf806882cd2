import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from pipeline.svm import Gaussian, KernelSVC, Pairs


@given(st.integers(0, 10**6), st.sampled_from([np.array, sparse.csr_array]))
def test_distances_are_exact_far_from_the_origin(seed, form):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(30, 3)) + rng.choice([0, 1e4, 1.7e12], (30, 1)) * [1, 0, 0]
    ours = Pairs(form(rows[:20]), form(rows)).squared_distances
    np.testing.assert_allclose(ours, cdist(rows[:20], rows, "sqeuclidean"), rtol=1e-8)


def test_an_hour_of_time_stamps_is_learnt_as_libsvm_learns_it():
    seconds = np.random.default_rng(0).uniform(0, 3600, (600, 1))
    X, y = 1.7e9 + seconds, (seconds[:, 0] // 200) % 2
    ours = KernelSVC(Gaussian(30.0)).fit(X[:400], y[:400]).decision_function(X[400:])
    theirs = SVC(gamma=0.5 / 30**2).fit(seconds[:400], y[:400]).decision_function(seconds[400:])
    np.testing.assert_allclose(ours, theirs, atol=0.01)
