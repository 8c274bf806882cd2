"""Which of a table's columns could hold which model's predictions."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pipeline.comparing.roles import POSITION_NAME, SAMPLE_SIZE, is_named_like_id
from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.describing import describe_columns
from pipeline.data.features import Floats
from pipeline.data.formats import values
from pipeline.data.ids import are_whole, reason_to_leave_out
from pipeline.data.table import RawTable, loose
from pipeline.data.target import as_classes
from pipeline.facts.compared import Holds

MIN_CLASS_SHARE = 0.5  # of the cells in a column of labels
SUM_TOLERANCE = 0.02
SCORE_WORDS = "probability|probabilities|proba?|scores?|confidence|p"
LABEL_WORDS = "predicted|predictions?|preds?|labels?|class|yhat|response"
SCORE_WORD = re.compile(rf"(?i)(?<![^\W_])({SCORE_WORDS})(?![^\W_])")
OUTPUT_WORD = re.compile(rf"(?i)(?<![^\W_])({SCORE_WORDS}|{LABEL_WORDS})(?![^\W_])")
DATE = r"\d[-/.]\d+[-/.]\d"
INTERVAL_BOUNDS = ("predictedlow", "predictedhigh")  # as `predict` writes them


@dataclass(eq=False)
class Cells:
    """A block's columns, each parsed only when it is needed."""

    table: RawTable
    names: list[str]  # that may hold a model
    layout: FileFormat
    block_name: str = ""
    parsed_names: list[str] | None = None  # if only some of `names` need to be parsed
    _numbers: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def sample(self) -> RawTable:
        step = len(self.table.cells) // SAMPLE_SIZE + 1
        return replace(self.table, cells=self.table.cells[self.names].iloc[::step])

    @cached_property
    def columns(self) -> dict[str, Column]:
        # Dates are no predictions, so none is refused here for an ambiguous spelling.
        first_cells = self.sample.cells.head(20).astype("str")
        names = self.names if self.parsed_names is None else self.parsed_names
        names = [name for name in names if not first_cells[name].str.contains(DATE).any()]
        described = describe_columns(self.sample, names, self.layout, {})
        # A dummy model's one probability would pass for a category.
        for name, column in described.items():
            as_number = replace(column, kind="number")
            if column.kind == "category" and not as_number.parse(self.sample.cells[name])[1].any():
                described[name] = as_number
        return described

    @cached_property
    def some_numbers(self) -> pd.DataFrame:
        """The sample of each column of numbers or booleans."""
        parsed = {
            name: column.parse(self.sample.cells[name])[0] / _get_divisor(column)
            for name, column in self.columns.items()
            if column.kind in ("number", "boolean")
        }
        return pd.DataFrame(parsed, self.sample.cells.index).dropna(axis=1, how="all")

    def read_numbers(self, name: str) -> Floats:
        """Return the whole column, with NaN for a missing cell."""
        if name not in self._numbers:
            column = self.columns[name]
            numbers = column.read(self.table.cells[name], self.table.place)
            self._numbers[name] = numbers.to_numpy() / _get_divisor(column)
        return self._numbers[name]

    def read_labels(self, name: str, classes: list[str]) -> np.ndarray:
        """Return each row's class, or -1 for a missing label or one that is no class."""
        return _encode_labels(self.table.cells[name], classes, self.layout)

    def holds_labels(self, name: str, classes: list[str]) -> bool:
        if name in self.some_numbers and not are_whole(self.some_numbers[name]):
            return False
        codes = _encode_labels(self.sample.cells[name], classes, self.layout)
        # One odd number beside two classes is an abstention. Else it is another code, or a score.
        if name in self.some_numbers and len(classes) == 2:
            numbers = self.some_numbers[name]
            if (numbers.notna() & (codes < 0)).any() and numbers.nunique() != len(classes) + 1:
                return False
        is_present = self.sample.cells.index >= 0
        return bool((codes >= 0).sum() >= MIN_CLASS_SHARE * is_present.sum())

    def is_an_id(self, name: str) -> bool:
        """Test whether a column numbers the rows. Fractions never do, whatever their name."""
        if loose(name) in INTERVAL_BOUNDS:
            return True
        if name not in self.some_numbers:
            return is_named_like_id(name)
        numbers = self.some_numbers[name]
        if not are_whole(numbers):
            return False
        if is_named_like_id(name) or POSITION_NAME.fullmatch(loose(name)):
            return bool(numbers.nunique() > 2)
        return reason_to_leave_out(self.columns[name], numbers) == "numbers_rows"

    def is_unreadable(self, name: str) -> bool:
        """Test whether a column could be a model's failed output: empty, constant or wrapped."""
        text = values.as_text(self.sample.cells[name], self.layout.missing)
        is_wrapped = text.str.fullmatch(r"\D*\d*\.\d+(\D+\d*\.\d+)*\D*").mean() > MIN_CLASS_SHARE
        return name not in self.some_numbers and bool(text.nunique() <= 1 or is_wrapped)


def _get_divisor(column: Column) -> int:
    return 100 if column.unit == "%" else 1


def _encode_labels(cells: pd.Series, classes: list[str], layout: FileFormat) -> np.ndarray:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    labels = as_classes(pd.Series(distinct), classes, layout.missing).reindex(range(len(distinct)))
    # Weka quotes a class with spaces in the actual column, and not in the predicted one.
    unquoted = {label.replace("'", ""): label for label in classes}
    labels = labels.map(lambda label: label if label in classes else unquoted.get(label))
    return pd.Index(classes).get_indexer(labels)[codes]


@dataclass(eq=False)
class ModelColumns:
    """One model's columns in one block."""

    cells: Cells
    name: str  # empty if the columns are only named for what they hold, as `predicted` is
    labels: str | None = None
    numbers: list[str] = field(default_factory=list)  # one, or one for each class

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.labels]), *self.numbers]

    @property
    def sample(self) -> pd.DataFrame:
        return self.cells.some_numbers[self.numbers]

    def is_called(self, name: str) -> bool:
        return loose(name) in map(loose, [self.name, *self.columns])

    def describe_values(self, has_classes: bool) -> list[Holds]:
        """Return what the columns hold."""
        holds: list[Holds] = ["labels"] if self.labels else []
        if not (self.numbers and has_classes):
            return holds or ["numbers"]
        numbers = self.sample.stack().dropna()
        is_binary = numbers.isin([0, 1]).all() or numbers.isin([-1, 1]).all()
        is_score = self.labels or len(self.numbers) > 1 or SCORE_WORD.search(self.numbers[0])
        if is_binary and not is_score:
            return ["labels"]
        return [*holds, "probabilities" if numbers.between(0, 1).all() else "scores"]

    def mask_missing(self, column: str, classes: list[str]) -> np.ndarray:
        if column != self.labels:
            return np.isnan(self.cells.read_numbers(column))
        codes, distinct = pd.factorize(self.cells.table.cells[column], use_na_sentinel=False)
        labels = as_classes(pd.Series(distinct), classes, self.cells.layout.missing)
        return ~np.isin(codes, labels.index)


def list_prediction_columns(cells: Cells, classes: list[str]) -> list[ModelColumns]:
    """Return all that could be a model's, in the table's order. Without `classes`, numbers."""
    candidates = _find_class_columns(cells, classes)
    taken = {name for candidate in candidates for name in candidate.numbers}
    for name in (name for name in cells.names if name not in taken):
        is_number = name in cells.some_numbers and len(classes) <= 2
        is_score = (
            is_number and bool(SCORE_WORD.search(name)) and cells.some_numbers[name].max() <= 1
        )
        is_position = POSITION_NAME.fullmatch(loose(name)) and cells.is_an_id(name)
        if classes and not (is_score or is_position) and cells.holds_labels(name, classes):
            candidates.append(ModelColumns(cells, name, labels=name))
        elif is_number:
            candidates.append(ModelColumns(cells, name, numbers=[name]))

    by_stem: dict[str, list[ModelColumns]] = {}
    for candidate in candidates:
        by_stem.setdefault(OUTPUT_WORD.sub("", candidate.name).strip(" ._-:"), []).append(candidate)
    models = [model for stem, group in by_stem.items() for model in _merge_stem(stem, group)]
    return sorted(models, key=lambda model: cells.names.index(model.columns[0]))


def _merge_stem(stem: str, candidates: list[ModelColumns]) -> list[ModelColumns]:
    """Make one model of `old_label` and `old_score`."""
    labels = [candidate.labels for candidate in candidates if candidate.labels]
    if len(candidates) == 2 and len(labels) == 1:
        numbers = candidates[0].numbers or candidates[1].numbers
        return [ModelColumns(candidates[0].cells, stem, labels[0], numbers)]
    if len(candidates) == 1 and (not stem or len(candidates[0].numbers) > 1):
        return [replace(candidates[0], name=stem)]
    return candidates


def _find_class_columns(cells: Cells, classes: list[str]) -> list[ModelColumns]:
    """Find sets of columns such as `old_yes` and `old_no`."""
    numbers = cells.some_numbers
    by_prefix: dict[str, dict[str, str]] = {}
    for name in numbers:
        for label in classes:
            if match := re.fullmatch(rf"(?i)(|.*[\W_]){re.escape(label)}\W?", name):
                by_prefix.setdefault(match[1], {})[label] = name

    candidates = []
    for prefix, by_label in by_prefix.items():
        if len(by_label) < len(classes):
            continue
        names = [by_label[label] for label in classes]
        adds_up = ((numbers[names].dropna().sum(axis=1) - 1).abs() < SUM_TOLERANCE).all()
        # Else they are models, such as `model_0` and `model_1`.
        if adds_up or (len(classes) > 2 and (numbers[names] % 1).any(axis=None)):
            candidates.append(ModelColumns(cells, prefix.strip(" ._-:(["), numbers=names))
    return candidates
