"""Running a study from Python, such as in a notebook."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import clone

from pipeline.comparing.arrays import given_input
from pipeline.config.comparing import comparison_settings
from pipeline.config.compose import settings_for
from pipeline.config.copies import Config
from pipeline.config.given import described
from pipeline.config.overrides import quoted
from pipeline.config.settings import ModelSettings
from pipeline.config.types import GRAM
from pipeline.data import grams
from pipeline.data.frames import given_table, is_reordered
from pipeline.errors import StudyError, setting_without_secrets
from pipeline.launch.comparisons import launch_comparison
from pipeline.launch.finishing import LoggingError
from pipeline.launch.head_start import early_processes
from pipeline.launch.studies import launch
from pipeline.loading import load_run, load_study
from pipeline.metrics import Metric
from pipeline.predictor import Predictor
from pipeline.report.notebook import terminal_or_notebook
from pipeline.report.printing import warn
from pipeline.runs.folder import AnyRun, ComparisonRun
from pipeline.runs.saved_models import load_saved
from pipeline.search.inputs import takes_a_gram
from pipeline.svm.precomputed import PRECOMPUTED

__all__ = ["compare", "load_model", "load_run", "run"]


def run(
    frame: Any = None,
    target: Any = None,
    *,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    metric: Metric | Callable[..., float] | None = None,
    overrides: Sequence[str] = (),
    quiet: bool = False,
) -> AnyRun:
    """Run a study, save its folder and report, and return its tables.

    Parameters
    ----------
    frame : DataFrame or array of shape (rows, columns), optional
        The table. Without one, `overrides` name the data. If a model has
        `kernel="precomputed"` and no axis `gram`, it is the kernel matrix.
    target : str or array of shape (rows,), optional
        The column to predict, or its values.
    models : list, or dict by name, optional
        Each is the name of a file in `conf/models/`, an estimator, or a pair of either and its
        grid. A Pipeline gets the table's own columns, and a bare estimator our encoding.
    metric : str or callable, optional
        A scorer's name, a scorer such as `make_scorer` gives, or a function of (y_true, y_pred).
    overrides : list of str
        Any of the command's settings, such as `["split.repeats=3"]`.
    quiet : bool, default=False
        Whether to print nothing.

    Returns
    -------
    Run
        `summary` has a row for each protocol and model, and `winner` names the one to use.

    Raises
    ------
    StudyError
        For bad input, before long work starts wherever it can be known. If logging the finished
        run to MLflow fails, a warning is printed and the run is returned.

    Examples
    --------
    >>> import pipeline
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> models = {"mine": (SVC(), {"C": [1, 10]}), "bayes": "nb_gaussian"}
    >>> quick = ["split.repeats=2", "tracking.enabled=false"]
    >>> run = pipeline.run(X, y, models=models, overrides=quick, quiet=True)
    >>> pipeline.load_model(run.folder).predict(X.head(3)).tolist()
    [0, 0, 0]
    """
    given = None if models is None else described(models)
    for model in (given or {}).values():
        _prepare(model, frame)
    table, name = (None, target) if frame is None else given_table(frame, target)
    typed = [] if table is None else ["data=file", "data.source=frame"]
    typed += [] if name is None else [f"data.target={quoted(str(name))}"]
    typed += [f"search.metric={metric}"] if isinstance(metric, str) else []
    settings = settings_for([*typed, *overrides], given)
    settings.search.scorer = None if isinstance(metric, str) else metric
    if table and settings.suite:
        raise StudyError("pass one pandas DataFrame, and no suite")
    if table and (lacking := list(filter(_lacks_its_matrix, settings.models.values()))):
        if np.shape(frame) != (len(table.cells),) * 2 or isinstance(target, str):
            raise StudyError(
                "a precomputed kernel needs a square X, or matrices in its grid's gram"
            )
        for model_settings in lacking:
            model_settings.grid[GRAM] = [_as_file(frame, "X", frame)]
        table, _ = given_table(
            pd.DataFrame(index=getattr(frame, "index", table.cells.index)), target
        )
    data = "" if table is None else f"frame, {name!r}, "
    shown = list(map(setting_without_secrets, overrides))
    command = f"pipeline.run({data}models={given and list(given)}, overrides={shown})"
    terminal = terminal_or_notebook(quiet)
    with config_context(transform_output="default"), early_processes(settings) as processes:
        try:
            return launch(settings, command, terminal, processes, table, settings.n_jobs == 1)
        except LoggingError as error:
            warn(f"warning: {error}")
            return error.run


def compare(
    truth: Any,
    predictions: Mapping[str, Any] | pd.DataFrame | None = None,
    *,
    metric: str | Callable[..., float] | None = None,
    groups: Any = None,
    overrides: Sequence[str] = (),
    quiet: bool = False,
) -> ComparisonRun:
    """Judge predictions that were made anywhere, and save a folder and report as for a study.

    Parameters
    ----------
    truth : array of shape (rows,), or None
        With None, `predictions` are results, such as right or wrong for each row. On its own,
        this may be all the input: a DataFrame, `cv_results_`, or files or run folders.
    predictions : dict by name, or DataFrame
        Each model's labels, scores, probabilities or numbers. An array of shape (rows, classes)
        has the classes in sorted order, as `predict_proba` gives them.
    metric : str or callable, optional
        As for `run`.
    groups : array of shape (rows,), optional
        Rows with one value, such as a patient's, count as one.
    overrides : list of str
        Any of the command's settings, such as `["baseline=old", "require=better"]`.
    quiet : bool, default=False

    Returns
    -------
    Run
        `winner` scores best, `summary` and `comparisons` have the intervals, and
        `info.gate.is_met` says whether the evidence shows what `require` asks for.

    Examples
    --------
    >>> import pipeline
    >>> truth = [0, 1] * 20
    >>> said = {"old": [0] * 40, "new": truth}
    >>> pipeline.compare(truth, said, overrides=["tracking.enabled=false"], quiet=True).winner
    'new'
    """
    typed = [f"search.metric={metric}"] if isinstance(metric, str) else []
    settings = comparison_settings([*typed, *overrides])
    settings.search.scorer = None if isinstance(metric, str) else metric
    given = given_input(truth, predictions, groups, settings)
    shown = list(map(setting_without_secrets, [*typed, *overrides]))
    command = f"pipeline.compare(..., overrides={shown})"
    try:
        return launch_comparison(given, settings, command, terminal_or_notebook(quiet))
    except LoggingError as error:
        warn(f"warning: {error}")
        return cast(ComparisonRun, error.run)


def load_model(
    folder: str | Path, model: str | None = None, protocol: str | None = None
) -> Predictor:
    """A run's winner, as tuned and fitted on all rows, or another of its models.

    Parameters
    ----------
    folder : str or Path
        A study's folder.
    model : str, optional
        A name from the study's `models`. All but the winner are fitted on the first split's
        training rows.
    protocol : str, optional
        Gives the model of that protocol's first split, also for the winner.

    Returns
    -------
    Predictor
        Its `predict`, `predict_proba` and `predict_frame` take a DataFrame with the table's own
        columns, in any order, and answer with the table's own labels or numbers.
    """
    run = load_study(folder, with_tables=False)
    return load_saved(run, model or run.winner, protocol)


def _lacks_its_matrix(model: ModelSettings) -> bool:
    if model.given is None:
        return model.estimator.get("kernel") == PRECOMPUTED and GRAM not in model.grid
    return takes_a_gram(model.given) and GRAM not in model.grid


def _prepare(model: Config, frame: Any) -> None:
    """Put into the model what workers could not otherwise get from this process."""
    estimator = model.get("given")
    output = get_config()["transform_output"]
    if output != "default" and hasattr(estimator, "set_output"):
        model["given"] = clone(estimator).set_output(transform=output)
    matrices = model.get("grid", {}).get(GRAM)
    if matrices is None:
        return
    if not isinstance(matrices, Mapping):
        is_one = isinstance(matrices, str | PathLike) or len(getattr(matrices, "shape", ())) == 2
        matrices = {f"K{k}": each for k, each in enumerate([matrices] if is_one else matrices, 1)}
    model["grid"][GRAM] = [_as_file(matrix, str(name), frame) for name, matrix in matrices.items()]


def _as_file(matrix: Any, name: str, frame: Any) -> str:
    if isinstance(matrix, str | PathLike):
        return str(matrix)
    if isinstance(matrix, pd.DataFrame):
        for labels in (matrix.columns, getattr(frame, "index", matrix.index)):
            if is_reordered(labels, matrix.index):
                raise StudyError(
                    f"the kernel matrix {name} has the table's rows in another order; pass "
                    "K.loc[X.index, X.index]"
                )
    return str(grams.stored(matrix, name))
