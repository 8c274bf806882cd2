import socket
import sys

import pytest

from pipeline import StudyError, compare, load_run
from pipeline.cli import main
from pipeline.tracking.store import MlflowClient, Store
from support import SMALL, blobs


def test_a_store_that_fails_loses_nothing(study, here, fits, monkeypatch, capfd):
    options = ["tracking.enabled=true", "split.repeats=1", "output_dir=run"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"tracking.uri=http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(StudyError, match="cannot use the MLflow store"):
            study(*options, down, frame=blobs(), models=["majority"])
    assert not fits

    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "log_batch", lambda *_: 1 / 0)
        finished_run = study(*options, frame=blobs(), models=["majority"])
    assert "kernel-study log " in capfd.readouterr().err
    assert (finished_run.folder / "report.html").is_file()
    store = Store.at(None)
    client, experiment = MlflowClient(store.uri), store.open_experiment("kernel-study")
    assert [run.info.status for run in client.search_runs([experiment])] == ["FAILED"]

    client.delete_experiment(experiment)
    monkeypatch.setattr(sys, "argv", ["kernel-study", "log", "run"])
    main()
    second = client.get_experiment_by_name("kernel-study (2)").experiment_id
    (child,) = client.search_runs([second], "tags.model = 'majority'")
    assert child.data.metrics["test_score"] == load_run("run").results.test_score[0]


def test_no_run_counts_as_finished_without_its_files(study, monkeypatch):
    monkeypatch.setattr("pipeline.report.drawing.render", lambda figure: 1 / 0)
    with pytest.raises(StudyError, match="their report failed"):
        study("tracking.enabled=true", "split.repeats=1", frame=blobs(), models=["majority"])
    store = Store.at(None)
    runs = MlflowClient(store.uri).search_runs([store.open_experiment("kernel-study")])
    assert [run.info.status for run in runs] == ["FAILED", "FAILED"]


def test_a_sweep_finishes_every_job_after_a_logging_failure(run_command, here, monkeypatch, capfd):
    monkeypatch.setattr(MlflowClient, "log_batch", lambda *_: 1 / 0)
    settings = [setting for setting in SMALL if not setting.startswith("tracking.")]
    with pytest.raises(SystemExit, match="1"):
        run_command("--multirun", *settings, "split.seed=0,1", "output_dir=sweep")
    assert capfd.readouterr().err.count("kernel-study log ") == 2
    assert len(list(here.glob("sweep/*/report.html"))) == 2


def test_a_comparison_is_returned_if_the_store_is_unreachable(here, blank_figures, capfd):
    y_true = [0, 1] * 20
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        overrides = [f"tracking.uri=http://127.0.0.1:{closed.getsockname()[1]}"]
        run = compare(y_true, {"old": [0] * 40, "new": y_true}, overrides=overrides, quiet=True)
    assert run.winner == "new"
    assert f"the results are in {run.folder}" in capfd.readouterr().err
