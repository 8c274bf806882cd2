"""The advised model's score for other new rows, and with other columns."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.analysis.diagnostics import always_beats_blind
from pipeline.analysis.tested import Tested
from pipeline.data.dataset import Dataset
from pipeline.data.leaks import LeakageResult
from pipeline.errors import ModelError, StudyError
from pipeline.facts import findings as found
from pipeline.facts.findings import Finding, NewRows, Trial
from pipeline.probes.context import Context
from pipeline.probes.importance import Importance
from pipeline.protocols import Protocol, Split, make_splits
from pipeline.protocols.blocked import Blocked
from pipeline.protocols.grouped import Grouped
from pipeline.protocols.random import Random
from pipeline.protocols.time import Time
from pipeline.runs.folder import StudyRun
from pipeline.search.budget import WHOLE_ROUND
from pipeline.search.evaluate import evaluate, needs_held_out
from pipeline.search.grid import GridScores, search
from pipeline.search.results import result_tables

OTHER_SPLITS = 3  # for a first look at a column
CARRIED = 1 / 3  # of the lead over the blind model
LEADING = 4  # columns are tried, since two that nearly repeat each other may come first
SAME_GAPS = 0.9  # correlation
CHECKS = "the checks"
PROTOCOLS: dict[NewRows, type[Protocol]] = {"any": Random, "later": Time, "new_units": Grouped}


def leak_trials(
    context: Context, leakage: LeakageResult, run: StudyRun, known_groups: found.KnownGroups | None
) -> list[Finding]:
    """`known_groups` has the score of the saved model for any row, which then needs no trial."""
    return [
        *_other_new_rows(context, leakage, skips_any_row=known_groups is not None),
        *([known_groups] if known_groups else []),
        *_naive(context, leakage),
        *_carriers(context, leakage, run),
        *_named_like_ids(context, leakage),
    ]


def _other_new_rows(
    context: Context, leakage: LeakageResult, skips_any_row: bool
) -> Iterator[Finding]:
    if context.data.is_test is not None:  # its rows are the question, and no setting puts another
        return
    is_strict = leakage.group_column or context.winner.protocol in (Blocked.name, Time.name)
    others = leakage.alternatives or {"any": leakage.data}
    for rows, data in reversed(others.items()):
        if rows == "any" and skips_any_row:
            continue
        splits = _splits(context, PROTOCOLS[rows], data) if is_strict else []
        if splits:
            kept = (
                [leakage.group_column] if leakage.group_column and rows == "any" else []
            )  # as by data.keep
            trial = _tuned_anew(context, _with_ids(data, kept), splits)
            yield found.OtherRows(
                rows=rows, unit=leakage.group_column or "", time=data.time or "", trial=trial
            )


def _naive(context: Context, leakage: LeakageResult) -> Iterator[Finding]:
    if any(isinstance(each, found.Giveaway | found.MadeRows) for each in context.data.findings):
        original = leakage.original.only(leakage.original.known_rows)
        if splits := _splits(context, Random, original):
            yield found.Naive(trial=_tuned_anew(context, original, splits))


def _splits(context: Context, protocol: type[Protocol], data: Dataset) -> list[Split]:
    options = context.settings.split.model_copy(
        update={"repeats": min(len(context.advised), WHOLE_ROUND)}
    )
    try:
        return make_splits(protocol(data, options))
    except StudyError:  # the table cannot be split so
        return []


def _own_splits(context: Context) -> list[Split]:
    return [outcome.grid.split for outcome in context.advised[:WHOLE_ROUND]]


def _carriers(context: Context, leakage: LeakageResult, run: StudyRun) -> Iterator[Finding]:
    names = leakage.suspects or (_carrying(context, run) if leakage.is_checked else [])
    if not names:
        return
    trial = None
    if len(names) < len(context.data.columns):
        trial = _tuned_anew(context, context.data.without(names), _own_splits(context))
    yield found.NearGiveaway(
        columns=names,
        without=trial,
        is_alone=bool(leakage.suspects),
        is_exact=leakage.are_suspects_exact,
    )


def _carrying(context: Context, run: StudyRun) -> list[str]:
    """The column, with any that have its gaps, without which the winner loses much of its lead."""
    standing = run.select("summary", protocol=run.main_protocol, model=run.winner)
    has_lead = standing.beats_blind.item() or always_beats_blind(run, run.winner)
    if not has_lead or len(context.data.columns) < 2:
        return []
    grids = _grids_of_stand_in(context)
    results = run.select("results", protocol=run.main_protocol, model=_stand_in(context))
    results = results[results.repeat.isin([grid.split.repeat for grid in grids])]
    score = results.test_score.mean()
    least_loss = CARRIED * (score - results.blind_score.mean())

    losses = {}
    for name, fall in _falls(context, run).nlargest(LEADING).items():
        names = _with_the_same_gaps(context.data, str(name))
        # Shuffling a column costs more than doing without it, so most need no trial.
        if fall * len(names) > least_loss and len(names) < len(context.data.columns):
            without = _tested(context, context.data.without(names), grids).test_score
            losses[tuple(names)] = 0.0 if without is None else score - without
    heaviest = max(losses, key=losses.__getitem__, default=())
    return list(heaviest) if heaviest and losses[heaviest] > least_loss else []


def _falls(context: Context, run: StudyRun) -> pd.Series:
    table = run.tables.get("importance")
    if table is None:
        first = replace(context, advised=context.advised[:1])
        (table,) = Importance(shuffles=1, rows=1000).measure(first).values()
    if table.empty:
        return pd.Series([], dtype=float)
    return table.groupby("column", sort=False).fall.mean()


def _with_the_same_gaps(data: Dataset, name: str) -> list[str]:
    gaps = (data.features.isna() | data.features.eq("")).astype(float)
    gaps = gaps.loc[:, gaps.std() > 0]
    if name not in gaps:
        return [name]
    return list(gaps.columns[gaps.corrwith(gaps[name]) > SAME_GAPS])


def _named_like_ids(context: Context, leakage: LeakageResult) -> Iterator[Finding]:
    data = context.data
    names = [column.name for column in data.named_like_ids if column.name != data.group]
    if names and leakage.is_checked:
        trial = _tuned_anew(context, _with_ids(data, names), _own_splits(context))
        yield found.NamedLikeId(columns=names, trial=trial)


def _with_ids(data: Dataset, names: list[str]) -> Dataset:
    """With those of these columns that were left out for their names alone."""
    columns = [column for column in data.named_like_ids if column.name in names]
    features = data.features.join(data.spare[[column.name for column in columns]])
    return replace(data, features=features, columns=[*data.columns, *columns])


def _stand_in(context: Context) -> str:
    """The winner. A blend would take a whole study, so its heaviest member stands for it.

    A blind model scores alike on any rows and columns, so the best by CV stands for that.
    """
    if context.advised[0].grid.model.is_blind and (rival := _best_that_learns(context)):
        return rival
    weights = Counter[str]()
    for tuned in filter(None, (outcome.tuned for outcome in context.advised)):
        weights.update({member.name: member.weight for member in tuned.members})
    return weights.most_common(1)[0][0]


def _best_that_learns(context: Context) -> str | None:
    scores = defaultdict[str, list[float]](list)
    for grid in context.grids:
        is_rival = grid.split.protocol == context.winner.protocol and not grid.model.is_blind
        if is_rival and (best := grid.best()) is not None:
            scores[grid.model.name].append(grid.fold_scores[best].mean())
    return max(scores, key=lambda name: np.mean(scores[name]), default=None)


def _grids_of_stand_in(context: Context) -> list[GridScores]:
    own = context.winner.protocol, _stand_in(context)
    grids = [grid for grid in context.grids if (grid.split.protocol, grid.model.name) == own]
    return [grid for grid in grids if grid.best() is not None][:OTHER_SPLITS]


def _tuned_anew(context: Context, data: Dataset, splits: list[Split]) -> Trial:
    models = [model for model in context.models if model.name == _stand_in(context)]
    data = replace(data, costs=context.data.costs)
    options = context.settings.search
    seed = context.settings.split.seed
    keep = needs_held_out(data, models)
    try:
        grids = search(
            data, splits, models, options, context.metric, seed, context.runner, CHECKS, keep
        )
    except ModelError:
        return Trial(model=models[0].name, has_result=False)
    return _tested(context, data, grids)


def _tested(context: Context, data: Dataset, grids: list[GridScores]) -> Trial:
    """One model, fitted on these columns at the point that each grid has chosen."""
    model = grids[0].model
    try:
        outcomes = evaluate(data, grids, [model], context.metric, context.runner)
    except ModelError:
        return Trial(model=model.name, has_result=False)
    lines = result_tables(data, outcomes, context.metric)["predictions"]
    (score,) = Tested.of(lines, data.classes or [], [model.name]).mean_scores(context.metric)
    return Trial(model=model.name, has_result=True, test_score=None if np.isnan(score) else score)
