"""What follows once a run's results are saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.errors import StudyError, one_line
from pipeline.runs.folder import AnyRun
from pipeline.shell import command_line

if TYPE_CHECKING:
    from pipeline.tracking.runs import Tracker


class LoggingError(StudyError):
    """Logging to MLflow failed. The directory of `run` is complete, with its report."""

    def __init__(self, message: str, run: AnyRun) -> None:
        super().__init__(message)
        self.run = run


def how_to_finish(folder: Path, tracker: "Tracker | None") -> str:
    """The same command would now be refused, or start another run."""
    commands = [command_line("kernel-study", "report", folder)]
    commands += [tracker.command_for(folder)] if tracker else []
    return f"The results are saved. To finish, run: {', then '.join(commands)}"


@contextmanager
def reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # whatever went wrong, the results are safe
        shown = command_line(folder)
        raise StudyError(
            f"the results are in {shown}, but their report failed ({one_line(error)}); "
            f"kernel-study report {shown} builds it"
        ) from error
