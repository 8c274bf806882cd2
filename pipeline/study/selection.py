"""Searching and testing every model, and selecting the one to save."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.analysis.advice import luck_of_the_pick, score_to_expect
from pipeline.analysis.comparisons import choice_among, practical_margin
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.tested import Tested
from pipeline.protocols import Protocol
from pipeline.runs.manifest import ModelEntry, Winner
from pipeline.search.evaluate import Outcome, evaluate, needs_held_out
from pipeline.search.final import Final, fit_final, mean_weights, outcomes_of
from pipeline.search.grid import GridScores, search
from pipeline.search.results import result_tables
from pipeline.study.entries import model_entries
from pipeline.study.planning import Study
from pipeline.work.runner import Runner


@dataclass(frozen=True)
class Selection:
    """The results of every model on every split, and the model that they select."""

    grids: list[GridScores]
    outcomes: list[Outcome]
    tables: dict[str, pd.DataFrame]
    entries: dict[str, ModelEntry]
    margin: float
    winner: Winner
    search_seconds: float

    @property
    def winner_outcomes(self) -> list[Outcome]:
        return outcomes_of(self.outcomes, self.winner.protocol, self.winner.model)


def select_model(study: Study, runner: Runner) -> Selection:
    """Run the nested cross-validation of all models, and select one."""
    settings = study.settings
    data = study.data
    metric = study.metric

    started = time.perf_counter()
    keep = needs_held_out(data, study.models)
    seed = settings.split.seed
    grids = search(
        data, study.splits, study.models, settings.search, metric, seed, runner, keep=keep
    )
    search_seconds = time.perf_counter() - started

    outcomes = evaluate(data, grids, study.models, metric, runner)
    tables = result_tables(data, outcomes, metric)
    entries = model_entries(study.models, grids, settings.for_either_task)
    margin = settings.margin or practical_margin(tables["results"].test_score, metric.has_unit)
    winner = pick_winner(study, outcomes, tables["predictions"], entries, margin)
    return Selection(grids, outcomes, tables, entries, margin, winner, search_seconds)


def fit_selected_model(study: Study, selection: Selection, runner: Runner) -> Final:
    """Tune and fit the selected model on all rows."""
    grids = [grid for grid in selection.grids if grid.split.protocol == selection.winner.protocol]
    outcomes = selection.winner_outcomes
    return fit_final(study.data, outcomes, grids, study.settings, study.metric, runner)


def estimate_selected_score(study: Study, selection: Selection) -> float:
    """Return the selected model's mean test score, corrected for selection bias."""
    winner = selection.winner
    (protocol,) = [protocol for protocol in study.protocols if protocol.name == winner.protocol]
    models, tested = _get_tested(
        study, protocol, selection.tables["predictions"], selection.entries
    )
    evidence = _compute_evidence(study, protocol, tested)
    index = models.index(winner.model)
    bias = 0.0
    if winner.by == "test":
        entries = [selection.entries[name] for name in models]
        choice = choice_among(entries, tested, selection.margin, evidence)
        bias = luck_of_the_pick(evidence, choice, index, study.settings.split.seed)
    return score_to_expect(evidence, index, bias)[0]


def _get_tested(
    study: Study, protocol: Protocol, predictions: pd.DataFrame, entries: dict[str, ModelEntry]
) -> tuple[list[str], Tested]:
    lines = predictions[predictions.protocol == protocol.name]
    models = [name for name in entries if name in set(lines.model)]
    return models, Tested.of(lines, study.data.classes or [], models)


def _compute_evidence(study: Study, protocol: Protocol, tested: Tested) -> Evidence:
    overlap = protocol.overlap([split for split in study.splits if split.protocol == protocol.name])
    return tested.evidence(study.metric, overlap, protocol.rotates, study.settings.split.seed)


def pick_winner(
    study: Study,
    outcomes: list[Outcome],
    predictions: pd.DataFrame,
    entries: dict[str, ModelEntry],
    margin: float,
) -> Winner:
    """Under the first protocol that does not leak. A lone test set has no say in it.

    It also marks a lone blend among the `entries`.
    """
    with_results = [each for each in study.protocols if each.name in set(predictions.protocol)]
    chosen = min(with_results, key=lambda each: each.optimistic)
    protocol = chosen.name
    models, tested = _get_tested(study, chosen, predictions, entries)
    for name in (name for name in models if entries[name].is_blend):
        entries[name].is_lone_blend = len(mean_weights(outcomes_of(outcomes, protocol, name))) == 1
    rivals = [entries[name] for name in models]
    choice = choice_among(rivals, tested, margin, evidence=None)

    scores = tested.mean_scores(study.metric)
    if len(tested.splits) > 1 and np.isfinite(scores[choice.may_win]).any():
        if any(model.is_blend for model in rivals):
            evidence = _compute_evidence(study, chosen, tested)
            choice = choice_among(rivals, tested, margin, evidence)
        return Winner(protocol=protocol, model=models[int(choice.pick(scores))], by="test")

    fair: dict[str, list[float]] = {name: [] for name in models}
    for each in outcomes:
        if each.is_best and each.grid.split.protocol == protocol:
            cv_mean = each.grid.fold_scores[each.point].mean()
            fair[each.grid.model.name].append(cv_mean - each.flattery)
    scores = np.array([np.mean(values) for values in fair.values()])
    return Winner(protocol=protocol, model=models[int(choice.pick(scores))], by="fair_cv")
