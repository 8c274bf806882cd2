"""How the solver's loops are compiled, and the array types they take."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.intp]
Matrix = Any  # rows of features: a 2-d float array or a SciPy CSR matrix

# Sums may be reordered so that they vectorise. Infinities keep their meaning: they mask rows.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    # A caller holds its own copy of each function it calls, with the sums reordered once more.
    # Left as a call, the process that compiles would run the original and later processes the
    # cached copy, so their results would differ in the last bits.
    "forceinline": True,
}


# Numba's cache notices changes to a function's own file only, and these call across files.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def compiled(function: Callable[..., Any]) -> Any:
    """For a function that Python calls."""
    function.__qualname__ += f"_{_VERSION}"  # the cache's files are named after it
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # there is nowhere to write the cache, so each process compiles anew
        return numba.njit(function, **_OPTIONS)


def is_cached(function: Any) -> bool:
    """Whether a `compiled` function is ready, or will never be kept for other processes."""
    folder = function.stats.cache_path
    pattern = f"*{function.py_func.__qualname__}*.nbi"
    return bool(function.signatures) or folder is None or any(Path(folder).glob(pattern))


def inner(function: Callable[..., Any], **options: Any) -> Any:
    """For one that only compiled code calls. Without a way in from Python, it compiles sooner."""
    options["no_cpython_wrapper"] = True
    return numba.njit(function, **_OPTIONS, **options)


def tight(function: Callable[..., Any]) -> Any:
    """For an inner one that makes no array, so that its slices need no counting of references."""
    return inner(function, _nrt=False)
