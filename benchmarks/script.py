"""The default study beside a GridSearchCV script with the same models, grids, splits and cores."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from loky import cpu_count
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from benchmarks.measure import heading, row, timed, whole_command
from benchmarks.peers import MAX_ITER, callable_kernel
from benchmarks.studies import tables_in
from pipeline.api import settings_for
from pipeline.data.features import Encoder
from pipeline.search.models import Model
from pipeline.study.planning import Study, plan_study


def _for_libsvm(model: Model) -> tuple[Any, dict[str, list[Any]]]:
    sigmas = model.grid["sigma"]
    machine = (SVC if model.classes else SVR)(max_iter=MAX_ITER)
    if model.name.endswith("gaussian"):
        grid: dict[str, list[Any]] = {"gamma": [0.5 / sigma**2 for sigma in sigmas]}
    else:
        grid = {"kernel": [partial(callable_kernel, sigma=sigma, beta=0.5) for sigma in sigmas]}
    grid["C"] = model.grid["C"]
    if model.classes:
        return machine, grid
    scaled = TransformedTargetRegressor(machine, transformer=StandardScaler())
    return scaled, {f"regressor__{axis}": values for axis, values in grid.items()}


def _first_split(study: Study) -> None:
    """It encodes once for all folds, which leaks and flatters its time."""
    data = study.data
    split = study.splits[0]
    X = Encoder(data.columns, dense=True).fit_transform(data.features, data.y)
    folds = [tuple(np.searchsorted(split.train, rows) for rows in pair) for pair in split.folds]
    rng = np.random.default_rng(0)  # for a model that the study gives a sample
    for model in (model for model in study.models if not model.is_derived):
        plain = clone(model.estimator), model.grid
        estimator, grid = _for_libsvm(model) if model.has_kernel else plain
        metric = str(study.settings.search.metric)
        own = [(rng.permutation(fit)[: model.rows_of(len(fit))], rest) for fit, rest in folds]
        search = GridSearchCV(estimator, grid, scoring=metric, cv=own, n_jobs=cpu_count())
        with warnings.catch_warnings(action="ignore"):
            search.fit(X[split.train], data.y[split.train]).score(X[split.test], data.y[split.test])


def script(arguments: list[str]) -> None:
    """For each `table=FILE:TARGET`."""
    title = "Our whole command, and the script's time on the first split times the splits."
    heading(title, "Table", "Splits", "GridSearchCV (s)", "Ours (s)", "Ratio")
    for name, table in tables_in(arguments).items():
        study = plan_study(settings_for(table))
        theirs = len(study.splits) * timed(partial(_first_split, study))[0]
        ours, _ = whole_command(table)
        row(name, len(study.splits), f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.1f}×")
