"""Running a comparison. Its answer is printed before anything slow is imported."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.comparing.stages import read_sheet, run_comparison
from pipeline.config.settings import Settings, TrackingSettings
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, on_ctrl_c
from pipeline.launch.finishing import LoggingError, how_to_finish, reporting
from pipeline.loading import load_run
from pipeline.report.printing import warn
from pipeline.report.sections.compared import first_screen
from pipeline.report.sections.compared_input import describe_roles
from pipeline.report.terminal import Terminal
from pipeline.runs.destination import claim_folder, staged
from pipeline.runs.folder import ComparisonRun
from pipeline.shell import command_line

if TYPE_CHECKING:
    from pipeline.report.outline import Outlines


def launch_comparison(
    given: Sequence[Path] | RawTable, settings: Settings, command: str, terminal: Terminal
) -> ComparisonRun:
    folder = claim_folder(settings.output_dir, settings.name)
    sheet = read_sheet(given, settings)
    terminal.say(*describe_roles(sheet.compared, sheet.metric))
    with staged(folder) as stage:
        run_comparison(sheet, settings, stage, command)

    run = load_run(folder)
    assert isinstance(run, ComparisonRun)
    with on_ctrl_c(how_to_finish(folder, None)), reporting(folder):
        terminal.results(run, first_screen(run))
        from pipeline.report.drawing import Studio
        from pipeline.report.outline import outlines_of, write_reports
        from pipeline.work.processes import local_workers

        outlines = outlines_of(run)
        with local_workers(1) as workers:
            write_reports(run, outlines, Studio(workers))

    link = _log_comparison(run, outlines, settings.tracking) if settings.tracking.enabled else None
    terminal.location(folder, link)
    return run


def _log_comparison(run: ComparisonRun, outlines: "Outlines", settings: TrackingSettings) -> str:
    """Log `run` to MLflow, and return the command or link that opens it there."""
    from pipeline.tracking.runs import Tracker

    with ExitStack() as stack:
        try:
            tracker = Tracker(settings)
            run_id = stack.enter_context(tracker.started(run.folder.name))
        except StudyError as error:
            message = f"the results are in {command_line(run.folder)}, but are not logged: {error}"
            raise LoggingError(message, run) from None

        try:
            with on_ctrl_c(how_to_finish(run.folder, tracker)):
                notes = tracker.log(run, run_id, outlines)
        except StudyError as error:
            raise LoggingError(str(error), run) from None

    for note in notes:
        warn(note)
    return tracker.how_to_open
