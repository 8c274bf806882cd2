"""The same study on many data sets, and one report that compares the models over them."""

import re
from collections.abc import Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd

from pipeline.analysis.claims import judge
from pipeline.analysis.gate import check_gate, gate
from pipeline.config.compose import as_yaml
from pipeline.config.settings import Settings
from pipeline.errors import ModelError, StudyError
from pipeline.facts.notes import Note
from pipeline.files import write_whole
from pipeline.loading import load_study
from pipeline.runs.folder import StudyRun, SuiteRun, save_run
from pipeline.runs.manifest import ProtocolEntry, SuiteManifest, SuiteMember
from pipeline.runs.provenance import provenance
from pipeline.runs.tables import SCHEMAS
from pipeline.study.claim_checks import about_these_models, check_claims
from pipeline.study.planning import Study, plan_study
from pipeline.study.stages import Host, run_study

PER_SET = "per-set"  # stands for each data set's main protocol, where those differ


@dataclass
class Suite:
    settings: Settings
    studies: dict[str, Study]  # by a name that no other has
    failed: list[tuple[str, str]]
    notes: list[Note]


class Progress(Protocol):
    def starting(self, name: str, position: int, count: int) -> None: ...

    def failed(self, name: str, error: str) -> None: ...


def plan_suite(settings: Settings) -> Suite:
    assert settings.suite is not None
    if not (settings.task and settings.search.metric and settings.split.protocols):
        raise StudyError("a suite's data sets share a task, metric and protocols; set all three")
    suite = Suite(settings, {}, [], [])
    for data in settings.suite.sets:
        own = settings.model_copy(
            update={"data": data, "suite": None, "claims": {}, "require": None}
        )
        try:
            study = plan_study(own)
        except StudyError as error:
            suite.failed.append((data.name or data.path or f"UCI {data.id}", str(error)))
            continue
        name = study.data.name
        if name in suite.studies:
            name += f" ({len(suite.studies) + 1})"
        suite.studies[name] = study
    _need_some(suite.studies, suite.failed)
    first = next(iter(suite.studies.values()))
    check_gate(settings, [model.name for model in first.models])
    suite.notes = check_claims(settings, first.metric, first.models, first.data.n_classes, SCHEMAS)
    return suite


def run_suite(suite: Suite, folder: Path, host: Host, progress: Progress) -> None:
    """Write each data set's results, and the comparison over them, into `folder`."""
    settings = suite.settings
    failed = list(suite.failed)
    origin = provenance(settings, next(iter(suite.studies.values())).metric.name, host.command)
    runs = {}
    sets = []
    for position, (name, study) in enumerate(suite.studies.items(), 1):
        progress.starting(name, position, len(suite.studies))
        member = _member(name, position, study)
        try:
            run_study(study, folder / member.folder, host)
        except ModelError as error:
            failed.append((name, str(error)))
            progress.failed(name, str(error))
            continue
        runs[name] = load_study(folder / member.folder)
        member.protocol = runs[name].main_protocol
        sets.append(member)
    _need_some(runs, failed)

    protocols, main = _protocols(runs)
    manifest = SuiteManifest(
        **dict(origin),
        title=f"Which model is best over {len(runs)} data sets?",
        protocols=protocols,
        models={name: entry for run in runs.values() for name, entry in run.info.models.items()},
        claims={
            name: claim
            for name, claim in about_these_models(settings).items()
            if claim.value is None
        },
        sets=sets,
        failed=failed,
        main_protocol=main,
    )
    run = SuiteRun(folder, manifest, {"suite": _summaries(runs, main)}, load_study)
    run.tables["claims"] = judge(run)
    manifest.gate = gate(run, settings)
    write_whole(folder / "config.yaml", as_yaml(settings).encode())
    save_run(run, SCHEMAS)


def _member(name: str, position: int, study: Study) -> SuiteMember:
    words = re.sub(r"\W+", "_", name.lower()).strip("_")[:40]
    return SuiteMember(
        name=name,
        folder=f"sets/{position:02}_{words}",
        rows=len(study.data.y),
        credit=study.data.credit,
        is_shipped=study.settings.data.source in ("shipped", "sklearn"),
    )


def _protocols(runs: dict[str, StudyRun]) -> tuple[dict[str, ProtocolEntry], str]:
    """Those that every data set has, and the one to rank by, so that no ranking lacks a set."""
    first = next(iter(runs.values()))
    shared = {
        name: entry
        for name, entry in first.info.protocols.items()
        if all(name in run.protocols for run in runs.values())
    }
    if all(run.main_protocol == first.main_protocol for run in runs.values()):
        return shared, first.main_protocol
    # Over data sets no interval rule is needed, since their scores are independent.
    entry = first.info.protocols[first.main_protocol].model_copy(update={"caption": ""})
    return {PER_SET: entry} | shared, PER_SET


def _summaries(runs: dict[str, StudyRun], main: str) -> pd.DataFrame:
    parts = []
    for name, run in runs.items():
        rows = run.summary.assign(dataset=name, margin=run.info.margin)
        parts.append(rows)
        if main == PER_SET:
            parts.append(rows[rows.protocol == run.main_protocol].assign(protocol=PER_SET))
    table = pd.concat(parts, ignore_index=True)
    table.insert(1, "dataset", table.pop("dataset"))
    return table


def _need_some(usable: Sized, failed: list[tuple[str, str]]) -> None:
    if not usable:
        raise StudyError("every data set failed; {}: {}".format(*failed[0]))
