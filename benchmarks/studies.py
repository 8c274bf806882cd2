"""Planning and searching a study without the cache, the report or MLflow."""

from pathlib import Path

from pipeline.api import settings_for
from pipeline.search.grid import GridScores, search
from pipeline.search.models import Model
from pipeline.study.planning import Study, plan_study
from pipeline.work.fingerprint import Fingerprints
from pipeline.work.runner import Runner
from pipeline.work.workers import Workers

KERNELS = "models=[svm_gaussian,svm_sin,svm_mixed,svm_polynomial,svm_mixed_tuned]"


def planned(overrides: list[str], *usual: str) -> Study:
    """The table decides nothing, so that the peers do the same work."""
    plain = ["experiment=kernels", "data.checks=false", "split.protocols=[random]"]
    return plan_study(settings_for([*plain, *usual, *overrides]))


def uncached(workers: Workers) -> Runner:
    return Runner(workers, Fingerprints(), None)


def searched(study: Study, models: list[Model], workers: Workers) -> list[GridScores]:
    settings = study.settings
    seed = settings.split.seed
    runner = uncached(workers)
    return search(study.data, study.splits, models, settings.search, study.metric, seed, runner)


def tables_in(arguments: list[str]) -> dict[str, list[str]]:
    """The overrides for each `table=NAME` or `table=FILE:TARGET`, with the others added."""
    tables = {}
    common = [item for item in arguments if not item.startswith("table=")]
    for table in (item.removeprefix("table=") for item in arguments if item not in common):
        file, _, target = table.rpartition(":")
        own = [f"data.path={Path(file).resolve()}", f"data.target={target}"]
        tables[Path(file or target).stem] = (own if file else [f"data={target}"]) + common
    return tables
