"""The dual of an SVM, solved for a rising sequence of C on one Gram matrix.

With signed coefficients c, the problems are LIBSVM's. For labels y = ±1 and for targets y:

    maximise yᵀc - ½ cᵀK c               subject to    Σ c_i = 0,    0 ≤ y_i c_i ≤ C w_i
    maximise yᵀc - ε Σ|c_i| - ½ cᵀK c    subject to    Σ c_i = 0,    |c_i| ≤ C w_i

The tuning constants here and in the files of the steps decide the speed, and where within `tol` the
solver stops. On an indefinite matrix they can also decide which stationary point it reaches.

Work is counted in multiplications, never in time, so that every machine takes the same steps.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from pipeline.svm.compiled import Floats, Indices, Singles, compiled, inner, is_cached
from pipeline.svm.newton import newton_steps, update_gradient
from pipeline.svm.packed import Workspace, apply_sparse_rows, pack_rows, workspace
from pipeline.svm.problem import Dual
from pipeline.svm.smo import pairwise_steps
from pipeline.svm.state import (
    APPLIED,
    COEF,
    State,
    any_bounded,
    change_sides,
    new_state,
    set_bounds,
)
from pipeline.svm.stopping import (
    COARSEST,
    DOUBLE_ROUNDING,
    check_optimality,
    resolution_of,
    rounding_of,
    tolerance_of,
)
from pipeline.svm.warm_start import copy, predict_next

ROUND_WORK = 2e9  # between two returns to Python, where Ctrl-C is heard
MAX_IDLE_ROUNDS = 2  # pairwise rounds in a row that may find no step
MAX_REFINEMENTS = 60  # rounds after the violation first falls under `tol`

SWEEPS_PER_ROUND = 0.9  # each round may be longer than the last by this many steps for each row
SHRINK_MARGIN = 0.1  # of the violation; a row pressed harder against its bound sits a round out
INNER_TOL = 0.97  # of the tolerance: aiming inside it, float32 drift rarely costs another round
SINGLE_EPSILON = 1e-7
PAIR_OVERHEAD = 300  # a pairwise step's work beside its pass over the working set

MAX_NEWTON_ROWS = 1800  # the most free rows whose factor fits into one round
NEWTON_AFTER = 0.15  # pairwise work, as a share of a factorisation's, before Newton takes over
NEWTON_BUDGET = 8  # a Newton round may do this many times the work that led to it
CHOLESKY_DIVISOR = 24  # LAPACK factors f rows in the time of f³ / 24 of our multiplications
FACTOR_ENTRY_WORK = 100  # to copy and use an entry of the factor
KERNEL_ENTRY_WORK = 20  # to update the gradient from an entry of a free row, over a round

# The columns of a path's log, which has a row for each C. It lets the solver pause and go on.
N_COLUMNS = 8
STATUS, BIAS, RESOLUTION, STEPS, ROUNDS, IDLE_ROUNDS, REFINEMENTS, PAIRWISE_WORK = range(N_COLUMNS)
OPEN, SOLVED, STALLED, GAVE_UP = range(4)  # STALLED is under `tol`, but not under the tolerance


@dataclass(frozen=True)
class Path:
    """Solutions for k values of C."""

    coefs: Floats  # (k, rows)
    outputs: Floats  # (k, columns of the Gram matrix): coefs @ gram
    biases: Floats
    statuses: Floats
    resolutions: Floats
    steps: Floats

    @property
    def converged(self) -> np.ndarray:
        return (self.statuses == SOLVED) | (self.statuses == STALLED)

    @property
    def held_out_decisions(self) -> Floats:
        return self.outputs[:, self.coefs.shape[1] :] + self.biases[:, None]

    def levelled(self, flat_below: float) -> "Path":
        """Make a constant of each classifier whose decision values span fewer resolutions than
        `flat_below`, since only rounding would rank its rows."""
        training = self.outputs[:, : self.coefs.shape[1]]
        is_flat = np.ptp(training, axis=1) < flat_below * np.minimum(self.resolutions, COARSEST)
        if not is_flat.any():
            return self
        return replace(
            self,
            coefs=np.where(is_flat[:, None], 0.0, self.coefs),
            outputs=np.where(is_flat[:, None], 0.0, self.outputs),
            biases=np.where(is_flat, self.biases + training.mean(axis=1), self.biases),
        )


def packed_copy(gram: Floats, room: Workspace | None = None) -> Workspace:
    """Fill `room`, which is for at least as many rows, or else a new workspace."""
    room = room or workspace(len(gram))
    pack_rows(gram, len(gram), room.whole, room.counts, 0)
    return room


def solve_path(
    gram: Floats | Singles,
    packed: Workspace,
    dual: Dual,
    Cs: list[float],
    tol: float,
    max_iter: int,
    start: tuple[Floats, Floats] | None = None,
    rounding: float | None = None,
) -> Path:
    """Solve for each of the rising `Cs`, each from a guess based on those before.

    `gram` is (n, n + m) and C-contiguous. Its first n columns are the training rows again; any
    others are rows whose outputs are wanted. `start` is a feasible `coef` with its `coef @ gram`.
    `rounding` is that of a float64 matrix, unless it is given.
    """
    if rounding is None:
        rounding = rounding_of(gram.diagonal(), DOUBLE_ROUNDING)

    n = len(gram)
    k = len(Cs)
    state = new_state(*dual.sides_and_linear(start[0] if start else None), dual.weights)
    outputs = np.zeros(gram.shape[1])
    if start:
        state[COEF] = state[APPLIED] = start[0]
        outputs[:] = start[1]
    # The solution for C = 0 comes first, for the first guess to start from.
    coefs = np.zeros((k + 1, n))
    all_outputs = np.zeros((k + 1, len(outputs)))
    log = np.zeros((k + 1, N_COLUMNS))
    values = np.array([0.0, *Cs])
    limits = dual.gap, float(tol), rounding, float(max_iter)
    while not _advance(gram, *packed, state, outputs, values, coefs, all_outputs, log, *limits):
        pass
    log = log[1:]
    return Path(
        coefs[1:], all_outputs[1:], log[:, BIAS], log[:, STATUS], log[:, RESOLUTION], log[:, STEPS]
    )


def is_compiled() -> bool:
    return is_cached(_advance)


@compiled
def _advance(
    gram: Floats,
    whole: Singles,
    counts: Indices,
    part: Singles,
    state: State,
    outputs: Floats,
    Cs: Floats,
    coefs: Floats,
    all_outputs: Floats,
    log: Floats,
    gap: float,
    tol: float,
    rounding: float,
    max_iter: float,
) -> bool:
    """Go on along the path; return False to pause."""
    work = 0.0
    for k in range(1, len(Cs)):
        if log[k, STATUS] != OPEN:
            continue
        is_new = k > 1 and log[k, ROUNDS] == 0
        if is_new and log[k - 1, STATUS] == SOLVED and not any_bounded(state):
            # The last C bound no coefficient, so every larger C has its solution too.
            log[k, STATUS] = SOLVED
            log[k, BIAS] = log[k - 1, BIAS]
            log[k, RESOLUTION] = log[k - 1, RESOLUTION]
        else:
            if is_new:
                earlier = coefs[k - 2], all_outputs[k - 2]
                predict_next(gram, state, outputs, *earlier, Cs[k - 2], Cs[k - 1], Cs[k])
            set_bounds(state, Cs[k])
        while log[k, STATUS] == OPEN:
            work += _round(
                gram, whole, counts, part, state, outputs, log[k], gap, tol, rounding, max_iter
            )
            if work > ROUND_WORK and log[k, STATUS] == OPEN:
                return False
        copy(state[COEF], coefs[k])
        copy(outputs, all_outputs[k])
    return True


@inner
def _round(
    gram: Floats,
    whole: Singles,
    counts: Indices,
    part: Singles,
    state: State,
    outputs: Floats,
    log: Floats,
    gap: float,
    tol: float,
    rounding: float,
    max_iter: float,
) -> float:
    """Check the solution, and unless that settles it, improve it. Returns the work done."""
    apply_sparse_rows(gram, whole, counts, state[COEF], state[APPLIED], outputs)
    update_gradient(gram, state, outputs)
    violation, bias, n_free = check_optimality(state, gap)
    log[BIAS] = bias
    log[RESOLUTION] = resolution_of(state, rounding)
    tolerance = tolerance_of(state, gap, violation, bias, tol, log[RESOLUTION])

    steps_left = max_iter - log[STEPS]
    is_stuck = not violation < tol and log[IDLE_ROUNDS] > MAX_IDLE_ROUNDS
    if not math.isfinite(bias):
        log[STATUS] = GAVE_UP
    elif violation < tolerance:
        log[STATUS] = SOLVED
    elif violation < tol and (steps_left <= 0 or log[REFINEMENTS] >= MAX_REFINEMENTS):
        log[STATUS] = STALLED
        log[RESOLUTION] = violation
    elif steps_left <= 0 or is_stuck:
        log[STATUS] = GAVE_UP
    if log[STATUS] != OPEN:
        return 0.0

    log[ROUNDS] += 1
    if violation < tol or log[REFINEMENTS] > 0:
        log[REFINEMENTS] += 1
    if math.isfinite(gap):
        change_sides(state, bias, gap)
    newton_work = _newton_work(n_free, len(outputs))
    if 0 < n_free <= MAX_NEWTON_ROWS and log[PAIRWISE_WORK] > NEWTON_AFTER * newton_work:
        budget = min(NEWTON_BUDGET * max(newton_work, log[PAIRWISE_WORK]), ROUND_WORK)
        log[STEPS] += newton_steps(gram, state, outputs, tolerance, budget)
        log[PAIRWISE_WORK] = 0.0
        return budget

    margin = SHRINK_MARGIN * violation
    sweeps = SWEEPS_PER_ROUND * log[ROUNDS]
    budget = min(ROUND_WORK, steps_left * len(gram))
    # Below what float32 can see, a long pairwise round undoes what the Newton steps have won.
    is_fine = violation < tol and n_free <= MAX_NEWTON_ROWS and violation < _blur(gram, state)
    if is_fine:
        budget = min(budget, log[REFINEMENTS] * len(gram))
    steps, rows = pairwise_steps(
        gram, state, whole, counts, part, bias, margin, INNER_TOL * tolerance, sweeps, budget
    )
    work = float(steps * (rows + PAIR_OVERHEAD))
    log[STEPS] += steps
    log[IDLE_ROUNDS] = 0 if steps else log[IDLE_ROUNDS] + 1
    is_newton_next = is_fine or not steps
    log[PAIRWISE_WORK] += newton_work if is_newton_next else work
    return work


@inner
def _blur(gram: Floats, state: State) -> float:
    """About how far the float32 copy's rounding can move the gradient."""
    total = 0.0
    for t in range(len(gram)):
        total += abs(state[COEF, t] * gram[t, t])
    return SINGLE_EPSILON * total


@inner
def _newton_work(n_free: int, n_columns: int) -> float:
    """About what a round of Newton steps costs."""
    factor_row = n_free * (n_free / CHOLESKY_DIVISOR + FACTOR_ENTRY_WORK)
    kernel_row = KERNEL_ENTRY_WORK * n_columns
    return n_free * (factor_row + kernel_row)
