"""Sequential minimal optimisation on a working set, in float32.

Pairs are chosen as in LIBSVM (Fan, Chen and Lin, 2005). The two inner loops are branch-free so
that they vectorise. A float arg-max does not, so each loop takes an integer maximum over the
float's bits with the row number in the lowest of them. That blurs only which pair is chosen and
when a round ends: the caller checks the stopping rule in float64.

`rising` and `falling` hold a row's number if its coefficient may move that way, and else HELD. So
one `or` both tags a row's value and takes a held row out of the maximum.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.svm.compiled import Floats, Indices, Singles, inner, tight
from pipeline.svm.packed import LANES, SHRINK_BELOW, WHOLE, aligned, pack, padded, spread
from pipeline.svm.state import COEF, GRADIENT, HIGH, LOW, State

MIN_CURVATURE = 1e-12  # LIBSVM's stand-in where a pair's curvature is zero or negative
OVERSHOOT = 1.15  # a step a little past the pair's own optimum saves later ones
SWEEP_EXTRA = 20  # steps added to a sweep, so that a tiny working set is worth its round
GOES_ON_AFTER = 4.0  # a round is extended for as long as it divides the violation by this
ALL_THE_ROOM = 1 - 1e-12  # a step this long ends on the bound, or rounding would leave the row free
HELD = -1  # all bits set

Tags = NDArray[np.int32]


@tight
def _best_partner(
    row: Singles,
    half_diagonal: Singles,
    falling: Tags,
    gradient: Singles,
    i: int,
    mask: np.int32,
) -> tuple[int, np.float32]:
    """Return the j that gains most in a step with i, and the largest violation of any j with i.

    The gain is (gradient_i - gradient_j)² / curvature_ij.
    """
    best, worst = np.int32(0), np.int32(0)
    gradient_i, half_diagonal_i = gradient[i], half_diagonal[i]
    floor = np.float32(MIN_CURVATURE)
    for t in range(len(row)):
        violation = gradient_i - gradient[t]
        curvature = half_diagonal_i + half_diagonal[t] - row[t]
        curvature = curvature if curvature > floor else floor
        gain = np.float32(violation * abs(violation) / curvature).view(np.int32)  # keeps its sign
        best = max(best, np.int32((gain & ~mask) | falling[t]))
        worst = max(worst, np.int32(np.float32(violation).view(np.int32) | falling[t]))
    return int(best & mask), np.int32(worst).view(np.float32)


@tight
def _update_and_select(
    row_i: Singles,
    row_j: Singles,
    step: np.float32,
    rising: Tags,
    gradient: Singles,
    base: np.float32,
    mask: np.int32,
) -> int:
    """Apply a pair's step to `gradient`, and return the next i.

    That row has the largest gradient among those that may rise. It is -1 if none reaches `base`.
    """
    best = np.int32(-1)
    for t in range(len(gradient)):
        gradient[t] -= step * (row_i[t] - row_j[t])
        height = np.float32(gradient[t] - base).view(np.int32)
        best = max(best, np.int32((height & ~mask) | rising[t]))
    return int(best & mask) if best >= 0 else -1


@tight
def _row_mask(width: int) -> np.int32:
    """The low bits that hold any row number under `width`."""
    mask = np.int32(LANES - 1)
    while mask < width - 1:
        mask = np.int32(2 * mask + 1)
    return mask


@inner
def _working_vectors(gram: Floats, working: Indices, state: State, bias: float) -> Singles:
    """The working set's padded float32 vectors: gradient - bias, K_ii / 2, `rising`, `falling`, and
    two of zeros for sparse rows."""
    width = padded(len(working))
    vectors = aligned(6 * width).reshape(6, width)
    vectors[:] = 0
    gradient, half_diagonal = vectors[0], vectors[1]
    rising, falling = vectors[2].view(np.int32), vectors[3].view(np.int32)
    for a in range(len(working)):
        t = working[a]
        gradient[a] = state[GRADIENT, t] - bias
        half_diagonal[a] = gram[t, t] / 2
        rising[a] = a if state[COEF, t] < state[HIGH, t] else HELD
        falling[a] = a if state[COEF, t] > state[LOW, t] else HELD
    for a in range(len(working), width):
        rising[a] = falling[a] = HELD
    return vectors


@tight
def _select_first(gradient: Singles, rising: Tags) -> int:
    """The row with the largest gradient among those that may rise, or -1."""
    i = -1
    for a in range(len(gradient)):
        if rising[a] != HELD and (i < 0 or gradient[a] > gradient[i]):
            i = a
    return i


@tight
def _iterate(
    packed: Singles,
    counts: Indices,
    working: Indices,
    state: State,
    vectors: Singles,
    tol: float,
    stretch: int,
    max_steps: int,
) -> int:
    """Raise a coefficient i and lower a coefficient j by as much, until no pair of the working set
    has a violation of `tol`, or a `stretch` of steps gains little. Returns the number of steps."""
    coef, low, high = state[COEF], state[LOW], state[HIGH]
    gradient, half_diagonal = vectors[0], vectors[1]
    rising, falling = vectors[2].view(np.int32), vectors[3].view(np.int32)
    size = len(working)
    width = len(gradient)
    zeros_i = vectors[4]
    zeros_j = vectors[5]
    mask = _row_mask(width)
    i = _select_first(gradient, rising)
    steps = 0
    next_review = 0
    reviewed = np.inf
    while steps < max_steps and 0 <= i < size:
        count_i = counts[i] if len(counts) else WHOLE
        spread(packed, i * width, count_i, zeros_i, 1.0)
        row_i = packed[i * width : (i + 1) * width] if count_i == WHOLE else zeros_i
        j, violation = _best_partner(row_i, half_diagonal, falling, gradient, i, mask)
        if not violation >= tol:
            break
        if steps == next_review:
            if violation * GOES_ON_AFTER > reviewed:
                break
            next_review = steps + stretch
            reviewed = violation
        if j >= size or falling[j] == HELD or gradient[j] >= gradient[i]:
            break  # the gains were too small for float32 to tell apart
        count_j = counts[j] if len(counts) else WHOLE
        spread(packed, j * width, count_j, zeros_j, 1.0)
        row_j = packed[j * width : (j + 1) * width] if count_j == WHOLE else zeros_j

        up, down = working[i], working[j]
        curvature = max(2.0 * (half_diagonal[i] + half_diagonal[j] - row_i[j]), MIN_CURVATURE)
        room_up = high[up] - coef[up]
        room_down = coef[down] - low[down]
        step = min(OVERSHOOT * (gradient[i] - gradient[j]) / curvature, room_up, room_down)
        coef[up] = high[up] if step >= room_up * ALL_THE_ROOM else coef[up] + step
        coef[down] = low[down] if step >= room_down * ALL_THE_ROOM else coef[down] - step
        rising[i] = i if coef[up] < high[up] else HELD
        falling[j] = j if coef[down] > low[down] else HELD
        falling[i] = i
        rising[j] = j

        lowest = gradient[i] - violation
        next_i = _update_and_select(row_i, row_j, np.float32(step), rising, gradient, lowest, mask)
        spread(packed, i * width, count_i, zeros_i, 0.0)
        spread(packed, j * width, count_j, zeros_j, 0.0)
        i = next_i
        steps = steps + 1
    return steps


@inner
def _working_set(state: State, bias: float, margin: float) -> Indices:
    """The rows that are not pressed against a bound by more than `margin`; all, if most are not."""
    coef, low, high, gradient = state[COEF], state[LOW], state[HIGH], state[GRADIENT]
    n = len(coef)
    working = np.empty(n, np.intp)
    size = 0
    for t in range(n):
        might_rise = (coef[t] < high[t]) & (gradient[t] >= bias - margin)
        might_fall = (coef[t] > low[t]) & (gradient[t] <= bias + margin)
        working[size] = t
        size += might_rise | might_fall  # keeps the entry, without a branch
    if size > int(SHRINK_BELOW * n):
        size = n
        for t in range(n):
            working[t] = t
    return working[:size]


@inner
def pairwise_steps(
    gram: Floats,
    state: State,
    whole: Singles,
    counts: Indices,
    part: Singles,
    bias: float,
    margin: float,
    tol: float,
    sweeps: float,
    max_work: float,
) -> tuple[int, int]:
    """Improve the coefficients in `state`; return the steps taken and the working set's size.

    Rows that are pressed against their bound by more than `margin` sit this round out. A stretch
    is `sweeps` steps for each working row, and a round at most `max_work` multiplications.
    """
    working = _working_set(state, bias, margin)
    size = len(working)
    packed = whole
    if size < len(gram):
        packed, counts = part, counts[:0]
        pack(gram, working, part)
    stretch = int(sweeps * (size + SWEEP_EXTRA))
    max_steps = int(max_work / (size + 1)) + 1
    vectors = _working_vectors(gram, working, state, bias)
    return _iterate(packed, counts, working, state, vectors, tol, stretch, max_steps), size
