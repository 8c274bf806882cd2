"""All that we use of other libraries' private names, which any release of theirs may take away.

Each is looked up only when it is needed, and says here what is lost without it.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from numbers import Real
from pkgutil import resolve_name
from typing import Any

# scikit-learn 1.10's trees expect these, and older ones were saved without them.
TREE_CATEGORY_ATTRIBUTES = ("_categorical_counts", "_categorical_encoder", "_preprocessor")
MLFLOW_ACTIVE_MODEL_VARIABLE = "_MLFLOW_ACTIVE_MODEL_ID"


class Gone(Exception):
    """The installed version of a library lacks a name that nothing can stand in for."""


def _find(path: str) -> Any:
    """What `module:name` stands for, or None."""
    try:
        return resolve_name(path)
    except (ImportError, AttributeError):
        return None


# scikit-learn


class QuickToClone:
    """Goes before `BaseEstimator`, which reads the signature anew for each of a grid's thousands
    of clones. If it stops asking for this name, cloning is only slower."""

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()  # type: ignore[misc]


def check_parameters(estimator: Any) -> None:
    """Raise what `fit` would raise of its parameters. Failing that, the search finds the fault."""
    if hasattr(estimator, "_parameter_constraints") and hasattr(estimator, "_validate_params"):
        estimator._validate_params()


def takes_only_reals(estimator: Any, parameter: str) -> bool:
    """False if that is not known. A random search then draws listed whole numbers only."""
    rules = getattr(estimator, "_parameter_constraints", {}).get(parameter, [])
    interval = _find("sklearn.utils._param_validation:Interval")
    if interval is None:
        return False
    return {getattr(rule, "type", None) for rule in rules if isinstance(rule, interval)} == {Real}


def score_function(scorer: Any) -> Callable[..., float] | None:
    """The function that `make_scorer` was given. It names a scorer, and tells its task."""
    return getattr(scorer, "_score_func", None)


def is_negated(scorer: Any) -> bool:
    """Whether it was made with `greater_is_better=False`. If unknown, a cost prints as negative."""
    return getattr(scorer, "_sign", 1) < 0


def tree_node_dtype() -> Any:
    """The fields of a decision tree's nodes."""
    dtype = _find("sklearn.tree._tree:NODE_DTYPE")
    if dtype is None:
        raise Gone("this version of scikit-learn cannot take the trees of another")
    return dtype


# pandas


def stata_label_set_names(reader: Any) -> list[str]:
    """For each column that a `StataReader` has read, the name of its set of value labels."""
    if not hasattr(reader, "_lbllist"):
        raise Gone("this version of pandas does not tell its columns' labels; save it as CSV")
    return reader._lbllist


# loky


def set_loky_process_kill(kill: Callable[[Any], None]) -> None:
    """Replace `kill` of loky's processes: the inherited method calls one that its `Popen` lacks.

    Without that class, Dask may fail to kill a local worker that is slow to exit.
    """
    process_class = _find("loky.backend.process:LokyProcess")
    if process_class is not None:
        process_class.kill = kill


# MLflow


def create_mlflow_store(uri: str, artifacts: str) -> None:
    """Create a SQL store and let go of it. Failing that, MLflow creates it at its first use."""
    store = _find("mlflow.store.tracking.sqlalchemy_store:SqlAlchemyStore")
    if store is not None:
        store(uri, artifacts).engine.dispose()


def wrap_mlflow_csv_parser(wrapper: Callable[..., Any]) -> bool:
    """Whether its server's step that reads a CSV request is now `wrapper(step, text, schema)`."""
    return _wrap("mlflow.pyfunc.scoring_server", "parse_csv_input", wrapper)


def wrap_mlflow_schema_check(wrapper: Callable[..., Any]) -> bool:
    """Whether its check of a model's input is now `wrapper(check, data, schema, flavor)`."""
    return _wrap("mlflow.pyfunc", "_enforce_schema", wrapper)


def _wrap(module: str, name: str, wrapper: Callable[..., Any]) -> bool:
    original = _find(f"{module}:{name}")
    if original is None:
        return False
    setattr(import_module(module), name, partial(wrapper, original))
    return True
