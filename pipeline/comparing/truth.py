"""The column of true values, which all blocks that have it must agree on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.columns import OUTPUT_WORD, Cells
from pipeline.comparing.index_columns import join_index
from pipeline.comparing.long_table import LongTable
from pipeline.comparing.roles import has_codes, list_undeclared_columns
from pipeline.config.settings import Settings
from pipeline.config.types import Task
from pipeline.data.amounts import MOST_CLASSES
from pipeline.data.describing import describe_columns
from pipeline.data.target import finish_classes, read_target
from pipeline.errors import StudyError


@dataclass(frozen=True)
class Truth:
    name: str
    positions: np.ndarray  # of the rows that have one
    y: np.ndarray  # for those: indices into `classes`, or numbers
    classes: list[str]


def read_truth(long_table: LongTable, all_cells: list[Cells], settings: Settings) -> Truth:
    table = long_table.rows
    name = table.column(str(settings.data.target), "data.target")
    _check_truth_covers_rows(long_table, name, settings)
    column = describe_columns(table, [name], settings.data, {})[name]
    task = settings.task or Task.CLASSIFICATION
    if column.kind == "number" and not (settings.task or settings.data.positive):
        task = _infer_task(column.read(table.cells[name], table.place), all_cells)
    target = read_target(table, column, settings.data, task, pd.DataFrame())
    target = finish_classes(target, name, settings.data, fewest_rows=0)
    positions = table.cells.index.get_indexer(target.y.index)
    return Truth(name, positions, target.numbered(), target.classes or [])


def _check_truth_covers_rows(long_table: LongTable, name: str, settings: Settings) -> None:
    """A row that the truth's file lacks may be an id that is spelt in two ways."""
    tables = [block.table for block in long_table.blocks if block.table.find(name)]
    tables = tables[:1] if long_table.blocks[0].is_truth else tables
    is_absent = np.all([table.cells.index < 0 for table in tables], axis=0)
    if is_absent.any() and settings.compare.missing != "drop":
        raise AmbiguityError(
            f"{tables[0].name} has the truth, but lacks {is_absent.sum():,} of the other rows",
            [{"compare.missing": "drop"}],
        )


def _infer_task(y_true: pd.Series, all_cells: list[Cells]) -> Task:
    """Whole numbers, such as grades, are classes unless a model predicts fractions near them.

    Fractions from 0 to 1 may be probabilities, so they do not count.
    """
    if y_true.nunique() <= 2:
        return Task.CLASSIFICATION
    if (y_true.dropna() % 1).any() or y_true.nunique() > MOST_CLASSES:
        return Task.REGRESSION
    for cells in all_cells:
        sample = y_true.set_axis(cells.table.cells.index)[cells.sample.cells.index]
        # Beside a column named only `prediction_label` or the like, the others are features.
        outputs = [name for name in cells.some_numbers if not OUTPUT_WORD.sub("", name).strip("._")]
        for _, numbers in (cells.some_numbers[outputs] if outputs else cells.some_numbers).items():
            is_probability = numbers.dropna().between(0, 1).all()
            if (
                not is_probability
                and (numbers % 1).any()
                and ((numbers - sample) ** 2).mean() < sample.var()
            ):
                return Task.REGRESSION
    return Task.CLASSIFICATION


def check_truths_agree(long_table: LongTable, truth: Truth, settings: Settings) -> None:
    blocks = [block for block in long_table.blocks if block.table.find(truth.name)]
    if blocks[0].is_truth:
        return
    for block in blocks[1:]:
        table = block.table
        name = table.column(truth.name, "data.target")
        cells = Cells(table, [name], settings.data)
        if truth.classes:
            differs = cells.read_labels(name, truth.classes) != truth.y
        else:
            differs = ~np.isclose(cells.read_numbers(name), truth.y, rtol=1e-6, atol=0)
        differs &= table.cells.index >= 0
        if differs.any():
            position = differs.argmax()
            row = join_index(long_table.rows, long_table.roles.index)[position]
            expected = str(long_table.rows.cells[truth.name].iloc[position])
            problem = (
                f"{truth.name} is {expected!r} in {blocks[0].table.name} but "
                f"{str(table.cells[name].iloc[position])!r} in {table.name}, for "
                f"{', '.join(long_table.roles.index)} {row} ({differs.sum():,} rows disagree)"
            )
            if readings := _list_truth_files(long_table, truth.name, settings):
                raise AmbiguityError(problem, readings)
            raise StudyError(problem)


def _list_truth_files(long_table: LongTable, target: str, settings: Settings) -> list[Reading]:
    """If a file has nothing but the target's column, that may hold its predictions."""
    blocks = [block for block in long_table.blocks if block.path and block.table.find(target)]
    index_size = len(long_table.roles.index)
    if all(len(list_undeclared_columns(b.table, settings)) > index_size for b in blocks):
        return []

    # Beside two classes, fractions are scores. Any other target may be a regression's.
    with_labels = [b for b in blocks if has_codes(b.table, str(b.table.find(target)))]
    if any(b.table.cells[b.table.find(target)].nunique() == 2 for b in with_labels):
        blocks = with_labels
    # A solution often has a further column, such as Usage.
    blocks.sort(key=lambda block: len(block.table.cells.columns), reverse=True)
    return [{"compare.truth_path": str(path)} for path in dict.fromkeys(b.path for b in blocks)]
