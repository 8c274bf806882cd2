"""Reshaping the tables of results whose folds or data sets are columns."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError
from pipeline.comparing.columns import Cells
from pipeline.comparing.inputs import Block
from pipeline.comparing.long_table import find_model_column
from pipeline.comparing.measures import find_measure_words
from pipeline.comparing.roles import (
    FOLD_NAME,
    SUMMARY_LABEL,
    find_named_columns,
    list_undeclared_columns,
)
from pipeline.config.settings import Settings
from pipeline.data.formats import values
from pipeline.data.table import RawTable, distinct_names, loose
from pipeline.errors import StudyError, listing

SPLIT_SCORE = re.compile(r"split(\d+)_test_(.+)")
REPLICATE = re.compile(r"(?i)(seed|run|rep|repeat|trial|fold|split)[\W_]*\d+")
OUTCOMES = dict.fromkeys(["right", "correct", "pass"], "1")
OUTCOMES |= dict.fromkeys(["wrong", "incorrect", "fail"], "0")


@dataclass(frozen=True)
class ScoreTable:
    """A file of results, with a row for each case, fold or data set, and what its form proves."""

    file: Block
    measure: str | None = None
    is_higher_better: bool = False
    filter: dict[str, str] = field(default_factory=dict)
    failed_models: list[str] = field(default_factory=list)
    dropped_row_count: int = 0  # of rows without a fold
    outcome_columns: list[str] = field(default_factory=list)  # with words such as pass and fail


def reshape_scores(file: Block, is_only_file: bool, settings: Settings) -> ScoreTable:
    table = file.table
    if any(map(SPLIT_SCORE.fullmatch, table.cells)):
        return _reshape_cv_results(file, settings)

    table, dropped_row_count = _select_fold_rows(table, settings)
    worded = [name for name, cells in table.cells.items() if _has_outcome_words(cells)]
    words = {name: values.as_text(table.cells[name], []).str.lower() for name in worded}
    numbers = {name: text.map(OUTCOMES).fillna(text) for name, text in words.items()}
    table = replace(table, cells=table.cells.assign(**numbers))
    file = replace(file, table=table)

    model = find_model_column(file, settings)
    names = [
        n for n in list_undeclared_columns(table, settings) if n not in settings.compare.models
    ]
    replicates = list(filter(REPLICATE.fullmatch, names))
    if len(replicates) > 1 and (model or not is_only_file):
        table = _melt_replicates(table, replicates)
    elif model and is_only_file and table.cells[model].is_unique:
        table = _transpose_models(table, model, settings)
    if set(worded) - set(table.cells):  # they were reshaped into the new columns
        worded += [name for name in table.cells if name not in file.table.cells]
    return ScoreTable(
        replace(file, table=table),
        dropped_row_count=dropped_row_count,
        outcome_columns=worded,
    )


def _select_fold_rows(table: RawTable, settings: Settings) -> tuple[RawTable, int]:
    """Return the rows that are a fold's, and the number of those that have an empty fold.

    A fold labelled Mean or Std summarises the others. An empty one, as a parent run has, may also
    be a missing value, so only compare.missing=drop removes it.
    """
    declared = table.find(settings.compare.fold) if settings.compare.fold else None
    dropped_row_count = 0
    for name in [declared] if declared else find_named_columns(table, FOLD_NAME, settings):
        labels = values.as_text(table.cells[name], [])
        is_empty = labels == ""
        if is_empty.any() and settings.compare.missing != "drop":
            raise AmbiguityError(
                f"{table.place} {is_empty.idxmax()} of {table.name} has no {name!r}",
                [{"compare.missing": "drop"}],
            )
        is_fold = ~is_empty & ~labels.isin(list(filter(SUMMARY_LABEL.fullmatch, labels.unique())))
        if not is_fold.any():
            raise StudyError(f"{name!r} in {table.name} names no fold; set data.drop=[{name}]")
        dropped_row_count += int(is_empty.sum())
        table = replace(table, cells=table.cells[is_fold])
    return table, dropped_row_count


def _has_outcome_words(cells: pd.Series) -> bool:
    return str(cells.iloc[0]).strip().lower() in OUTCOMES


def _melt_replicates(table: RawTable, replicates: list[str]) -> RawTable:
    """Turn columns such as `seed_0` and `seed_1` into rows."""
    others = [name for name in table.cells if name not in replicates]
    word = re.split(r"[\W_\d]", replicates[0])[0].lower()
    *_, fold, result = distinct_names(
        [*others, "fold" if word in ("fold", "split") else "run", "result"]
    )
    cells = table.cells.melt(others, replicates, fold, result)
    return replace(table, cells=cells, place="result")


def _transpose_models(table: RawTable, model: str, settings: Settings) -> RawTable:
    """Turn a table with a row for each model into one with a column for each."""
    names = [name for name in list_undeclared_columns(table, settings) if name != model]
    requested = [name for name in names if name == settings.compare.value_column]
    columns = list(Cells(table, requested or names, settings.data).some_numbers)
    check_one_measure(columns, table)
    return _transpose(table, columns, values.as_text(table.cells[model], []), "column")


def check_one_measure(names: list[str], table: RawTable) -> None:
    """Refuse to take the values of different metrics for replicates of one."""
    words = [find_measure_words(name) for name in names]
    if len(names) < 2 or (any(words) and any(each != words[0] for each in words)):
        raise StudyError(
            f"{table.name} has one value of {listing(names) or 'no metric'} for each model, which "
            "cannot be tested; give a result for each fold, data set or test row"
        )


def _transpose(table: RawTable, columns: list[str], models: pd.Series, title: str) -> RawTable:
    is_repeated = models.duplicated(keep=False)
    models = models.mask(
        is_repeated, models + " #" + (models.groupby(models).cumcount() + 1).astype(str)
    )
    cells = table.cells[columns].T.set_axis(distinct_names(models), axis=1).infer_objects()
    cells = cells.reset_index(names=title).set_axis(range(1, len(cells) + 1))
    return replace(table, cells=cells, place=title)


def _reshape_cv_results(file: Block, settings: Settings) -> ScoreTable:
    """Read scikit-learn's `cv_results_`, with a model for each candidate that was fitted."""
    table = file.table
    by_measure: dict[str, list[str]] = {}
    for match in filter(None, map(SPLIT_SCORE.fullmatch, table.cells)):
        by_measure.setdefault(match[2], []).append(match[0])
    requested = loose(settings.compare.value_column or settings.search.metric or "")
    measures = [name for name in by_measure if loose(name) == requested] or list(by_measure)
    if len(measures) > 1:
        raise AmbiguityError(
            f"{table.name} has the scores {listing(measures)}",
            [{"search.metric": measure} for measure in measures],
        )

    names = _name_candidates(table)
    is_compared = pd.Series(True, table.cells.index)
    row_filter = {}
    # Each round of a halving search has other rows, so only the last round's are comparable.
    if {"iter", "n_resources"} <= set(table.cells):
        rounds = pd.to_numeric(table.cells["iter"])
        is_compared = rounds == rounds.max()
        row_filter = {"iter": f"{rounds.max():g}"}
    columns = by_measure[measures[0]]
    scores = table.cells[columns].apply(values.as_text, missing=None)
    is_failed = is_compared & (scores == "").any(axis=1) & (settings.compare.missing is None)
    is_failed |= is_compared & (scores == "").all(axis=1)
    is_compared &= ~is_failed
    if not is_compared.any():
        raise StudyError(f"every candidate in {table.name} has a failed fit")

    # Parsing each split's column is much faster than parsing each candidate's.
    cells = Cells(replace(table, cells=table.cells[is_compared]), columns, settings.data)
    numbers = {n: cells.read_numbers(n) if n in cells.some_numbers else np.nan for n in columns}
    table = replace(table, cells=cells.table.cells.assign(**numbers))
    table = _transpose(table, columns, names[is_compared], "fold")
    measure = None if measures[0] == "score" else measures[0]
    return ScoreTable(replace(file, table=table), measure, True, row_filter, list(names[is_failed]))


def _name_candidates(table: RawTable) -> pd.Series:
    """Name each candidate by the hyperparameters that differ between candidates."""
    parameters = table.cells.filter(regex="^param_")
    parts = [
        (f"{name.removeprefix('param_')}=" + text).where(text != "", "")
        for name, cells in parameters.items()
        if (text := values.as_text(cells, None)).nunique() > 1
    ]
    names = [" ".join(filter(None, candidate)) for candidate in zip(*parts, strict=True)]
    numbered = [f"candidate {index}" for index in range(len(table.cells))]
    return pd.Series(names or numbered, table.cells.index).replace("", "defaults")
