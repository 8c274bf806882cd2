"""One value of C, solved on a growing set of rows. A row far from the margin never joins the set,
and so costs no kernel row."""

import numpy as np

from pipeline.svm.compiled import Floats, Indices, Matrix
from pipeline.svm.gram import gram_matrix
from pipeline.svm.kernels import Kernel
from pipeline.svm.problem import Dual
from pipeline.svm.rounded import MOST_EXACT_ROWS, solve_rounded
from pipeline.svm.solver import GAVE_UP, OPEN, Path, packed_copy, solve_path
from pipeline.svm.state import (
    COEF,
    GRADIENT,
    HIGH,
    LINEAR,
    LOW,
    UNIT_HIGH,
    UNIT_LOW,
    State,
    new_state,
)
from pipeline.svm.stopping import check_optimality, tolerance_of

FIRST_ROWS = 40  # of each class, to start from
# Rows near the margin join with those inside it, since the next solution may need them.
JOINS_PER_VIOLATOR = 1.25
EXTRA_JOINS = 40
MAX_GROWTH = 2  # at most this many rows join for each row in the set
TAKE_ALL_BELOW = 1.5  # all rows join if they are fewer than this many times those chosen
LARGEST_SHARE = 0.4  # of a large table; a larger set takes more memory than all rows in float32


def solve_growing(
    kernel: Kernel, X: Matrix, dual: Dual, C: float, tol: float, max_iter: int
) -> Path:
    """Solve on a few rows, add those that break the stopping rule, and repeat until none does."""
    n = len(dual.targets)
    most = n if n <= MOST_EXACT_ROWS else int(LARGEST_SHARE * n)
    rows = _GrowingSet(kernel, X, dual, most)
    candidates = _first_rows(dual.targets)
    while 0 < len(candidates) <= most - rows.size:
        rows.add(candidates)
        candidates = rows.solve(C, tol, max_iter)

    path = rows.as_path()
    if len(candidates):
        del rows
        return solve_rounded(kernel, X, X[:0], dual, [C], tol, max_iter, path.coefs[0])
    return path


class _GrowingSet:
    """The rows, reordered so that the `size` rows of the set come first, and their solution."""

    def __init__(self, kernel: Kernel, X: Matrix, dual: Dual, most: int) -> None:
        n = len(dual.targets)
        self.kernel = kernel
        self.X = X
        self.dual = dual
        self.order = np.arange(n)  # the caller's row at each position
        self.size = 0
        self.gram = np.empty((most, n))  # rows that are never written take no memory
        self.coef, self.outputs = np.zeros(n), np.zeros(n)
        self.bias = 0.0
        self.steps = 0
        self.status = OPEN
        self.resolution = 0.0

    def add(self, positions: Indices) -> None:
        """Swap the rows at `positions` to the end of the set, and compute their kernel rows."""
        start, end = self.size, self.size + len(positions)
        joins = np.zeros(len(self.order), bool)
        joins[positions] = True
        entering = end + np.flatnonzero(joins[end:])
        displaced = start + np.flatnonzero(~joins[start:end])
        for array in (self.order, self.outputs, self.gram[:start].T):
            array[entering], array[displaced] = array[displaced], array[entering]
        new_rows = self.X[self.order[start:end]]
        gram_matrix(self.kernel, new_rows, self.X[self.order], out=self.gram[start:end])
        self.size = end

    def solve(self, C: float, tol: float, max_iter: int) -> Indices:
        """Solve on the set, and return the positions to add next."""
        gram = self.gram[: self.size]
        dual = self.dual.of_rows(self.order[: self.size])
        start = self.coef[: self.size], self.outputs
        path = solve_path(gram, packed_copy(gram), dual, [C], tol, max_iter - self.steps, start)

        self.coef[: self.size] = path.coefs[0]
        self.outputs = path.outputs[0]
        self.bias = path.biases[0]
        self.status = path.statuses[0]
        self.resolution = path.resolutions[0]
        self.steps += int(path.steps[0])

        if self.status == GAVE_UP:
            return np.zeros(0, np.intp)
        return _candidates(self._state_of_all(C), self.size, self.bias, tol, self.resolution)

    def _state_of_all(self, C: float) -> State:
        """The solution as one for all rows: those outside the set have the coefficient 0."""
        signs = self.dual.targets[self.order]
        state = new_state(signs, signs, self.dual.weights[self.order])
        state[[LOW, HIGH]] = C * state[[UNIT_LOW, UNIT_HIGH]]
        state[COEF] = self.coef
        state[GRADIENT] = signs - self.outputs
        return state

    def as_path(self) -> Path:
        back = np.argsort(self.order)
        return Path(
            coefs=self.coef[None, back],
            outputs=self.outputs[None, back],
            biases=np.array([self.bias]),
            statuses=np.array([self.status]),
            resolutions=np.array([self.resolution]),
            steps=np.array([self.steps]),
        )


def _first_rows(signs: Floats) -> Indices:
    """Up to FIRST_ROWS of each class, evenly spread."""
    chosen = []
    for sign in (-1, 1):
        rows = np.flatnonzero(signs == sign)
        stride = len(rows) // FIRST_ROWS + 1
        chosen.append(rows[::stride])
    return np.concatenate(chosen)


def _candidates(state: State, size: int, bias: float, tol: float, resolution: float) -> Indices:
    """Rows outside the set that break the stopping rule, and those near to it; none if all hold."""
    violation, _, _ = check_optimality(state, np.inf)
    tolerance = tolerance_of(state, np.inf, violation, bias, tol, resolution)
    violations = state[LINEAR, size:] * (state[GRADIENT, size:] - bias)  # depth inside the margin
    if violation <= tolerance and not (violations > tolerance).any():
        return np.zeros(0, np.intp)
    count = int(JOINS_PER_VIOLATOR * (violations > 0).sum()) + EXTRA_JOINS
    count = min(count, MAX_GROWTH * size)
    if len(violations) < TAKE_ALL_BELOW * count:
        count = len(violations)
    worst_first = np.argsort(-violations, kind="stable")
    return size + worst_first[:count]
