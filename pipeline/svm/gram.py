"""Building Gram matrices block by block."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from pipeline.svm.compiled import Floats, Matrix
from pipeline.svm.kernels import Kernel
from pipeline.svm.pairs import Pairs

BLOCK_ENTRIES = 2**15  # a kernel's temporaries for one block stay in the processor's cache
MIN_BLOCK_ROWS = 32  # fewer make the matrix product slow


def blocks(left: Matrix, right: Matrix) -> Iterator[tuple[slice, Pairs]]:
    """The pairs of `left` and `right`, a few rows of `left` at a time."""
    height = max(BLOCK_ENTRIES // max(right.shape[0], 1), MIN_BLOCK_ROWS)
    norms = row_norms(right, squared=True)
    if not isinstance(right, np.ndarray):
        right = right.tocsc()  # its transpose is then CSR, which the product would convert it to
    for start in range(0, left.shape[0], height):
        rows = slice(start, start + height)
        yield rows, Pairs(left[rows], right, norms)


def stacked(upper: Matrix, lower: Matrix) -> Matrix:
    return (sparse.vstack if sparse.issparse(upper) else np.vstack)([upper, lower])


def gram_matrix(kernel: Kernel, left: Matrix, right: Matrix, out: Floats | None = None) -> Floats:
    """The kernel's values, of shape (rows of `left`, rows of `right`)."""
    out = np.empty((left.shape[0], right.shape[0])) if out is None else out
    for rows, pairs in blocks(left, right):
        out[rows] = kernel(pairs)
    return out
