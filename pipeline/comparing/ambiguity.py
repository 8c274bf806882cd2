"""The error for input with several readings, which lists the exact settings for each."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from pipeline.config.overrides import format_override
from pipeline.config.settings import Settings
from pipeline.errors import StudyError
from pipeline.shell import command_line

MAX_LISTED_READINGS = 12
MAX_CPU_SECONDS = 10
Reading = dict[str, Any]  # each setting's value, by its dotted key
Result = TypeVar("Result")


class AmbiguityError(StudyError):
    """The input does not determine a role or a meaning, and each of `readings` would."""

    def __init__(self, problem: str, readings: list[Reading]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.readings = readings


def read_unambiguously(read: Callable[[Settings], Result], settings: Settings) -> Result:
    """Return `read(settings)`, or raise one `StudyError` that lists every complete reading.

    Readings are tried for up to MAX_CPU_SECONDS. One that fails is not listed, and one that is
    ambiguous in a further way is extended by the settings that resolve that too.
    """
    deadline = time.process_time() + MAX_CPU_SECONDS
    try:
        return read(settings)
    except AmbiguityError as error:
        problem = error.problem
        pending = list(error.readings)

    complete: list[Reading] = []
    failures = []
    while pending and len(complete) < MAX_LISTED_READINGS and time.process_time() < deadline:
        reading = pending.pop(0)
        try:
            read(_apply_reading(settings, reading))
            complete.append(reading)
        except AmbiguityError as error:
            pending[:0] = [reading | more for more in error.readings if _extends(more, reading)]
        except StudyError as error:
            failures.append(f"; with {_format_reading(reading)}, {error}")

    readings = [*complete, *pending]
    if not readings:
        raise StudyError(problem + "".join(failures[:1]))
    listed = "; or ".join(map(_format_reading, readings[:MAX_LISTED_READINGS]))
    more = " (there are further readings)" if len(readings) > MAX_LISTED_READINGS else ""
    raise StudyError(f"{problem}; set {listed}{more}")


def _extends(more: Reading, reading: Reading) -> bool:
    """Test whether `more` adds a setting, or an item to a list such as `data.drop`."""
    return any(
        key not in reading or (isinstance(value, list) and set(value) > set(reading[key]))
        for key, value in more.items()
    )


def _apply_reading(settings: Settings, reading: Reading) -> Settings:
    settings = settings.model_copy(deep=True)
    for key, value in reading.items():
        group, _, name = key.rpartition(".")
        setattr(getattr(settings, group) if group else settings, name, value)
    return settings


def _format_reading(reading: Reading) -> str:
    keys = (key.replace("compare.models", "models") for key in reading)
    return command_line(*map(format_override, keys, reading.values()))
