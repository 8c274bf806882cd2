"""What copies of a feature do."""

from pipeline.probes.repeated_feature import TABLE
from pipeline.report.content import Section
from pipeline.report.probes.behaviour import behaviour, curve
from pipeline.runs.folder import StudyRun


def section(run: StudyRun) -> Section:
    rows = run.select(TABLE, protocol=run.main_protocol)
    caption = "Repeating a feature"
    copies = {"copies": "Copies of the most telling feature"}
    weights = copies | {"weight": "Its weight in the log odds"}
    scores = copies | {"test_score": f"Test {run.metric.label}"}
    return behaviour(
        curve(run, "repeated_feature_weight", caption, rows, weights, log_x=None)
        + curve(run, "repeated_feature_score", caption, rows, scores, log_x=None)
    )
