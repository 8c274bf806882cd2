"""What was understood of the data, and how to run the study again."""

from pipeline.data.dataset import DataSummary
from pipeline.errors import listing, without_secrets
from pipeline.report.content import Code, Section, counted
from pipeline.report.wording.notes import word_note, word_reason
from pipeline.runs.folder import ComparisonRun, Run, StudyRun

KINDS = {
    "number": "Numbers",
    "boolean": "Booleans",
    "date": "Dates",
    "category": "Categories",
    "text": "Text",
}


def understood(summary: DataSummary) -> list[str]:
    """A line for each thing that was made of the table. The terminal prints these too."""
    target = f"Target: {summary.target}"
    if summary.classes:
        classes = listing((f"{label} ({count:,})" for label, count in summary.classes), 50)
        target += f", with the classes {classes}"
    lines = [
        f"{summary.name}: {counted(summary.rows, 'row')}, {summary.repeated_rows:,} "
        f"repeated; {counted(summary.missing_cells, 'missing cell')}.",
        f"{target}.",
    ]

    for kind, title in KINDS.items():
        if names := [name for name, its_kind in summary.columns if its_kind == kind]:
            lines.append(f"{title}: {listing(names, 200)}.")
    lines += [f"Left out: {name}, as {word_reason(reason)}." for name, reason in summary.left_out]
    return lines + list(map(word_note, summary.notes))


def data(run: StudyRun) -> Section:
    lines = understood(run.info.data)
    if credit := run.info.data.credit:
        lines.append(f"Source: {credit}.")
    return Section("The data", [lines])


def run_again(run: Run) -> Section:
    again = "From this run’s FOLDER, these repeat the study and rebuild this report:"
    commands = Code("kernel-study rerun FOLDER\nkernel-study report FOLDER")
    versions = ", ".join(f"{name} {version}" for name, version in run.info.versions.items())
    commit = f" Commit {run.info.commit[:12]}." if run.info.commit else ""
    typed = Code(without_secrets(run.info.command))
    if isinstance(run, ComparisonRun):
        return Section("Running it again", [typed, f"Run with {versions}.{commit}"])
    return Section("Running it again", [typed, again, commands, f"Run with {versions}.{commit}"])
