"""Scores against the training rows and against α, two ways to steady a model on few rows."""

from pipeline.probes.learning_curve import TABLE
from pipeline.report.content import Section
from pipeline.report.probes.behaviour import behaviour, curve
from pipeline.runs.folder import StudyRun


def section(run: StudyRun) -> Section:
    if TABLE.name not in run.tables:
        return behaviour([])
    rows = run.select(TABLE, protocol=run.main_protocol)
    metric = run.metric.label
    by_size = {"rows": "Training rows", "test_score": f"Test {metric}"}
    grid = run.select("grid", protocol=run.main_protocol)
    by_alpha = {"alpha": "α", "cv_mean": f"CV {metric}"}
    return behaviour(
        curve(run, "learning_curve", "Learning curves", rows, by_size)
        + curve(run, "smoothing", "Score against α", grid, by_alpha)
    )
