"""What the manifest records of a study's protocols and models."""

from collections import Counter

from sklearn.pipeline import Pipeline

from pipeline.analysis.grids import SIDES, further_values
from pipeline.config.compose import as_saved
from pipeline.config.types import is_number
from pipeline.protocols import Protocol, Split
from pipeline.runs.manifest import ModelEntry, ProtocolEntry, Recipe
from pipeline.runs.recipes import recipe_of
from pipeline.runs.tables import to_column_name
from pipeline.search.building import why_refused
from pipeline.search.grid import GridScores
from pipeline.search.models import Model
from pipeline.svm.nested import kernels_in
from pipeline.svm.parameters import WithRanges

UNIMPORTANT = ("random_state", "max_iter")


def protocol_entry(protocol: Protocol, all_splits: list[Split]) -> ProtocolEntry:
    splits = [split for split in all_splits if split.protocol == protocol.name]
    return ProtocolEntry(
        caption=protocol.caption,
        design=protocol.design,
        optimistic=protocol.optimistic,
        rotates=protocol.rotates,
        pair_interval="rows" if protocol.rotates else "wider",
        useful_repeats=protocol.useful_repeats,
        overlap=protocol.overlap(splits),
        test_share=sum(len(split.test) for split in splits) / len(splits) / len(protocol.data.y),
        folds=len(splits[0].folds),
        has_shared_folds=protocol.design == "stratified" and protocol.settings.folds_are_test_sets,
        most_folds=protocol.settings.folds,
    )


def model_entries(
    models: list[Model], grids: list[GridScores], is_default: bool
) -> dict[str, ModelEntry]:
    labels = Counter(model.label for model in models)
    entries = {}
    for model in models:
        problems = (problem for grid in grids if grid.model is model for problem in grid.problems)
        originals = (m.name for m in models if set(m.drop) < set(model.drop) and m.is_like(model))
        entries[model.name] = ModelEntry(
            label=model.label if labels[model.label] == 1 else f"{model.label} ({model.name})",
            axes=list(map(to_column_name, model.grid)),
            has_kernel=model.has_kernel,
            breakdown=model.settings.breakdown and to_column_name(model.settings.breakdown),
            is_blind=model.is_blind,
            is_simple=model.settings.simple,
            is_blend=model.is_derived and not model.is_yardstick,
            is_yardstick=model.is_yardstick,
            our_axes=list(map(to_column_name, _our_axes(model))) if is_default else [],
            refused=_refused(model),
            drop=list(model.drop),
            original=next(originals, None),
            problem=next(problems, None),
            recipe=_recipe(model),
        )
    return entries


def _our_axes(model: Model) -> list[str]:
    ours = model.settings.quick_grid, model.settings.default_grid
    grid = model.settings.grid
    return [axis for axis in grid if any(grid[axis] == each.get(axis) for each in ours)]


def _recipe(model: Model) -> Recipe:
    kinds = [type(kernel) for kernel in kernels_in(model.estimator)]
    types = [f"{kind.__module__}.{kind.__name__}" for kind in kinds]
    described = as_saved(model.settings.model_dump())
    recipe = recipe_of(described, types, isinstance(model.estimator, Pipeline))
    recipe.fixed = _our_defaults(model) | recipe.fixed
    return recipe


def _our_defaults(model: Model) -> dict[str, float]:
    """A reader can look up another library's defaults, but hardly ours."""
    if not isinstance(model.estimator, WithRanges) or model.settings.given is not None:
        return {}
    numbers = {
        key.removeprefix("kernel__"): value
        for key, value in model.parameters.items()
        if is_number(value)
    }
    return {key: value for key, value in numbers.items() if key not in (*model.grid, *UNIMPORTANT)}


def _refused(model: Model) -> dict[str, list[float]]:
    """So that the report, which has no estimator, advises nothing that one would refuse."""
    return {
        to_column_name(axis): [
            value
            for side in SIDES
            for value in further_values(axis, values, side)
            if why_refused(model, {axis: value})
        ]
        for axis, values in model.settings.grid.items()
    }
