"""Everything before the first fit: load, choose, check and split."""

from dataclasses import dataclass

import pandas as pd

from pipeline.analysis.gate import check_gate
from pipeline.config.settings import Settings
from pipeline.data.dataset import Dataset
from pipeline.data.leaks import LeakageResult
from pipeline.data.subgroups import subgroups_by
from pipeline.data.table import RawTable, loose
from pipeline.errors import StudyError
from pipeline.fitted.seen import Seen
from pipeline.metrics import Metric
from pipeline.metrics.formulas import Area
from pipeline.probes import Probe, find_probes, probe_schemas
from pipeline.protocols import Protocol, Split, find_protocols, make_splits
from pipeline.runs.tables import SCHEMAS, Schema
from pipeline.search.budget import Timing
from pipeline.search.limits import usable_models, with_those_derivable, worker_count
from pipeline.search.models import Model
from pipeline.study import choices
from pipeline.study.claim_checks import check_claims


@dataclass
class Study:
    """A study that has passed every check, and has not yet fitted anything."""

    settings: Settings  # with nothing left open
    metric: Metric
    data: Dataset
    leakage: LeakageResult
    protocols: list[Protocol]
    splits: list[Split]
    models: list[Model]
    probes: dict[str, Probe]
    schemas: dict[str, Schema]  # of every table that it may make
    subgroups: pd.DataFrame  # for each column of `by`, each row's value
    workers: int  # how many fit into memory

    def seconds(self) -> float | None:
        """Roughly how long its fits take on one core, if every model says what it costs."""
        if any(model.settings.cost is None for model in self.models):
            return None
        timing = Timing(self.settings, self.data)
        return sum(timing.seconds(model, len(self.splits)) for model in self.models)


def plan_study(given: Settings, table: RawTable | None = None) -> Study:
    probes = find_probes(given.probes)
    schemas = SCHEMAS | probe_schemas(probes)
    leakage = choices.load_data(given, table)
    data = leakage.data
    _check_test_values(data, given)
    metric, metric_notes = choices.metric_for(given, data)
    subgroups = subgroups_by(data, given.by)
    data.costs = choices.costs_for(given, data, metric)
    all_models, model_notes = usable_models(given, data, metric)

    # The first choice of protocols that can split the table is taken.
    options = choices.protocols_for(given, leakage)
    for names in options:
        settings = choices.settled(given, data, metric, names)
        models = with_those_derivable(settings, all_models, find_protocols(data, settings.split))
        settings, models, cuts = choices.scaled_down(settings, data, models)
        protocols = find_protocols(data, settings.split)
        try:
            splits = [split for protocol in protocols for split in make_splits(protocol)]
            break
        except StudyError:
            if names is options[-1]:
                raise

    _check_folds(data, splits, metric)
    check_gate(settings, [model.name for model in models])
    claim_notes = check_claims(settings, metric, models, data.n_classes, schemas)
    data.notes = [*data.notes, *metric_notes, *model_notes, *cuts, *claim_notes]
    data.findings = [*data.findings, *choices.on_the_order(leakage, names)]
    workers = worker_count(settings, data, models, max(len(split.train) for split in splits))
    return Study(
        settings,
        metric,
        data,
        leakage,
        protocols,
        splits,
        models,
        probes,
        schemas,
        subgroups,
        workers,
    )


def _check_test_values(data: Dataset, settings: Settings) -> None:
    """A test file that says M where training said male would only look hard to predict."""
    if data.is_test is None:
        return
    kept = set(map(loose, settings.data.keep))
    allowed = [name for name in data.features if loose(name) in kept or name == data.group]
    seen = Seen.of(data.columns, data.features[~data.is_test])
    seen.notes(data.features[data.is_test], allowed, "set data.keep=[{name}]")


def _check_folds(data: Dataset, splits: list[Split], metric: Metric) -> None:
    def can_rank(split: Split) -> bool:
        return all(len(set(data.y[held_out])) > 1 for _, held_out in split.folds)

    if isinstance(metric.formula, Area) and not any(map(can_rank, splits)):
        raise StudyError(
            f"{metric.label} needs two classes in each fold, and the rows that the folds score "
            "have one; set search.metric=accuracy, or split.protocols=[blocked]"
        )
