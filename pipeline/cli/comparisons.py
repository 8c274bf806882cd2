"""The command that compares what was predicted or scored elsewhere."""

import sys

from pipeline.cli.arguments import split_paths_and_settings
from pipeline.cli.exits import check_gates
from pipeline.errors import StudyError, setting_without_secrets
from pipeline.files import path_of
from pipeline.shell import command_line

HELP = """\
usage: kernel-study compare FILE... [key=value ...]

Judge predictions, a table of scores, or run folders. Nothing is fitted.
  kernel-study compare scored.csv data.target=churn baseline=old require=better
  kernel-study compare old.csv new.csv data.target=churn compare.key=customer
  kernel-study compare results.csv compare.rows=datasets compare.better=higher
  kernel-study compare FOLDER FOLDER

Keys:
  data.target  data.positive  data.group  data.time  data.drop  data.name  task  models  by
  compare.key  compare.fold  compare.model_column  compare.value_column  compare.dataset_column
  compare.filter  compare.truth_path  compare.lower_is_positive  compare.thresholds
  compare.missing  compare.rows  compare.better  compare.test_share
  search.metric  baseline  margin  require  +claims.NAME  split.seed  name  output_dir  tracking.*
  data.separator  data.decimal  data.encoding  data.header  data.sheet  data.missing  data.day_first
  data.dates

The status is 3 if the evidence does not show what require asks for."""


def run_comparison(arguments: list[str]) -> None:
    if {"--help", "-h"} & set(arguments):
        print(HELP)
        return
    path_arguments, overrides = split_paths_and_settings(arguments)
    paths = list(map(path_of, path_arguments))
    if not paths:
        raise StudyError(
            "name the files or run folders to compare; see kernel-study compare --help"
        )

    from pipeline.config.comparing import comparison_settings

    settings = comparison_settings(overrides)

    from pipeline.launch.comparisons import launch_comparison
    from pipeline.report.terminal import Terminal

    command = command_line("kernel-study", *map(setting_without_secrets, sys.argv[1:]))
    check_gates([launch_comparison(paths, settings, command, Terminal())])
