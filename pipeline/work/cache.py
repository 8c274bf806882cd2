"""Finished work on disk: a folder for each set of rows, and a file for each finished task."""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.files import write_whole


def store(folder: Path, results: dict[str, Any]) -> None:
    try:
        content = pickle.dumps(results)
    except (pickle.PicklingError, AttributeError, TypeError):
        return  # a model that holds a lambda, say, is fitted again next time
    write_whole(folder / f"{hashlib.sha256(content).hexdigest()}.pickle", content)


def load(folder: Path) -> dict[str, Any]:
    """All sound results. A file is named by its checksum, so a damaged one is never opened."""
    results = {}
    for path in sorted(folder.glob("*.pickle")):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() == path.stem:
            with suppress(AttributeError, ImportError):  # it holds a class that is gone
                results.update(pickle.loads(content))
    return results
