"""Runs whose process was killed, and so could not end them."""

import os
import socket

import psutil
from mlflow import MlflowClient

TAG = "kernel-study.process"


def _identity(process: psutil.Process) -> str:
    # A process id is used again, but not with the same start.
    return f"{socket.gethostname()} {process.pid} {process.create_time() - psutil.boot_time():.0f}"


def own_tag() -> dict[str, str]:
    return {TAG: _identity(psutil.Process(os.getpid()))}


def end_orphans(client: MlflowClient, experiment: str) -> None:
    """Only this machine's are known to be dead."""
    for run in client.search_runs([experiment], "attributes.status = 'RUNNING'"):
        identity = run.data.tags.get(TAG, "")
        if identity.startswith(f"{socket.gethostname()} ") and not _is_alive(identity):
            client.set_terminated(run.info.run_id, "KILLED")


def _is_alive(identity: str) -> bool:
    try:
        process = psutil.Process(int(identity.split()[-2]))
        return _identity(process) == identity and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
