"""The solver's state: one array, with a named row for each quantity and a column for each
training row.

Numba takes seven times as long to accept a tuple of arrays, which makes small problems slower.

Each coefficient keeps to one side of 0. In a classifier, the label fixes that side. In a
regression, a coefficient that is 0 may change sides, which moves its linear term by the `gap`, 2ε.
So a classifier is the same problem with an infinite gap.
"""

import numpy as np

from pipeline.svm.compiled import Floats, inner

COEF = 0  # c
LOW = 1  # low ≤ c ≤ high; one bound is 0, and the other is ±C w
HIGH = 2
GRADIENT = 3  # linear - K c, as of the last `update_gradient`
APPLIED = 4  # c, as of the last `update_gradient`
LINEAR = 5  # a label, ±1; or a target less ε towards the coefficient's side
UNIT_LOW = 6  # the bounds at C = 1
UNIT_HIGH = 7
N_ROWS = 8

State = Floats  # (N_ROWS, training rows)


def new_state(sides: Floats, linear: Floats, weights: Floats) -> State:
    """The solution for C = 0."""
    state = np.zeros((N_ROWS, len(sides)))
    state[LINEAR] = linear
    bounds = sides * weights
    np.minimum(bounds, 0, out=state[UNIT_LOW])
    np.maximum(bounds, 0, out=state[UNIT_HIGH])
    return state


@inner
def set_bounds(state: State, C: float) -> None:
    for t in range(state.shape[1]):
        state[LOW, t] = state[UNIT_LOW, t] * C
        state[HIGH, t] = state[UNIT_HIGH, t] * C


@inner
def change_sides(state: State, bias: float, gap: float) -> None:
    """Turn each coefficient that is 0 towards the side on which its row's error lies."""
    for t in range(state.shape[1]):
        side = 1.0 if state[UNIT_HIGH, t] > 0 else -1.0
        if state[COEF, t] == 0 and side * (state[GRADIENT, t] - bias) + gap / 2 < 0:
            state[LOW, t], state[HIGH, t] = -state[HIGH, t], -state[LOW, t]
            state[UNIT_LOW, t], state[UNIT_HIGH, t] = -state[UNIT_HIGH, t], -state[UNIT_LOW, t]
            state[LINEAR, t] += side * gap
            state[GRADIENT, t] += side * gap


@inner
def any_bounded(state: State) -> bool:
    """Whether any coefficient is at its non-zero bound."""
    coef, low, high = state[COEF], state[LOW], state[HIGH]
    found = False
    for t in range(len(coef)):
        found |= coef[t] == low[t] + high[t]
    return found
