"""The scores on the target's own grades."""

from pipeline.probes.grades import PREDICTIONS, RESULTS
from pipeline.report.content import Section, Table, number
from pipeline.report.sections.errors import confusion_figure
from pipeline.runs.folder import StudyRun


def section(run: StudyRun) -> Section:
    title = "The grades themselves"
    results = run.select(RESULTS, protocol=run.main_protocol)
    if results.empty:
        return Section(title, [])

    columns = ["cv_mean", "test_accuracy", "test_balanced_accuracy"]
    means = results.groupby("model", sort=False)[columns].mean()
    best = means.cv_mean.idxmax()
    first = run.select(PREDICTIONS, protocol=run.main_protocol, repeat=0, model=best)
    classes = sorted({*run.select(PREDICTIONS).truth, *first.predicted}, key=float)

    caption = (
        f"Predicting all {len(classes)} grades of {run.info.data.target} on the same "
        f"{run.main_protocol} splits."
    )
    rows = [[run.label(model), *map(number, row)] for model, row in means.iterrows()]
    header = ["Model", "CV accuracy", "Test accuracy", "Balanced accuracy"]
    table = Table("grades", caption, header, rows)
    figure = confusion_figure("confusion_grades", first, classes, f"{run.label(best)}, first split")
    return Section(title, [table, figure])
