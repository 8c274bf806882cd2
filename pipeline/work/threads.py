"""The variables that keep numeric libraries to one thread. Each is read as its library loads."""

import os

ACCELERATE = {"VECLIB_MAXIMUM_THREADS": "1"}  # macOS
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
ONE_THREAD |= ACCELERATE


def limit_accelerate() -> None:
    """Call this before NumPy is imported. threadpoolctl limits the others later, but not this."""
    os.environ.update(ACCELERATE)
