"""A study leaves the caller's MLflow as it was, and lets out no secret of the store's URI."""

import logging
import os
import socket
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing

import mlflow
import mlflow.sklearn
import pandas as pd
import pytest
import sqlalchemy
from mlflow import MlflowClient
from sklearn.dummy import DummyClassifier

from pipeline import StudyError, load_run
from pipeline.config.settings import TrackingSettings
from pipeline.report.outline import outlines_of
from pipeline.report.terminal import Terminal
from pipeline.tracking.process import own_settings
from pipeline.tracking.runs import Tracker
from pipeline.tracking.store import Store
from support import ROOT

TABLE = pd.read_csv(ROOT / "tests" / "stored" / "table.csv")
SMALL = ["split.repeats=1", "split.folds=2", "output_dir=run"]


def process_state():
    levels = [logging.getLogger(name).level for name in ("mlflow", "urllib3", "alembic")]
    environment = {k: v for k, v in os.environ.items() if k.startswith(("MLFLOW", "_MLFLOW"))}
    return environment, levels, logging.getLogRecordFactory(), mlflow.get_tracking_uri()


@pytest.fixture(scope="module")
def shared_uri(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"


@pytest.fixture
def tracker(shared_uri, request):
    return Tracker(TrackingSettings(enabled=True, uri=shared_uri, experiment=request.node.name))


@pytest.fixture
def autologging(tracker):
    """The caller's own experiment, with autologging on."""
    mlflow.set_tracking_uri(tracker.store.uri)
    mlflow.set_experiment(experiment_id=tracker.experiment)
    mlflow.sklearn.autolog(log_models=False, log_datasets=False, silent=True)
    yield
    mlflow.sklearn.autolog(disable=True)
    mlflow.set_experiment(experiment_id="0")
    mlflow.set_tracking_uri(None)
    os.environ.pop("MLFLOW_EXPERIMENT_ID", None)


def test_a_study_makes_no_runs_for_a_caller_who_autologs(study, tracker, autologging):
    before = process_state()
    study(*SMALL, "tracking.enabled=true", frame=TABLE, models=["majority"])
    assert process_state() == before
    assert mlflow.active_run() is None
    assert not tracker.client.search_runs([tracker.experiment])

    DummyClassifier().fit([[0], [1]], [0, 1])
    assert len(tracker.client.search_runs([tracker.experiment])) == 1


def test_importing_changes_no_setting_and_leaves_telemetry_off():
    code = """
import logging, os
before = set(os.environ)
import pipeline.tracking.runs
print([name for name in set(os.environ) - before if "MLFLOW" in name])
print(logging.getLogger("mlflow").level, logging.getLogger("urllib3").level)
import mlflow.telemetry
print(mlflow.telemetry.get_telemetry_client())
"""
    # MLflow turns telemetry off by itself under pytest and CI, so their variables must go.
    plain = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", code], env=plain, capture_output=True, text=True)
    assert done.stdout == f"[]\n{logging.INFO} {logging.NOTSET}\nNone\n"


def test_retries_are_few_unless_the_caller_chose(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "300")
    monkeypatch.delenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", raising=False)
    with own_settings():
        assert os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] == "300"
        assert os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] == "1"
    assert "MLFLOW_HTTP_REQUEST_MAX_RETRIES" not in os.environ


@pytest.mark.parametrize(
    "uri",
    [
        "http://ann:hunter2@{}",
        "http://hunter2@{}",
        "http://{}/?token=hunter2",
        "postgresql://ann:hunter2@{}/runs",
        "htp://ann:hunter2@{}",
    ],
)
def test_a_store_that_is_down_gives_no_secret_away(uri, monkeypatch, capfd, caplog):
    monkeypatch.setenv("MLFLOW_LOGGING_LEVEL", "DEBUG")
    caplog.set_level(logging.DEBUG)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        store = Store.at(uri.format(f"127.0.0.1:{closed.getsockname()[1]}"))
        with pytest.raises(StudyError, match="cannot use the MLflow store") as caught:
            store.open_experiment("kernel-study")
    shown = [*traceback.format_exception(caught.value), *capfd.readouterr(), caplog.text]
    assert "hunter2" not in "".join([*shown, store.how_to_open("kernel-study", "1"), repr(store)])


def test_a_password_that_an_error_quotes_alone_is_masked():
    store = Store.at("http://ann:hunter2/x9@example.invalid")
    assert store.reason(ValueError("Failed to parse: ann:hunter2")) == "Failed to parse: ann:***"


def test_log_records_are_masked(caplog):
    with own_settings():
        error = OSError("no route to https://ann:hunter2@example.invalid")
        logging.getLogger("urllib3").error("%s", error, exc_info=error)
    assert caplog.text.count("https://***@example.invalid") == 2
    assert "hunter2" not in caplog.text


def test_secrets_in_an_old_folder_do_not_reach_the_store(study, tracker):
    run = study(*SMALL, frame=TABLE, models=["majority"])
    secret = "https://ann:hunter2@example.invalid"
    for name in ("config.yaml", "manifest.json", "report.html"):
        text = (run.folder / name).read_text()
        text = text.replace("path: null", f"path: {secret}").replace("pipeline.run", f"{secret} ")
        assert secret in text
        (run.folder / name).write_text(text)
    old = load_run(run.folder)
    with tracker.started("old") as run_id:
        tracker.log(old, run_id, outlines_of(old))
    assert tracker.client.get_run(run_id).data.params["data.path"] == "https://***@example.invalid"
    files = [path for path in tracker.store.database.parent.rglob("*") if path.is_file()]
    assert "report.html" in {path.name for path in files}
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_at_the_last_step_says_how_to_log_later(
    study, shared_uri, monkeypatch, capsys, failure
):
    def fail_for_the_parent(client, run_id, status="FINISHED"):
        if status == "FINISHED" and "model" not in client.get_run(run_id).data.tags:
            raise failure

    monkeypatch.setattr(MlflowClient, "set_terminated", fail_for_the_parent)
    tracking = ["tracking.enabled=true", f"tracking.uri={shared_uri}"]
    if failure is KeyboardInterrupt:
        with pytest.raises(KeyboardInterrupt) as caught:
            study(*SMALL, *tracking, frame=TABLE, models=["majority"])
        message = str(caught.value)
    else:
        study(*SMALL, *tracking, frame=TABLE, models=["majority"])
        message = capsys.readouterr().err
    run = load_run("run")
    assert f"kernel-study log {run.folder}" in message
    assert run.winner == "majority"


@pytest.mark.parametrize("by_variable", [False, True])
def test_the_callers_active_model_gets_no_metrics(tracker, autologging, monkeypatch, by_variable):
    theirs = tracker.client.create_logged_model(tracker.experiment).model_id
    if by_variable:
        monkeypatch.setenv("MLFLOW_ACTIVE_MODEL_ID", theirs)
    with mlflow.set_active_model(model_id=theirs), tracker.started("ours") as run_id:
        before = process_state()
        tracker._log_values(run_id, {}, {"test_score": 0.5})
        assert (mlflow.get_active_model_id(), process_state()) == (theirs, before)
    mlflow.clear_active_model()
    assert not tracker.client.get_logged_model(theirs).metrics
    assert tracker.client.get_run(run_id).data.metrics == {"test_score": 0.5}


@pytest.mark.parametrize("login", ["", "ann:hunter2@", "hunter2@", "ann:p@s/s#w?d 1@"])
@pytest.mark.parametrize("ending", ["", "/", "/?token=hunter2"])
def test_a_servers_link_is_printed_whole_and_without_secrets(login, ending, capsys):
    store = Store.at(f"https://{login}example.invalid:5000/team{ending}")
    Terminal().say(store.how_to_open("kernel-study", "7"))
    assert capsys.readouterr().out == (
        "https://example.invalid:5000/team/#/experiments/7/runs"
        "?viewStateShareKey=models&workflowType=machine_learning\n"
    )


def test_studies_that_log_at_the_same_moment_all_arrive_once(study, tracker):
    run = study(*SMALL, frame=TABLE, models=["majority"])
    overtaken = []

    def overtake(connection, cursor, statement, parameters, *_):
        """Another study adds the same data set, just after this one found none."""
        if statement.startswith("INSERT INTO datasets") and not overtaken:
            overtaken.append(statement)
            with closing(sqlite3.connect(tracker.store.database)) as other, other:
                other.execute(statement, parameters)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", overtake)
    try:
        with tracker.started("first") as first, tracker.started("second") as second:
            tracker.log(run, first, outlines_of(run))
            tracker.log(run, second, outlines_of(run))
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", overtake)
    assert overtaken
    logged = tracker.client.search_runs([tracker.experiment])
    assert [each.info.status for each in logged] == ["FINISHED"] * 2
    assert [len(each.inputs.dataset_inputs) for each in logged] == [1, 1]
