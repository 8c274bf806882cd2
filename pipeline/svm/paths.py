"""Answers for a whole C path at once, for many kernels on one training set."""

from collections.abc import Iterator

import numpy as np

from pipeline.svm.compiled import Floats, Indices, Matrix, compiled
from pipeline.svm.gram import blocks, stacked
from pipeline.svm.kernels import Kernel, Mixture, blend
from pipeline.svm.packed import pack_rows, workspace
from pipeline.svm.pairs import Pairs
from pipeline.svm.problem import Classification, Problem
from pipeline.svm.rounded import MOST_EXACT_ROWS, solve_rounded
from pipeline.svm.solver import Path, packed_copy, solve_path
from pipeline.svm.stopping import FLAT_IN_SEARCH

MAX_KEPT_ENTRIES = 25_000_000  # beyond this, distances and a mixture's parts are computed again


class PathSolver:
    """Trains on the problem's rows of `X` and answers for `held_out`, for one kernel after another.

    What it keeps between them changes no answer.
    """

    def __init__(
        self, X: Matrix, problem: Problem, held_out: Matrix, is_reused: bool = True
    ) -> None:
        self.problem = problem
        self._left = X[problem.rows]
        self._held_out = held_out
        n = len(problem.rows)
        if n > MOST_EXACT_ROWS:
            return
        self._right = stacked(self._left, held_out)
        self._gram = np.empty((n, self._right.shape[0]))
        self._room = workspace(max(len(dual.members) for dual in problem.duals))
        is_kept = is_reused and self._gram.size <= MAX_KEPT_ENTRIES
        self._blocks = list(blocks(self._left, self._right)) if is_kept else None
        self._last_parts: tuple[Kernel, Kernel] | None = None
        self._kept_parts: tuple[Kernel, Kernel] | None = None
        self._part_values: Floats | None = None

    def solve(self, kernel: Kernel, Cs: list[float], tol: float, max_iter: int) -> list[Path]:
        """For each of the problem's duals, the solutions at the rising `Cs`."""
        paths = self._paths(kernel, Cs, tol, max_iter)
        if isinstance(self.problem, Classification):
            return [path.levelled(FLAT_IN_SEARCH) for path in paths]
        return paths

    def _paths(self, kernel: Kernel, Cs: list[float], tol: float, max_iter: int) -> list[Path]:
        duals = self.problem.duals
        options = (Cs, tol, max_iter)
        if len(self.problem.rows) > MOST_EXACT_ROWS:
            return [
                solve_rounded(kernel, self._left[dual.members], self._held_out, dual, *options)
                for dual in duals
            ]
        gram = self._gram
        n = len(self._gram)
        if len(duals) == 1:
            for rows in self._filled(kernel):  # each block while it is in the processor's cache
                pack_rows(gram[rows], n, self._room.whole, self._room.counts, rows.start)
            return [solve_path(gram, self._room, duals[0], *options)]
        for _ in self._filled(kernel):
            pass
        parts = ((_submatrix(gram, dual.members), dual) for dual in duals)
        return [
            solve_path(part, packed_copy(part, self._room), dual, *options) for part, dual in parts
        ]

    def _filled(self, kernel: Kernel) -> Iterator[slice]:
        """Fill the Gram matrix, and yield each block's rows once they are done."""
        if isinstance(kernel, Mixture) and (parts := self._values_of_parts(kernel)) is not None:
            for rows, _ in self._blocks or ():
                blend(parts[0, rows], parts[1, rows], float(kernel.beta), self._gram[rows])
                yield rows
            return
        for rows, pairs in self._pairs():
            self._gram[rows] = kernel(pairs)
            yield rows

    def _pairs(self) -> Iterator[tuple[slice, Pairs]]:
        yield from self._blocks or blocks(self._left, self._right)

    def _values_of_parts(self, mixture: Mixture) -> Floats | None:
        """Once two mixtures in a row share their parts, β is being searched, and they are kept."""
        parts = mixture.parts()
        last = self._last_parts
        self._last_parts = parts
        if not self._blocks or type(mixture).__call__ is not Mixture.__call__:
            return None
        if self._part_values is None and not _are_same(parts, last):
            return None
        if self._part_values is None:
            self._part_values = np.empty((2, *self._gram.shape))
        if not _are_same(parts, self._kept_parts):
            self._kept_parts = None  # in case a kernel fails half way
            for rows, pairs in self._blocks:
                for values, part in zip(self._part_values, parts, strict=True):
                    values[rows] = part(pairs)
            self._kept_parts = parts
        return self._part_values


def solver_bytes(rows: int, held_out: int, n_classes: int) -> float:
    """The most that a `PathSolver` or a fit takes, on up to so many rows."""
    exact_rows = min(rows, MOST_EXACT_ROWS)
    entries = exact_rows * (exact_rows + held_out)
    copies = 2 if n_classes > 2 else 1  # a pair of classes has its own
    exact = 8 * copies * entries + 4.3 * exact_rows**2 + 3 * 8 * min(entries, MAX_KEPT_ENTRIES)
    return max(exact, 4.3 * rows**2)


def _are_same(parts: tuple[Kernel, Kernel], others: tuple[Kernel, Kernel] | None) -> bool:
    return others is not None and all(map(Kernel.is_same, parts, others))


@compiled
def _submatrix(gram: Floats, members: Indices) -> Floats:
    """Those rows, against themselves and the held-out rows."""
    n = len(gram)
    size = len(members)
    part = np.empty((size, size + gram.shape[1] - n))
    for a in range(size):
        source = gram[members[a]]
        row = part[a]
        for b in range(size):
            row[b] = source[np.uintp(members[b])]
        rest = row[size:]
        held_out = source[n:]
        for b in range(len(rest)):
            rest[b] = held_out[b]
    return part
