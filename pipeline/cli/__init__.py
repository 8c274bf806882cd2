"""The command, and what surrounds a run. Heavy imports come late, so that --help is quick."""

import signal
import sys

from pipeline.cli.commands import COMMANDS, run_command
from pipeline.cli.comparisons import run_comparison
from pipeline.cli.exits import errors_as_one_line
from pipeline.cli.studies import rerun_study, run_studies
from pipeline.report.printing import outliving_readers
from pipeline.work.garbage import reclaim_seldom
from pipeline.work.threads import limit_accelerate


def main() -> None:
    reclaim_seldom()
    limit_accelerate()
    arguments = sys.argv[1:]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with outliving_readers(), errors_as_one_line():
        if arguments[:1] == ["rerun"]:
            rerun_study(arguments[1:])
        elif arguments[:1] == ["compare"]:
            run_comparison(arguments[1:])
        elif arguments and arguments[0] in COMMANDS:
            run_command(arguments)
        else:
            run_studies(arguments)
