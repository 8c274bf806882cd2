"""How much of each score comes from test rows that have a twin among the training rows."""

import numpy as np
import pandas as pd

from pipeline.analysis.estimates import Estimate
from pipeline.analysis.subgroups import comparable, pool_splits
from pipeline.analysis.tested import Tested, as_arrays
from pipeline.facts.findings import Finding, TwinsInTestSet
from pipeline.metrics import Metric
from pipeline.runs.folder import StudyRun


def leaky_protocol(run: StudyRun) -> str | None:
    """The first under which equal rows were in both training and test, if any."""
    leaky = run.predictions.protocol[run.predictions.has_twin]
    return leaky.iloc[0] if len(leaky) else None


def leak_audit(run: StudyRun, leaky: str) -> pd.DataFrame:
    """By model: the mean test score under each protocol, and under the `leaky` one the accuracy
    (or the mean absolute error) on test rows with a twin and on the rest."""
    audit = run.summary.pivot(index="model", columns="protocol", values="test_score")
    audit = audit.loc[run.summary.model.unique(), run.summary.protocol.unique()]
    rows = run.select("predictions", protocol=leaky)
    merit = rows.truth == rows.predicted if run.classes else np.abs(rows.truth - rows.predicted)
    audit["with_twin"] = merit[rows.has_twin].groupby(rows.model).mean()
    audit["without_twin"] = merit[~rows.has_twin].groupby(rows.model).mean()
    return audit


def estimate_differences_by_duplicate(
    run: StudyRun, protocol: str, models: list[str], metric: Metric
) -> dict[bool, Estimate]:
    """Estimate the score of `models[0]` minus that of `models[1]`, keyed by whether the test rows
    have a duplicate in training. A key is absent if no test row matches it.

    The splits are pooled, because one split may have only a few duplicates.
    """
    predictions = run.select("predictions", protocol=protocol)
    predictions = predictions[predictions.model.isin(models)]
    predictions = predictions[predictions.groupby("repeat").model.transform("nunique") == 2]
    if metric.needs == "ranking":
        predictions = comparable(predictions)

    differences = {}
    for has_duplicate, subset in predictions.groupby("has_twin"):
        tested = Tested.of(pool_splits(subset), run.classes, models)
        evidence = tested.evidence(metric, overlap=0, rotates=True, seed=run.info.seed)
        differences[bool(has_duplicate)] = evidence.difference(0, 1)
    return differences


def twins_per_split(run: StudyRun, leaky: str) -> tuple[float, float]:
    """The mean number of test rows with a twin, and of all test rows."""
    by_split = run.select("predictions", protocol=leaky).groupby(["repeat", "model"]).has_twin
    return by_split.sum().mean(), by_split.size().mean()


def twins_in_test_set(run: StudyRun) -> list[Finding]:
    """A given test set may repeat training rows, and then has two scores."""
    rows = run.select("predictions", protocol=run.main_protocol, model=run.winner)
    if run.info.protocols[run.main_protocol].design != "given" or not rows.has_twin.any():
        return []

    def score_on(part: pd.DataFrame) -> float | None:
        if part.empty:
            return None
        score = run.metric.test_score(*as_arrays(part, run.classes), len(run.classes))
        return None if np.isnan(score) else score

    finding = TwinsInTestSet(
        twins=int(rows.has_twin.sum()),
        test_rows=len(rows),
        with_twin=score_on(rows[rows.has_twin]),
        without_twin=score_on(rows[~rows.has_twin]),
    )
    return [finding]
