"""Tables of predictions beside their truth."""

import re
from functools import partial

import numpy as np
import pandas as pd

from pipeline.comparing.ambiguity import AmbiguityError
from pipeline.comparing.challenger import check_challenger
from pipeline.comparing.choosing import (
    Models,
    list_cells,
    list_ignored_columns,
    name_models,
    remove_shared_columns,
    select_models,
)
from pipeline.comparing.columns import ModelColumns, list_prediction_columns
from pipeline.comparing.directions import check_directions, is_below_chance
from pipeline.comparing.inputs import Block
from pipeline.comparing.layout import build_layout, describe_input
from pipeline.comparing.long_table import LongTable, build_long_table
from pipeline.comparing.missing_values import select_complete_rows
from pipeline.comparing.model_outputs import choose_metric, read_output, stack_outputs
from pipeline.comparing.sheet import Sheet
from pipeline.comparing.truth import Truth, check_truths_agree, read_truth
from pipeline.config.settings import Settings
from pipeline.data.ids import are_whole
from pipeline.errors import StudyError, listing, suggestion

MAX_RELATIVE_RMSE = 3  # over the truth's standard deviation
MAX_RELATIVE_RMSE_BESIDE_OUTPUT = 1.5  # if another column is named like a prediction
MIN_RANK_CORRELATION = 0.5
RESIDUAL_NAME = re.compile(r"(?i)err|resid|diff")
RESIDUAL_TOLERANCE = 0.05  # of the truth's standard deviation, for rounded cells


def read_predictions(files: list[Block], settings: Settings) -> Sheet:
    """Return the models' predictions and the truth, for the rows that have one."""
    long_table = build_long_table(files, settings)
    truth = read_truth(long_table, list_cells(long_table, settings), settings)
    unlabelled_count = len(long_table.rows.cells) - len(truth.y)
    long_table = long_table.take(truth.positions)
    check_truths_agree(long_table, truth, settings)

    all_cells = list_cells(long_table, settings)
    by_block = remove_shared_columns([list_prediction_columns(c, truth.classes) for c in all_cells])
    candidates = [model for block in by_block for model in block]
    select = partial(_select_likely, truth=truth, candidates=candidates, settings=settings)
    models = select_models(by_block, all_cells, select, long_table, settings)
    _check_no_features_in_truth_file(models, long_table, truth, settings)
    others = _list_fractional_columns(by_block[0]) if len(by_block) == 1 else {}
    check_challenger(models, others, all_cells, bool(truth.classes), settings)
    _check_model_names(models, settings)

    positions, missing_count = select_complete_rows(long_table, models, truth.classes, settings)
    y_true = truth.y[positions]
    outputs = [
        read_output(name, model, positions, y_true, truth.classes, settings)
        for name, model in models.items()
    ]
    compared = describe_input(long_table, "predictions", [o.source for o in outputs], settings)
    compared.target = truth.name
    compared.unlabelled = unlabelled_count
    compared.incomplete_rows = missing_count

    arrays = [output.values for output in outputs]
    layout, kept = build_layout(long_table.take(positions), y_true, arrays, compared, settings)
    compared.ignored = list_ignored_columns(all_cells, compared)
    y_true = y_true[kept]
    counts = np.bincount(y_true, minlength=len(truth.classes)).tolist() if truth.classes else []
    compared.classes = list(zip(truth.classes, counts, strict=True))
    if len(truth.classes) == 2:
        rankings = {output.source.model: output.values[kept] for output in outputs}
        assumed = {o.source.model: o.source for o in outputs if o.is_direction_assumed}
        compared.backwards, compared.gate_obstacle = check_directions(
            y_true, truth.classes, rankings, assumed, settings
        )
    elif truth.classes and settings.require in ("better", "not_worse"):
        baseline = dict(zip(models, outputs, strict=True)).get(str(settings.baseline))
        if baseline and is_below_chance(y_true, np.asarray(baseline.y_pred)[kept]):
            compared.gate_obstacle = "baseline_below_chance"

    metric = choose_metric(outputs, truth.y[positions], truth.classes, settings)
    has_labels = all(output.y_pred is not None for output in outputs)
    predictions = stack_outputs(outputs, metric).rows(kept)
    return Sheet(compared, metric, y_true, predictions, layout, has_labels)


def _select_likely(
    block: list[ModelColumns], truth: Truth, candidates: list[ModelColumns], settings: Settings
) -> list[ModelColumns]:
    """Return those of a block's candidates that look like predictions, and not like features."""
    is_only_block = len(block) == len(candidates)
    # A tool that writes `prediction_label` and `prediction_score` writes no other model.
    unnamed = [m for m in block if not m.name and (len(m.columns) > 1 or not is_only_block)]
    if unnamed and not any(model.is_called(settings.baseline or "?") for model in block):
        return unnamed
    block = [model for model in block if model.labels or not model.cells.is_an_id(model.numbers[0])]
    if not truth.classes:
        block = [model for model in block if not _is_residual(model, block, truth)]
    if not (truth.classes or all(model.name for model in block)):
        limit = MAX_RELATIVE_RMSE_BESIDE_OUTPUT
        return [
            model
            for model in block
            if not model.name
            or model.is_called(settings.baseline or "?")
            or _is_near_truth(model, truth, limit)
        ]
    likely = [model for model in block if _is_likely(model, truth, candidates)]
    if is_only_block and len(likely) == 1:  # a model that is far off is still a model
        return [m for m in block if m in likely or not are_whole(m.sample.iloc[:, 0])]
    return likely or block


def _is_likely(model: ModelColumns, truth: Truth, candidates: list[ModelColumns]) -> bool:
    """A feature beside the predictions has another scale, or orders the rows in its own way."""
    if not truth.classes:
        return _is_near_truth(model, truth, MAX_RELATIVE_RMSE)
    if model.describe_values(True) != ["scores"] or len(model.numbers) > 1:
        return True

    def rank(columns: ModelColumns) -> pd.Series:
        return columns.sample.iloc[:, -1].rank().reset_index(drop=True)

    probabilities = (m for m in candidates if "probabilities" in m.describe_values(True))
    return any(rank(model).corr(rank(other)) > MIN_RANK_CORRELATION for other in probabilities)


def _sample_truth(model: ModelColumns, truth: Truth) -> pd.Series:
    return pd.Series(truth.y, model.cells.table.cells.index)[model.sample.index]


def _is_near_truth(model: ModelColumns, truth: Truth, max_relative_rmse: float) -> bool:
    y_true = _sample_truth(model, truth)
    squared_error = ((model.sample.iloc[:, 0] - y_true) ** 2).mean()
    return bool(squared_error < max_relative_rmse**2 * y_true.var())


def _is_residual(model: ModelColumns, block: list[ModelColumns], truth: Truth) -> bool:
    """Test whether a column is named like an error, and is another's difference from the truth."""
    if not RESIDUAL_NAME.search(model.numbers[0]):
        return False
    y_true = _sample_truth(model, truth)
    magnitudes = model.sample.iloc[:, 0].abs()
    errors = ((other.sample.iloc[:, 0] - y_true).abs() for other in block if other is not model)
    return any(
        (error - magnitudes).abs().max() < RESIDUAL_TOLERANCE * y_true.std() for error in errors
    )


def _check_no_features_in_truth_file(
    models: Models, long_table: LongTable, truth: Truth, settings: Settings
) -> None:
    """If only one of several files has the truth, it may be the training table, with no model."""
    first, *others = (block for block in long_table.blocks if block.table.find(truth.name))
    if others or len(long_table.blocks) == 1 or settings.compare.models or not first.path:
        return
    in_file = {name: model for name, model in models.items() if model.cells.table is first.table}
    if truth.classes:
        has_outlier = any(model.describe_values(True) == ["scores"] for model in in_file.values())
    else:
        has_outlier = not all(
            _is_near_truth(m, truth, MAX_RELATIVE_RMSE_BESIDE_OUTPUT) for m in in_file.values()
        )
    if has_outlier and any(len(model.cells.some_numbers.columns) > 1 for model in in_file.values()):
        raise AmbiguityError(
            f"{listing(in_file)} in {first.table.name} may be features, and no models",
            [{"compare.truth_path": str(first.path)}, {"compare.models": list(models)}],
        )


def _list_fractional_columns(block: list[ModelColumns]) -> Models:
    """A broken model may be on any scale, but is hardly a whole number, as an age is."""
    fractional = [m for m in block if m.numbers and not are_whole(m.sample.iloc[:, 0])]
    return name_models([[m for m in fractional if not m.cells.is_an_id(m.numbers[0])]])


def _check_model_names(models: Models, settings: Settings) -> None:
    options = settings.compare
    for key in ("lower_is_positive", "thresholds"):
        for name in getattr(options, key) or []:
            if name not in models:
                raise StudyError(f"compare.{key}: no model {name!r}; {suggestion(name, models)}")
