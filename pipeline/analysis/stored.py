"""A run's own predictions as evidence."""

from pipeline.analysis.evidence import Evidence
from pipeline.analysis.tested import Tested
from pipeline.metrics import Metric, reported_metrics
from pipeline.runs.folder import StudyRun


def models_under(run: StudyRun, protocol: str) -> list[str]:
    """Those with predictions, in the study's order. Arrays of the evidence have this order."""
    ran = set(run.select("predictions", protocol=protocol).model.unique())
    return [model for model in run.info.models if model in ran]


def tested_under(run: StudyRun, protocol: str) -> Tested:
    lines = run.select("predictions", protocol=protocol)
    return Tested.of(lines, run.classes, models_under(run, protocol))


def metric_of(run: StudyRun, column: str) -> Metric:
    """The one behind a test column of results.csv."""
    return reported_metrics(len(run.classes)).get(column.removeprefix("test_"), run.metric)


def evidence_of(
    run: StudyRun, protocol: str, metric: Metric, tested: Tested | None = None
) -> Evidence:
    rule = run.info.protocols[protocol]
    tested = tested or tested_under(run, protocol)
    return tested.evidence(metric, rule.overlap, rule.rotates, run.info.seed)
