"""The commands other than running a study."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.cli.arguments import Parser, split_paths_and_settings
from pipeline.config.folders import use_working_directory
from pipeline.config.overrides import parsed
from pipeline.errors import StudyError, on_ctrl_c
from pipeline.files import cache_of, csv_bytes
from pipeline.report.printing import printable, warn

if TYPE_CHECKING:
    from pipeline.config.settings import FileFormat

COMMANDS = ("predict", "report", "log", "ui", "pictures")
MOST_DRAWING_WORKERS = 4  # more take longer to start than they save


def run_command(arguments: list[str]) -> None:
    parser = Parser(prog="kernel-study")
    commands = parser.add_subparsers(required=True)

    def add(name: str, about: str, on_run: bool = True) -> argparse.ArgumentParser:
        command = commands.add_parser(name, description=about)
        if on_run:
            command.add_argument("folder", type=Path, help="a run's folder")
        return command

    command = add(
        "predict", "Predict for each row of a new table with a run's winner.", on_run=False
    )
    command.usage = "%(prog)s FOLDER FILE [key=value ...] [options]"
    command.add_argument(
        "arguments",
        nargs="*",
        metavar="FOLDER FILE [key=value ...]",
        help="a run's directory, a table in any format that a study reads, and settings for "
        "reading it, such as data.decimal=,",
    )
    command.add_argument(
        "-o", "--output", type=Path, help="a new .csv or .xlsx file (default: print)"
    )
    for flag, about in (
        ("--keep", "copy this column beside the predictions"),
        ("--new-values", "accept this column, though training lacked most of its values"),
    ):
        command.add_argument(flag, action="append", default=[], metavar="COLUMN", help=about)
    command.add_argument("--threshold", type=float, help="flag rows from this probability up")
    command.add_argument("--model", help="another model of the run, as fitted on the first split")
    command.add_argument("--protocol", help="the model of this protocol's first split")
    command.set_defaults(action=predict)
    add("report", "Rebuild a run's tables, figures and report.").set_defaults(action=report)
    command = add("log", "Log a finished run to MLflow.")
    command.add_argument("--uri", help="the store (default: the run's own, as for a study)")
    command.set_defaults(action=log)
    command = add("ui", "Open the MLflow UI on loopback.", on_run=False)
    command.add_argument("--uri", help="another SQLite store")
    command.add_argument("--experiment", help="the one to link to")
    command.add_argument("--port", type=int, default=5000)
    command.set_defaults(action=ui)
    command = add("pictures", "Draw the pictures that explain the kernels.", on_run=False)
    command.add_argument("folder", type=Path, nargs="?", default=Path("outputs/pictures"))
    command.set_defaults(action=pictures)

    # argparse cannot intermix options and positional arguments in a parser with subparsers.
    command = commands.choices[arguments[0]]
    options = vars(command.parse_intermixed_args(arguments[1:]))
    use_working_directory()
    options.pop("action")(**options)


def predict(arguments: list[str], output: Path | None, **request: Any) -> None:
    paths, settings = split_paths_and_settings(arguments)
    if len(paths) != 2:
        raise StudyError(
            f"predict takes 2 paths, FOLDER and FILE, but got {len(paths)}: {paths}; "
            "see kernel-study predict --help"
        )
    run_directory, file = map(Path, paths)

    from pipeline.report.wording.predictions import remarks, score_line
    from pipeline.study.predicting import Request, predict_file, write_predictions

    if output and output.exists():
        raise StudyError(f"{output} exists and is never overwritten; name a new file")
    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise StudyError(f"{output} must end in .csv or .xlsx")
    answers = predict_file(run_directory, file, _file_format(settings), Request(**request))
    if output:
        write_predictions(answers.table, output)
        print(printable(f"Wrote {len(answers.table):,} predictions to {output}"))
    elif sys.stdout.isatty():
        print(printable(csv_bytes(answers.table).decode()), end="")
    else:  # a file or a program gets the labels exactly
        sys.stdout.buffer.write(csv_bytes(answers.table))
        sys.stdout.flush()
    for note in remarks(answers):
        warn(note)
    if answers.scored:
        say = print if output else warn
        say(printable(score_line(answers.scored)))


def _file_format(overrides: list[str]) -> "FileFormat":
    from pydantic import ValidationError

    from pipeline.config.settings import FileFormat

    typed = dict(parsed(f"data.{override.removeprefix('data.')}") for override in overrides)
    try:
        return FileFormat.model_validate({k.removeprefix("data."): v for k, v in typed.items()})
    except ValidationError as error:
        keys = ", ".join(f"data.{key}" for key in FileFormat.model_fields)
        raise StudyError(
            f"bad setting data.{error.errors()[0]['loc'][0]}; predict takes {keys}"
        ) from error


def report(folder: Path) -> None:
    from loky import cpu_count

    from pipeline.work.processes import local_workers

    with local_workers(
        min(cpu_count(), MOST_DRAWING_WORKERS), ["pipeline.report.plots"]
    ) as workers:
        # Imported only now, while the workers import too.
        from pipeline.loading import load_run
        from pipeline.report.drawing import Studio
        from pipeline.report.outline import outlines_of, write_reports
        from pipeline.report.terminal import Terminal

        run = load_run(folder)
        terminal = Terminal()
        cache = cache_of("figures")
        studio = Studio(workers, cache if os.access(cache, os.W_OK) else None)
        outlines = outlines_of(run)
        terminal.results(run, outlines[run.folder])
        write_reports(run, outlines, studio)
    terminal.location(run.folder, None)


def log(folder: Path, uri: str | None) -> None:
    from pipeline.config.compose import with_its_secret
    from pipeline.config.settings import TrackingSettings
    from pipeline.loading import load_run
    from pipeline.report.outline import outlines_of
    from pipeline.tracking.runs import Tracker

    run = load_run(folder)
    saved = run.config.get("tracking", {})
    uri = uri or (saved.get("uri") and with_its_secret(saved["uri"], "--uri"))
    tracker = Tracker(TrackingSettings(enabled=True, uri=uri, experiment=saved.get("experiment")))
    if tracker.is_logged(run):
        print(printable(f"It is logged already. MLflow: {tracker.how_to_open}"))
        return
    with (
        on_ctrl_c("The same command logs it from the start."),
        tracker.started(run.folder.name) as run_id,
    ):
        for note in tracker.log(run, run_id, outlines_of(run)):
            warn(note)
    print(printable(f"Logged. MLflow: {tracker.how_to_open}"))


def ui(uri: str | None, port: int, experiment: str | None) -> None:
    from pipeline.tracking.store import Store
    from pipeline.tracking.ui import serving

    with suppress(KeyboardInterrupt), serving(Store.at(uri), port, experiment) as (link, server):
        print(f"Each study's models, its winner first (Ctrl-C stops the UI):\n{link}", flush=True)
        print("To keep its columns after Back or a reload, click Override saved view.", flush=True)
        if server.wait():
            raise StudyError("MLflow's server has ended")


def pictures(folder: Path) -> None:
    from pipeline.report.article.pictures import kernel_pictures
    from pipeline.report.drawing import Studio
    from pipeline.work.processes import local_workers

    with local_workers(1) as workers:
        figures = kernel_pictures()
        Studio(workers).write({folder: figures})
    for figure in figures:
        print(printable(str(folder / f"{figure.name}.png")))
