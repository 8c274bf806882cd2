"""Large problems, on a float32 matrix alone: 4 bytes for each pair of rows, in place of 12.

The stopping rule is that of small problems. It is checked in float64, on kernel values that are
computed again and not kept. A solution that fails it goes on from its exact gradient, which is
iterative refinement. Under `tol`, where float32 sees too little, some rows at a time go on in
float64.
"""

from dataclasses import fields, replace

import numpy as np
from sklearn.utils.extmath import row_norms

from pipeline.svm.compiled import Floats, Indices, Matrix
from pipeline.svm.gram import blocks, gram_matrix, stacked
from pipeline.svm.kernels import Kernel
from pipeline.svm.packed import Workspace, pack_rows, workspace
from pipeline.svm.problem import Dual
from pipeline.svm.solver import SOLVED, STALLED, Path, packed_copy, solve_path
from pipeline.svm.stopping import DOUBLE_ROUNDING, SINGLE_ROUNDING, rounding_of

MOST_EXACT_ROWS = 6000  # up to here, the float64 matrix is kept too
MOST_CHECKS = 300
MOST_SETBACKS = 12  # checks that follow a float32 pass, or rows that stalled in float64
FIRST_TOL = 0.9  # of `tol`, so that rounding seldom fails the check

MOST_WORKING_ROWS = 4000  # that go on in float64
BOUNDED_WORKING_ROWS = 2000  # that join the free ones there
WORKING_TOL = 0.5  # of `tol`, since their decision values have another spread than those of all


def solve_rounded(
    kernel: Kernel,
    X: Matrix,
    held_out: Matrix,
    dual: Dual,
    Cs: list[float],
    tol: float,
    max_iter: int,
    start: Floats | None = None,
) -> Path:
    """`X` has the dual's rows. `start` is a feasible solution, if there is only one C."""
    solver = _RoundedSolver(kernel, X, held_out, dual, tol)
    if start is None:
        first = solver.in_float32(Cs, max_iter)
        coefs, steps = first.coefs, first.steps
    else:
        coefs = start[None]
        steps = np.zeros(1)
    outputs = solver.outputs_of(coefs)

    points: list[Path] = []  # of one C each
    for k, C in enumerate(Cs):
        point = solver.checked(C, coefs[k], outputs[k], steps[k])
        if points and point.statuses[0] == STALLED:
            # Tiny decision values grow in proportion to C, so the last solution often serves.
            shares = points[-1].coefs[0] / (Cs[k - 1] * dual.weights)  # exactly ±1 at a bound
            grown = points[-1].outputs[0] * (C / Cs[k - 1])
            guess = solver.checked(C, shares * (C * dual.weights), grown, steps[k])
            if guess.converged[0] and guess.resolutions[0] < point.resolutions[0]:
                point = guess
        points.append(solver.refined(C, point, max_iter))

    columns = ([getattr(point, field.name) for point in points] for field in fields(Path))
    return Path(*map(np.concatenate, columns))


class _RoundedSolver:
    def __init__(self, kernel: Kernel, X: Matrix, held_out: Matrix, dual: Dual, tol: float) -> None:
        self.kernel = kernel
        self.X = X
        self.columns = stacked(X, held_out)
        self.dual = dual
        self.tol = tol

        self.packed, diagonal = _rounded_gram(kernel, X)
        self.gram = self.packed.whole.reshape(len(diagonal), -1)
        self.rounding = rounding_of(diagonal, DOUBLE_ROUNDING)

    def outputs_of(self, coefs: Floats) -> Floats:
        """`coefs @ K` in float64."""
        used = np.flatnonzero(coefs.any(axis=0))
        coefs = coefs[:, used]
        outputs = np.zeros((len(coefs), self.columns.shape[0]))
        for rows, pairs in blocks(self.X[used], self.columns):
            outputs += coefs[:, rows] @ self.kernel(pairs)
        return outputs

    def in_float32(
        self, Cs: list[float], max_iter: int, start: tuple[Floats, Floats] | None = None
    ) -> Path:
        tol = FIRST_TOL * self.tol
        rounding = self.rounding + rounding_of(self.gram.diagonal(), SINGLE_ROUNDING)
        return solve_path(self.gram, self.packed, self.dual, Cs, tol, max_iter, start, rounding)

    def checked(self, C: float, coef: Floats, outputs: Floats, steps: float) -> Path:
        """The solution as it is, with the stopping rule's verdict."""
        start = self._start(coef, outputs)
        point = solve_path(
            self.gram, self.packed, self.dual, [C], self.tol, 0, start, self.rounding
        )
        return replace(point, outputs=outputs[None], steps=np.array([steps]))

    def refined(self, C: float, point: Path, max_iter: int) -> Path:
        """Go on from a checked solution until it passes."""
        setbacks = 0
        for _ in range(MOST_CHECKS):
            steps_left = max_iter - int(point.steps[0])
            is_spent = steps_left <= 0 or setbacks == MOST_SETBACKS
            if point.statuses[0] == SOLVED or is_spent or not np.isfinite(point.biases[0]):
                break

            coef = point.coefs[0].copy()
            outputs = point.outputs[0]
            if point.statuses[0] == STALLED:
                rows = self._working_rows(C, point)
                more = self._in_float64(rows, C, steps_left, (coef[rows], outputs[rows]))
                coef[rows] = more.coefs[0]
                setbacks += more.statuses[0] != SOLVED or more.steps[0] == 0
            else:
                more = self.in_float32([C], steps_left, self._start(coef, outputs))
                coef = more.coefs[0]
                setbacks += 1

            outputs = outputs + self.outputs_of(coef - point.coefs)[0]
            point = self.checked(C, coef, outputs, point.steps[0] + more.steps[0])
        return point

    def _start(self, coef: Floats, outputs: Floats) -> tuple[Floats, Floats]:
        """With an output for each column of the padded matrix."""
        n, width = self.gram.shape
        return coef, np.pad(outputs[:n], (0, width - n))

    def _working_rows(self, C: float, point: Path) -> Indices:
        """A classifier's free rows, and those that pull away from their bound the most."""
        sizes = np.abs(point.coefs[0])
        is_free = (sizes > 0) & (sizes < C * self.dual.weights)
        decisions = point.outputs[0, : len(sizes)] + point.biases[0]
        depths = 1 - self.dual.targets * decisions  # inside the margin

        pulls = np.where(sizes > 0, -depths, depths)
        pulls[is_free] = np.abs(depths[is_free]) + self.tol  # no row at a bound pulls by `tol`
        count = min(is_free.sum() + BOUNDED_WORKING_ROWS, MOST_WORKING_ROWS)
        return np.sort(np.argsort(-pulls, kind="stable")[:count])

    def _in_float64(
        self, rows: Indices, C: float, max_iter: int, start: tuple[Floats, Floats]
    ) -> Path:
        """Solve for `rows`. The other coefficients stay, and act through the outputs in `start`."""
        gram = gram_matrix(self.kernel, self.X[rows], self.X[rows])
        dual = self.dual.of_rows(rows)
        tol = WORKING_TOL * self.tol
        return solve_path(gram, packed_copy(gram), dual, [C], tol, max_iter, start)


def _rounded_gram(kernel: Kernel, X: Matrix) -> tuple[Workspace, Floats]:
    """The matrix with one row as the origin of the feature space, and the kernel's own diagonal.

    The shift changes only the bias, and spends the digits on how the values differ, where a wide
    kernel has them all near 1.
    """
    n = X.shape[0]
    origin = int(row_norms(X).argmin())
    to_origin = gram_matrix(kernel, X[[origin]], X)[0]

    packed = workspace(n)
    diagonal = np.empty(n)
    for rows, pairs in blocks(X, X):
        values = kernel(pairs)
        diagonal[rows] = values.diagonal(rows.start)
        values = np.subtract(values, to_origin, order="C")
        values -= (to_origin[rows] - to_origin[origin])[:, None]
        pack_rows(values, n, packed.whole, packed.counts[:0], rows.start)
    return packed, diagonal
