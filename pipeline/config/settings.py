"""The config as typed, checked values. Defaults and their meanings are in conf/config.yaml."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from pipeline.config.claims import AnyClaim
from pipeline.config.types import (
    Axis,
    FeatureStyle,
    FileName,
    Names,
    Requirement,
    SettingsGroup,
    Task,
    is_number,
)
from pipeline.errors import StudyError
from pipeline.files import spelled_out

DATE_FORMATS = ("ymd", "dmy", "mdy", "serial")


class FileFormat(SettingsGroup):
    """How a file is laid out. None means that it is worked out from the file."""

    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: Literal[False] | PositiveInt | None = None
    sheet: str | None = None
    day_first: bool | None = None
    missing: Names | None = None
    dates: Names | None = None  # each is COLUMN:FORMAT

    @field_validator("dates")
    @classmethod
    def _check_date_formats(cls, entries: list[str] | None) -> list[str] | None:
        for entry in entries or []:
            name, _, date_format = entry.rpartition(":")
            if not name or date_format not in DATE_FORMATS:
                formats = ", ".join(DATE_FORMATS)
                raise ValueError(f"each entry must be COLUMN:FORMAT, with one of {formats}")
        return entries


class DataSettings(FileFormat):
    model_config = ConfigDict(validate_assignment=True)

    source: Literal["shipped", "sklearn", "uci", "file", "frame"]
    name: str | None
    credit: str | None
    files: dict[str, str]
    loader: str | None
    path: Annotated[str, AfterValidator(spelled_out)] | None  # so that any file can hold it
    id: PositiveInt | None
    color: str | None
    refresh: bool
    timeout: PositiveFloat
    api_url: str | None
    target: str | None
    threshold: float | None
    positive: str | None
    min_class_rows: NonNegativeInt
    sample: PositiveInt | None
    group: str | None
    time: str | None = None
    test_path: str | None = None
    checks: bool = True
    drop: Names
    keep: Names = []
    numbers: Names
    categories: Names
    text: Names


class Cost(SettingsGroup):
    """Roughly the seconds that one path takes on one core: so many for each of these."""

    fit: float = 0.0
    column: float = 0.0
    cell: float = 0.0
    entry: float = 0.0  # a cell that differs from its column's commonest value
    pair: float = 0.0  # of rows
    for_each: str | None = None  # a parameter that multiplies it, such as the number of trees
    for_each_class: bool = False  # with more than two


class ModelSettings(SettingsGroup):
    estimator: dict[str, Any]
    given: Any = Field(None, exclude=True)  # an estimator object, of which `estimator` is a record
    regressor: str | None = None  # its `_target_` for regression
    label: str | None = None
    features: FeatureStyle = "scaled"
    drop: Names = []
    grid: dict[str, Axis] = {}
    default_grid: dict[str, Axis] = Field({}, exclude=True)  # as its file has it
    quick_grid: dict[str, Axis] = {}
    max_rows: PositiveInt | None = None
    cost: Cost | None = None
    larger_is_simpler: Names = []
    # Random search samples these between the ends of their `grid` values. None, as in formats up
    # to 4, stands for every list of positive real numbers.
    log_uniform: Names | None = []
    breakdown: str | None = None
    path: str | None = None
    simple: bool = False
    target_range: Literal["positive", "non_negative"] | None = None

    @model_validator(mode="after")
    def _check_log_uniform(self) -> Self:
        for parameter in self.log_uniform or []:
            values = self.grid.get(parameter, [None])
            if not all(is_number(value) and value > 0 for value in values):
                raise ValueError(
                    f"log_uniform lists {parameter!r}, so grid.{parameter} must list positive "
                    "numbers; change either"
                )
        return self


class SplitSettings(SettingsGroup):
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    repeats: Annotated[int, Field(ge=1, le=1000)] | None
    folds: Annotated[int, Field(ge=2)]
    share_folds: bool = False
    test_size: Annotated[float, Field(gt=0, lt=1)]
    protocols: Annotated[Names, BeforeValidator(lambda names: names or [])]  # none: to be chosen
    default_protocols: Names = Field([], exclude=True)  # these yield to a time or a test file

    @property
    def folds_are_test_sets(self) -> bool:
        """Where the test set rotates. Two splits then share each fit."""
        return self.share_folds and math.isclose((self.folds + 1) * self.test_size, 1)

    @field_validator("protocols")
    @classmethod
    def _each_once(cls, protocols: list[str]) -> list[str]:
        return list(dict.fromkeys(protocols))


class SearchSettings(SettingsGroup):
    method: Literal["grid", "random"]
    budget: PositiveInt
    metric: Annotated[str, BeforeValidator(lambda name: name or "")]  # empty: to be chosen
    scorer: Any = Field(None, exclude=True)  # one that came as an object


class Article(SettingsGroup):
    """Which models fill the article's tables and figures."""

    kernels: Names
    searched: str
    panel: list[float]


class SuiteSettings(SettingsGroup):
    sets: Annotated[list[DataSettings], Field(min_length=1)]


def _parse_pairs(value: Any) -> Any:
    """Convert the items `name:value`, as the command line passes them, to a mapping."""
    if not isinstance(value, list | str):
        return value or {}
    items = [item.partition(":") for item in ([value] if isinstance(value, str) else value)]
    if not all(colon for _, colon, _ in items):
        raise ValueError("write each item as name:value, such as {filter:strict}")
    return {name.strip(" '\""): text.strip(" '\"") for name, _, text in items}


class CompareSettings(SettingsGroup):
    key: str | None = None
    fold: str | None = None
    model_column: str | None = None
    value_column: str | None = None
    dataset_column: str | None = None
    truth_path: str | None = None
    filter: Annotated[dict[str, str], BeforeValidator(_parse_pairs)] = {}
    lower_is_positive: Names | None = None  # an empty list declares that no score is reversed
    thresholds: Annotated[dict[str, float], BeforeValidator(_parse_pairs)] = {}
    missing: Literal["worst", "drop"] | None = None
    rows: Literal["cases", "folds", "datasets"] | None = None
    better: Literal["higher", "lower"] | None = None
    test_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    models: Names = []  # users type `models`


class TrackingSettings(SettingsGroup):
    enabled: bool
    uri: str | None
    experiment: str | None


class Settings(SettingsGroup):
    name: FileName
    task: Task | None
    data: DataSettings
    models: Annotated[dict[FileName, ModelSettings], Field(min_length=1)]
    split: SplitSettings
    search: SearchSettings
    for_either_task: bool = False
    scale_down: bool = False
    baseline: str | None = None
    require: Requirement | None = None
    compare: CompareSettings = Field(CompareSettings(), exclude=True)
    miss_cost: PositiveFloat | None = None
    by: Names = []
    margin: PositiveFloat | None
    probes: dict[str, dict[str, Any] | None]
    claims: dict[str, AnyClaim | None] = {}
    published: dict[str, Any] | None
    article: Article | None
    show_times: bool
    suite: SuiteSettings | None
    tracking: TrackingSettings
    output_dir: str | None
    n_jobs: PositiveInt | Literal[-1] | None
    memory_gb: PositiveFloat | None
    cluster: str | None
    reuse: bool
    default_models: list[str] = Field([], exclude=True)  # the experiment's own list

    @property
    def data_sets(self) -> list[DataSettings]:
        return [self.data, *(self.suite.sets if self.suite else [])]


def checked(config: dict[str, Any]) -> Settings:
    """Settings from a resolved config, or a StudyError that names the first bad key."""
    try:
        return Settings.model_validate(config)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    keys = [str(key) for key in error["loc"] if str(key).replace("_", "").isalnum()]
    where = ".".join(keys)
    if error["type"] == "too_short" and not error["input"]:
        raise StudyError(f"{where} is empty; give it at least one value")
    if error["type"] == "extra_forbidden":
        raise StudyError(f"unknown key {where}")
    if error["type"] == "missing" and keys[0] == "models" and keys[-1] == "estimator":
        raise StudyError(
            f"{keys[1]!r} is not among this study's models, or has no estimator; "
            f"models.{keys[1]}.like=NAME would make it a copy of another"
        )
    got = "" if isinstance(error["input"], dict) else f", not {error['input']!r}"
    raise StudyError(f"{where}: {error['msg'][0].lower()}{error['msg'][1:]}{got}")
