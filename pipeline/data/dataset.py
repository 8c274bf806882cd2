"""What a study runs on: typed features, a target, and which rows belong together."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from pipeline.config.types import Task
from pipeline.data.columns import Column, Kind
from pipeline.data.copies import find_families, find_twins
from pipeline.data.grams import Gram
from pipeline.data.later import Reading
from pipeline.facts.findings import Finding
from pipeline.facts.notes import AnyNote, Note
from pipeline.facts.reasons import AnyReason, Reason

# What labels weigh: a missed positive row against a false alarm, or each class as a whole alike.
Costs = float | Literal["equal_classes"] | None
UNSEEN = -1  # in place of a class's number, for a test row of a class that training lacks


class DataSummary(BaseModel):
    """What was understood of the table, for the terminal and the manifest."""

    name: str
    credit: str | None
    hash: str
    rows: int
    target: str
    classes: list[tuple[str, int]]  # each label and its number of rows
    columns: list[tuple[str, Kind]]
    left_out: list[tuple[str, AnyReason]]  # each column and why
    missing_cells: int
    repeated_rows: int
    conflicting_rows: int  # of the repeated rows, those among equal rows whose targets disagree
    notes: list[AnyNote]
    ids: list[str] = []  # the columns that name the rows
    reading: Reading
    source: str
    sample: int | None  # its size, if the rows are one
    group: str | None  # these two as the user named them, or as the checks found them
    time: str | None
    costs: Costs = None


@dataclass
class Dataset:
    """Arrays have one entry for each row of `features`."""

    name: str
    features: pd.DataFrame
    columns: list[Column]
    target: str
    y: np.ndarray  # indices into `classes`, or numbers for regression
    classes: list[str] | None
    rows: np.ndarray  # each row's number among the table's data rows
    groups: np.ndarray  # from data.group; without it, each row is alone
    grades: np.ndarray | None = None  # the target before its threshold
    credit: str | None = None
    left_out: dict[str, Reason] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    sample: int | None = None  # its size, if these rows are one
    times: np.ndarray | None = None  # what orders the rows in time
    is_test: np.ndarray | None = None  # which rows came from data.test_path
    spare: pd.DataFrame = field(default_factory=pd.DataFrame)  # left out, but may say whose row
    named_like_ids: list[Column] = field(default_factory=list)  # left out for their names alone
    findings: list[Finding] = field(default_factory=list)
    labels: np.ndarray = field(default_factory=lambda: np.arange(0))  # the user's `classes`
    is_reversed: bool = False  # as in `Target`
    unseen: dict[int, str] = field(default_factory=dict)  # the label of each such row, by number
    reading: Reading | None = None  # if it came from a table
    source: str = "frame"
    group: str | None = None  # the column that `groups` comes from
    time: str | None = None
    described_columns: list[Column] = field(default_factory=list)  # also the time, if excluded
    series: str | None = None  # the column that says whose course over time a row belongs to
    costs: Costs = None
    grams: dict[str, Gram] = field(default_factory=dict)  # by the path that the settings give
    gram_twins: np.ndarray | None = None  # a number that rows share if they are equal in those
    # These three are indexed by a row's number in the table, as in `rows`.
    own: pd.DataFrame = field(default_factory=pd.DataFrame)  # its own columns, if wanted
    ids: pd.DataFrame = field(default_factory=pd.DataFrame)  # its index and id columns, as written
    written: pd.DataFrame = field(default_factory=pd.DataFrame)  # all its columns, as written
    is_frame: bool = False  # whether `own` has the user's own types

    @property
    def task(self) -> Task:
        return Task.CLASSIFICATION if self.classes else Task.REGRESSION

    def without(self, names: Collection[str]) -> "Dataset":
        columns = [column for column in self.columns if column.name not in names]
        return replace(self, features=self.features[[c.name for c in columns]], columns=columns)

    def leaving_out(self, reasons: dict[str, Reason]) -> "Dataset":
        """The data without these columns, each for its reason."""
        return replace(self.without(reasons), left_out=self.left_out | reasons)

    def only(self, rows: np.ndarray) -> "Dataset":
        """The data in these rows."""
        by_row = ("y", "rows", "grades", "times", "is_test", "gram_twins")
        arrays = {name: getattr(self, name) for name in by_row}
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            spare=self.spare.reindex(rows).reset_index(drop=True),
            groups=pd.factorize(self.groups[rows])[0],
            **{name: array[rows] for name, array in arrays.items() if array is not None},
        )

    @property
    def known_rows(self) -> np.ndarray:
        """All but the test rows of a class that training lacks."""
        return np.flatnonzero(self.y != UNSEEN) if self.classes else np.arange(len(self.y))

    def labels_at(self, positions: np.ndarray) -> np.ndarray:
        labels = np.array(self.classes, dtype=object)[self.y[positions]]
        is_unseen = self.y[positions] == UNSEEN
        labels[is_unseen] = [self.unseen[row] for row in self.rows[positions][is_unseen]]
        return labels

    @cached_property
    def twins(self) -> np.ndarray:
        """A number that rows share when they are copies, in their features and kernel values."""
        if self.gram_twins is not None:
            rows = self.features.set_axis(range(len(self.columns)), axis=1)
            rows = rows.assign(gram=self.gram_twins)
            return rows.groupby(list(rows), dropna=False, sort=False).ngroup().to_numpy()
        if self.features.columns.empty:
            return np.arange(len(self.y))
        serial = [c.name for c in self.columns if _is_serial(c, self.features[c.name])]
        has_text = any(column.kind == "text" for column in self.columns)
        return find_twins(self.features, self.y, serial, has_text)

    @cached_property
    def families(self) -> np.ndarray:
        """A number that rows share when they are copies or of one group."""
        return find_families(self.twins, self.groups)

    @cached_property
    def hash(self) -> str:
        """SHA-256 of the values as read, whatever the file's format and column names."""
        digest = hashlib.sha256(repr(self.classes).encode())
        for _, column in self.features.items():
            is_text = not pd.api.types.is_float_dtype(column)
            cells = column.tolist() if is_text else column.fillna(np.inf).to_numpy("<f8")
            digest.update(repr(cells).encode() if is_text else bytes(cells))
        digest.update(self.y.astype("<f8").tobytes())
        return digest.hexdigest()

    @cached_property
    def distinct_rows(self) -> int:
        """How many rows are left once those of one class that are equal in every column merge."""
        if not self.classes or self.grams:
            return len(self.y)
        numbered = self.features.set_axis(range(len(self.columns)), axis=1)
        return int((~numbered.assign(y=self.y).duplicated()).sum())

    @property
    def n_classes(self) -> int:
        """0 for regression."""
        return len(self.classes or [])

    def summary(self) -> DataSummary:
        labels_by_twin = pd.Series(self.y).groupby(self.twins).transform("nunique")
        repeats = pd.Series(self.twins).duplicated()
        counts = np.bincount(self.y[self.known_rows]).tolist() if self.classes else []
        assert self.reading is not None
        return DataSummary(
            name=self.name,
            credit=self.credit,
            hash=self.hash,
            rows=len(self.y),
            target=self.target,
            classes=list(zip(self.classes or [], counts, strict=True)),
            columns=[(column.name, column.kind) for column in self.columns],
            left_out=list(self.left_out.items()),
            missing_cells=int((self.features.isna() | self.features.eq("")).sum().sum()),
            repeated_rows=int(repeats.sum()),
            conflicting_rows=int((repeats & (labels_by_twin > 1)).sum()),
            notes=self.notes,
            ids=list(self.ids.columns),
            reading=self.reading,
            source=self.source,
            sample=self.sample,
            group=self.group,
            time=self.time,
            costs=self.costs,
        )


def are_unbalanced(class_sizes: np.ndarray) -> bool:
    return bool(class_sizes.max() > 2 * class_sizes.min())


def _is_serial(column: Column, cells: pd.Series) -> bool:
    is_count = column.kind == "number" and (cells.to_numpy() % 1 == 0).all()
    return bool((is_count or column.kind == "date") and cells.is_unique)
