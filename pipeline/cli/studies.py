"""The command that runs a study: its flags, its help, and the studies of a sweep."""

import argparse
import sys
from pathlib import Path

from omegaconf import OmegaConf

from pipeline.cli.arguments import Parser, split_paths_and_settings
from pipeline.cli.exits import check_gates
from pipeline.config.folders import Folders
from pipeline.config.overrides import in_hydras_words, key_of, sweep
from pipeline.errors import StudyError, setting_without_secrets
from pipeline.files import read_config
from pipeline.report.printing import printable
from pipeline.shell import command_line

GROUPS = ("claims", "data", "experiment", "models")
HELP = """\
kernel-study: is this model really better?

Run a study, with any key=value overrides:
  kernel-study experiment=article
  kernel-study data.path=loans.csv data.target=default
  kernel-study "models=[svm_gaussian,logistic]" split.repeats=3
  kernel-study --multirun split.seed=0,1,2

Other commands, each with its own --help:
  kernel-study compare FILE...       judge predictions or scores made elsewhere
  kernel-study predict FOLDER FILE   predict with a run's winner
  kernel-study report FOLDER         rebuild its tables, figures and report
  kernel-study rerun FOLDER          run it again from its saved config
  kernel-study log FOLDER            log it to MLflow
  kernel-study ui                    open the MLflow UI
  kernel-study pictures              draw the kernel pictures

Choices (group=name):
{choices}

Common keys:
  data.path  data.target  data.threshold  data.drop  data.group  data.sample  data.id
  data.time  data.test_path  data.keep  task
  split.seed  split.repeats  split.folds  split.test_size  split.protocols
  search.method  search.metric  search.budget  baseline  models.NAME.grid.AXIS
  +models  models.NAME.like  models.NAME.drop  miss_cost  by  margin  require
  output_dir  n_jobs  memory_gb  cluster  reuse  tracking.enabled  tracking.uri

--cfg job prints every key, and with --resolve each ${{...}} as its value.
--config-dir DIR adds a folder of configs."""
RERUN_HELP = """\
usage: kernel-study rerun FOLDER [key=value ...] [options]

Run a study again from its saved config, with any of the overrides and options
that kernel-study --help lists."""


def run_studies(arguments: list[str]) -> None:
    _run_with_options(_parser().parse_intermixed_args(arguments))


def rerun_study(arguments: list[str]) -> None:
    options = _parser().parse_intermixed_args(arguments)
    paths, _ = split_paths_and_settings(options.overrides)
    if paths:
        options.overrides.remove(paths[0])
        options.config_path = _absolute(paths[0])
        _run_with_options(options)
    elif options.help:
        print(RERUN_HELP)
    else:
        raise StudyError("rerun requires FOLDER, a run's directory; see kernel-study rerun --help")


def _run_with_options(options: argparse.Namespace) -> None:
    folders = _folders(options)
    if options.help:
        choices = (f"{group}: {', '.join(folders.choices(group))}" for group in GROUPS)
        print(printable(HELP.format(choices="\n".join(choices))))
        return

    jobs = [options.overrides]
    if options.multirun:
        with folders.hydra() as loader:
            jobs = sweep(options.overrides, loader)

    if options.cfg:
        for overrides in jobs:
            config = folders.composed(in_hydras_words(overrides, folders.saved))
            print(printable(OmegaConf.to_yaml(config, resolve=options.resolve)), end="")
    else:
        _run(jobs, folders, options.multirun)


def _parser() -> Parser:
    parser = Parser(prog="kernel-study", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job"])
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("--config-path", "-cp", type=_absolute)  # what `rerun` stands for
    parser.add_argument("--config-dir", "-cd", type=_absolute)
    return parser


def _absolute(folder: str) -> Path:
    return Path(folder).expanduser().absolute()


def _folders(options: argparse.Namespace) -> Folders:
    folders = Folders(saved=options.config_path, extra=options.config_dir)
    if folders.saved and not (folders.saved / "config.yaml").is_file():
        raise StudyError(f"{folders.saved} has no config.yaml; name a run's folder")
    if folders.saved and "compare" in read_config(folders.saved):
        raise StudyError(
            f"{folders.saved} is a comparison; its report has the command to repeat it"
        )
    if folders.extra and not folders.extra.is_dir():
        raise StudyError(f"--config-dir: there is no folder {folders.extra}")
    return folders


def _run(jobs: list[list[str]], folders: Folders, is_sweep: bool) -> None:
    from pipeline.config.compose import settings_for
    from pipeline.launch.head_start import early_count, early_processes

    # A mistake in the last job's settings shows before the first job runs.
    studies = [settings_for(overrides, folders=folders) for overrides in jobs]

    runs = []
    logging_errors = []
    with early_processes(studies[0]) as processes:
        from pipeline.launch.finishing import LoggingError
        from pipeline.launch.studies import launch
        from pipeline.report.terminal import Terminal

        for number, (overrides, settings) in enumerate(zip(jobs, studies, strict=True)):
            arguments = _on_its_own(overrides, folders) if is_sweep else sys.argv[1:]
            if is_sweep and settings.output_dir:
                settings.output_dir = str(Path(settings.output_dir) / str(number))

            processes.keep_running(early_count(settings))  # of those that the last study had
            command = command_line("kernel-study", *map(setting_without_secrets, arguments))
            try:
                runs.append(launch(settings, command, Terminal(), processes))
            except LoggingError as error:  # the remaining jobs of a sweep still run
                logging_errors.append(str(error))

    if logging_errors:
        raise StudyError("; ".join(logging_errors))
    check_gates(runs)


def _on_its_own(overrides: list[str], folders: Folders) -> list[str]:
    """The arguments that run one study of a sweep."""
    arguments = ["rerun", str(folders.saved)] if folders.saved else []
    arguments += ["--config-dir", str(folders.extra)] if folders.extra else []
    return arguments + [each for each in overrides if key_of(each) != "output_dir"]
