"""Further measurements that an experiment asks for. Each is one file."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from pipeline import parts
from pipeline.errors import StudyError, blamed_on
from pipeline.probes.context import Context, Frames
from pipeline.runs.tables import SCHEMAS, Schema


class Probe(BaseModel):
    """Subclass this to measure something more. Its fields are its options in the config.

    A class method `section(run)` adds to the report, from the saved tables alone. Sections with one
    title merge. Those of the shipped probes are in `report/probes/`.
    """

    model_config = ConfigDict(extra="forbid", strict=True)
    tables: ClassVar[tuple[Schema, ...]] = ()  # those that `measure` may give

    @abstractmethod
    def measure(self, context: Context) -> Frames:
        """Its tables by name, once the search is done. They take no part in any score."""


def find_probe(name: str) -> type[Probe]:
    return parts.find(name, Probe, "probe")


def find_probes(wanted: dict[str, dict[str, Any] | None]) -> dict[str, Probe]:
    """The probes that are turned on, by their shipped names or their `_target_`."""
    probes = {}
    for key, options in wanted.items():
        if options is None:
            continue
        options = dict(options)
        name = str(options.pop("_target_", key))
        if name in probes:
            raise StudyError(f"probes.{key}: the probe {name} is listed twice")

        try:
            probes[name] = find_probe(name)(**options)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            place = ".".join(map(str, [key, *error["loc"]]))
            raise StudyError(f"probes.{place}: {error['msg']}") from invalid
    return probes


def probe_schemas(probes: dict[str, Probe]) -> dict[str, Schema]:
    """The tables of these probes, and of the shipped ones, which claims may name while off."""
    kinds = [*parts.shipped(Probe).values(), *(type(probe) for probe in probes.values())]
    schemas: dict[str, Schema] = {}
    for kind in kinds:
        for table in kind.tables:
            first = schemas.setdefault(table.name, table)
            if table.name in SCHEMAS or first is not table:
                raise StudyError(f"the table {table.name} of {kind.__name__} needs another name")
    return schemas


def run_probes(probes: dict[str, Probe], context: Context) -> Frames:
    tables: Frames = {}
    for name, probe in probes.items():
        with blamed_on(f"the probe {name}"):
            made = {key: frame for key, frame in probe.measure(context).items() if len(frame)}
        if strays := set(made) - {table.name for table in probe.tables}:
            raise StudyError(f"the probe {name} must list {min(strays)} among its tables")
        tables |= made
    return tables
