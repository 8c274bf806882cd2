"""Things about a run that should change what the user does next."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipeline.analysis.grids import SIDES, Side, configured, further_values, is_drawn, without
from pipeline.facts import findings as found
from pipeline.facts.findings import Diagnostic, GridChange
from pipeline.runs.folder import StudyRun
from pipeline.runs.tables import to_parameter_name

TOO_UNEVEN_FOR_ACCURACY = 3  # the largest class's size over the smallest's
FEWEST_WINDOWS = 5  # a coin wins them all less often than 1 time in 20
NEAR_PERFECT = 0.02  # of what a blind model gets wrong
RISING = 0.2  # of the practical margin, over the last step before a grid's edge


def diagnose(run: StudyRun) -> list[Diagnostic]:
    checks = (_unfinished, _uneven, _weak, _near_perfect, _indefinite, _edges, _unjudged)
    return [finding for check in checks for finding in check(run)]


def _is_lost(grid: pd.DataFrame) -> pd.Series:
    return ~grid.converged | grid.cv_mean.isna()


def _narrowing(run: StudyRun, model: str) -> GridChange | None:
    """One change for all of a model's bad points, so that no finding undoes another's advice."""
    grid = run.select("grid", model=model)
    is_bad = _is_lost(grid)
    if run.select("results", protocol=run.main_protocol, model=model).indefinite.any():
        is_bad |= grid.indefinite
    return without(run, model, grid, is_bad) if is_bad.any() else None


def _unfinished(run: StudyRun) -> Iterator[Diagnostic]:
    splits = run.splits.groupby(["protocol", "repeat"]).ngroups
    for model in run.info.models:
        grid = run.select("grid", model=model)
        results = run.select("results", model=model)
        if len(results) < splits:
            lacking = splits - len(results)
            yield found.NoResult(model=model, lacking=lacking, splits=splits, remedy=_remedy(grid))
        elif lost := int(_is_lost(grid).sum()):
            change = _narrowing(run, model)
            yield found.LostPoints(
                model=model, lost=lost, points=len(grid), change=change, remedy=_remedy(grid)
            )
        if refits := int((~results.converged).sum()):
            yield found.UnfinishedRefits(model=model, refits=refits)


def _remedy(grid: pd.DataFrame) -> found.Remedy:
    if grid.converged.all():
        return "metric"
    has_run = grid.cv_mean[~grid.converged].notna().any()  # a fit that failed outright has no score
    return "iterations" if has_run else "grid"


def _unjudged(run: StudyRun) -> Iterator[Diagnostic]:
    for name in run.info.claims:
        if name not in set(run.claims.claim):
            yield found.UnjudgedClaim(claim=name)


def _uneven(run: StudyRun) -> Iterator[Diagnostic]:
    counts = [count for _, count in run.info.data.classes]
    if run.metric.name == "accuracy" and max(counts) > TOO_UNEVEN_FOR_ACCURACY * min(counts):
        yield found.TooUnevenForAccuracy(
            largest_share=max(counts) / sum(counts), smallest_share=min(counts) / sum(counts)
        )


def always_beats_blind(run: StudyRun, model: str) -> bool:
    """In each window of time, although its lead may vary too much for an interval to show it."""
    results = run.select("results", protocol=run.main_protocol, model=model)
    is_ahead = results.test_score > results.blind_score
    return run.main_protocol == "time" and len(results) >= FEWEST_WINDOWS and is_ahead.all()


def _is_a_reference(run: StudyRun, model: str) -> bool:
    return run.info.models[model].is_blind or run.info.models[model].is_yardstick


def _weak(run: StudyRun) -> Iterator[Diagnostic]:
    rows = run.select("summary", protocol=run.main_protocol, beats_blind=False)
    models = [m for m in rows.model[rows.test_score.notna()] if not always_beats_blind(run, m)]
    if weak := [model for model in models if not _is_a_reference(run, model)]:
        yield found.NoBetterThanBlind(models=weak)


def _near_perfect(run: StudyRun) -> Iterator[Diagnostic]:
    results = run.select("results", protocol=run.main_protocol, model=run.winner)
    perfect = run.metric.range[1]
    own_gap = perfect - results.test_score.mean()
    blind_gap = perfect - results.blind_score.mean()
    if own_gap < NEAR_PERFECT * blind_gap < np.inf:
        yield found.NearPerfect()


def _indefinite(run: StudyRun) -> Iterator[Diagnostic]:
    by_model = run.select("results", protocol=run.main_protocol).groupby("model", sort=False)
    # In the default's own grid it is expected, and matters only for the model that will be used.
    splits = {
        model: (int(each.sum()), len(each))
        for model, each in by_model.indefinite
        if each.any() and (model == run.winner or run.is_about_kernels)
    }
    if splits:
        changes = [change for model in splits if (change := _narrowing(run, model))]
        yield found.Indefinite(splits=splits, changes=changes)


def _edges(run: StudyRun) -> Iterator[Diagnostic]:
    # A model that has learnt nothing has no best value.
    for model in run.select("summary", protocol=run.main_protocol, beats_blind=True).model:
        narrowing = _narrowing(run, model)
        for axis in run.axes(model):
            parameter = to_parameter_name(axis)
            if (narrowing and narrowing.axis == parameter) or is_drawn(run, model, axis):
                continue
            if axis in run.info.models[model].our_axes:  # it ends where a step costs too much
                continue
            values = configured(run, model, axis)
            refused = run.info.models[model].refused.get(axis, [])
            for side in _rising_ends(run, model, axis, RISING * run.info.margin):
                further = [v for v in further_values(axis, values, side) if v not in refused]
                if further:
                    change = GridChange(
                        model=model, axis=parameter, values=sorted(values + further)
                    )
                    yield found.GridEdge(side=side, change=change)


def _rising_ends(run: StudyRun, model: str, axis: str, least_rise: float) -> Iterator[Side]:
    grid = run.select("grid", protocol=run.main_protocol, model=model)
    results = run.select("results", protocol=run.main_protocol, model=model)
    values = pd.to_numeric(grid[axis], errors="coerce")
    if values.isna().any() or values.nunique() < 3:  # two values are both ends
        return
    scores = grid.cv_mean.where(grid.converged).groupby([grid.repeat, values]).max()
    best = pd.to_numeric(results.set_index("repeat")[axis])
    profiles = [(scores[repeat], value) for repeat, value in best.items()]
    for side, (edge, inner) in zip(SIDES, ((-1, -2), (0, 1)), strict=True):
        rises = [
            profile.iloc[edge] - profile.iloc[inner] > least_rise
            for profile, value in profiles
            if len(profile) > 1 and value == profile.index[edge]
        ]
        if 2 * sum(rises) > len(profiles):  # so that only one end can be advised
            yield side
