"""Results that come without a truth: one for each case, fold or data set."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError, Reading
from pipeline.comparing.challenger import check_challenger
from pipeline.comparing.choosing import (
    Models,
    list_cells,
    list_ignored_columns,
    remove_shared_columns,
    select_models,
)
from pipeline.comparing.columns import Cells, ModelColumns
from pipeline.comparing.inputs import Block
from pipeline.comparing.layout import build_layout, describe_input
from pipeline.comparing.long_table import LongTable, build_long_table
from pipeline.comparing.measures import find_directions, find_measure_words, is_measure_name
from pipeline.comparing.metric_columns import list_row_metrics
from pipeline.comparing.missing_values import select_complete_rows
from pipeline.comparing.replicates import build_replicate_layout
from pipeline.comparing.roles import (
    REPEAT_NAME,
    strip_qualifier,
)
from pipeline.comparing.score_tables import ScoreTable, reshape_scores
from pipeline.comparing.sheet import Sheet
from pipeline.config.settings import Settings
from pipeline.data.features import Floats
from pipeline.data.ids import are_whole
from pipeline.data.table import loose
from pipeline.errors import StudyError, listing
from pipeline.facts.compared import Rows, Source
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions

TRUTH_NAME = re.compile(r"y|y?true|truth|target|label|actual|class|outcome")
MAX_UNNAMED_ROWS = 300  # more are cases, unless a column says otherwise
FAILURE_PENALTY = 0.01  # of the worst result's size


def read_results(files: list[Block], settings: Settings) -> Sheet:
    """Return each model's results for the same cases, folds or data sets."""
    shapes = [reshape_scores(file, len(files) == 1, settings) for file in files]
    if any(shape.measure for shape in shapes):  # the column has been selected already
        settings = settings.model_copy(deep=True)
        settings.compare.value_column = None
    long_table = build_long_table([shape.file for shape in shapes], settings)
    all_cells = _limit_parsing(list_cells(long_table, settings), settings)
    by_block = _list_result_columns(all_cells, settings)
    select = partial(_select_likely, by_block=by_block, settings=settings)
    models = select_models(by_block, all_cells, select, long_table, settings)
    _check_no_truth(models, settings)
    _check_same_metric(models, settings)
    check_challenger(models, {}, all_cells, False, settings)
    value_column = next(iter(models.values())).numbers[0]
    row_metrics = list_row_metrics(long_table, value_column, settings)

    positions, missing_count = select_complete_rows(long_table, models, [], settings)
    long_table = long_table.take(positions)
    results = np.array([m.cells.read_numbers(m.numbers[0])[positions] for m in models.values()])
    are_binary = bool(np.isin(results[~np.isnan(results)], (0, 1)).all())
    names = row_metrics or _list_measure_names(shapes, models, settings)
    rows_are = settings.compare.rows or _infer_rows(long_table, are_binary)
    better = settings.compare.better or _infer_better(shapes, models, names, results, settings)
    if rows_are is None or better is None:
        raise _describe_open_meaning(long_table, rows_are, better)
    results = _fill_with_worst(results, better, are_binary)

    sources = [
        Source(model=name, file=model.cells.table.name, columns=model.columns, holds=["results"])
        for name, model in models.items()
    ]
    compared = describe_input(long_table, rows_are, sources, settings)
    compared.measure = names[0] if len(set(names)) == 1 else None
    compared.incomplete_rows = missing_count + sum(shape.dropped_row_count for shape in shapes)
    compared.filter = compared.filter | shapes[0].filter
    compared.failed_models = [name for shape in shapes for name in shape.failed_models]
    if rows_are == "cases":
        layout, kept = build_layout(long_table, None, list(results), compared, settings)
        results = results[:, kept]
    else:
        ignored = list_ignored_columns(all_cells, compared)
        layout = build_replicate_layout(long_table, rows_are, ignored, settings)
    compared.ignored = list_ignored_columns(all_cells, compared)
    row_count = results.shape[1]
    if row_count < 2:
        raise StudyError(f"{compared.name} has one row, which cannot show how scores vary")
    if rows_are == "datasets" and len(models) < 2:
        raise StudyError(
            f"ranks over data sets need two models, and there is only {listing(models)}"
        )

    if are_binary and rows_are == "cases" and better == "higher":
        compared.classes = [("wrong", 0), ("right", row_count)]
        y_true = np.ones(row_count, int)
        return Sheet(compared, Metric("accuracy"), y_true, Predictions(results.astype(int)), layout)
    metric = Metric("result" if better == "higher" else "neg_result")
    return Sheet(compared, metric, np.zeros(row_count), Predictions(results), layout)


def _limit_parsing(all_cells: list[Cells], settings: Settings) -> list[Cells]:
    """Parse only the columns that can be selected, since exported runs have dozens of others."""
    names = all_cells[0].names
    requested = settings.compare.value_column or settings.search.metric or ""
    selectable = [name for name in names if loose(name) == loose(requested)]
    has_named_column = any(set(settings.compare.models) & set(c.names) for c in all_cells)
    if len(all_cells) > 1 and not (selectable or settings.compare.value_column or has_named_column):
        selectable = list(filter(is_measure_name, names))

    keys = set(map(loose, selectable))
    limited = [replace(c, parsed_names=[n for n in c.names if loose(n) in keys]) for c in all_cells]
    return limited if all(not cells.some_numbers.empty for cells in limited) else all_cells


def _list_result_columns(all_cells: list[Cells], settings: Settings) -> list[list[ModelColumns]]:
    """Return each block's columns of numbers, or only that of `search.metric` if all have it."""
    by_block = [
        [ModelColumns(c, name, numbers=[name]) for name in c.some_numbers] for c in all_cells
    ]
    requested = [
        [m for m in block if m.is_called(settings.search.metric or "")] for block in by_block
    ]
    if all(requested):
        return requested
    # A metric may be equal for two models, so only other columns are removed for that.
    varying = remove_shared_columns(by_block)
    return [
        [model for model in block if model in kept or find_measure_words(model.name)]
        for block, kept in zip(by_block, varying, strict=True)
    ]


def _select_likely(
    block: list[ModelColumns], by_block: list[list[ModelColumns]], settings: Settings
) -> list[ModelColumns]:
    """Return a wide table's models, or the one value column of a block among several."""
    block = [model for model in block if not _is_code(model)]
    names = [model.name for model in block]
    table = block[0].cells.table.name if block else ""
    value_readings: list[Reading] = [{"compare.value_column": name} for name in names]
    if len(block) < 2:
        return block

    if len(by_block) > 1:
        is_shared = [all(any(m.is_called(name) for m in b) for b in by_block) for name in names]
        measures = [model for model in block if is_measure_name(model.name)]
        if len(measures) == 1 or not any(is_shared):
            return measures if len(measures) == 1 else block
        readings = [{"compare.value_column": model.name} for model in measures] or value_readings
        raise AmbiguityError(f"{table} has the results {listing(names, 30)}", readings)

    is_fractional = [not are_whole(model.sample.iloc[:, 0]) for model in block]
    is_count = [
        not fractional and model.sample.max().item() > 1
        for model, fractional in zip(block, is_fractional, strict=True)
    ]
    fractions = block[0].cells.some_numbers[names].loc[:, is_fractional]
    if any(is_count) and any(is_fractional) and fractions.abs().max(axis=None) <= 1:
        others = [name for name, count in zip(names, is_count, strict=True) if not count]
        counts = listing(name for name in names if name not in others)
        raise AmbiguityError(
            f"{counts} in {table} may count something, and be no model",
            [{"compare.models": others}, {"compare.models": names}],
        )
    if len({frozenset(words) for words in map(find_measure_words, names) if words}) > 1:
        raise AmbiguityError(f"{listing(names)} in {table} are named like metrics", value_readings)
    return block


def _is_code(model: ModelColumns) -> bool:
    name = model.numbers[0]
    is_repeat = REPEAT_NAME.fullmatch(strip_qualifier(name))
    return model.cells.is_an_id(name) or bool(is_repeat and are_whole(model.sample[name]))


def _check_no_truth(models: Models, settings: Settings) -> None:
    for name in models:
        if TRUTH_NAME.fullmatch(loose(name)) and not settings.compare.rows:
            metrics = filter(find_measure_words, models)
            readings: list[Reading] = [{"compare.value_column": metric} for metric in metrics]
            readings.append({"data.target": name})
            readings += [{"compare.rows": rows} for rows in ("cases", "folds")]
            raise AmbiguityError(f"{name!r} may be the truth", readings)


def _check_same_metric(models: Models, settings: Settings) -> None:
    """Refuse to compare one file's `mae` with another's `rmse`, or in a gate `acc` with `acc5`."""
    if len({model.cells for model in models.values()}) < len(models):
        return
    # A column may repeat its model's name, as `old_acc` in old.csv does.
    names = [model.numbers[0].replace(model.cells.block_name, "") for model in models.values()]
    word_sets = {frozenset(find_measure_words(name)) for name in names}
    if not all(word_sets) or len(set(map(loose, names))) == 1:
        return

    columns = dict.fromkeys(f"{m.numbers[0]!r} in {m.cells.table.name}" for m in models.values())
    problem = f"{listing(columns)} are named like different metrics"
    if len(word_sets) > 1:
        raise StudyError(f"{problem}; if they hold the same one, give the columns one name")
    if settings.require and not settings.compare.models:
        raise AmbiguityError(problem, [{"compare.models": list(models)}])


def _list_measure_names(shapes: list[ScoreTable], models: Models, settings: Settings) -> list[str]:
    """Return what the results are called. In a wide table, columns are named for the models."""
    if name := settings.search.metric or shapes[0].measure or settings.compare.value_column:
        return [name]
    has_block_each = len({model.cells for model in models.values()}) == len(models)
    return [model.numbers[0] for model in models.values()] if has_block_each else []


def _infer_better(
    shapes: list[ScoreTable], models: Models, names: list[str], results: Floats, settings: Settings
) -> str | None:
    """Return which way is better, if the input leaves no doubt."""
    outcomes = {(shape.file.table.name, name) for shape in shapes for name in shape.outcome_columns}
    are_outcomes = all((m.cells.table.name, m.numbers[0]) in outcomes for m in models.values())
    if are_outcomes or all(shape.is_higher_better for shape in shapes):
        return "higher"
    directions = [find_directions(name) for name in names]
    if directions and all(each == {"higher"} for each in directions):
        return "higher"
    if directions and all(each == {"lower"} for each in directions):
        return None if (results < 0).any() else "lower"  # scikit-learn negates errors

    if any(directions) or not np.isin(results[~np.isnan(results)], (0, 1)).all():
        return None
    directions = [find_directions(model.numbers[0]) for model in models.values()]
    is_named_correct = all(each == {"higher"} for each in directions)
    # That 1 means right is only the custom. It is printed, but no gate may rest on it.
    return "higher" if is_named_correct or not (any(directions) or settings.require) else None


def _infer_rows(long_table: LongTable, are_binary: bool) -> Rows | None:
    """Return what the rows are, if the index columns or the results show it."""
    roles = long_table.roles
    cells = long_table.rows.cells
    named: Rows | None = None
    if roles.dataset and cells[roles.dataset].nunique() > 1:
        named = "datasets"
    elif any(not REPEAT_NAME.fullmatch(strip_qualifier(name)) for name in roles.folds):
        named = "folds"

    is_wide = len(long_table.blocks) == 1
    if are_binary and (roles.key or is_wide or not named):
        return "cases"
    if len(cells) > MAX_UNNAMED_ROWS and (is_wide or roles.key):
        return None if named else "cases"
    return None if named == "folds" and roles.key and not is_wide else named


def _describe_open_meaning(
    long_table: LongTable, rows: Rows | None, better: str | None
) -> StudyError:
    kinds = ["folds"] if long_table.roles.folds and not long_table.roles.key else []
    kinds = kinds or ["datasets", "folds", "cases"]
    row_readings: list[Reading] = [{}] if rows else [{"compare.rows": kind} for kind in kinds]
    ways: list[Reading] = [{}] if better else [{"compare.better": w} for w in ("higher", "lower")]
    questions = ["what a row is"] * (not rows) + ["whether higher is better"] * (not better)
    return AmbiguityError(
        f"without data.target, {long_table.rows.name} holds results, and does not say "
        f"{' or '.join(questions)}",
        [row | way for row in row_readings for way in ways],
    )


def _fill_with_worst(results: Floats, better: str, are_binary: bool) -> Floats:
    """Replace each missing result by one that is just worse than the others of its row."""
    sign = 1 if better == "higher" else -1
    if not np.isnan(results).any():
        return results
    scores = pd.DataFrame(sign * results)
    worst = scores.min().fillna(scores.min(axis=None))
    worst -= FAILURE_PENALTY * worst.abs().replace(0, 1)
    return sign * scores.fillna(min(sign, 0) if are_binary else worst).to_numpy()
