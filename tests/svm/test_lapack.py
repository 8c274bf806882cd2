import ctypes

import numba
import numpy as np
import pytest
from llvmlite import binding

from pipeline.svm import lapack


@pytest.mark.parametrize("integer", [ctypes.c_int32, ctypes.c_int64])
def test_lapack_may_take_integers_of_either_width(integer):
    seen = []
    pointer = ctypes.POINTER(integer)

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, pointer, ctypes.c_void_p, pointer, pointer)
    def fails_at_the_third_row(half, size, matrix, stride, failed_at):
        seen.extend([size[0], stride[0]])
        failed_at[0] = 3

    real = binding.address_of_symbol(lapack._SYMBOL)
    binding.add_symbol(lapack._SYMBOL, ctypes.cast(fails_at_the_third_row, ctypes.c_void_p).value)
    try:
        cholesky = numba.njit(lapack.cholesky_in_place.py_func)
        assert cholesky(np.eye(7), 5) == 2
    finally:
        binding.add_symbol(lapack._SYMBOL, real)

    assert seen == [5, 7]
