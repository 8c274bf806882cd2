import os
import subprocess
import sys


def test_kernels_work_with_nowhere_to_write_numbas_cache():
    # This locator only serves code in zip files, so Numba finds no place, as on a read-only disk.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    code = "from numpy import *; from pipeline.svm import *; print(Sin()(Pairs(eye(2), eye(2))))"
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"0.70710678" in done.stdout, done.stderr  # sin(π / 4)
