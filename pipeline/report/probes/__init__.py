"""The section of each shipped probe, in a file of the probe's name. A user's probe has its own."""

from importlib import import_module

from pipeline.errors import StudyError, blamed_on
from pipeline.probes import find_probe
from pipeline.report.content import Section
from pipeline.runs.folder import StudyRun


def probe_section(run: StudyRun, name: str) -> Section:
    try:
        probe = find_probe(name)
    except StudyError as error:  # the user's own module is somewhere else
        missing = f"Its numbers are in details/, but its code is missing: {error}."
        return Section(name, [[missing]], in_terminal=True, is_open=True)

    # A subclass of a shipped probe inherits that one's section.
    for kind in probe.__mro__:
        package, _, file = kind.__module__.rpartition(".")
        if "section" in vars(kind):
            with blamed_on(f"the probe {name}"):
                return vars(kind)["section"].__get__(None, probe)(run)
        if package == "pipeline.probes":
            return import_module(f"{__name__}.{file}").section(run)
    return Section(name, [])
