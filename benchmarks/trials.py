"""Running the real command on part of a table, and scoring on the rest by scikit-learn alone."""

import resource
import subprocess
import sys
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import get_scorer

from pipeline.config.settings import FileFormat
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.loading import load_study
from pipeline.runs.folder import StudyRun


def tables_named(arguments: list[str]) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """The name, the table and the target of each `table=FILE:TARGET`."""
    tables = [item.removeprefix("table=") for item in arguments if item.startswith("table=")]
    if not tables:
        raise SystemExit("name the tables: table=FILE:TARGET ...")
    for table in tables:
        file, _, target = table.rpartition(":")
        cells = read_table(Path(file), FileFormat(), Wanted([target])).cells
        frame = pd.read_csv(StringIO(cells.to_csv(index=False)))  # as pandas would type it
        yield Path(file).stem, frame.dropna(subset=target), target


def number_named(arguments: list[str], name: str, default: int) -> int:
    return int(dict(item.split("=", 1) for item in arguments).get(name, default))


def studied(table: pd.DataFrame, target: str, folder: Path, *more: str) -> tuple[StudyRun, float]:
    """The default study on one core, and the CPU seconds of its whole command."""
    table.to_csv(folder / "table.csv", index=False)
    typed = ["data.path=table.csv", f"data.target='{target}'", "output_dir=run", *more]
    command = [sys.executable, "-m", "pipeline", *typed, "n_jobs=1", "tracking.enabled=false"]
    before = _children_seconds()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ended.returncode:
        raise SystemExit(ended.stderr)
    return load_study(folder / "run"), _children_seconds() - before


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fresh_score(model: Any, table: pd.DataFrame, target: str, metric: str) -> float:
    return float(get_scorer(metric)(model, table.drop(columns=target), table[target]))
