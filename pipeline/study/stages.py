"""One study, stage by stage: search → evaluate → compare → save."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pipeline.analysis.audit import twins_in_test_set
from pipeline.analysis.claims import judge
from pipeline.analysis.comparisons import compare
from pipeline.analysis.diagnostics import diagnose
from pipeline.analysis.gate import gate
from pipeline.analysis.subgroups import subgroup_scores
from pipeline.analysis.weak_subgroups import find_weak_subgroup
from pipeline.config.compose import as_yaml
from pipeline.data.dataset import Dataset
from pipeline.data.subgroups import all_subgroups
from pipeline.data.table import beside
from pipeline.errors import ModelError, one_line
from pipeline.files import write_whole
from pipeline.fitted.ranges import Ranges
from pipeline.predictor import KnownGroupModel
from pipeline.probes import run_probes
from pipeline.probes.context import Context
from pipeline.protocols import splits_table
from pipeline.runs.folder import StudyRun, save_run
from pipeline.runs.manifest import FinalModel, StudyManifest
from pipeline.runs.provenance import provenance
from pipeline.runs.saved_models import FINAL_FILE, save_model, save_models
from pipeline.runs.tables import Schema
from pipeline.search.final import first_split_models
from pipeline.study.claim_checks import about_these_models
from pipeline.study.entries import protocol_entry
from pipeline.study.known_groups import fit_known_group_model
from pipeline.study.leak_trials import leak_trials
from pipeline.study.planning import Study
from pipeline.study.published import for_this_setup
from pipeline.study.selection import Selection, fit_selected_model, select_model
from pipeline.work.runner import Runner


@dataclass
class Host:
    """What a study needs of the program around it."""

    runner: Runner
    command: str  # that started it
    findings_table: Callable[[StudyRun], pd.DataFrame]  # only the report has their words


def run_study(study: Study, folder: Path, host: Host) -> None:
    """Write the study's results into `folder`."""
    settings = study.settings
    data = study.data
    metric = study.metric
    origin = provenance(settings, metric.name, host.command)

    started = time.perf_counter()
    selection = select_model(study, host.runner)
    grids = selection.grids
    outcomes = selection.outcomes
    winner = selection.winner
    derived = [each.grid for each in outcomes if each.grid.model.is_derived]
    tables = {
        "splits": splits_table(data, study.splits),
        "grid": pd.concat([grid.table() for grid in [*grids, *derived]], ignore_index=True),
        **selection.tables,
    }

    advised = selection.winner_outcomes
    context = Context(settings, metric, data, study.models, grids, winner, advised, host.runner)
    tables |= run_probes(study.probes, context)
    known_model, known_finding = fit_known_group_model(study, host.runner) or (None, None)
    final, final_tables, intervals = _final_model(
        study, selection, known_model, folder, host.runner
    )
    tables |= final_tables
    tables["predictions"], schemas = _with_ids(tables["predictions"], data, study.schemas)

    thresholds = [outcome.tuned.rule.threshold for outcome in advised if outcome.tuned]
    laxest = max(study.protocols, key=lambda protocol: protocol.optimistic).name
    manifest = StudyManifest(
        **dict(origin),
        title=f"Which model is best on {data.name}?",
        protocols={each.name: protocol_entry(each, study.splits) for each in study.protocols},
        models=selection.entries,
        claims=for_this_setup(about_these_models(settings), settings, data.hash, laxest),
        rows=len(data.y),
        features=list(data.features.columns),
        data_hash=data.hash,
        data=data.summary(),
        repeats=sum(split.protocol == winner.protocol for split in study.splits),
        margin=selection.margin,
        winner=winner,
        baseline=settings.baseline,
        probes=list(study.probes),
        saved_models=save_models(folder, first_split_models(data, outcomes)),
        final=final,
        test_thresholds=[threshold for threshold in thresholds if threshold is not None],
        timings={"search": selection.search_seconds},
    )
    run = StudyRun(folder, manifest, tables)
    run.metric = metric
    compare(run)
    run.tables["claims"] = judge(run)
    manifest.gate = gate(run, settings)
    if settings.by:
        run.tables["subgroups"] = subgroup_scores(run, study.subgroups)
    trials = leak_trials(context, study.leakage, run, known_finding)
    manifest.timings["all_fitting"] = time.perf_counter() - started
    weak = find_weak_subgroup(run, all_subgroups(data, study.subgroups), intervals)
    manifest.findings = [*data.findings, *trials, *twins_in_test_set(run), *weak, *diagnose(run)]
    run.tables["findings"] = host.findings_table(run)
    write_whole(folder / "config.yaml", as_yaml(settings).encode())
    save_run(run, schemas)


def _final_model(
    study: Study,
    selection: Selection,
    known_groups: KnownGroupModel | None,
    folder: Path,
    runner: Runner,
) -> tuple[FinalModel, dict[str, pd.DataFrame], Ranges | None]:
    """Fit and save the winner. Return its manifest entry, tables and prediction intervals."""
    try:
        final = fit_selected_model(study, selection, runner)
    except (ModelError, MemoryError) as error:  # the scores stand without it
        return FinalModel(problem=f"on all rows, {one_line(error)[:200]}"), {}, None
    final.predictor.known_groups = known_groups
    saved = save_model(final.predictor, folder / FINAL_FILE)
    about = {"point": final.point, "rows": final.rows, "converged": final.converged}
    about["threshold"] = final.predictor.rule.threshold
    return FinalModel.model_validate(dict(saved) | about), final.tables, final.predictor.ranges


def _with_ids(
    predictions: pd.DataFrame, data: Dataset, schemas: dict[str, Schema]
) -> tuple[pd.DataFrame, dict[str, Schema]]:
    ids = beside(data.ids.loc[predictions.row].set_axis(predictions.index), predictions.columns)
    text = tuple(name for name in ids if ids[name].dtype.kind not in "iuf")
    return predictions.join(ids), schemas | {
        "predictions": replace(schemas["predictions"], text=text)
    }
