"""The small types that the settings are made of."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Names = Annotated[list[str], BeforeValidator(_as_list)]
Axis = Annotated[list[Any], BeforeValidator(_as_list), Field(min_length=1)]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
FeatureStyle = Literal["scaled", "binary", "counts", "trees", "raw"]
Design = Literal["stratified", "forward", "given", "own"]  # how a protocol picks its test rows
GRAM = "gram"  # the axis of a grid that lists kernel matrices


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


class SettingsGroup(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def cell(value: object) -> str:
    """A hyperparameter as text, which keeps 2 from becoming 2.0 beside other models' gaps."""
    return "none" if value is None else " ".join(str(getattr(value, "__name__", value)).split())


Requirement = Literal["better", "not_worse", "claims"]
