"""What a study notices and decides, as typed records. Only the report puts them into words.

The manifest stores each by its class's name and its fields, so those belong to the stored format.
"""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _as_stored(fact: Fact) -> dict[str, Any]:
    return {"fact": type(fact).__name__} | fact.model_dump()


def _from_stored(stored: Any) -> Fact:
    if isinstance(stored, Fact):
        return stored
    fields = dict(stored)
    return _kinds(Fact)[fields.pop("fact")].model_validate(fields)


def _kinds(base: type[Fact]) -> dict[str, type[Fact]]:
    kinds = {base.__name__: base}
    for kind in base.__subclasses__():
        kinds |= _kinds(kind)
    return kinds


# Annotate a field with these, and it keeps its fact's own class through the manifest.
STORED = PlainValidator(_from_stored), PlainSerializer(_as_stored)
AnyFact = Annotated[Fact, *STORED]
