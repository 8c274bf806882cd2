"""The Gaussian grid beside liquidSVM, the fastest peer. It is optional: pip install liquidSVM."""

import sysconfig
from functools import partial
from types import ModuleType

from threadpoolctl import threadpool_limits

from benchmarks.measure import heading, row, timed_in_turns
from benchmarks.studies import planned, searched, tables_in
from pipeline.data.features import Encoder
from pipeline.work.processes import local_workers

TABLES = ["table=wine_red", "table=wine_white", "table=german_credit", "table=sonar"]


def _liquid_svm() -> ModuleType:
    variables = sysconfig.get_config_vars()
    variables.setdefault("SO", variables["EXT_SUFFIX"])  # its loader asks by the old name
    try:
        import liquidSVM
    except ImportError as error:
        raise SystemExit("this part needs: pip install liquidSVM") from error
    return liquidSVM


def liquid(arguments: list[str]) -> None:
    peer = _liquid_svm()
    title = "The Gaussian grid's 256 points on 5 folds and one core."
    heading(title, "Table", "Rows", "liquidSVM (s)", "Ours (s)", "Ratio")
    with local_workers(1) as workers, threadpool_limits(1):
        for name, table in (tables_in(arguments) or tables_in(TABLES + arguments)).items():
            study = planned(table, "models=[svm_gaussian]", "split.repeats=1")
            data = study.data
            train = study.splits[0].train
            grid = study.models[0].grid
            y = data.y[train]
            X = Encoder(data.columns, dense=True).fit_transform(data.features.iloc[train], y)
            fit = partial(
                peer.mcSVM,
                X,
                2.0 * y - 1 if data.n_classes == 2 else y + 1.0,
                threads=1,
                folds=5,
                scale=False,
                gammas=[sigma * 2**0.5 for sigma in grid["sigma"]],
                c_values=grid["C"],
            )
            theirs, ours = timed_in_turns(fit, partial(searched, study, study.models, workers))
            row(name, f"{len(data.y):,}", f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×")
