"""Ending the command with one line and the right status."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from pipeline.config.folders import config_errors
from pipeline.errors import StudyError, one_line
from pipeline.report.printing import warn

if TYPE_CHECKING:
    from pipeline.runs.folder import AnyRun

NOT_SHOWN = 3  # the status if the evidence does not show what `require` asks for


def check_gates(runs: list["AnyRun"]) -> None:
    from pipeline.report.wording.gate import gate_lines

    for run in runs:
        if run.info.gate and not run.info.gate.is_met:
            _leave(gate_lines(run)[0], NOT_SHOWN)


@contextmanager
def errors_as_one_line() -> Iterator[None]:
    try:
        with config_errors():
            yield
    except (StudyError, OSError) as error:
        _leave(f"error: {one_line(error)}", 1)
    except MemoryError:
        _leave("error: out of memory; set n_jobs=1, or take fewer rows with data.sample", 1)
    except KeyboardInterrupt as stop:
        _leave(f"\nStopped. {str(stop) or 'The same command goes on from the finished work.'}", 130)


def _leave(message: str, status: int) -> NoReturn:
    warn(message)
    if any(thread.name == "slot" for thread in threading.enumerate()):
        sys.stdout.flush()
        os._exit(status)  # a fit is still running, and could crash an orderly shutdown
    sys.exit(status)
