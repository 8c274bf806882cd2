"""A run's folder: writing it, and reading it back. Everything after the search works from this."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.config.types import Task
from pipeline.errors import suggestion
from pipeline.files import csv_bytes, read_config
from pipeline.metrics import Metric
from pipeline.runs.manifest import (
    ComparisonManifest,
    JudgedManifest,
    Manifest,
    StudyManifest,
    SuiteManifest,
    TableEntry,
)
from pipeline.runs.tables import AT_THE_TOP, AXES, SCHEMAS, SPLIT_AND_MODEL, Schema, TableName


@dataclass(repr=False)
class Run:
    """A finished study, suite or comparison.

    Attributes
    ----------
    folder : Path
        Where its files are.
    tables : dict of DataFrame
        Its CSV files by name. Each is an attribute too, such as `run.summary`.
    info : Manifest
        Its manifest.json, typed. `manifest` is the same as a plain dict.
    """

    folder: Path
    info: Manifest
    tables: dict[str, pd.DataFrame]

    def __getattr__(self, name: str) -> pd.DataFrame:
        try:
            return vars(self)["tables"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r}, tables={sorted(self.tables)})"

    def _repr_html_(self) -> str | None:
        """In a notebook: the answer, its chart and the table of models."""
        path = self.folder / "answer.html"
        return path.read_text("utf-8") if path.is_file() else None

    @cached_property
    def config(self) -> dict[str, Any]:
        """Its config.yaml. Predicting needs none, so a folder may come without."""
        return read_config(self.folder)

    @cached_property
    def metric(self) -> Metric:
        """While a study runs, this is replaced by one that carries any scorer of the user's."""
        return Metric(self.info.metric)

    @property
    def manifest(self) -> dict[str, Any]:
        return json.loads(_as_json(self.info))

    @property
    def protocols(self) -> list[str]:
        return list(self.info.protocols)

    @property
    def main_protocol(self) -> str:
        """The one that the answer rests on."""
        raise NotImplementedError

    @property
    def is_about_kernels(self) -> bool:
        """It is not if they are only a few among the usual models for a user's table."""
        rivals = [model for model in self.info.models.values() if model.axes]
        kernels = [model for model in rivals if model.has_kernel]
        return 2 * len(kernels) >= len(rivals) or not all(model.our_axes for model in kernels)

    def label(self, model: str) -> str:
        return self.info.models[model].label

    def axes(self, model: str) -> list[str]:
        return self.info.models[model].axes

    def select(self, table: TableName | Schema, **equal: object) -> pd.DataFrame:
        """The table's rows that have these values. There are none if this run did not make it."""
        name = table if isinstance(table, str) else table.name
        schema = SCHEMAS.get(table) if isinstance(table, str) else table
        if name in self.tables:
            rows = self.tables[name]
        elif schema:
            rows = pd.DataFrame(columns=schema.spelled_out(axes=[], metrics=[], folds=0))
        else:
            raise KeyError(f"there is no table {name!r}; {suggestion(name, SCHEMAS | self.tables)}")

        matches = [
            (rows[column] == value).to_numpy(bool, na_value=False)
            for column, value in equal.items()
        ]
        return rows[np.all(matches, axis=0)] if matches else rows


class JudgedRun(Run):
    """A run that names a winner."""

    info: JudgedManifest

    @property
    def classes(self) -> list[str]:
        """The labels in order, or none for regression. Of two, the second is the positive one."""
        raise NotImplementedError

    @property
    def winner(self) -> str:
        """The model that the answer advises, and that a study saves."""
        return self.info.winner.model

    @property
    def main_protocol(self) -> str:
        return self.info.winner.protocol


class StudyRun(JudgedRun):
    """A run on one data set."""

    info: StudyManifest

    @property
    def classes(self) -> list[str]:
        return [label for label, _ in self.info.data.classes]


class ComparisonRun(JudgedRun):
    """A run on predictions or scores that were made elsewhere."""

    info: ComparisonManifest

    @cached_property
    def metric(self) -> Metric:
        return Metric(self.info.metric, measure=self.info.compared.measure)

    @property
    def classes(self) -> list[str]:
        return [label for label, _ in self.info.compared.classes]


@dataclass(repr=False)
class SuiteRun(Run):
    """A run on many data sets."""

    info: SuiteManifest
    open_study: Callable[[Path], StudyRun]

    @property
    def main_protocol(self) -> str:
        return self.info.main_protocol

    def studies(self) -> dict[str, StudyRun]:
        """Each data set's own run, by name."""
        return self._studies

    @cached_property
    def _studies(self) -> dict[str, StudyRun]:
        return {entry.name: self.open_study(self.folder / entry.folder) for entry in self.info.sets}


AnyRun = StudyRun | SuiteRun | ComparisonRun


def save_run(run: Run, schemas: dict[str, Schema]) -> None:
    """Write the tables and, last, the manifest."""
    (run.folder / "details").mkdir(parents=True, exist_ok=True)
    for name, table in run.tables.items():
        text_columns = schemas[name].text_columns(run.info.task == Task.CLASSIFICATION)
        run.info.tables[name] = TableEntry(rows=len(table), text_columns=text_columns)
        if name == "timings" and isinstance(run, StudyRun):
            run.info.model_timings = table.to_dict("records")
        else:
            ordered = _axes_first(table, run) if AXES in schemas[name].columns else table
            _csv_file(run.folder, name).write_bytes(csv_bytes(ordered))
    (run.folder / "manifest.json").write_text(_as_json(run.info), encoding="utf-8")


def read_tables(run: Run) -> None:
    run.tables = {name: _read(run, name) for name in run.info.tables}


def _as_json(manifest: Manifest) -> str:
    return json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False)


def _csv_file(folder: Path, name: str) -> Path:
    return (folder if name in AT_THE_TOP else folder / "details") / f"{name}.csv"


def _axes_first(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Hyperparameters come straight after the model's name, whichever model brought them."""
    axes = [axis for model in run.info.models.values() for axis in model.axes]
    order = dict.fromkeys([*SPLIT_AND_MODEL, *axes, *table.columns])
    return table[[name for name in order if name in table]]


def _read(run: Run, name: str) -> pd.DataFrame:
    if name == "timings" and isinstance(run, StudyRun):
        return pd.DataFrame(run.info.model_timings)
    content = _csv_file(run.folder, name).read_bytes()
    if not content.endswith(b"\n"):
        raise ValueError(f"{name}.csv ends in the middle of a line")
    return pd.read_csv(
        io.BytesIO(content),
        dtype=dict.fromkeys(run.info.tables[name].text_columns, "str"),
        keep_default_na=False,  # "None" and "NA" may be labels
        na_values=[""],
        low_memory=False,
    )
