"""A guess at the solution for the next C, from the solutions for the last two.

The solution is piecewise linear in C, so there are two lines to follow. Scaling follows the one
through zero and the last solution, and is always feasible. Extrapolating follows the one through
the last two solutions, and has to be pulled back inside the constraints.
"""

import numpy as np

from pipeline.svm.compiled import Floats, inner
from pipeline.svm.state import APPLIED, COEF, LINEAR, UNIT_HIGH, UNIT_LOW, State

MAX_REACH = 20.0  # no line is followed for more than this many times its known length
ROUNDING = 1e-15  # a relative change below this is not worth a pass over a kernel row


@inner
def predict_next(
    gram: Floats,
    state: State,
    outputs: Floats,
    earlier_coef: Floats,
    earlier_outputs: Floats,
    earlier_C: float,
    last_C: float,
    C: float,
) -> None:
    """Replace the solution at `last_C` by a feasible guess at `C`, from the better line.

    The earlier arrays hold the solution at `earlier_C`.
    """
    coef, linear = state[COEF], state[LINEAR]
    ratio = C / last_C
    reach = (C - last_C) / (last_C - earlier_C)

    line, guess, excess = _extrapolate_coef(state, earlier_coef, reach, earlier_C, last_C, C)
    line_outputs = _extrapolate_outputs(outputs, earlier_outputs, reach)
    if ratio > MAX_REACH:
        return

    is_feasible = _restore_zero_sum(state, guess, excess, C) and reach <= MAX_REACH
    if_scaled = _objective(coef, outputs, linear, ratio)
    # The guess's own outputs cost kernel rows, so the line has to show promise first.
    if is_feasible and _objective(line, line_outputs, linear, 1.0) > if_scaled:
        _move_outputs(gram, line_outputs, line, guess)
        if _objective(guess, line_outputs, linear, 1.0) > if_scaled:
            copy(guess, coef)
            copy(guess, state[APPLIED])
            copy(line_outputs, outputs)
            return
    _scale(state, outputs, last_C, C)


@inner
def _extrapolate_coef(
    state: State, earlier: Floats, reach: float, earlier_C: float, last_C: float, C: float
) -> tuple[Floats, Floats, float]:
    """Return the line's point at `C`, the nearest point within the bounds, and the latter's sum."""
    coef, unit_low, unit_high = state[COEF], state[UNIT_LOW], state[UNIT_HIGH]
    line, guess = np.empty(len(coef)), np.empty(len(coef))
    total = 0.0
    for t in range(len(coef)):
        bound = unit_low[t] + unit_high[t]  # the one that is not 0
        line[t] = coef[t] + reach * (coef[t] - earlier[t])
        guess[t] = min(max(line[t], unit_low[t] * C), unit_high[t] * C)
        if coef[t] == bound * last_C and earlier[t] == bound * earlier_C:
            guess[t] = bound * C  # exactly, or rounding would set it free
        total += guess[t]
    return line, guess, total


@inner
def _extrapolate_outputs(outputs: Floats, earlier: Floats, reach: float) -> Floats:
    """Return the outputs at the line's point."""
    line = np.empty(len(outputs))
    for t in range(len(outputs)):
        line[t] = outputs[t] + reach * (outputs[t] - earlier[t])
    return line


@inner
def _restore_zero_sum(state: State, guess: Floats, excess: float, C: float) -> bool:
    """Take `excess` off the first free coefficients, which stay free; say if they had room."""
    for t in range(len(guess)):
        above_low = guess[t] - state[UNIT_LOW, t] * C
        below_high = state[UNIT_HIGH, t] * C - guess[t]
        room = min(above_low, below_high) / 2
        shift = min(max(excess, -room), room)
        guess[t] -= shift
        excess -= shift
    return excess == 0


@inner
def _objective(coef: Floats, outputs: Floats, linear: Floats, scale: float) -> float:
    """linearᵀc - ½ cᵀK c at c = `scale * coef`, where `outputs` starts with K coef."""
    loss = 0.0
    for t in range(len(coef)):
        loss += scale * coef[t] * (scale * outputs[t] / 2 - linear[t])
    return -loss


@inner
def _move_outputs(gram: Floats, outputs: Floats, old_coef: Floats, new_coef: Floats) -> None:
    """Turn `old_coef @ gram` into `new_coef @ gram`."""
    for t in range(len(new_coef)):
        change = new_coef[t] - old_coef[t]
        if abs(change) > ROUNDING * abs(new_coef[t]):
            for j in range(len(outputs)):
                outputs[j] += change * gram[t, j]


@inner
def _scale(state: State, outputs: Floats, last_C: float, C: float) -> None:
    """Multiply the solution by C / last_C. A coefficient at its bound stays exactly on it."""
    coef, applied = state[COEF], state[APPLIED]
    ratio = C / last_C
    for t in range(len(coef)):
        bound = state[UNIT_LOW, t] + state[UNIT_HIGH, t]
        at_bound = coef[t] == bound * last_C
        coef[t] = bound * C if at_bound else coef[t] * ratio
        applied[t] = coef[t]
    for t in range(len(outputs)):
        outputs[t] *= ratio


@inner
def copy(source: Floats, target: Floats) -> None:
    """`target[:] = source`, which Numba is slow to compile and to run."""
    for t in range(len(source)):
        target[t] = source[t]
