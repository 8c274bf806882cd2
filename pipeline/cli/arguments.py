"""Command-line parsing that the subcommands share."""

import argparse
import os
import re
from typing import NoReturn

from pipeline.errors import StudyError

SETTING = re.compile(r"[+~]*[\w.]+=|~[\w.]+$")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise StudyError(f"{message}; see {self.prog} --help")


def split_paths_and_settings(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Separate positional arguments, given in any order, into paths and key=value settings.

    An argument that names an existing file or directory, such as year=2024, is a path.
    """
    paths = []
    settings = []
    for argument in arguments:
        # Path.exists raises for a setting that is longer than a file name may be.
        if SETTING.match(argument) and not os.path.exists(argument):  # noqa: PTH110
            settings.append(argument)
        else:
            paths.append(argument)
    return paths, settings
