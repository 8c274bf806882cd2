"""The quantities that a claim can be about, each with its 95 % interval."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from pipeline.analysis.estimates import (
    FEW_SPLITS,
    Estimate,
    jackknife,
    next_split,
    over_independent,
    over_splits,
    tied_or_lead,
)
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.stored import evidence_of, metric_of, models_under
from pipeline.config.claims import ENDS, Claim
from pipeline.config.types import cell
from pipeline.metrics import reported_metrics
from pipeline.runs.folder import Run, StudyRun

Measured = tuple[float, float, float] | None  # ours, low, high; None if the run has no such number
# From each model's rows of a table, indexed by repeat or by data set, to a value for each of those.
Statistic = Callable[[list[pd.DataFrame]], pd.Series]


def _rows(
    run: Run, claim: Claim, protocol: str, where: dict[str, Any]
) -> list[pd.DataFrame] | None:
    is_suite = "suite" in run.tables
    name = "suite" if is_suite else claim.table
    index = "dataset" if is_suite else "repeat"
    table = run.tables.get(name)
    if table is None or claim.column not in table:
        return None  # such as from a probe that is turned off

    by_model = []
    for model in claim.models:
        rows = table[(table.protocol == protocol) & (table.model == model)]
        for column, value in where.items():
            rows = rows[_equals(rows[column], value)]
        if rows.empty:
            return None
        numbers = pd.to_numeric(rows[claim.column], errors="coerce").astype(float)
        by_model.append(rows.assign(**{claim.column: numbers}).set_index(index))
    return by_model


def _equals(cells: pd.Series, value: Any) -> pd.Series:
    """Hyperparameters are kept as text, but numbers are compared as numbers."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if value in ENDS and numbers.notna().any():
        return numbers == numbers.agg(value)
    return (cells.map(cell) == cell(value)) | (numbers == value)


def _means(column: str, by_model: list[pd.DataFrame]) -> list[pd.Series]:
    """One for each repeat or data set, since the rows of one are not independent."""
    return [rows[column].groupby(level=0, sort=False).mean() for rows in by_model]


def _measured(
    run: Run, claim: Claim, protocol: str, rows: list[pd.DataFrame] | None, statistic: Statistic
) -> Measured:
    if rows is None:
        return None
    values = statistic(rows)
    folds = rows[0].filter(regex=r"^fold_\d+$").columns
    if "suite" in run.tables:
        estimate = over_independent(values)
    elif len(values) == 1 and claim.column == "cv_mean" and len(folds) > 1:
        # One split has no spread, but its folds do.
        without = []
        for fold in folds:
            others = [each.assign(cv_mean=each[folds.drop(fold)].mean(axis=1)) for each in rows]
            without.append(statistic(others).item())
        estimate = jackknife(values.item(), np.array(without))
    else:
        estimate = over_splits(values, run.info.protocols[protocol].overlap)
    return estimate.mean, *estimate.interval


def _published(run: Run, claim: Claim, protocol: str) -> Measured:
    """The published number came from one split, so it is held against where one more would fall."""
    rows = _rows(run, claim, protocol, {})
    if rows is None:
        return None

    (values,) = _means(claim.column, rows)
    estimate = next_split(values)
    is_score = claim.column == "cv_mean" or claim.column.startswith("test_")
    if len(values) < FEW_SPLITS and claim.table == "results" and is_score:
        assert isinstance(run, StudyRun)
        evidence = evidence_of(run, protocol, metric_of(run, claim.column))
        one = evidence.of_one_split(models_under(run, protocol).index(claim.models[0]))
        scale = 1 + 1 / len(values)
        if claim.column == "cv_mean":  # it rests on the training rows, of which there are more
            scale *= evidence.overlap
        estimate = Estimate(estimate.mean, one.error * np.sqrt(scale), one.degrees)
    return estimate.mean, *estimate.interval


def _reading(run: Run, claim: Claim, protocol: str) -> Measured:
    """One model's value, or the first model's minus the second's."""

    def statistic(by_model: list[pd.DataFrame]) -> pd.Series:
        first, *second = _means(claim.column, by_model)
        return _lead(first, *second) if second else first

    rows = _rows(run, claim, protocol, claim.where)
    is_tested = claim.table == "results" and claim.column.startswith("test_") and not claim.where
    if rows and is_tested and isinstance(run, StudyRun):
        return _from_test_rows(run, claim, protocol)
    return _measured(run, claim, protocol, rows, statistic)


def _from_test_rows(run: StudyRun, claim: Claim, protocol: str) -> Measured:
    evidence = evidence_of(run, protocol, metric_of(run, claim.column))
    mean, low, high = in_evidence(evidence, models_under(run, protocol), claim)

    reported = reported_metrics(len(run.classes)).get(claim.column.removeprefix("test_"))
    # Columns such as test_rmse hold errors as they are, and the evidence has them negated.
    if reported and reported.is_error:
        return -mean, -high, -low
    return mean, low, high


def in_evidence(evidence: Evidence, models: list[str], claim: Claim) -> tuple[float, float, float]:
    first, *second = map(models.index, claim.models)
    if not second:
        return evidence.of(first).mean, *evidence.interval_of(first)
    difference = evidence.difference(first, *second)
    return difference.mean, *difference.interval


def _lead(a: pd.Series, b: pd.Series) -> pd.Series:
    a, b = a.align(b)
    return pd.Series(tied_or_lead(a.to_numpy(), b.to_numpy()), a.index)


def _ratio(run: Run, claim: Claim, protocol: str) -> Measured:
    def logarithms(by_model: list[pd.DataFrame]) -> pd.Series:
        first, second = _means(claim.column, by_model)
        with np.errstate(all="ignore"):  # a ratio that is not positive leaves the claim open
            return np.log1p(_lead(first, second) / second)

    logs = _measured(run, claim, protocol, _rows(run, claim, protocol, claim.where), logarithms)
    if logs is None:
        return None
    ours, low, high = logs
    return np.exp(ours), np.exp(low), np.exp(high)


def _range(run: Run, claim: Claim, protocol: str) -> Measured:
    """The highest minus the lowest value, such as of the CV score over a grid."""

    def spans(by_model: list[pd.DataFrame]) -> pd.Series:
        values = by_model[0][claim.column].groupby(level=0)
        return values.max() - values.min()

    span = _measured(run, claim, protocol, _rows(run, claim, protocol, claim.where), spans)
    if span is None:
        return None
    ours, low, high = span
    return ours, np.maximum(low, 0), high


def _likeness(run: Run, claim: Claim, protocol: str) -> Measured:
    """The lowest correlation between the grid's slices at the listed values of one axis."""
    ((axis, values),) = claim.where.items()
    others = [other for other in run.axes(claim.models[0]) if other != axis]

    def lowest_correlations(by_model: list[pd.DataFrame]) -> pd.Series:
        slices = by_model[0].set_index([*others, axis], append=True).cv_mean.unstack(axis)
        return slices.groupby(level=0).apply(lambda surfaces: surfaces.corr().min().min())

    rows = _rows(run, claim, protocol, {})
    if rows is None:
        return None
    tried = pd.to_numeric(rows[0][axis], errors="coerce")
    if not set(values) <= set(tried):
        return None

    alike = _measured(run, claim, protocol, [rows[0][tried.isin(values)]], lowest_correlations)
    if alike is None:
        return None
    ours, low, high = alike
    return ours, low, np.minimum(high, 1)


def _share_best(run: Run, claim: Claim, protocol: str) -> Measured:
    """The share of data sets on which the first model is at least as good as all the others."""
    rows = _rows(run, claim, protocol, claim.where)
    if rows is None:
        return None
    scores = pd.concat(_means(claim.column, rows), axis=1).dropna().round(12)
    if scores.empty:
        return None

    is_best = scores.iloc[:, 0] >= scores.max(axis=1)
    test = binomtest(int(is_best.sum()), len(scores))
    return test.statistic, *test.proportion_ci()


MEASURES: dict[str, Callable[[Run, Claim, str], Measured]] = {
    "published": _published,
    "difference": _reading,
    "reading": _reading,
    "ratio": _ratio,
    "range": _range,
    "likeness": _likeness,
    "share_best": _share_best,
}
