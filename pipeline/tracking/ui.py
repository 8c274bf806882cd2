"""MLflow's UI for a SQLite store, on loopback."""

import http.client
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import psutil
from mlflow import MlflowClient

from pipeline.errors import StudyError, suggestion
from pipeline.tracking import view
from pipeline.tracking.database import ARTIFACTS
from pipeline.tracking.process import TELEMETRY_OFF
from pipeline.tracking.store import Store, experiment_name

HOST = "127.0.0.1"
SWITCHES = {
    "PYTHONWARNINGS": "ignore",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
}


@contextmanager
def serving(store: Store, port: int, experiment: str | None) -> Iterator[tuple[str, psutil.Popen]]:
    """Once the server answers, yield the link to the models and its process."""
    if store.database is None:
        raise StudyError(f"the store is a server, which has its own UI: {store}")
    if not store.database.is_file():
        raise StudyError(f"there is no MLflow store at {store}; run a study first")
    _check_port(port)
    link = view.link(f"http://{HOST}:{port}", _existing(store, experiment_name(experiment)))

    options = ["--host", HOST, "--port", str(port), "--workers", "1"]
    options += ["--backend-store-uri", store.uri, "--no-serve-artifacts"]
    options += ["--uvicorn-opts", "--log-level warning"]
    options += ["--default-artifact-root", (store.database.parent / ARTIFACTS).as_uri()]
    environment = {"MLFLOW_LOGGING_LEVEL": "ERROR"} | os.environ | TELEMETRY_OFF | SWITCHES
    command = [sys.executable, "-m", "mlflow", "server", *options]
    server = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)

    try:
        while not _answers(port):
            if server.poll() is not None:
                raise StudyError("MLflow's server ended as it started")
            time.sleep(0.1)
        yield link, server
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


def _check_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise StudyError(
            f"port {port} is taken or not allowed; choose another with --port"
        ) from error


def _existing(store: Store, name: str) -> str:
    with store.in_use(), store.ready():
        experiments = MlflowClient(store.uri).search_experiments()
    names = [each.name for each in experiments if each.name != "Default"]
    # The successor of a deleted one has a number after its name.
    if not any(re.fullmatch(rf"{re.escape(name)}( \(\d+\))?", each.name) for each in experiments):
        raise StudyError(
            f"--experiment: the store has none named {name!r}; {suggestion(name, names)}"
        )
    return store.open_experiment(name)


def _answers(port: int) -> bool:
    with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
