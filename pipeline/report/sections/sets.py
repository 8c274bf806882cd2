"""A suite's data sets: what they are, what to check in them, and each one's own answer."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from pipeline.report.content import Block, Figure, Section, Table, blocks_in
from pipeline.report.sections.answer import answer, scores_figure
from pipeline.report.sections.models import scores_table
from pipeline.report.wording.findings import word_finding
from pipeline.runs.folder import StudyRun, SuiteRun

Studies = dict[str, StudyRun]


def data_sets(run: SuiteRun, studies: Studies) -> Section:
    rows = []
    for name, study in studies.items():
        data = study.info.data
        sizes = [data.rows, len(data.columns), data.repeated_rows, data.missing_cells]
        cells = [f"{size:,}" for size in sizes]
        if data.classes:
            largest = max(count for _, count in data.classes)
            cells += [str(len(data.classes)), f"{largest / data.rows:.0%}"]
        rows.append([name, *cells, data.credit or ""])

    header = ["Data set", "Rows", "Features", "Repeated rows", "Missing cells"]
    if run.info.task == "classification":
        header += ["Classes", "Largest class"]
    table = Table("data_sets", "The data sets.", [*header, "Source"], rows)

    failures = [f"{name} failed and was left out: {why}" for name, why in run.info.failed]
    if failures:
        return Section("The data sets", [failures, table], is_open=True)
    return Section("The data sets", [table])


def findings(studies: Studies) -> Section:
    rows = [
        [name, finding.kind.replace("_", " "), word_finding(finding, study, in_suite=True)]
        for name, study in studies.items()
        for finding in study.info.findings
    ]
    caption = "What each data set’s own run says to check, by kind."
    rows.sort(key=lambda row: row[1])
    table = Table("findings", caption, ["Data set", "Kind", "Finding"], rows)
    return Section("Things to check", [table])


def search_times(run: SuiteRun, studies: Studies) -> Section:
    times = pd.concat({name: study.select("timings") for name, study in studies.items()})
    if "search_seconds" not in times:  # then only the whole search was timed
        rows = [[name, f"{study.info.timings['search']:.1f}"] for name, study in studies.items()]
        caption = "Seconds that each data set’s whole search took."
        header = ["Seconds"]
    else:
        by_set = times.reset_index(level=0, names="dataset")
        means = by_set.pivot_table("search_seconds", "dataset", "model", sort=False)
        rows = [
            [name, *("" if pd.isna(s) else f"{s:.2f}" for s in row)]
            for name, row in means.iterrows()
        ]
        header = list(map(run.label, means.columns))
        caption = (
            "Seconds on one core to search each model’s grid on the folds of one split, on "
            "average. Work that models share is counted for each."
        )
    return Section("Search times", [Table("search_times", caption, ["Data set", *header], rows)])


def name_the_set(study: StudyRun, blocks: Iterable[Block]) -> None:
    """In a suite, each name and caption says its data set, so that one paper can hold them all."""
    folder = study.folder
    if not (folder.parent.name == "sets" and (folder.parents[1] / "manifest.json").is_file()):
        return
    for block in blocks_in(blocks):
        if isinstance(block, Table | Figure):
            block.name = f"{folder.name}_{block.name}"
            block.caption = block.caption and f"{study.info.data.name}. {block.caption}"


def each_set(run: SuiteRun, studies: Studies) -> Section:
    """So that the suite's page says enough when it is sent alone."""
    blocks: list[Block] = []
    for entry in run.info.sets:
        study = studies[entry.name]
        own = [
            *answer(study, in_suite=True).blocks,
            scores_figure(study),
            scores_table(study, study.main_protocol),
        ]
        name_the_set(study, own)
        own = [replace(b, owner=entry.folder) if isinstance(b, Table | Figure) else b for b in own]
        more = f"In the run’s folder, {entry.folder}/report.html has all of its results."
        blocks.append(Section(entry.name, [*own, more]))
    return Section("Each data set", blocks)
