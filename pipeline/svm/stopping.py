"""The stopping rule: LIBSVM's, made relative to the spread of a classifier's decision values.

At the optimum, one number b lies above the gradient of every coefficient that may rise, and below
that of every coefficient that may fall. That b is the bias. The violation is by how much the two
groups overlap, and the solver stops once it is within the tolerance.

With a rare class or a wide kernel, all decision values may lie within `tol` of each other, and
their order would be an accident of the solver's route. So the tolerance shrinks with their spread,
down to the resolution that rounding allows. If the solver stalls on the way, the violation that it
reached is the resolution. A solution that spans only a few resolutions is flat.
"""

import math

import numpy as np

from pipeline.svm.compiled import Floats, Singles, compiled, inner
from pipeline.svm.state import COEF, GRADIENT, HIGH, LINEAR, LOW, State

# The share of a kernel value that the solver cannot resolve, by the matrix that it works on.
DOUBLE_ROUNDING = 1e-14
SINGLE_ROUNDING = 1e-6  # well above its last digit, near which pairwise steps wander
FINEST = 1e-15  # a resolution, beside margins of ±1
COARSEST = 1e-3  # the largest resolution that counts towards being flat
SPREAD_PER_DISTANCE = 5

FLAT_BELOW = 30  # resolutions
FLAT_IN_SEARCH = 300  # higher, so that a point that wins is seldom flat when refitted


def rounding_of(diagonal: Floats | Singles, share: float) -> float:
    """The error that a coefficient of 1 brings into a decision value."""
    return share * float(np.abs(diagonal).mean())


@inner
def resolution_of(state: State, rounding: float) -> float:
    """Decision values that are closer than this cannot be told apart."""
    total = 0.0
    for t in range(state.shape[1]):
        total += abs(state[COEF, t])
    return FINEST + rounding * total


@compiled
def tolerance_of(
    state: State, gap: float, violation: float, bias: float, tol: float, resolution: float
) -> float:
    """The violation at which to stop."""
    is_regression = math.isfinite(gap)  # it is scored against a target whose spread is 1
    if is_regression or not violation < tol:
        return tol
    return min(tol, max(tol * _spread(state, bias, resolution), resolution))


@inner
def _spread(state: State, bias: float, resolution: float) -> float:
    """The range of the decision values, or less if most of them crowd at a margin.

    Free rows lie on a margin by definition, so they are no crowd, and count as at a distance of 1.
    """
    lowest, highest = np.inf, -np.inf
    log_distances = 0.0
    for t in range(state.shape[1]):
        output = state[LINEAR, t] - state[GRADIENT, t]
        lowest = min(lowest, output)
        highest = max(highest, output)
        if not state[LOW, t] < state[COEF, t] < state[HIGH, t]:
            log_distances += math.log(abs(state[GRADIENT, t] - bias) + resolution)

    # A geometric mean, which a few far rows hardly move.
    usual_distance = math.exp(log_distances / state.shape[1])
    return min(highest - lowest, SPREAD_PER_DISTANCE * usual_distance)


@compiled
def check_optimality(state: State, gap: float) -> tuple[float, float, int]:
    """Return the violation, the bias, and the number of free coefficients."""
    coef, low, high, gradient = state[COEF], state[LOW], state[HIGH], state[GRADIENT]
    highest_rising, lowest_falling = -np.inf, np.inf
    free_total, n_free = 0.0, 0
    for t in range(len(coef)):
        may_rise = coef[t] < high[t]
        may_fall = coef[t] > low[t]
        barrier = gap if coef[t] == 0 else np.inf  # in the way of a move past its bound
        highest_rising = max(highest_rising, gradient[t] - (0.0 if may_rise else barrier))
        lowest_falling = min(lowest_falling, gradient[t] + (0.0 if may_fall else barrier))
        is_free = may_rise & may_fall
        free_total += gradient[t] * is_free  # a product, so that a NaN anywhere reaches the bias
        n_free += is_free
    midpoint = (highest_rising + lowest_falling) / 2
    bias = free_total / n_free if n_free else free_total + midpoint
    return highest_rising - lowest_falling, bias, n_free
