"""From a table as it was read, and any file of test rows, to a `Dataset`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pipeline.config.settings import DataSettings, FileFormat
from pipeline.config.types import Task
from pipeline.data.columns import NUMERIC_KINDS, Column, Kind
from pipeline.data.dataset import Dataset
from pipeline.data.describing import read_training_columns
from pipeline.data.formats import limits, values
from pipeline.data.grams import load_grams
from pipeline.data.ids import ids_of, reason_to_leave_out
from pipeline.data.later import Reading, read_later_columns, read_later_file
from pipeline.data.oddities import column_notes, likely_missing_codes
from pipeline.data.own_columns import own_cells
from pipeline.data.table import RawTable
from pipeline.data.target import Target, finish_classes, later_target, own_labels, read_target
from pipeline.errors import StudyError, listing
from pipeline.facts import notes as noted
from pipeline.facts.reasons import Reason
from pipeline.files import path_of


@dataclass
class _Rows:
    """A table's rows as written and as read, all indexed alike."""

    table: RawTable
    parsed: pd.DataFrame
    target: Target


def prepare(
    table: RawTable,
    settings: DataSettings,
    task: Task | None,
    seed: int,
    fewest_rows: int = 0,
    grams: Sequence[str] = (),
    with_own_columns: bool = False,
    implied_task: Task | None = None,
) -> Dataset:
    """Without a `task`, the target decides, or `implied_task` if the target fits both tasks.

    A class under `fewest_rows` may be dropped.
    `grams` are the paths of kernel matrices, with which a table needs no feature.
    """
    limits.check_columns(table.cells.shape[1], table.name)
    name = _target_name(table, settings)
    group = settings.group and table.column(settings.group, "data.group")
    time = settings.time and table.column(settings.time, "data.time")
    kinds = declared_kinds(table, settings)
    kept = kept_columns(table, settings) | set(kinds)
    left_out = _declared_non_features(table, settings, name, group, kept)

    # Every choice is made here, on the training file alone.
    if isinstance(table.cells[name].dtype, pd.CategoricalDtype):
        table.cells[name] = table.cells[name].astype(object)  # its classes may be numbers
    names = [column for column in table.cells.columns if column not in left_out or column == time]
    described, parsed = read_training_columns(table, names, name, settings, kinds, time)
    if time and described[time].kind not in NUMERIC_KINDS:
        raise StudyError(f"data.time: {time!r} holds neither dates nor numbers")
    reading = _reading(table, settings, described[name], task)
    columns = [column for column in described.values() if column.name != name or name == time]
    parsed = parsed[[column.name for column in columns]]
    candidates = [column for column in columns if column.name not in (*left_out, name)]
    useless = _useless(candidates, parsed, kept)
    left_out |= useless
    features = [column for column in candidates if column.name not in useless]
    if not (features or grams):
        advice = f"; data.keep keeps any of {listing(map(repr, useless))}" if useless else ""
        raise StudyError(
            f"{table.name} has no usable feature column: any other than the target is empty, "
            f"constant, only names the rows or is left out by your settings{advice}"
        )
    numbers_only = parsed[[column.name for column in features if column.kind in NUMERIC_KINDS]]
    target = read_target(table, described[name], settings, task, numbers_only, implied_task)
    target = finish_classes(target, name, settings, fewest_rows)
    rows = _Rows(table, parsed, target)
    notes = []
    for column in features:
        notes += column_notes(column, table.cells[column.name], rows.parsed[column.name])
    findings = likely_missing_codes(_amounts(rows, features, name))

    if settings.test_path:
        in_use = [c for c in columns if c.name not in left_out or c.name == time]
        rows = _with_test_rows(rows, settings.test_path, reading, in_use, columns, group)
    cells = rows.table.cells
    y = rows.target.y
    numbers = cells.index.get_indexer(y.index)

    def of_labelled_rows(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.iloc[numbers].reset_index(drop=True)

    # An id still says which rows belong together when it is no feature.
    spare = rows.parsed[[name for name in useless if useless[name].why != "numbers_rows"]].copy()
    for dropped in left_out:
        if left_out[dropped].why == "not_in_source":
            spare[dropped] = values.as_text(cells[dropped], None)
    by_name = [c for c in candidates if left_out.get(c.name) == Reason(why="named_like_id")]

    data = Dataset(
        name=settings.name or table.name,
        features=of_labelled_rows(rows.parsed[[column.name for column in features]]),
        columns=features,
        target=name,
        y=rows.target.numbered(),
        classes=target.classes,
        rows=numbers,
        groups=_groups(cells[group].iloc[numbers], settings) if group else np.arange(len(y)),
        grades=None if rows.target.grades is None else rows.target.grades[y.index].to_numpy(),
        credit=settings.credit or table.credit,
        left_out=left_out,
        notes=rows.table.notes + notes + rows.target.notes,
        times=rows.parsed[time].to_numpy(float)[numbers] if time else None,
        is_test=numbers >= len(table.cells) if settings.test_path else None,
        spare=of_labelled_rows(spare),
        named_like_ids=by_name,
        findings=findings,
        labels=own_labels(table, name, target),
        is_reversed=target.is_reversed,
        unseen=dict(zip(numbers[rows.target.is_unseen], y[rows.target.is_unseen], strict=True)),
        ids=ids_of(rows.table, left_out, group),
        is_frame=rows.table.given is not None,
        reading=reading,
        source=settings.source,
        group=group or None,
        series=group or None,
        written=cells.reset_index(drop=True),
        time=time or None,
        described_columns=columns,
    )
    if data.times is not None and (undated := np.isnan(data.times).sum()):
        data.notes.append(noted.Undated(column=str(time), rows=undated))
    if with_own_columns:
        data.own = own_cells(rows.table, features, rows.parsed, name)
    if grams:
        data.grams, data.gram_twins = load_grams(list(grams), numbers, len(cells))
    return sampled(data, settings.sample, seed)


def _target_name(table: RawTable, settings: DataSettings) -> str:
    wanted = settings.target or table.target
    if wanted is None:
        choices = listing(table.cells.columns, 30)
        raise StudyError(f"set data.target to one of the columns {choices}")
    return table.column(wanted, "data.target")


def _declared_non_features(
    table: RawTable, settings: DataSettings, target: str, group: str | None, kept: set[str]
) -> dict[str, Reason]:
    if group == target:
        raise StudyError("data.group cannot be the target")
    not_features = [column for column in table.not_features if column not in kept]
    left_out = dict.fromkeys(not_features, Reason(why="not_in_source"))
    for other in settings.drop:
        left_out[table.column(other, "data.drop")] = Reason(why="dropped")
    if group:
        left_out[group] = Reason(why="is_group")
    left_out.pop(target, None)
    return left_out


def _reading(table: RawTable, settings: DataSettings, target: Column, task: Task | None) -> Reading:
    names = list(table.cells.columns)
    while not table.has_header and (table.cells[names[-1]] == "").all():
        names.pop()  # only a separator at the end of each line

    layout = FileFormat(**settings.model_dump(include=set(FileFormat.model_fields)))
    if not table.has_header:
        layout.header = False
    return Reading(
        layout=layout,
        names=names,
        target=target,
        threshold=None if task == Task.REGRESSION else settings.threshold,
    )


def _useless(columns: list[Column], parsed: pd.DataFrame, kept: set[str]) -> dict[str, Reason]:
    reasons = {
        c.name: reason_to_leave_out(c, parsed[c.name]) for c in columns if c.name not in kept
    }
    return {name: Reason(why=why) for name, why in reasons.items() if why}


def _amounts(rows: _Rows, features: list[Column], target: str) -> pd.DataFrame:
    """The columns of numbers, with the target first if it is one."""
    numbers = rows.parsed[[column.name for column in features if column.kind == "number"]]
    amounts = rows.target.grades if rows.target.classes else rows.target.y
    return numbers if amounts is None else pd.concat([amounts.rename(target), numbers], axis=1)


def _with_test_rows(
    training: _Rows,
    path: str,
    reading: Reading,
    in_use: list[Column],
    columns: list[Column],
    group: str | None,
) -> _Rows:
    """The rows of the test file below the others."""
    needed = [column.name for column in [*in_use, reading.target]] + ([group] if group else [])
    test = read_later_file(path_of(path), reading, list(dict.fromkeys(needed)))
    used_cells, parsed = read_later_columns(in_use, test)
    target = later_target(test, reading, training.target.classes, in_use)

    cells = pd.DataFrame("", test.cells.index, training.table.cells.columns)
    for name in cells.columns:
        if own := test.find(name):
            cells[name] = used_cells.get(name, test.cells[own])
    for column in columns:
        if column.name not in parsed:  # it only names the rows, so any cell will do
            parsed[column.name] = column.parse(cells[column.name])[0]

    all_cells = pd.concat([training.table.cells, cells], keys=["training", "test"])
    notes = training.table.notes + test.notes
    table = replace(training.table, cells=all_cells, notes=notes, given=None)
    all_parsed = pd.concat([training.parsed, parsed], keys=["training", "test"])
    return _Rows(table, all_parsed, training.target.above(target, keys=["training", "test"]))


def sampled(data: Dataset, size: int | None, seed: int) -> Dataset:
    """A seeded sample of `size` rows. A given test set stays whole."""
    is_test = np.zeros(len(data.y), bool) if data.is_test is None else data.is_test
    pool = pd.Series(np.flatnonzero(~is_test))
    if size is None or size >= len(pool):
        return data
    drawn = pool.sample(size, random_state=seed).to_numpy()
    if data.classes and (lost := set(range(data.n_classes)) - set(data.y[drawn])):
        labels = listing(sorted(data.classes[k] for k in lost))
        raise StudyError(f"data.sample={size} leaves no row of class {labels}")
    sample = data.only(np.union1d(drawn, np.flatnonzero(is_test)))
    sample.notes = [*data.notes, noted.Sampled(rows=size, available=len(pool))]
    sample.sample = size
    return sample


def kept_columns(table: RawTable, settings: DataSettings) -> set[str]:
    return {table.column(name, "data.keep") for name in settings.keep}


def declared_kinds(table: RawTable, settings: DataSettings) -> dict[str, Kind]:
    lists: dict[str, Kind] = {"numbers": "number", "categories": "category", "text": "text"}
    return {
        table.column(name, f"data.{key}"): kind
        for key, kind in lists.items()
        for name in getattr(settings, key)
    }


def _groups(cells: pd.Series, settings: DataSettings) -> np.ndarray:
    groups = group_numbers(values.as_text(cells, settings.missing).str.lower())
    if groups.max() + 1 == len(groups):
        raise StudyError(
            f"data.group: no two rows share a value of {cells.name!r}, so it joins no rows; name "
            "another column, or for rows that come in runs set split.protocols=[blocked]"
        )
    return groups


def group_numbers(cells: pd.Series) -> np.ndarray:
    """From 0 up. A row without a value stands alone."""
    codes = pd.factorize(cells.mask(cells == ""))[0]
    return pd.factorize(np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))[0]
