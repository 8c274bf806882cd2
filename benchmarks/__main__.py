"""Time the product beside its peers: `python -m benchmarks [PART ...] [key=value ...]`.

The parts are grid, fit, cores and study, which all run by default, and regression, random and
scale. The overrides are the command's, such as data.path=loans.csv data.target=default.

These run alone: calibration [tables=N share_folds=true], compare [rows=N],
around [against=CHECKOUT turns=N], and alarms, defaults, liquid and script [table=FILE:TARGET ...].
So do advice [draws=N] and automl [rows=N], which need tables, intervals [draws=N] and
false_passes [trials=N].
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from loky import cpu_count
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.advice import advice
from benchmarks.alarms import alarms
from benchmarks.around import around
from benchmarks.automl import automl
from benchmarks.calibration import calibration
from benchmarks.compare import compare
from benchmarks.defaults import defaults
from benchmarks.false_passes import false_passes
from benchmarks.intervals import intervals
from benchmarks.liquid import liquid
from benchmarks.measure import heading, row, timed, whole_command
from benchmarks.peers import grid_search_script, libsvm_loop
from benchmarks.script import script
from benchmarks.studies import KERNELS, planned, searched, uncached
from pipeline.data.features import Encoder
from pipeline.runs.provenance import machine
from pipeline.search.evaluate import evaluate
from pipeline.search.results import result_tables
from pipeline.study.planning import Study
from pipeline.svm import Gaussian, KernelSVC, Polynomial
from pipeline.work.garbage import reclaim_seldom
from pipeline.work.processes import local_workers


def grid(overrides: list[str]) -> None:
    _against_libsvm(planned(overrides, KERNELS, "split.repeats=1"))


def regression(overrides: list[str]) -> None:
    as_numbers = ["experiment=regression", "probes.coefficients=null", "probes.descent=null"]
    options = ["models=[svr_gaussian,svr_mixed]", "split.repeats=1", "search.metric=r2"]
    _against_libsvm(planned(overrides, *as_numbers, *options))


def _against_libsvm(study: Study) -> None:
    title = "One split's grids on one core. Agreement: of the semi-definite points, within 0.005."
    heading(title, "Kernel", "LIBSVM loop (s)", "Ours (s)", "Ratio", "Agreement")
    names = [model.name for model in study.models]
    total = 0.0
    with local_workers(1) as workers, threadpool_limits(1):
        for model in study.models:
            theirs, (scores, converged) = timed(partial(libsvm_loop, study, model))
            ours, (result,) = timed(partial(searched, study, [model], workers), times=3)
            comparable = converged & ~result.indefinite
            close = np.abs(result.fold_scores.mean(axis=1) - scores)[comparable] <= 0.005
            agreement = f"{close.sum()} of {len(close)}"
            row(model.label, f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.0f}×", agreement)
            # The tuned grid holds β = 0.5 already.
            total += 0 if model.name == "svm_mixed" and "svm_mixed_tuned" in names else theirs
        ours, _ = timed(partial(searched, study, study.models, workers), times=3)
    row("All together", f"{total:.1f}", f"{ours:.2f}", f"{total / ours:.0f}×", "")


def fit(overrides: list[str]) -> None:
    data = planned(overrides, "split.repeats=1").data
    X = Encoder(data.columns, dense=True).fit_transform(data.features, data.y)
    heading(
        "One fit to all rows on one core.", "Kernel and C", "SVC (ms)", "KernelSVC (ms)", "Ratio"
    )
    rivals = [(Gaussian(sigma), {"gamma": 0.5 / sigma**2}) for sigma in (0.5, 2.0, 16.0)]
    rivals.append((Polynomial(3), {"kernel": "poly", "gamma": "auto", "coef0": 1}))
    with threadpool_limits(1):
        for kernel, options in rivals:
            for C in (1.0, 100.0):
                theirs, _ = timed(partial(SVC(C=C, **options).fit, X, data.y), times=5)
                ours, _ = timed(partial(KernelSVC(kernel, C=C).fit, X, data.y), times=5)
                row(
                    f"{kernel}, {C:g}",
                    f"{1e3 * theirs:.1f}",
                    f"{1e3 * ours:.1f}",
                    f"{theirs / ours:.1f}×",
                )


def cores(overrides: list[str]) -> None:
    study = planned(overrides, KERNELS, "split.repeats=1")
    heading("One split's grids, once the workers have started.", "Cores", "Time (s)", "Speed-up")
    seconds = {}
    for count in (1, 2):
        with local_workers(count) as workers:
            searched(study, study.models[:3], workers)
            seconds[count], _ = timed(partial(searched, study, study.models, workers), times=3)
        row(count, f"{seconds[count]:.2f}", f"{seconds[1] / seconds[count]:.2f}×")


def study(overrides: list[str]) -> None:
    heading(f"The article experiment on {cpu_count()} cores.", "Program", "Time (s)", "Memory (GB)")
    one_split = planned(overrides, "experiment=article", "split.repeats=1")
    ours, memory = whole_command(["experiment=article", *overrides])
    row("kernel-study: all splits, with report and MLflow", f"{ours:.0f}", f"{memory:.2f}")
    theirs, _ = timed(partial(grid_search_script, one_split, cpu_count()))
    row("GridSearchCV: one split", f"{theirs:.0f}", "")


def random(overrides: list[str]) -> None:
    heading(
        "Random search against the full grid.",
        "Model",
        "Search",
        "Time (s)",
        "CV score",
        "Test score",
    )
    with local_workers(cpu_count()) as workers:
        for name in ("svm_gaussian", "svm_mixed", "svm_mixed_tuned"):
            for method in ("grid", "random"):
                options = [
                    f"models=[{name}]",
                    f"search.method={method}",
                    "split.protocols=[grouped]",
                ]
                plan = planned(overrides, *options)
                searched(
                    planned([], "data=iris", "split.repeats=2"), plan.models, workers
                )  # starts them
                seconds, grids = timed(partial(searched, plan, plan.models, workers))
                outcomes = evaluate(plan.data, grids, plan.models, plan.metric, uncached(workers))
                results = result_tables(plan.data, outcomes, plan.metric)["results"]
                means = results[["cv_mean", "test_score"]].mean()
                row(plan.models[0].label, method, f"{seconds:.1f}", *means.map("{:.3f}".format))


def scale(overrides: list[str]) -> None:
    heading("The whole command: one split, random search.", "Rows", "Time (s)", "Memory (GB)")
    available = len(planned(overrides, "models=[majority]", "split.repeats=1").data.y)
    for rows in sorted({min(rows, available) for rows in (1600, 5000, 16_000)}):
        options = [
            "experiment=kernels",
            "search.method=random",
            "split.repeats=1",
            f"data.sample={rows}",
        ]
        seconds, memory = whole_command([*options, *overrides])
        row(f"{rows:,}", f"{seconds:.0f}", f"{memory:.2f}")


def main() -> None:
    reclaim_seldom()  # as the command does
    parts = {part.__name__: part for part in (grid, fit, cores, study, regression, random, scale)}
    alone = (advice, alarms, around, automl, calibration, compare, defaults, liquid, script)
    with_own_tables = {part.__name__: part for part in (*alone, false_passes, intervals)}
    chosen = [argument for argument in sys.argv[1:] if "=" not in argument]
    if len(chosen) == 1 and chosen[0] in with_own_tables:
        with_own_tables[chosen[0]]([argument for argument in sys.argv[1:] if "=" in argument])
        return
    if not set(chosen) <= set(parts):
        raise SystemExit(__doc__)
    overrides = [
        f"data.path={Path(argument.partition('=')[2]).resolve()}"
        if argument.startswith("data.path=")
        else argument
        for argument in sys.argv[1:]
        if "=" in argument
    ]
    print(machine())
    with local_workers(1) as workers:  # compiles the solver, which happens once for an installation
        warm_up = planned([], "data=iris", KERNELS, "split.repeats=1")
        searched(warm_up, warm_up.models[:4], workers)
    for name in chosen or list(parts)[:4]:
        parts[name](overrides)


if __name__ == "__main__":
    main()
