"""A fitted model with its preprocessing.

Saved models name this class and all that it holds by module and attribute. Moving or
renaming any of those changes the stored format.
"""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import cloudpickle
import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.features import Encoder, Floats
from pipeline.data.grams import KernelRows
from pipeline.data.later import later_cells, read_later_columns
from pipeline.data.own_columns import OwnColumns
from pipeline.data.table import RawTable
from pipeline.data.target import typed_labels
from pipeline.errors import StudyError, blamed_on, one_line
from pipeline.fitted.blend import Encoders
from pipeline.fitted.calibration import Calibration, Temperature
from pipeline.fitted.last_value import SeriesNames
from pipeline.fitted.ranges import Ranges
from pipeline.fitted.rule import Rule
from pipeline.fitted.scores import class_scores
from pipeline.fitted.seen import Seen

PROBABILITY = "probability_"  # before a label, as a column's name
Output = TypeVar("Output", np.ndarray, pd.DataFrame)


class NewRows(NamedTuple):
    X: Any  # as the estimator takes them
    notes: list[str]  # on values that training lacked
    trained_on: int = 0  # how many of them equal a training row
    horizons: Floats | None = None  # for a forecast's prediction intervals
    # A mask of the rows of known groups, and all rows as the model for those takes them
    known: "tuple[np.ndarray, NewRows] | None" = None


@dataclass
class KnownGroupModel:
    """The model for rows whose value of an inferred group column occurred in training."""

    column: Column
    values: list[Any]
    predictor: "Predictor"


class Predictor(BaseEstimator):
    """Takes a table's own columns, in any order, and answers with its own labels.

    A model with a precomputed kernel takes each new row's similarities to all rows of the table.
    Categories that training lacked give a warning. A column with mostly those is a `StudyError`,
    unless `new_values` lists it.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.
    estimator
        The fitted estimator, behind the preprocessing.
    known_groups : KnownGroupModel or None
        If the study inferred a group column, the model that predicts the groups of its table.
    """

    # An older model may have been saved without these.
    labels: np.ndarray | None = None
    calibration: Calibration | Temperature | None = None
    seen: Seen | None = None
    rule: Rule = Rule()
    ranges: Ranges | None = None
    is_reversed: bool = False
    known_groups: KnownGroupModel | None = None

    def __init__(
        self,
        encoder: Encoder | OwnColumns | KernelRows | Encoders | SeriesNames,
        estimator: Any,
        classes: list[str] | None,
        labels: np.ndarray | None = None,
        calibration: Calibration | Temperature | None = None,
        seen: Seen | None = None,
        rule: Rule = rule,
        ranges: Ranges | None = None,
        is_reversed: bool = False,
        known_groups: KnownGroupModel | None = None,
    ) -> None:
        self.encoder = encoder
        self.estimator = estimator
        self.classes = classes
        self.labels = labels
        self.calibration = calibration
        self.seen = seen
        self.rule = rule
        self.ranges = ranges
        self.is_reversed = is_reversed
        self.known_groups = known_groups

    @property
    def classes_(self) -> np.ndarray:
        return self.own_classes[self._listed]

    @property
    def _listed(self) -> slice:
        """Our positive class is the second, but scikit-learn's scorers count on a sorted order."""
        return slice(None, None, -1 if self.is_reversed else 1)

    @property
    def own_classes(self) -> np.ndarray:
        """`classes` as the user's code knows them."""
        if self.classes is None:
            raise AttributeError("a regression has no classes")
        return typed_labels(self.classes) if self.labels is None else self.labels

    @property
    def optional_columns(self) -> list[str]:
        """The names of the columns that it uses if a table has them."""
        time_axis = self.ranges.time_axis if self.ranges else None
        names = [column.name for column in time_axis.columns] if time_axis else []
        if self.known_groups:
            names += [column.name for column in self.known_groups.predictor.encoder.columns]
            names += [self.known_groups.column.name, *self.known_groups.predictor.optional_columns]
        return names

    def __sklearn_tags__(self) -> Tags:
        """For scikit-learn's scorers."""
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes is None else "classifier"
        return tags

    def _has_probabilities(self) -> bool:
        return self.calibration is not None or hasattr(self.estimator, "predict_proba")

    def predict(self, frame: Any, new_values: Collection[str] = ()) -> np.ndarray:
        """A label or a number for each row, of shape (n,)."""
        rows = self._with_warnings(frame, new_values)
        return self._route(rows, lambda model, rows: model._predicted(rows.X))

    @available_if(_has_probabilities)
    def predict_proba(self, frame: Any, new_values: Collection[str] = ()) -> Floats:
        """Of shape (n, n_classes), in the order of `classes_`."""
        rows = self._with_warnings(frame, new_values)
        return self._route(rows, lambda model, rows: model._probabilities(rows.X))[:, self._listed]

    def predict_frame(self, frame: Any, new_values: Collection[str] = ()) -> pd.DataFrame:
        """`predicted` and each `probability_LABEL`, with the index of `frame`.

        For a number, `predicted_low` and `predicted_high` hold 90 % of new rows between them.
        After a study in time order, they widen with the time since the last training row.
        """
        rows = self._with_warnings(frame, new_values, with_horizons=True)
        answers = self.answers(rows)
        return (
            answers.set_axis(frame.index)
            if isinstance(frame, pd.DataFrame | pd.Series)
            else answers
        )

    def answers(self, rows: NewRows, threshold: float | None = None) -> pd.DataFrame:
        """With a `threshold`, rows are flagged from that probability up."""
        return self._route(rows, lambda model, rows: model._compute_answers(rows, threshold))

    def _compute_answers(self, rows: NewRows, threshold: float | None) -> pd.DataFrame:
        X = rows.X
        has_probabilities = bool(self.classes) and self._has_probabilities()
        if threshold is not None and not (has_probabilities and len(self.classes_) == 2):
            raise StudyError("--threshold needs a model of two classes, with probabilities")

        chances = self._probabilities(X) if has_probabilities else None
        if chances is not None and threshold is not None:
            columns = {"predicted": self.own_classes[(chances[:, 1] >= threshold).astype(int)]}
        else:
            columns = {"predicted": self._predicted(X, chances)}
        if chances is not None:
            names = [PROBABILITY + label for label in self.classes or []]
            columns |= dict(zip(names[self._listed], chances.T[self._listed], strict=True))
        if self.ranges:
            low, high = self.ranges(columns["predicted"], rows.horizons)
            columns |= {"predicted_low": self.rule.numbers(low), "predicted_high": high}
        return pd.DataFrame(columns)

    def read(
        self,
        table: RawTable,
        new_values: Collection[str] = (),
        typed: FileFormat | None = None,
        with_horizons: bool = True,
    ) -> NewRows:
        """`typed` has the user's settings for this table."""
        assert not isinstance(self.encoder, KernelRows)
        cells, features = read_later_columns(self.encoder.columns, table, typed)
        allowed = {table.column(name, "--new-values") for name in new_values}
        notes = []
        trained_on = 0
        if self.seen:
            notes = self.seen.notes(features, [c for c in features if table.find(c) in allowed])
            trained_on = int(self.seen.has_rows(features).sum())
        horizons = None
        if with_horizons and self.ranges and self.ranges.time_axis:
            horizons, time_notes = self.ranges.time_axis.read_horizons(table, typed)
            notes += time_notes
        known, known_notes = self._read_known_groups(table, typed, with_horizons)
        with config_context(transform_output="default"):
            X = _encoded(self.encoder, cells, features)
        return NewRows(X, notes + known_notes, trained_on, horizons, known)

    def _read_known_groups(
        self, table: RawTable, typed: FileFormat | None, with_horizons: bool
    ) -> tuple[tuple[np.ndarray, NewRows] | None, list[str]]:
        """Return `NewRows.known`, and a note if the table lacks the group column."""
        if self.known_groups is None:
            return None, []
        column = self.known_groups.column
        if table.find(column.name) is None:
            return None, [f"Without column {column.name!r}, all rows count as new groups."]
        # A value of another type, such as P77 among numbers, is a new group and no error.
        cells = later_cells([column], table)[column.name]
        is_known = column.parse(cells)[0].isin(self.known_groups.values).to_numpy()
        if not is_known.any():
            return None, []
        name = table.column(column.name, "the group")
        table = replace(
            table, cells=table.cells.assign(**{name: table.cells[name].where(is_known)})
        )
        return (is_known, self.known_groups.predictor.read(table, (), typed, with_horizons)), []

    def _route(self, rows: NewRows, compute: Callable[["Predictor", NewRows], Output]) -> Output:
        """Return `compute(model, rows)`, each row from the model for its group."""
        output = compute(self, rows)
        if self.known_groups and rows.known:
            is_known, known_rows = rows.known
            output = output.copy()
            output[is_known] = compute(self.known_groups.predictor, known_rows)[is_known]
        return output

    def _with_warnings(
        self, frame: Any, new_values: Collection[str], with_horizons: bool = False
    ) -> NewRows:
        if isinstance(self.encoder, KernelRows):
            return NewRows(self.encoder.read(frame), [])
        table = pd.DataFrame(frame)
        if isinstance(frame, list | pd.Series) and table.shape[1] == len(self.encoder.columns) == 1:
            table.columns = [self.encoder.columns[0].name]  # such as texts
        rows = self.read(RawTable.of_frame(table, "the table"), new_values, None, with_horizons)
        for note in rows.notes:
            warnings.warn(note, stacklevel=3)
        return rows

    def _predicted(self, X: Any, chances: Floats | None = None) -> np.ndarray:
        if self.rule.class_weights is not None:
            chances = self._probabilities(X) if chances is None else chances
            return self.own_classes[self.rule.labels(chances)]
        with blamed_on("the model"), config_context(transform_output="default"):
            predicted = np.ravel(self.estimator.predict(X.copy()))
        if self.classes is None:
            return self.rule.numbers(predicted)
        return self.own_classes[predicted.astype(int)]

    def _probabilities(self, X: Any) -> Floats:
        with blamed_on("the model"), config_context(transform_output="default"):
            scores = class_scores(self.estimator, X.copy(), len(self.classes_))[0]
        return self.calibration(scores) if self.calibration else scores


def _encoded(encoder: Any, cells: pd.DataFrame, features: pd.DataFrame) -> Any:
    if isinstance(encoder, Encoders):
        return [_encoded(each, cells, features) for each in encoder.encoders]
    if isinstance(encoder, OwnColumns):
        return encoder.transform(encoder.read(cells, features))
    return encoder.transform(features)


@dataclass
class Unsendable:
    """Stands in for a fitted estimator that cannot leave the process that fitted it."""

    problem: str


def sendable(estimator: Any) -> Any:
    """The estimator, unless it holds a lock or the like, which would fail its worker's task."""
    try:
        cloudpickle.dumps(estimator)
    except Exception as error:  # a user's estimator may hold anything
        return Unsendable(one_line(error)[:200])
    return estimator
