"""Which of the candidate columns are compared, and under what names."""

from collections import Counter
from collections.abc import Callable

from pipeline.comparing.ambiguity import AmbiguityError
from pipeline.comparing.columns import Cells, ModelColumns
from pipeline.comparing.long_table import MAX_MODELS, LongTable, check_single_model
from pipeline.comparing.roles import POSITION_NAME, find_fold_columns, list_undeclared_columns
from pipeline.config.settings import Settings
from pipeline.data.table import loose
from pipeline.errors import StudyError, listing, suggestion
from pipeline.facts.compared import Compared

Models = dict[str, ModelColumns]
Selector = Callable[[list[ModelColumns]], list[ModelColumns]]  # the likely among a block's


def list_cells(long_table: LongTable, settings: Settings) -> list[Cells]:
    """Return the columns of each block that have no other role."""
    for name in settings.data.drop:
        long_table.rows.column(name, "data.drop")
    index = {loose(name) for name in long_table.roles.index}
    all_cells = []
    for block in (block for block in long_table.blocks if not block.is_truth):
        table = block.table
        taken = index | set(map(loose, find_fold_columns(table, settings)))
        names = [
            name for name in list_undeclared_columns(table, settings) if loose(name) not in taken
        ]
        # Beside a truth file, a submission has its predictions under the target's name.
        target = table.find(settings.data.target or "")
        is_declared = loose(settings.compare.value_column or "") == loose(target or "?")
        has_no_model = all(POSITION_NAME.fullmatch(loose(name)) for name in names)
        if target and settings.compare.truth_path and (is_declared or has_no_model):
            names.append(target)
        all_cells.append(Cells(table, names, settings.data, block.name))
    return all_cells


def select_models(
    by_block: list[list[ModelColumns]],
    all_cells: list[Cells],
    select: Selector,
    long_table: LongTable,
    settings: Settings,
) -> Models:
    """Return the declared models, or else those that `select` finds in each block."""
    if value_column := settings.compare.value_column:
        by_block = [[c for c in block if c.is_called(value_column)] for block in by_block]
        if not all(by_block):
            long_table.rows.column(value_column, "compare.value_column")
            raise StudyError(
                f"compare.value_column: not every model has values in {value_column!r}"
            )

    if settings.compare.models and any(by_block):
        models = _find_declared(by_block, select, settings.compare.models)
    else:
        models = name_models([select(block) for block in by_block])
    if not models:
        raise StudyError(
            "compare finds no model's column; name them with models=[a,b], and spell their labels "
            "as the truth does, or set task=regression"
        )
    if len(models) > MAX_MODELS:
        raise StudyError(
            f"{len(models):,} models are over the limit of {MAX_MODELS:,}; set models=[a,b]"
        )
    _check_no_failed_block(models, by_block, all_cells, settings)
    if len(models) == 1:
        (model,) = models.values()
        check_single_model(long_table, model.columns, settings)
    return models


def _check_no_failed_block(
    models: Models, by_block: list[list[ModelColumns]], all_cells: list[Cells], settings: Settings
) -> None:
    """Refuse a block that has another model's columns, but no usable values in any of them.

    Otherwise its model would be omitted, or a feature would be scored under its name.
    """
    selected_cells = {model.cells for model in models.values()}
    column_sets = {tuple(model.columns) for model in models.values()}
    for cells, block in zip(all_cells, by_block, strict=True):
        if settings.compare.models and cells not in selected_cells:
            continue
        unusable = set(cells.names) - {name for model in block for name in model.columns}
        for columns in filter(unusable.issuperset, column_sets):
            others = [name for name, model in models.items() if model.cells is not cells]
            problem = (
                f"{listing(map(repr, columns))} in {cells.table.name} has no usable values for "
                f"{cells.block_name}"
            )
            if cells in selected_cells:
                raise StudyError(problem)
            raise AmbiguityError(problem, [{"compare.models": others}])


def _find_declared(
    by_block: list[list[ModelColumns]], select: Selector, names: list[str]
) -> Models:
    known = name_models(by_block)
    if len(by_block) > 1 and not set(names) <= set(known):
        known |= name_models([select(block) for block in by_block])

    models: Models = {}
    for name in names:
        matches = [model for key, model in known.items() if key == name]
        matches = matches or [model for key, model in known.items() if loose(key) == loose(name)]
        matches = matches or [model for model in known.values() if model.is_called(name)]
        if not matches:
            hint = suggestion(name, known)
            raise StudyError(f"models: {name!r} is no column with a model's values; {hint}")
        if duplicates := [key for key, model in models.items() if model is matches[0]]:
            raise StudyError(f"{duplicates[0]!r} and {name!r} are read as one model; rename one")
        models[name] = matches[0]
    return models


def name_models(by_block: list[list[ModelColumns]]) -> Models:
    """Name each model by its columns, or by its block if that has no other."""
    counts = Counter(model.name for block in by_block for model in block)
    models = {}
    for block in by_block:
        for model in block:
            name = model.name or model.columns[0]
            if len(by_block) > 1 and len(block) == 1:
                name = model.cells.block_name
            elif len(by_block) > 1 and not (model.name and counts[model.name] == 1):
                name = f"{model.cells.block_name}/{name}"
            models[name] = model
    return models


def remove_shared_columns(by_block: list[list[ModelColumns]]) -> list[list[ModelColumns]]:
    """Remove the columns that all blocks have with the same values, which describe the row.

    If that would leave a block without any, the models are simply equal, and nothing is removed.
    """
    if len(by_block) == 1 or not all(by_block):
        return by_block
    first, *others = (block[0].cells.sample.cells for block in by_block)
    shared = {
        name
        for name in first
        if all(name in other and first[name].tolist() == other[name].tolist() for other in others)
    }
    kept = [
        [model for model in block if not shared.issuperset(model.columns)] for block in by_block
    ]
    return kept if all(kept) else by_block


def list_ignored_columns(all_cells: list[Cells], compared: Compared) -> list[str]:
    used = {name for source in compared.sources for name in source.columns}
    used |= {name for name in (compared.key, compared.group) if name}
    names = (name for cells in all_cells for name in cells.names if name not in used)
    return list(dict.fromkeys(names))
