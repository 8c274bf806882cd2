"""Keeping a study's many fits out of the caller's own MLflow runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext


@contextmanager
def without_autologging() -> Iterator[None]:
    """Pause the caller's autologging, which would start a run for every fit."""
    # Looked up, not imported: MLflow is slow to import, and only a caller who has can autolog.
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    with autologging.disable_autologging() if autologging else nullcontext():
        yield
