"""The columns that identify a row or a model. A name only proposes a role; the values decide."""

import re
from dataclasses import dataclass, field

import pandas as pd

from pipeline.config.settings import Settings
from pipeline.data.formats import values
from pipeline.data.ids import names_an_id
from pipeline.data.table import RawTable, loose
from pipeline.errors import StudyError

MODEL_NAME = re.compile(
    r"(model|method|algorithm|classifier|learner|estimator|scheme|system|framework|wflow|config)"
    r"(name|id)?s?"
)
DATASET_NAME = re.compile(r"(data-?set|task|benchmark|problem)(name|id)?s?")
FOLD_NAME = re.compile(r"(k?fold|split|resample)(id)?s?")
REPEAT_NAME = re.compile(r"(repeat|repetition|rep|seed|randomstate|run|iteration)(id)?s?")
METRIC_NAME = re.compile(r"(metric|measure)(name|id)?")
NAME_QUALIFIER = re.compile(r".*\.|^key(?=.)")  # as in `params.model` and `Key_Fold`
POSITION_NAME = re.compile(r"row|line|column1|unnamed:0|index|rownames|inst#")
FOLD_LABEL = re.compile(r"(?i)\s*(fold|split|resample|repeat|bootstrap|slice)\W?\d+\s*")
SUMMARY_LABEL = re.compile(r"(?i)mean|average|avg\.?|median|std|sd|overall|total")
FRACTION = r"[-+]?\d*[.,]\d*[1-9]\d*(?:[eE][-+]?\d+)?\W?"
NUMBER = r"[-+.,\deE]*"
SAMPLE_SIZE = 5000
BY_POSITION = "position"  # a value of compare.key, if no column has this name


@dataclass(frozen=True)
class Roles:
    """The columns that say which model and which row a line is about."""

    model: str | None = None
    dataset: str | None = None
    folds: list[str] = field(default_factory=list)  # such as the repeat and the fold
    key: str | None = None

    @property
    def index(self) -> list[str]:
        """The columns that together identify a row."""
        return [name for name in (self.dataset, *self.folds, self.key) if name]


def sample_text(table: RawTable, column: str) -> pd.Series:
    return values.as_text(table.cells[column].iloc[:: len(table.cells) // SAMPLE_SIZE + 1], [])


def read_labels(table: RawTable, column: str) -> pd.Series:
    """Return the column as text. An empty cell is an error."""
    text = values.without_point_zero(values.as_text(table.cells[column], []))
    if (text == "").any():
        raise StudyError(f"{table.place} {(text == '').idxmax()} of {table.name} has no {column!r}")
    return text


def has_codes(table: RawTable, column: str) -> bool:
    """Test whether the column holds text or whole numbers, and so could identify something."""
    text = sample_text(table, column)
    return bool((text != "").any() and not text.str.fullmatch(FRACTION).any())


def has_text(table: RawTable, column: str) -> bool:
    text = values.as_text(sample_text(table, column), None)
    return bool(text.str.fullmatch(NUMBER).mean() < 0.5)


def is_named_like_id(column: str) -> bool:
    return names_an_id(column.strip("."))


def list_undeclared_columns(table: RawTable, settings: Settings) -> list[str]:
    """Return the columns that no setting gives a role."""
    options = settings.compare
    declared = [
        *(settings.data.target, settings.data.group, settings.data.time, *settings.data.drop),
        *(options.key, options.fold, options.dataset_column, options.model_column),
        *(*settings.by, *options.filter),
    ]
    taken = {loose(name) for name in declared if name}
    return [name for name in table.cells if loose(name) not in taken]


def strip_qualifier(column: str) -> str:
    """Return the part of a column's name that can propose a role, as `loose` spells it."""
    return NAME_QUALIFIER.sub("", loose(column))


def is_repeat_column(table: RawTable, column: str) -> bool:
    """Test whether the column's name, or a label such as Repeat1, is that of a repetition."""
    label_word = re.sub(r"[\W\d]", "", str(table.cells[column].iloc[0]))
    return any(REPEAT_NAME.fullmatch(strip_qualifier(name)) for name in (column, label_word))


def find_metric_column(table: RawTable) -> str | None:
    """Return the column that names each row's metric, if there is one."""
    names = (name for name in table.cells if METRIC_NAME.fullmatch(strip_qualifier(name)))
    return next((name for name in names if has_text(table, name)), None)


def find_named_columns(table: RawTable, pattern: re.Pattern[str], settings: Settings) -> list[str]:
    """Return the undeclared columns of codes whose name matches, as `params.model` does `model`."""
    models = [*settings.compare.models, settings.baseline, settings.compare.value_column]
    return [
        name
        for name in list_undeclared_columns(table, settings)
        if pattern.fullmatch(strip_qualifier(name))
        and name not in models
        and has_codes(table, name)
    ]


def find_fold_columns(table: RawTable, settings: Settings) -> list[str]:
    """Return the undeclared columns that are named like a fold, or have labels such as Fold01."""
    named = find_named_columns(table, FOLD_NAME, settings)
    return [
        name
        for name in list_undeclared_columns(table, settings)
        if name in named
        or all(FOLD_LABEL.fullmatch(str(cell)) for cell in table.cells[name].head())
    ]
