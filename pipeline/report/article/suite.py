"""What a reader of the shipped suite must know about the paper's own benchmark."""

from pipeline.report.content import Section
from pipeline.report.sections.claims import CLAIMS
from pipeline.runs.folder import SuiteRun

PAPERS_CLAIM = "mixed_nearly_always_best"


def other_data_sets(run: SuiteRun) -> Section:
    is_ours = PAPERS_CLAIM in run.info.claims and all(entry.is_shipped for entry in run.info.sets)
    remark = (
        "Fathi Hafshejani and Moberfard (arXiv:2210.08585) make their claim on other data sets: "
        "these are not the paper’s 24."
    )
    return Section(CLAIMS, [remark] if is_ours else [])
