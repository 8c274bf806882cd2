"""Logging twice, stopping while it logs, and what a killed study leaves."""

import os
import subprocess
import sys

import pytest
from mlflow import MlflowClient

from pipeline.errors import StudyError
from pipeline.tracking import liveness, ui
from pipeline.tracking.store import Store
from support import blobs


def test_the_store_ends_up_with_each_study_once(study, here, run_command, monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    store = Store.at(None)
    experiment, client = store.open_experiment("mine"), MlflowClient(store.uri)
    dead = subprocess.run(
        [sys.executable, "-c", "import os; print(os.getpid())"], capture_output=True
    )
    tag = liveness.own_tag()[liveness.TAG].replace(f" {os.getpid()} ", f" {int(dead.stdout)} ")
    killed = client.create_run(experiment, tags={liveness.TAG: tag}).info.run_id
    alive = client.create_run(experiment, tags=liveness.own_tag()).info.run_id

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="kernel-study log"):
        patch.setattr("pipeline.tracking.runs.log_model", stop)
        study(
            "tracking.enabled=true",
            "split.repeats=1",
            "output_dir=run",
            frame=blobs(),
            models=["majority"],
        )
    run_command("log", "run")
    run_command("log", "run")
    assert "logged already" in capfd.readouterr().out
    status = {run.info.run_id: run.info.status for run in client.search_runs([experiment])}
    assert (status.pop(killed), status.pop(alive)) == ("KILLED", "RUNNING")
    assert list(status.values()) == ["FINISHED"] * 2

    store.open_experiment("theirs (old)")
    with pytest.raises(StudyError, match="none named"):
        ui._existing(store, "theirs")

    # A set of a suite that is logged is in the store too.
    monkeypatch.setattr("pipeline.tracking.runs.Tracker._log_model", lambda *_: None)
    options = ["experiment=suite", "suite.sets=[iris]", "split.repeats=1", "tracking.enabled=true"]
    suite = study(*options, models=["majority"])
    capfd.readouterr()
    run_command("log", suite.folder / suite.info.sets[0].folder)
    assert "logged already" in capfd.readouterr().out
