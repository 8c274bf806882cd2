"""The solver is compiled once for an installation, by one worker while the others search."""

from contextlib import suppress
from dataclasses import replace
from threading import Thread

from pipeline.errors import StudyError
from pipeline.protocols import Split
from pipeline.search.evaluate import needs_held_out
from pipeline.search.grid import search
from pipeline.search.models import Model
from pipeline.study.planning import Study
from pipeline.svm.solver import is_compiled
from pipeline.work.runner import Runner
from pipeline.work.workers import Workers


def needs_compiling(study: Study) -> bool:
    has_kernel = any(model.has_kernel for model in study.models)
    return has_kernel and not study.settings.cluster and not is_compiled()


def compile_solver(study: Study, runner: Runner) -> None:
    """The search proper finds this work in the cache, and meets any error in it again."""
    keep = needs_held_out(study.data, study.models)
    options = study.settings.search
    seed = study.settings.split.seed

    def searched(splits: list[Split], models: list[Model], workers: Workers) -> None:
        quiet = replace(runner, workers=workers, progress=None, chores=[])
        with suppress(StudyError):
            search(study.data, splits, models, options, study.metric, seed, quiet, keep=keep)

    *others, last = runner.workers.slots
    one_fold = replace(study.splits[0], folds=study.splits[0].folds[:1])
    kernel = next(model for model in study.models if model.has_kernel)
    compiling = Thread(target=searched, args=([one_fold], [kernel], Workers([last])), daemon=True)
    compiling.start()
    runner.do_chores()
    if others:
        plain = [model for model in study.models if not model.has_kernel]
        searched(study.splits, plain, Workers(others))
    compiling.join()
