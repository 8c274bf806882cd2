"""MLflow's process-wide settings: ours while we call it, and the caller's again afterwards."""

import logging
import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import Any

from pipeline import internals
from pipeline.errors import without_secrets

TELEMETRY_OFF = {"MLFLOW_DISABLE_TELEMETRY": "true"}
NO_LINKS = {"MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}  # they hold the URI's password
NO_ACTIVE_MODEL = {"MLFLOW_ACTIVE_MODEL_ID": None, internals.MLFLOW_ACTIVE_MODEL_VARIABLE: None}
DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # Left to MLflow, a dead server is tried for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}
LOGGERS = ("mlflow", "alembic", "urllib3")


@contextmanager
def own_settings() -> Iterator[None]:
    """No telemetry, few retries, and few log lines, none of which has a secret."""
    defaults = {name: value for name, value in DEFAULTS.items() if name not in os.environ}
    with environment(defaults | TELEMETRY_OFF | NO_LINKS), _errors_only(), _masked_logs():
        yield


def without_active_model(call: Callable[[], object]) -> None:
    """MLflow gives every metric to the thread's active model, at first the environment's."""
    with environment(NO_ACTIVE_MODEL), ThreadPoolExecutor(1) as new_thread:
        new_thread.submit(copy_context().run, call).result()


@contextmanager
def environment(variables: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    _set_variables(variables)
    try:
        yield
    finally:
        _set_variables(before)


def _set_variables(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextmanager
def _errors_only() -> Iterator[None]:
    with ExitStack() as restore:
        if "MLFLOW_LOGGING_LEVEL" not in os.environ:
            for logger in map(logging.getLogger, LOGGERS):
                restore.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.ERROR)
        yield


@contextmanager
def _masked_logs() -> Iterator[None]:
    """Mask each record as it is made, so that it is safe whichever handler gets it."""
    make_record = logging.getLogRecordFactory()

    def masked_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        text = record.getMessage()
        if record.exc_info:
            text += "\n" + "".join(traceback.format_exception(*record.exc_info))
        record.msg = without_secrets(text)
        record.args = ()
        record.exc_info = None
        return record

    logging.setLogRecordFactory(masked_record)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make_record)
