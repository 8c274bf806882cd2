"""Running a study or a suite."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from pipeline.config.settings import Settings
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, on_ctrl_c
from pipeline.files import cache_of, spelled_out
from pipeline.launch.autologging import without_autologging
from pipeline.launch.finishing import LoggingError, how_to_finish, reporting
from pipeline.launch.tracked import Tracked
from pipeline.loading import load_run
from pipeline.report.content import counted, in_words
from pipeline.report.drawing import Studio
from pipeline.report.outline import outlines_of, write_reports
from pipeline.report.terminal import Terminal
from pipeline.report.wording.findings import findings_table
from pipeline.report.wording.notes import word_note
from pipeline.runs.destination import claim_folder, staged
from pipeline.runs.folder import AnyRun
from pipeline.runs.saved_models import notes_on_unsaved
from pipeline.study.compiling import compile_solver, needs_compiling
from pipeline.study.planning import Study, plan_study
from pipeline.study.stages import Host, run_study
from pipeline.study.suite import plan_suite, run_suite
from pipeline.work.cluster import dask_workers
from pipeline.work.fingerprint import Fingerprints
from pipeline.work.processes import Processes
from pipeline.work.runner import Runner

AROUND_THE_FITS = 8  # seconds, for the report and MLflow
KNOWN_PACKAGES = {"pipeline", "sklearn", "numpy", "scipy", "builtins", "functools"}


@without_autologging()
def launch(
    settings: Settings,
    command: str,
    terminal: Terminal,
    processes: Processes,
    table: RawTable | None = None,
    in_process: bool = False,
) -> AnyRun:
    """With `in_process`, even the user's own code runs in this process, as a debugger needs."""
    folder = claim_folder(settings.output_dir, settings.name)
    work: Callable[[Path, Host], None]
    if settings.suite:
        suite = plan_suite(settings)
        terminal.say(*(f"{name} is left out: {reason}" for name, reason in suite.failed))
        terminal.say(*map(word_note, suite.notes))
        studies = list(suite.studies.values())
        work = partial(run_suite, suite, progress=terminal)
    else:
        if settings.data.path:
            terminal.say(f"Reading {spelled_out(Path(settings.data.path).name)}.")
        study = plan_study(settings, table)
        terminal.plan(study.data)
        studies = [study]
        work = partial(run_study, study)

    with ExitStack() as to_the_end:
        tracked = Tracked(settings.tracking, folder.name, to_the_end)
        working = _runner(settings, studies, processes, in_process)
        with terminal.working() as progress, working as runner:
            runner.progress = progress
            runner.chores.append(tracked.start)
            terminal.say(_about_to_run(studies, runner))
            with staged(folder) as stage:
                if needs_compiling(studies[0]):
                    terminal.say("Compiling the SVM solver, which takes some 20 seconds, once.")
                    compile_solver(studies[0], runner)
                work(stage, Host(runner, command, findings_table))
            to_the_end.enter_context(on_ctrl_c(how_to_finish(folder, tracked.tracker)))
            run = load_run(folder)
            with reporting(folder):
                outlines = outlines_of(run)
                terminal.say(*_what_was_reused(runner))
                terminal.results(run, outlines[run.folder])
                studio = Studio(runner.workers, cache_of("figures"), settings.reuse)
                log_results = partial(tracked.log_results, run, outlines)
                write_reports(run, outlines, studio, meanwhile=log_results)
        terminal.say(*notes_on_unsaved(run))
        try:
            tracked.log_report(run)
        except StudyError as error:
            raise LoggingError(str(error), run) from None
    terminal.location(folder, tracked.how_to_open, can_predict=not settings.suite)
    return run


def _about_to_run(studies: list[Study], runner: Runner) -> str:
    models = counted(len(studies[0].models), "model")
    splits = counted(sum(len(study.splits) for study in studies), "split")
    workers = len(runner.workers.slots)
    estimates = [study.seconds() for study in studies]
    line = f"Running {models} on {splits} with {counted(workers, 'worker')}."
    if None in estimates:
        return line
    seconds = sum(filter(None, estimates)) / workers + AROUND_THE_FITS
    time = (
        counted(round(seconds / 60), "minute")
        if seconds > 90
        else f"{round(seconds, -1):.0f} seconds"
    )
    return f"{line} That takes roughly {time}."


def _what_was_reused(runner: Runner) -> list[str]:
    shares = [
        f"{count:,} of {runner.asked[activity]:,} steps of {activity}"
        for activity, count in runner.reused.items()
        if count
    ]
    return [f"Reused {in_words(shares)}; reuse=false computes everything."] if shares else []


@contextmanager
def _runner(
    settings: Settings, studies: list[Study], processes: Processes, in_process: bool
) -> Iterator[Runner]:
    cache = cache_of("work")
    cache.mkdir(parents=True, exist_ok=True)  # a read-only folder fails here, before any work
    fingerprints = Fingerprints()
    count = min(study.workers for study in studies)
    # Describing these finds the user's modules.
    fingerprints.of([(m.estimator, m.path_scorer, m.settings.grid) for m in studies[0].models])
    fingerprints.of(studies[0].metric)
    fingerprints.of([type(probe) for probe in studies[0].probes.values()])
    # Code from elsewhere may crash its process, so it does not get this one.
    is_foreign = not fingerprints.packages <= KNOWN_PACKAGES
    with (
        dask_workers(settings.cluster, count, list(fingerprints.user_modules.values()))
        if settings.cluster
        else nullcontext(processes.workers(count, in_process or not is_foreign))
    ) as workers:
        yield Runner(workers, fingerprints, cache, settings.reuse)
