"""From a model's settings to a `Model`, refusing now whatever would fail in the search."""

import math
from typing import Any

from hydra.utils import instantiate
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from pipeline import internals, parts
from pipeline.config.settings import ModelSettings, SearchSettings
from pipeline.config.types import GRAM, Task, is_number
from pipeline.data.dataset import Dataset
from pipeline.errors import StudyError, one_line
from pipeline.fitted.blend import Derived
from pipeline.search.candidate import Candidate
from pipeline.search.inputs import check_inputs, dropped_columns, layout_for
from pipeline.search.models import Model, Point
from pipeline.search.paths import PathScorer
from pipeline.search.paths.plain import Plain
from pipeline.svm.nested import kernels_in
from pipeline.svm.parameters import WithRanges

MAX_GRID_POINTS = 50_000


class OtherTask(StudyError):
    """A classifier for a regression, or the reverse."""


def build_model(
    name: str, settings: ModelSettings, data: Dataset, seed: int, search: SearchSettings
) -> Model:
    estimator = _seeded(_estimator(name, settings, data), seed)
    if any(_is_estimator(value) for values in settings.grid.values() for value in values):
        grid = {axis: _seeded_values(values, seed) for axis, values in settings.grid.items()}
        settings = settings.model_copy(update={"grid": grid})

    path_scorer = _path_scorer(name, settings, estimator)
    drop = dropped_columns(name, settings, data)
    model = Model(name, settings, estimator, data.classes or [], data.labels, path_scorer, drop)
    model.grams = {path: data.grams[path] for path in settings.grid.get(GRAM, [])}
    if settings.features == "raw":
        model.layout = layout_for(estimator, settings.grid, data, drop)
    model.has_own_labels = bool(data.classes) and path_scorer is Plain and _may_name_labels(model)

    check_inputs(model, data)
    _check_grid(model, search)
    return model


def get_model_task(name: str, settings: ModelSettings) -> Task | None:
    """Return the only task that the model supports, or None if it supports both or neither."""
    if settings.regressor:
        return None
    estimator, task = _instantiate_estimator(name, settings, Task.CLASSIFICATION)
    return None if isinstance(estimator, Derived) else task


def _instantiate_estimator(
    name: str, settings: ModelSettings, task: Task
) -> tuple[BaseEstimator, Task | None]:
    """Return the model's estimator for `task`, and the task that its tags declare."""
    described = dict(settings.estimator)
    if described.pop("given", None) and settings.given is None:
        raise StudyError(
            f"{name} came to pipeline.run as an object; pass it again, or leave it out of models"
        )
    if settings.regressor and task == Task.REGRESSION:
        described["_target_"] = settings.regressor

    try:
        if settings.given is None:
            estimator = clone(instantiate(described, _convert_="all"))
        else:
            estimator = clone(settings.given).set_params(**described)
        if is_classifier(estimator):
            return estimator, Task.CLASSIFICATION
        return estimator, Task.REGRESSION if is_regressor(estimator) else None
    except (Exception, SystemExit) as error:  # the user's own module may raise anything
        cause = "it exits" if isinstance(error, SystemExit) else one_line(error.__cause__ or error)
        raise StudyError(f"cannot build models.{name}.estimator: {cause}") from error


def _estimator(name: str, settings: ModelSettings, data: Dataset) -> BaseEstimator:
    estimator, supported_task = _instantiate_estimator(name, settings, data.task)
    if not (supported_task == data.task or isinstance(estimator, Derived)):
        advice = "change models or task"
        if supported_task is None:
            mixin = "ClassifierMixin" if data.classes else "RegressorMixin"
            advice = f"a class of your own needs {mixin} before BaseEstimator among its bases"
        raise OtherTask(f"{name} is not a model for {data.task}; {advice}")
    return estimator


def _is_estimator(value: Any) -> bool:
    return isinstance(value, BaseEstimator)


def _seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    for key, value in estimator.get_params().items():
        if key.endswith("random_state") and value is None:
            estimator.set_params(**{key: seed})
    return estimator


def _seeded_values(values: list[Any], seed: int) -> list[Any]:
    return [_seeded(clone(value), seed) if _is_estimator(value) else value for value in values]


def _may_name_labels(model: Model) -> bool:
    """The user's own objects and Pipelines may, and so may whatever holds a scorer."""
    names = (
        key.rpartition("__")[2] for key, value in model.parameters.items() if value is not None
    )
    is_own = model.settings.given is not None or model.layout is not None
    return not model.is_blind and (is_own or not {"scoring", "pos_label"}.isdisjoint(names))


def _path_scorer(name: str, settings: ModelSettings, estimator: BaseEstimator) -> type[PathScorer]:
    """The one that the model's file names, or else the shipped one that suits it."""
    own = estimator.get_params(deep=False)
    # It must suit the estimator at each value that the grid gives it.
    variants = [estimator]
    for axis, values in settings.grid.items():
        if axis in own:
            variants += [clone(estimator).set_params(**{axis: value}) for value in values]

    if settings.path is not None:
        named = parts.find(settings.path, PathScorer, "path scorer")
        if not all(map(named.suits, variants)):
            kind = type(estimator).__name__
            raise StudyError(f"models.{name}.path: {settings.path} does not suit {kind}")
        return named

    if settings.features == "raw":
        return Plain
    for shipped in parts.shipped(PathScorer).values():
        # scikit-learn sets a parameter that it is retiring to a word.
        has_axis = shipped.axis in settings.grid or is_number(own.get(shipped.axis))
        if has_axis and all(map(shipped.suits, variants)):
            return shipped
    return Plain


def _check_grid(model: Model, search: SearchSettings) -> None:
    name = model.name
    breakdown = model.settings.breakdown
    axis = model.path_scorer.axis
    if breakdown and not all(map(is_number, model.grid.get(breakdown, [None]))):
        raise StudyError(f"models.{name}.breakdown must be an axis of its grid that has numbers")
    if axis and not all(map(is_number, model.grid.get(axis, []))):
        raise StudyError(
            f"models.{name}.grid.{axis} must be numbers for its path; or set path: plain"
        )

    size = math.prod(map(len, model.grid.values()))
    tried = min(size, search.budget) if search.method == "random" else size
    if tried > MAX_GRID_POINTS:
        raise StudyError(
            f"{name} has {size:,} grid points, over the limit of {MAX_GRID_POINTS:,}; "
            "shorten an axis or set search.method=random with a smaller search.budget"
        )

    varied = [{axis: value} for axis, values in model.grid.items() for value in values[1:]]
    for change in [{}, *varied]:
        if reason := why_refused(model, change):
            raise StudyError(f"models.{name}: {reason}")


def why_refused(model: Model, change: Point) -> str | None:
    """What the estimator has against its grid's first point with this change, if anything."""
    first = {axis: values[0] for axis, values in model.grid.items()}
    try:
        _validate(model.candidate(first | change))
    except (ValueError, TypeError) as error:
        return one_line(error)
    return None


def _validate(candidate: Candidate) -> None:
    estimator = candidate.estimator
    pca = candidate.encoding.pca
    for part in [estimator, *estimator.get_params().values()]:
        if isinstance(part, WithRanges):
            part.validate()
        elif _is_estimator(part):
            internals.check_parameters(part)
    for kernel in kernels_in(estimator):
        kernel.validate()
    if not (pca is None or (is_number(pca) and pca > 0)):
        raise ValueError(f"pca must be null, a share of variance or a count, not {pca!r}")
