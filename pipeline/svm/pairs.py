"""Distances and dot products between two blocks of rows, which all kernels share."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_distances, manhattan_distances
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from pipeline.svm.compiled import Floats, Matrix, compiled

METRICS = ("cityblock", "cosine", "euclidean", "sqeuclidean")
ALIASES = {"l1": "cityblock", "manhattan": "cityblock", "l2": "euclidean"}
CANCELLED = 1e-6  # a squared distance below this share of the rows' norms has lost too many digits


class Pairs:
    """Every pair of a row x of `left` and a row x′ of `right`: what a `Kernel` is given.

    Each array is computed on first use and shared by all kernels, so it is read-only.

    Parameters
    ----------
    left : float array or sparse matrix of shape (n, p)
    right : float array or sparse matrix of shape (m, p)
    right_norms : array of shape (m,), optional
        ‖x′‖², if it is known already.

    Attributes
    ----------
    n_features : int
        p.
    dot_products : array of shape (n, m)
        x · x′.
    squared_distances : array of shape (n, m)
        ‖x - x′‖². `distance` gives other metrics.

    Examples
    --------
    >>> import numpy as np
    >>> from pipeline.svm import Pairs
    >>> pairs = Pairs(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [1.0, 0.0]]))
    >>> pairs.squared_distances
    array([[25.,  1.]])
    >>> pairs.distance("l1")
    array([[7., 1.]])
    """

    def __init__(self, left: Matrix, right: Matrix, right_norms: Floats | None = None) -> None:
        self.left, self.right = left, right
        self.n_features: int = left.shape[1]
        self._right_norms = row_norms(right, squared=True) if right_norms is None else right_norms
        self._distances: dict[str, Floats] = {}

    @cached_property
    def dot_products(self) -> Floats:
        """x · x′"""
        return _read_only(self._multiply())

    @cached_property
    def squared_distances(self) -> Floats:
        """‖x - x′‖²"""
        values = self._multiply()
        _dots_to_distances(values, row_norms(self.left, squared=True), self._right_norms)
        # Rows that are close together and far from the origin, like time stamps, are subtracted.
        if self._is_dense():
            _subtract_where_cancelled(values, self.left, self.right)
        else:
            _subtract_sparse_rows(values, sparse.csr_array(self.left), sparse.csr_array(self.right))
        return _read_only(values)

    def distance(self, metric: str) -> Floats:
        """The distance within each pair, for dense or sparse rows.

        Parameters
        ----------
        metric : {"cityblock", "cosine", "euclidean", "sqeuclidean"}
            As in SciPy. "l1" and "manhattan" mean "cityblock", and "l2" means "euclidean".
            A row of zeros is at a cosine distance of 1 from every row.

        Returns
        -------
        distances : read-only array of shape (n, m)
        """
        name = ALIASES.get(metric, metric)
        if name not in METRICS:
            known = ", ".join([*METRICS, *ALIASES])
            raise ValueError(f"metric must be one of {known}, not {metric!r}")
        if name not in self._distances:
            self._distances[name] = _read_only(self._measure(name))
        return self._distances[name]

    def _measure(self, metric: str) -> Floats:
        left, right = self.left, self.right
        if metric == "sqeuclidean":
            return self.squared_distances
        if metric == "euclidean":
            return np.sqrt(self.squared_distances)
        if right.shape[0] == 0:  # a regression may have no support vector; scikit-learn refuses
            return np.zeros((left.shape[0], 0))
        if metric == "cosine":
            # Given the same object twice, scikit-learn would zero the diagonal, zero rows included.
            return np.ascontiguousarray(cosine_distances(left.copy(), right))
        if self._is_dense():
            return cdist(left, right, "cityblock")
        return manhattan_distances(_own_csr(left), _own_csr(right))

    def _is_dense(self) -> bool:
        return isinstance(self.left, np.ndarray) and isinstance(self.right, np.ndarray)

    def _multiply(self) -> Floats:
        return np.ascontiguousarray(safe_sparse_dot(self.left, self.right.T, dense_output=True))


def _own_csr(rows: Matrix) -> Matrix:
    """A copy for `manhattan_distances`, which sorts it in place and needs 32-bit indices."""
    rows = sparse.csr_array(rows, copy=True)
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows, np.int32)
    return rows


def _read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


@compiled
def _dots_to_distances(values: Floats, left_norms: Floats, right_norms: Floats) -> None:
    """‖x‖² + ‖x′‖² - 2 x · x′, and -1 where that cancels."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            norms = left_norms[i] + right_norms[j]
            distance = norms - 2 * values[i, j]
            values[i, j] = distance if distance >= CANCELLED * norms else -1.0


@compiled
def _subtract_where_cancelled(values: Floats, left: Floats, right: Floats) -> None:
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            if values[i, j] < 0:
                total = 0.0
                for k in range(left.shape[1]):
                    total += (left[i, k] - right[j, k]) ** 2
                values[i, j] = total


def _subtract_sparse_rows(values: Floats, left: Matrix, right: Matrix) -> None:
    cancelled = np.argwhere(values < 0)
    batch = max(right.shape[0], 1)  # so that the differences take about the memory of `right`
    for start in range(0, len(cancelled), batch):
        i, j = cancelled[start : start + batch].T
        values[i, j] = row_norms(left[i] - right[j], squared=True)
