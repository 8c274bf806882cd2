"""The float32 copies of a Gram matrix that the pairwise steps read: padded rows, end to end.

A narrow kernel leaves most rows nearly empty, and reading them whole would be most of the work.
Such a row holds only its few values, and from its middle on their columns.
"""

from typing import NamedTuple

import numpy as np

from pipeline.svm.compiled import Floats, Indices, Singles, compiled, inner, tight

LANES = 64  # rows are padded to a multiple of this, so the vector loops have no remainder
NEGLIGIBLE = 1e-25  # smaller kernel values become 0, because subnormal floats are slow
LOST_IN_ROUNDING = 1e-18  # of a row's diagonal; even float64 sums do not notice such a value
SPARSE_BELOW = 1 / 8  # of a row's values count
FEWEST_SPARSE = 256  # rows; a smaller matrix stays in the processor's cache as it is
WHOLE = -1  # as a row's count of values
SHRINK_BELOW = 0.25  # a working set above this share of the rows is not worth its own copy
CACHE_LINE, SINGLE_BYTES = 64, 4  # in bytes


class Workspace(NamedTuple):
    whole: Singles
    counts: Indices  # of the values in each row of `whole`
    part: Singles  # for a working set's part of the matrix


@inner
def padded(size: int) -> int:
    return (size + LANES - 1) // LANES * LANES


@inner
def aligned(size: int) -> Singles:
    """An empty float32 array that starts on a cache line, where vector loads are fastest."""
    memory = np.empty(size + CACHE_LINE // SINGLE_BYTES, np.float32)
    bytes_to_next_line = -np.intp(memory.ctypes.data) % CACHE_LINE
    start = np.intp(bytes_to_next_line // SINGLE_BYTES)
    return memory[start : start + size]


def workspace(rows: int) -> Workspace:
    """Allocated by NumPy, which asks the system for huge pages."""
    sizes = rows, int(SHRINK_BELOW * rows)
    whole, part = (aligned.py_func(size * padded.py_func(size)) for size in sizes)
    return Workspace(whole, np.full(rows, WHOLE), part)


@inner
def _single(value: float) -> float:
    return 0.0 if abs(value) < NEGLIGIBLE else value


@inner
def pack(gram: Floats, working: Indices, packed: Singles) -> None:
    """Copy the working set's part of the Gram matrix."""
    size, width = len(working), padded(len(working))
    for a in range(size):
        source, row = gram[working[a]], packed[a * width : (a + 1) * width]
        for b in range(size):
            row[b] = _single(source[np.uintp(working[b])])
        for b in range(size, width):
            row[b] = 0


@compiled
def pack_rows(gram: Floats, size: int, whole: Singles, counts: Indices, first: int) -> None:
    """Copy some rows, from number `first` on, of a matrix whose first `size` columns are its own.

    Without `counts`, every row is copied whole.
    """
    width = padded(size)
    for a in range(len(gram)):
        t = first + a
        source, row = gram[a], whole[t * width : (t + 1) * width]
        least = LOST_IN_ROUNDING * abs(source[t])
        count = 0
        for b in range(size):
            row[b] = _single(source[b])
            count += not abs(source[b]) <= least
        for b in range(size, width):
            row[b] = 0
        if len(counts):
            is_sparse = size >= FEWEST_SPARSE and count < SPARSE_BELOW * size
            counts[t] = _compress(source, least, row) if is_sparse else WHOLE


@tight
def _compress(source: Floats, least: float, row: Singles) -> int:
    """Held-out columns are listed too. If they leave no room, the row stays whole."""
    half = len(row) // 2
    if _count_above(source, least) > half:
        return WHOLE
    columns = row[half:].view(np.int32)
    count = 0
    for start in range(0, len(source), LANES):
        stretch = source[start : start + LANES]
        if _count_above(stretch, least):  # most stretches have nothing, and this test vectorises
            for b in range(len(stretch)):
                if not abs(stretch[b]) <= least:
                    row[count], columns[count] = _single(stretch[b]), start + b
                    count += 1
    return count


@tight
def _count_above(values: Floats, least: float) -> int:
    count = 0
    for b in range(len(values)):
        count += not abs(values[b]) <= least
    return count


@tight
def spread(packed: Singles, start: int, count: int, zeros: Singles, factor: float) -> None:
    """Write the sparse row at `start`, times `factor`, over `zeros`. 0 restores them."""
    width = len(zeros)
    for k in range(start, start + count):
        column = np.float32(packed[k + width // 2]).view(np.uint32)
        if column < width:
            zeros[column] = packed[k] * factor


@inner
def apply_sparse_rows(
    gram: Floats, whole: Singles, counts: Indices, coef: Floats, applied: Floats, outputs: Floats
) -> None:
    """Add to `outputs`, in float64, what the sparse rows have moved since they were `applied`."""
    width = padded(len(gram))
    for t in range(len(gram)):
        if counts[t] != WHOLE and coef[t] != applied[t]:
            change = coef[t] - applied[t]
            applied[t] = coef[t]
            columns = whole[t * width + width // 2 : (t + 1) * width].view(np.int32)
            for k in range(counts[t]):
                outputs[np.uint32(columns[k])] += change * gram[t, np.uint32(columns[k])]
