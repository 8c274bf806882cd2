"""The solver's float64 half: the exact gradient, and Newton steps for where pairwise steps stall.

The Newton steps are a primal active-set method. It keeps an upper-triangular R with
RᵀR = K_FF + ridge for the free rows F, and beside it u = R⁻ᵀ1 and v = R⁻ᵀ gradient_F. The best
move within F that keeps the sum of the coefficients is then

    d = R⁻¹ (v - b u),    b = u·v / u·u    (b is the bias).

A row that reaches its bound leaves F and one that pulls away from its bound joins, at O(|F|²) each.
"""

from typing import NamedTuple

import numpy as np

from pipeline.svm.compiled import Floats, Indices, inner, tight
from pipeline.svm.lapack import cholesky_in_place
from pipeline.svm.state import APPLIED, COEF, GRADIENT, HIGH, LINEAR, LOW, State

RIDGE = 1e-12  # relative; makes a singular K_FF invertible, and d then runs along its null space
SINGLE_RIDGE = 2e-6  # for a float32 matrix, whose rounding alone makes it indefinite
MIN_PIVOT = 0.1  # of the ridge; a smaller pivot shows that K_FF would be indefinite
ON_BOUND = 1e-12  # a coefficient within this share of its step from a bound is put on it
JOINS = 8  # rows that join F together, to share the cost of updating the gradient
JOIN_ABOVE = 0.25  # of the tolerance: a row with a smaller violation stays at its bound
MAX_GROWTH, SPARE_ROWS = 1.5, 64  # R has room for this many times the free rows, and some more
JOIN_OVERHEAD, STEP_OVERHEAD = 40, 80  # work for each row of F, beside the triangular solve
ROWS_AT_ONCE = 4  # memory delivers four kernel rows side by side faster than one by one


class Factor(NamedTuple):
    """F and its factor. The arrays have room to spare, so functions also take the `size` of F."""

    rows: Indices  # F
    R: Floats
    u: Floats
    v: Floats


@inner
def newton_steps(gram: Floats, state: State, outputs: Floats, tol: float, max_work: float) -> int:
    """Improve the coefficients in `state`, and return the number of steps taken.

    Stops at the optimum or after about `max_work` multiplications.
    """
    coef, low, high = state[COEF], state[LOW], state[HIGH]
    free = np.empty(len(coef), np.intp)
    size = 0
    for t in range(len(coef)):
        free[size] = t
        size += (low[t] < coef[t]) & (coef[t] < high[t])
    capacity = min(len(gram), int(MAX_GROWTH * size) + SPARE_ROWS)
    R = np.empty((capacity, capacity))
    factor = Factor(np.empty(capacity, np.intp), R, np.empty(capacity), np.empty(capacity))
    barred = np.zeros(len(gram))  # 1 for rows that are in F or were refused
    candidates = free[:size]
    size = _factor_at_once(gram, state, factor, candidates, barred)
    candidates = candidates[size:]

    bias = 0.0
    work = 0.0
    steps = 0
    while work < max_work:
        size, work = _admit(gram, state, factor, size, candidates, barred, bias, work)
        size, bias, work, taken = _optimise_free(state, factor, size, barred, bias, work, max_work)
        steps += taken
        update_gradient(gram, state, outputs)
        work += (size + 2 * JOINS) * len(outputs)  # rows that joined or left have moved too
        candidates = _worst_violators(state, barred, bias, JOIN_ABOVE * tol)
        if len(candidates) == 0:
            break
    return steps


@inner
def _ridge(gram: Floats) -> float:
    return RIDGE if gram.itemsize == 8 else SINGLE_RIDGE


@inner
def _factor_at_once(
    gram: Floats, state: State, factor: Factor, free: Indices, barred: Floats
) -> int:
    """Let LAPACK start F from the `free` rows, up to the first that makes K_FF indefinite."""
    rows, R, u, v = factor
    for a in range(len(free)):
        source, later, row = gram[free[a]], free[a:], R[a, a:]
        for b in range(len(later)):
            row[b] = source[np.uintp(later[b])]  # unsigned, to skip the test for a negative index
        row[0] *= 1 + _ridge(gram)

    size = 0
    for t in free[: cholesky_in_place(R, len(free))]:
        if not _is_sound(R[size, size] ** 2, gram[t, t], _ridge(gram)):
            break
        rows[size] = t
        barred[t] = 1
        u[size] = 1
        v[size] = state[GRADIENT, t]
        size += 1
    _substitute(R, size, u)
    _substitute(R, size, v)
    return size


@inner
def _is_sound(pivot: float, diagonal: float, ridge: float) -> bool:
    return pivot > MIN_PIVOT * ridge * abs(diagonal)


@inner
def _admit(
    gram: Floats,
    state: State,
    factor: Factor,
    size: int,
    candidates: Indices,
    barred: Floats,
    bias: float,
    work: float,
) -> tuple[int, float]:
    """Add to F each candidate that keeps K_FF definite. Returns its size and the work so far."""
    rows, R = factor.rows, factor.R
    column = np.empty(len(R))
    for t in candidates:
        barred[t] = 1
        for a in range(size):
            column[a] = gram[t, rows[a]]
        _substitute(R, size, column)
        work += size * (size / 2 + JOIN_OVERHEAD)
        slope = state[GRADIENT, t] - bias
        if size < len(R) and _join(factor, size, column, gram[t, t], _ridge(gram), slope):
            rows[size] = t
            size += 1
    return size, work


@inner
def _optimise_free(
    state: State,
    factor: Factor,
    size: int,
    barred: Floats,
    bias: float,
    work: float,
    max_work: float,
) -> tuple[int, float, float, int]:
    """Take Newton steps until no bound cuts one short. A row that cuts one short leaves F.

    Returns the size of F, the bias, the work so far, and the number of steps.
    """
    rows, R, u, v = factor
    direction = np.empty(size)
    carry = np.empty(size)
    steps = 0
    while size > 0 and work < max_work:
        bias += _direction(R, u, v, size, direction)
        length, blocker = _longest_step(state, rows, size, direction)
        _take_step(state, factor, size, direction, length, blocker)
        work += size * (size + STEP_OVERHEAD)
        steps += 1
        if blocker < 0:
            break
        barred[rows[blocker]] = 0
        _leave(factor, size, blocker, carry)
        size -= 1
    return size, bias, work, steps


@tight
def _longest_step(state: State, rows: Indices, size: int, direction: Floats) -> tuple[float, int]:
    """The share of `direction` that the bounds allow, and the place in F that limits it, or -1."""
    length, blocker = 1.0, -1
    for a in range(size):
        t = rows[a]
        bound = state[HIGH, t] if direction[a] > 0 else state[LOW, t]
        room = bound - state[COEF, t]
        if abs(room) < length * abs(direction[a]):
            length, blocker = room / direction[a], a
    return length, blocker


@tight
def _take_step(
    state: State, factor: Factor, size: int, direction: Floats, length: float, blocker: int
) -> None:
    coef, low, high = state[COEF], state[LOW], state[HIGH]
    for a in range(size):
        t = factor.rows[a]
        coef[t] += length * direction[a]
        slack = ON_BOUND * abs(length * direction[a])
        is_inside = low[t] + slack < coef[t] < high[t] - slack
        if a == blocker or not is_inside:
            nearer_high = high[t] - coef[t] < coef[t] - low[t]
            coef[t] = high[t] if nearer_high else low[t]
        factor.v[a] *= 1 - length  # a whole step would level the gradient on F


@inner
def _worst_violators(state: State, barred: Floats, bias: float, least: float) -> Indices:
    """Up to JOINS rows that pull away from their bound by more than `least`, the worst first."""
    coef, low, high, gradient = state[COEF], state[LOW], state[HIGH], state[GRADIENT]
    rows, violations = np.empty(JOINS + 1, np.intp), np.empty(JOINS + 1)
    count = 0
    for t in range(len(coef)):
        may_move = coef[t] < high[t] if gradient[t] > bias else coef[t] > low[t]
        violation = abs(gradient[t] - bias) * may_move * (1 - barred[t])
        if violation > least:
            place = count  # an insertion sort, whose last place is the discard
            while place > 0 and violations[place - 1] < violation:
                violations[place], rows[place] = violations[place - 1], rows[place - 1]
                place -= 1
            violations[place], rows[place] = violation, t
            count = min(count + 1, JOINS)
    return rows[:count]


@inner
def update_gradient(gram: Floats, state: State, outputs: Floats) -> None:
    """Bring `outputs = coef @ gram` and the gradient up to date, from the rows that have moved."""
    coef, applied, gradient, linear = state[COEF], state[APPLIED], state[GRADIENT], state[LINEAR]
    moved = np.empty(len(coef) + ROWS_AT_ONCE, np.intp)
    changes = np.empty(len(coef) + ROWS_AT_ONCE)
    count = 0
    for t in range(len(coef)):
        moved[count] = t
        changes[count] = coef[t] - applied[t]
        applied[t] = coef[t]
        count += changes[count] != 0  # keeps the entry, without a branch
    for k in range(count, count + ROWS_AT_ONCE):  # fills up the last group
        moved[k], changes[k] = moved[0], 0.0
    for k in range(0, count, ROWS_AT_ONCE):
        a, b, c, d = gram[moved[k]], gram[moved[k + 1]], gram[moved[k + 2]], gram[moved[k + 3]]
        wa, wb, wc, wd = changes[k], changes[k + 1], changes[k + 2], changes[k + 3]
        for t in range(len(outputs)):
            outputs[t] += wa * a[t] + wb * b[t] + wc * c[t] + wd * d[t]
    for t in range(len(coef)):
        gradient[t] = linear[t] - outputs[t]


@tight
def _substitute(R: Floats, size: int, column: Floats) -> None:
    """Replace `column` by R⁻ᵀ column."""
    for a in range(size):
        entry = column[a] / R[a, a]
        column[a] = entry
        row, rest = R[a, a + 1 : size], column[a + 1 : size]
        for b in range(len(row)):
            rest[b] -= entry * row[b]


@tight
def _join(
    factor: Factor, size: int, column: Floats, diagonal: float, ridge: float, gradient: float
) -> bool:
    """Extend the factor by a row; `column` is R⁻ᵀ times its kernel values against F.

    Refuses a row that would make K_FF indefinite; pairwise steps deal with those.
    """
    _, R, u, v = factor
    pivot = np.float64(diagonal) * (1 + ridge)
    new_u = 1.0
    new_v = gradient
    for a in range(size):
        entry = column[a]
        R[a, size] = entry
        pivot -= entry * entry
        new_u -= entry * u[a]
        new_v -= entry * v[a]
    if not _is_sound(pivot, diagonal, ridge):
        return False
    root = np.sqrt(pivot)
    R[size, size] = root
    u[size] = new_u / root
    v[size] = new_v / root
    return True


@tight
def _leave(factor: Factor, size: int, gone: int, carry: Floats) -> None:
    """Delete place `gone` of F and its column of R. Givens rotations make R triangular again."""
    rows, R, u, v = factor
    for a in range(gone, size - 1):
        rows[a] = rows[a + 1]
    for a in range(gone):
        left, right = R[a, gone : size - 1], R[a, gone + 1 : size]
        for b in range(len(left)):
            left[b] = right[b]
    # Row `gone` of R is carried down, and each row below takes in its leading entry.
    for b in range(gone + 1, size):
        carry[b] = R[gone, b]
    carry_u, carry_v = u[gone], v[gone]
    for a in range(gone + 1, size):
        below = R[a, a:size]
        above = R[a - 1, a - 1 : size - 1]
        rest = carry[a:size]
        norm = np.sqrt(below[0] * below[0] + rest[0] * rest[0])
        cos, sin = below[0] / norm, rest[0] / norm
        for b in range(len(below)):
            above[b], rest[b] = cos * below[b] + sin * rest[b], cos * rest[b] - sin * below[b]
        u[a - 1], carry_u = cos * u[a] + sin * carry_u, cos * carry_u - sin * u[a]
        v[a - 1], carry_v = cos * v[a] + sin * carry_v, cos * carry_v - sin * v[a]


@tight
def _direction(R: Floats, u: Floats, v: Floats, size: int, direction: Floats) -> float:
    """Write the Newton move d into `direction`, and return b. `v` becomes v - b u."""
    uv, uu = 0.0, 0.0
    for a in range(size):
        uv += u[a] * v[a]
        uu += u[a] * u[a]
    bias = uv / uu
    for a in range(size):
        v[a] -= bias * u[a]

    for a in range(size - 1, -1, -1):  # back substitution
        row, known = R[a, a + 1 : size], direction[a + 1 : size]
        dot = 0.0
        for b in range(len(row)):
            dot += row[b] * known[b]
        direction[a] = (v[a] - dot) / R[a, a]

    total = 0.0
    largest = 0
    for a in range(size):
        total += direction[a]
        if abs(direction[a]) > abs(direction[largest]):
            largest = a
    direction[largest] -= total  # rounding must not move the coefficients' sum
    return bias
