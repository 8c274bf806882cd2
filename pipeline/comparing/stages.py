"""One comparison, stage by stage: read → judge → save."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pipeline.analysis.best import MAX_SIMULATED_MODELS
from pipeline.analysis.claims import judge
from pipeline.analysis.comparisons import (
    against_baseline,
    all_pairs,
    headline,
    practical_margin,
    standings,
)
from pipeline.analysis.gate import check_gate, gate
from pipeline.analysis.measures import in_evidence
from pipeline.analysis.ranks import rank_run
from pipeline.comparing.ambiguity import read_unambiguously
from pipeline.comparing.duel import duel, within_groups
from pipeline.comparing.folders import sheet_of_folders
from pipeline.comparing.inputs import Block, name_paths, read_files, select_rows
from pipeline.comparing.predictions import read_predictions
from pipeline.comparing.results import read_results
from pipeline.comparing.sheet import Sheet
from pipeline.config.claims import Claim
from pipeline.config.comparing import saved_config
from pipeline.config.settings import Settings
from pipeline.config.types import Task
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, suggestion
from pipeline.facts.compared import Test
from pipeline.files import write_whole
from pipeline.metrics import reported_metrics
from pipeline.metrics.formulas import Area
from pipeline.runs.folder import ComparisonRun, save_run
from pipeline.runs.manifest import ComparisonManifest, ModelEntry, ProtocolEntry, Winner
from pipeline.runs.provenance import provenance
from pipeline.runs.tables import SCHEMAS

PROTOCOL = "given"
TESTS: dict[str, Test] = {
    "accuracy": "mcnemar",
    **dict.fromkeys(["result", "neg_result", "neg_log_loss"], "paired_t"),
    **dict.fromkeys(["neg_mean_absolute_error", "neg_mean_squared_error"], "paired_t"),
}


def read_sheet(given: Sequence[Path] | RawTable, settings: Settings) -> Sheet:
    """Read and check the input. Everything that can be wrong with it shows here."""
    if isinstance(given, RawTable):
        files = [Block(given.name, given)]
    else:
        are_runs = [(path / "manifest.json").is_file() for path in given]
        if all(are_runs):
            return _check_sheet(sheet_of_folders(name_paths(given), settings), settings)
        if any(are_runs):
            raise StudyError("name either run folders or files, and not both")
        files = read_files(given, settings)

    return read_unambiguously(partial(_read_tables, files), settings)


def _read_tables(files: list[Block], settings: Settings) -> Sheet:
    options = settings.compare
    files = select_rows(files, settings)
    if settings.data.target:
        if options.rows or options.better or options.test_share or options.dataset_column:
            raise StudyError(
                "compare.rows, better, test_share and dataset_column are for results without a "
                "data.target"
            )
        return _check_sheet(read_predictions(files, settings), settings)
    if options.lower_is_positive or options.thresholds:
        raise StudyError("compare.lower_is_positive and compare.thresholds need data.target")
    return _check_sheet(read_results(files, settings), settings)


def _check_sheet(sheet: Sheet, settings: Settings) -> Sheet:
    check_gate(settings, sheet.models)
    for name, claim in _claims(settings).items():
        _check_claim(name, claim, sheet)
    return sheet


def _claims(settings: Settings) -> dict[str, Claim]:
    return {name: claim for name, claim in settings.claims.items() if claim}


def _check_claim(name: str, claim: Claim, sheet: Sheet) -> None:
    measures = ["difference", "reading"]
    measures += ["ratio", "share_best"] if sheet.compared.rows_are == "datasets" else []
    if unknown := [model for model in claim.models if model not in sheet.models]:
        hint = suggestion(unknown[0], sheet.models)
        raise StudyError(f"claims.{name}: there is no model {unknown[0]!r}; {hint}")
    if claim.measure not in measures or claim.column != "test_score" or claim.where:
        raise StudyError(
            f"claims.{name}: here a claim is on test_score, by {' or '.join(measures)}"
        )


def run_comparison(sheet: Sheet, settings: Settings, folder: Path, command: str) -> None:
    """Write its results into `folder`."""
    run = evaluate_comparison(sheet, settings, folder, command)
    config = yaml.safe_dump(saved_config(settings), allow_unicode=True, sort_keys=False)
    write_whole(folder / "config.yaml", config.encode())
    save_run(run, SCHEMAS)


def evaluate_comparison(
    sheet: Sheet, settings: Settings, output_directory: Path, command: str
) -> ComparisonRun:
    """Return the tables and the gate's verdict, and write nothing."""
    compared = sheet.compared
    layout = sheet.layout
    task = Task.CLASSIFICATION if compared.classes else Task.REGRESSION
    repeats = 1 if layout.folds is None else len(np.unique(layout.folds))
    manifest = ComparisonManifest(
        **dict(provenance(settings.model_copy(update={"task": task}), sheet.metric.name, command)),
        title=_format_title(sheet),
        protocols={PROTOCOL: _protocol(sheet, repeats)},
        models={model: ModelEntry(label=model) for model in sheet.models},
        claims=_claims(settings),
        rows=len(np.unique(layout.rows)),
        repeats=repeats,
        margin=0,  # these two follow from the scores
        winner=Winner(protocol=PROTOCOL, model=sheet.models[0], by="test"),
        baseline=settings.baseline,
        compared=compared,
    )
    run = ComparisonRun(output_directory, manifest, {})
    run.metric = replace(sheet.metric, measure=compared.measure)
    if compared.rows_are == "datasets":
        _over_data_sets(run, sheet, settings)
    else:
        _over_rows(run, sheet, settings)
    manifest.gate = gate(run, settings)
    if manifest.gate and compared.gate_obstacle:
        manifest.gate.is_met = False
    return run


def _format_title(sheet: Sheet) -> str:
    if len(sheet.models) == 1:
        return f"How good is the model in {sheet.compared.name}?"
    return f"Which model is best in {sheet.compared.name}?"


def _protocol(sheet: Sheet, repeats: int) -> ProtocolEntry:
    layout = sheet.layout
    return ProtocolEntry(
        caption="The models were tested elsewhere.",
        optimistic=False,
        rotates=layout.rotates,
        overlap=layout.overlap,
        test_share=layout.overlap / (1 + layout.overlap) or 1,
        folds=repeats,
        most_folds=repeats,
        design="given",
        pair_interval="rows" if layout.rotates else "wider",
    )


def _margin(scores: pd.Series, sheet: Sheet, settings: Settings) -> float:
    """As in a study. Scores beyond 1, such as percentages, have a unit too."""
    has_unit = sheet.metric.has_unit or scores.max() > 1
    return settings.margin or practical_margin(scores, has_unit)


def _over_rows(run: ComparisonRun, sheet: Sheet, settings: Settings) -> None:
    models = sheet.models
    evidence = sheet.evidence(run.info.seed)
    tested = sheet.tested()
    scores = pd.DataFrame(evidence.scores).mean()
    if scores.count() < min(len(models), 2):
        raise StudyError(f"{sheet.metric.label} is undefined on these rows; set search.metric")
    run.info.margin = _margin(scores, sheet, settings)
    run.info.winner.model = models[scores.idxmax()]
    run.info.headline = headline(run, models, tested, evidence)

    summary = pd.DataFrame({"protocol": PROTOCOL, "model": models, "splits": run.info.repeats})
    summary["test_score"] = scores
    summary[["ci_low", "ci_high"]] = [evidence.interval_of(k) for k in range(len(models))]
    for name, metric in reported_metrics(len(run.classes)).items():
        can_score = (
            sheet.has_labels if metric.needs == "labels" else sheet.predictions.ranking is not None
        )
        if sheet.compared.target and can_score:
            own = scores + sheet.luck if metric == sheet.metric else tested.mean_scores(metric)
            summary[f"test_{name}"] = metric.shown(own)
    run.tables["summary"] = summary.join(standings(run, models, evidence))
    reference = models.index(run.winner) if len(models) > MAX_SIMULATED_MODELS else None
    run.tables["comparisons"] = all_pairs(run, PROTOCOL, models, evidence, reference)
    if run.info.baseline and len(models) > 1:
        run.tables["baseline"] = against_baseline(run, PROTOCOL, models, evidence)
    run.tables["claims"] = judge(run, partial(in_evidence, evidence, models))

    compared = run.info.compared
    compared.test = _test(sheet)
    compared.small_sample_pairs = evidence.classify_tested_pairs()
    compared.duel = duel(run, sheet, evidence) if len(models) > 1 else None
    if settings.by:
        run.tables["subgroups"], compared.reversals = within_groups(run, sheet, compared.duel)


def _test(sheet: Sheet) -> Test:
    if sheet.compared.rows_are == "folds":
        return "corrected_t"
    if not sheet.is_plain:
        return "linked" if sheet.layout.folds is None else "folds"
    if isinstance(sheet.metric.formula, Area):
        return "delong"
    return TESTS.get(sheet.metric.name, "resampled")


def _over_data_sets(run: ComparisonRun, sheet: Sheet, settings: Settings) -> None:
    given = pd.DataFrame(sheet.metric.shown(sheet.predictions.predicted).T, columns=sheet.models)
    scores = given.groupby(sheet.layout.by.dataset, sort=False).mean()
    if len(scores) < 2:
        raise StudyError("there is one data set; if the rows are its folds, set compare.rows=folds")
    margins = scores.apply(_margin, axis=1, args=(sheet, settings)).rename("margin")
    suite = scores.rename_axis(columns="model").stack().rename("test_score").reset_index()
    suite.insert(0, "protocol", PROTOCOL)
    run.tables["suite"] = suite.join(margins, on="dataset")

    ranking = rank_run(run, PROTOCOL)
    run.info.rows = len(scores)
    run.info.margin = margins.median()
    run.info.winner.model = ranking.mean_ranks.index[0]
    summary = {
        "test_score": scores.mean(),
        "mean_rank": ranking.mean_ranks,
        "could_be_best": ranking.could_be_best,
    }
    run.tables["summary"] = pd.DataFrame(summary, sheet.models).reset_index(names="model")
    run.summary.insert(0, "protocol", PROTOCOL)
    run.tables["claims"] = judge(run)
