"""Scores on shorter and longer texts."""

from pipeline.probes.text_length import TABLE
from pipeline.report.content import Section, Table, number
from pipeline.report.probes.behaviour import behaviour, mean_of_splits
from pipeline.runs.folder import StudyRun


def section(run: StudyRun) -> Section:
    texts = run.select(TABLE, protocol=run.main_protocol)
    if texts.empty:
        return behaviour([])
    means = run.metric.shown(texts.pivot_table("test_score", "model", "texts", sort=False))
    rows = [[run.label(model), *map(number, row)] for model, row in means.iterrows()]
    caption = (
        f"Test {run.metric.label} on texts up to and above the median length "
        f"({mean_of_splits(run)})."
    )
    header = ["Model", *(f"{name.capitalize()} texts" for name in means.columns)]
    return behaviour([Table("text_length", caption, header, rows)])
