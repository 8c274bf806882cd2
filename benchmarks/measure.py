"""Timing calls and whole commands, and printing the results as Markdown."""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

CHECKOUT = Path(__file__).parents[1]


def timed(call: Callable[[], Any], times: int = 1) -> tuple[float, Any]:
    """The median time in seconds, and the last result."""
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def timed_in_turns(*calls: Callable[[], Any]) -> list[float]:
    """Each one's median of three turns, so that a change in the machine's load meets all alike."""
    turns = [[timed(call)[0] for call in calls] for _ in range(3)]
    return [statistics.median(seconds) for seconds in zip(*turns, strict=True)]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak, of all its processes
    printed: str


def python_cost(arguments: Sequence[str], folder: Path, source: Path = CHECKOUT) -> Cost:
    """Of `python ARGUMENTS`, run in `folder` with the package from `source`."""
    variables = os.environ | {"PYTHONPATH": str(source)}
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, *arguments], cwd=folder, env=variables, stdout=printed, stderr=errors
        )
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):  # it goes on, or one of them has just ended
                peak = max(peak, _bytes_of(process))
                process.wait(timeout=0.5)
        seconds = time.perf_counter() - start

        printed.seek(0)
        errors.seek(0)
        if process.wait():
            raise SystemExit(f"failed: python {' '.join(arguments)}\n{errors.read()}")
        return Cost(seconds, peak / 1e9, printed.read())


def _bytes_of(process: psutil.Process) -> int:
    """Libraries that the processes share are counted once where the system can tell (Linux)."""
    usage = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
    return sum(getattr(entry, "pss", entry.rss) for entry in usage)


def whole_command(overrides: Sequence[str]) -> tuple[float, float]:
    """Seconds and peak gigabytes, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        cost = python_cost(["-m", "pipeline", *overrides], Path(folder))
    return cost.seconds, cost.gigabytes


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(":--", *["--:"] * (len(columns) - 1))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
