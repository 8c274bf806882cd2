"""LAPACK's Cholesky factorisation for compiled code. Numba's own hides how far a failed one got."""

from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.extending import get_cython_function_address

from pipeline.svm.compiled import Floats, inner

# By name, since code that holds an address cannot be cached.
_SYMBOL = "kernel_study_dpotrf"
binding.add_symbol(_SYMBOL, get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf"))
_dpotrf: Any = numba.types.ExternalFunction(_SYMBOL, numba.void(*[numba.types.voidptr] * 5))
_LOWER = ord("L")  # to Fortran, which reads our rows as columns


@inner
def cholesky_in_place(matrix: Floats, size: int) -> int:
    """Factor the upper triangle of the leading `size` rows and columns. Return how many of those
    rows are positive definite, and so have been factored."""
    # SciPy's LAPACK takes integers of 32 or 64 bits. On a little-endian processor a 64-bit one
    # serves as either, so the cached code is right for both builds.
    order = np.full(1, size, np.int64)
    stride = np.full(1, matrix.shape[1], np.int64)
    failed_at = np.zeros(1, np.int64)
    half = np.full(1, _LOWER, np.uint8)

    _dpotrf(half.ctypes, order.ctypes, matrix.ctypes, stride.ctypes, failed_at.ctypes)
    return failed_at[0] - 1 if failed_at[0] else size
