"""What the table decides where the user has not: the metric, the protocol and the effort."""

from typing import Any

import numpy as np

from pipeline.config.settings import Settings
from pipeline.config.types import GRAM
from pipeline.data.dataset import Costs, Dataset, are_unbalanced
from pipeline.data.leaks import LeakageResult, run_leakage_checks
from pipeline.data.preparing import declared_kinds, kept_columns, prepare, sampled
from pipeline.data.sizes import fewest_bundles, small_classes
from pipeline.data.sources import load_table
from pipeline.data.table import RawTable
from pipeline.errors import StudyError
from pipeline.facts.findings import Finding, Ordered
from pipeline.facts.notes import MetricForUnbalanced, Note
from pipeline.metrics import Metric
from pipeline.metrics.choosing import default_metric, typed_metric
from pipeline.protocols import find_protocols
from pipeline.protocols.blocked import Blocked
from pipeline.protocols.fixed import Fixed
from pipeline.protocols.grouped import Grouped
from pipeline.protocols.time import Time
from pipeline.search.budget import affordable_rows, plan_budget
from pipeline.search.models import Model
from pipeline.study.questions import choose_question
from pipeline.study.task import get_implied_task


def load_data(settings: Settings, table: RawTable | None = None) -> LeakageResult:
    options = settings.data
    seed = settings.split.seed
    implied_task = get_implied_task(settings)
    table = table or load_table(options)
    fewest_class_rows = fewest_bundles(settings.split.folds) if settings.for_either_task else 0
    models = settings.models.values()
    grams = dict.fromkeys(path for model in models for path in model.grid.get(GRAM, []))
    wants_own = any(model.features == "raw" for model in models)
    data = prepare(
        table, options, settings.task, seed, fewest_class_rows, list(grams), wants_own, implied_task
    )
    if settings.scale_down and options.sample is None:
        data = sampled(data, affordable_rows(data), seed)
    if not options.checks or options.source in ("shipped", "sklearn"):
        return LeakageResult(data, data)
    kept = kept_columns(table, options)
    declared = set(declared_kinds(table, options))
    leakage = run_leakage_checks(data, kept, declared, settings.split.folds)
    return choose_question(leakage, settings, declared)


def metric_for(settings: Settings, data: Dataset) -> tuple[Metric, list[Note]]:
    if typed := typed_metric(settings.search, data.y, data.labels):
        return typed
    is_unbalanced = bool(data.classes) and _is_unbalanced(data)
    can_rank = data.n_classes == 2 and not small_classes(data, settings.split.folds).any()
    is_weighted = is_unbalanced or settings.miss_cost not in (None, 1)
    metric = default_metric(data.n_classes, is_weighted, can_rank)
    return metric, [MetricForUnbalanced(metric=metric.name)] if is_unbalanced else []


def costs_for(settings: Settings, data: Dataset, metric: Metric) -> Costs:
    """Accuracy and a scorer of the user's own say themselves what a wrong label costs."""
    if settings.miss_cost is not None:
        if data.n_classes != 2:
            raise StudyError(
                "miss_cost needs a target with two classes; data.threshold can make them"
            )
        return settings.miss_cost
    has_own_costs = metric.is_own or metric.name == "accuracy"
    if settings.for_either_task and data.classes and not has_own_costs and _is_unbalanced(data):
        return "equal_classes"
    return None


def _is_unbalanced(data: Dataset) -> bool:
    return are_unbalanced(np.bincount(data.y if data.is_test is None else data.y[~data.is_test]))


def settled(settings: Settings, data: Dataset, metric: Metric, protocols: list[str]) -> Settings:
    update = {
        "task": data.task,
        "search": settings.search.model_copy(update={"metric": metric.as_typed}),
        "split": settings.split.model_copy(update={"protocols": protocols}),
    }
    return settings.model_copy(update=update)


def scaled_down(
    settings: Settings, data: Dataset, models: list[Model]
) -> tuple[Settings, list[Model], list[Note]]:
    """The settings and models that are really run, and what was cut to get there."""
    described = settings.models
    notes = list[Note]()
    update: dict[str, Any] = {"scale_down": False}  # so that a saved config repeats this very study
    if settings.scale_down:
        protocols = find_protocols(data, settings.split)
        most = max(protocol.repeats for protocol in protocols)
        budget = plan_budget(settings, data, models, most)
        models = budget.models
        notes = budget.notes
        update["split"] = settings.split.model_copy(update={"repeats": budget.repeats})
        update["data"] = settings.data.model_copy(update={"sample": data.sample})
    planned = {model.name: model.settings for model in models}
    update["models"] = planned if settings.for_either_task else described | planned
    return settings.model_copy(update=update), models, notes


def protocols_for(settings: Settings, leakage: LeakageResult) -> list[list[str]]:
    """The protocols to run, and then those to fall back on if the table cannot be split so."""
    given = settings.split.protocols
    if given and given != settings.split.default_protocols:
        if settings.data.test_path and Fixed.name not in given:
            raise StudyError("data.test_path needs the protocol fixed; add it to split.protocols")
        return [given]

    if settings.data.test_path:
        return [given if Fixed.name in given else [Fixed.name]]
    if settings.data.time and Time.name not in given:
        return [[Time.name]]
    if given:
        return [given]
    if leakage.time_column:
        return [[Time.name], [Blocked.name], [Grouped.name]]
    return [[Blocked.name], [Grouped.name]] if leakage.is_serially_dependent else [[Grouped.name]]


def on_the_order(leakage: LeakageResult, protocols: list[str]) -> list[Finding]:
    columns = [leakage.time_column] if leakage.time_column else []
    if not (leakage.time_column or leakage.is_serially_dependent):
        return []
    if leakage.time_column and Time.name in protocols:
        return [Ordered(columns=columns, handled_by="time")]
    if leakage.time_column and Fixed.name in protocols:
        return [Ordered(columns=columns, handled_by="folds")]
    if Blocked.name in protocols:
        return [Ordered(columns=columns, handled_by="blocks")]
    return [] if Fixed.name in protocols else [Ordered(columns=columns, handled_by=None)]
