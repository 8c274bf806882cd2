"""A claim as the config states it, with a type for each measure."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from pipeline.config.types import Names, SettingsGroup

ENDS = ("min", "max")  # in `where`, the smallest and the largest value that was tried
Cell = bool | int | float | str | None


class Claim(SettingsGroup):
    """A statement, the quantity that bears on it, and the range in which the statement is true."""

    says: str
    measure: str
    models: Names
    table: str = "results"
    column: str = "test_score"
    where: dict[str, Any] = {}
    protocol: str | None = None  # the only one to judge it under
    value: Any = None
    above: float | None = None
    below: float | None = None


class Published(Claim):
    measure: Literal["published"]
    models: Annotated[Names, Field(min_length=1, max_length=1)]
    value: float
    above: None = None
    below: None = None


class Bounded(Claim):
    where: dict[str, Cell] = {}
    value: None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("say when it holds, with above, below or both")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("above must be less than below")
        return self


class Reading(Bounded):
    measure: Literal["reading"]
    models: Annotated[Names, Field(min_length=1, max_length=2)]


class Paired(Bounded):
    measure: Literal["difference", "ratio"]
    models: Annotated[Names, Field(min_length=2, max_length=2)]


class Range(Bounded):
    measure: Literal["range"]
    models: Annotated[Names, Field(min_length=1, max_length=1)]


class Likeness(Bounded):
    """It always reads the grid's CV scores."""

    measure: Literal["likeness"]
    models: Annotated[Names, Field(min_length=1, max_length=1)]
    table: Literal["results", "grid"] = "grid"
    column: Literal["test_score", "cv_mean"] = "cv_mean"
    where: Annotated[dict[str, Any], Field(min_length=1, max_length=1)]

    @field_validator("where")
    @classmethod
    def _lists_slices(cls, where: dict[str, Any]) -> dict[str, Any]:
        slices = TypeAdapter(Annotated[list[float], Field(min_length=2)])
        return {axis: slices.validate_python(values) for axis, values in where.items()}

    @model_validator(mode="after")
    def _reads_the_grid(self) -> Self:
        self.table = "grid"
        self.column = "cv_mean"
        return self


class ShareBest(Bounded):
    measure: Literal["share_best"]
    models: Annotated[Names, Field(min_length=2)]


AnyClaim = Annotated[
    Published | Reading | Paired | Range | Likeness | ShareBest, Field(discriminator="measure")
]
