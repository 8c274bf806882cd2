"""The SQLite store appears whole, and follows its own files and no others."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy
from mlflow import MlflowClient

from pipeline import StudyError
from pipeline.tracking.database import sqlite_uri
from pipeline.tracking.store import Store

KIND = {"mlflow.experimentKind": "custom_model_development"}


def opened(folder, experiment="kernel-study"):
    store = Store.at(sqlite_uri(folder / "mlflow.db"))
    experiment_id = store.open_experiment(experiment)
    return MlflowClient(store.uri, store.uri), experiment_id


def add_run(client, experiment, text):
    run_id = client.create_run(experiment).info.run_id
    client.log_text(run_id, text, "note.txt")
    return run_id


def note(client, run_id):
    return Path(client.download_artifacts(run_id, "note.txt")).read_text()


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        return "\n".join(connection.iterdump())


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    database = tmp_path_factory.mktemp("empty") / "mlflow.db"
    MlflowClient(sqlite_uri(database))
    return database


@pytest.fixture
def old(here, empty_database):
    """A store's folder, with an experiment as version 0.1.0 made them."""
    folder = here / "old é"
    folder.mkdir()
    shutil.copy(empty_database, folder)
    client = MlflowClient(sqlite_uri(folder / "mlflow.db"))
    client.create_experiment("kernel-study", (folder / "mlartifacts").as_uri(), KIND)
    return folder


def register_model(client, experiment, run_id, folder):
    model = client.create_logged_model(experiment, "model", run_id)
    folder.mkdir()
    (folder / "MLmodel").write_text("flavors: {}")
    client.log_model_artifacts(model.model_id, str(folder))
    client.create_registered_model("best")
    client.create_model_version("best", model.artifact_location, run_id)


def test_runs_and_registered_models_follow_a_move(old, here):
    client, experiment = opened(old)
    run_id = add_run(client, experiment, "ours")
    client.create_run(experiment)  # has no files
    register_model(client, experiment, run_id, here / "model")

    new = old.rename(here / "new ?%20")
    client, experiment = opened(new)
    assert note(client, run_id) == "ours"
    location = client.get_model_version_download_uri("best", "1")
    assert location.startswith((new / "mlartifacts").as_uri())
    assert note(client, add_run(client, experiment, "later")) == "later"
    assert old.as_uri() not in dump(new / "mlflow.db")
    assert not old.exists()


def test_a_registered_model_that_an_earlier_move_left_behind_catches_up(old, here):
    client, experiment = opened(old)
    register_model(client, experiment, add_run(client, experiment, "ours"), here / "model")
    right = client.get_model_version_download_uri("best", "1")
    with closing(sqlite3.connect(old / "mlflow.db")) as connection, connection:
        stale = right.replace(old.as_uri(), (here / "older").as_uri())
        connection.execute("UPDATE model_versions SET storage_location = ?", [stale])
    assert opened(old)[0].get_model_version_download_uri("best", "1") == right


@pytest.mark.parametrize("is_mounted", [True, False])
def test_a_colleagues_experiment_is_left_alone(old, here, is_mounted):
    client, experiment = opened(old)
    add_run(client, experiment, "ours")
    location = (here / "team" / "mlartifacts").as_uri()
    theirs = client.create_experiment("theirs", location, KIND)
    their_run = add_run(client, theirs, "theirs")

    if not is_mounted:
        (here / "team").rename(here / "away")
    client, _ = opened(old.rename(here / "new"))
    if not is_mounted:
        (here / "away").rename(here / "team")
    assert client.get_experiment(theirs).artifact_location == location
    assert note(client, their_run) == "theirs"


def test_files_that_stayed_behind_are_still_found(old, here):
    client, experiment = opened(old)
    run_id = add_run(client, experiment, "stayed")
    new = here / "new"
    new.mkdir()
    (old / "mlflow.db").rename(new / "mlflow.db")
    add_run(*opened(new, "another"), "makes the folder of artifacts here")
    assert note(opened(new)[0], run_id) == "stayed"


def test_a_copy_of_the_store_keeps_to_its_own_files(old, here):
    run_id = add_run(*opened(old), "ours")
    client, experiment = opened(shutil.copytree(old, here / "copy"))
    shutil.rmtree(old)
    assert note(client, run_id) == "ours"
    add_run(client, experiment, "later")
    assert not old.exists()


def test_an_experiment_without_files_does_not_bring_the_old_folder_back(old, here):
    opened(old, "unused")
    add_run(*opened(old.rename(here / "new"), "unused"), "first")
    assert not old.exists()


@contextmanager
def interrupted_at(statement):
    """Ctrl-C, once MLflow's migrations have run a statement that starts like this."""

    def interrupt(connection, cursor, sql, *_):
        if sql.strip().startswith(statement):
            raise KeyboardInterrupt

    sqlalchemy.event.listen(sqlalchemy.Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "after_cursor_execute", interrupt)


def test_an_interrupted_creation_leaves_no_store(here):
    with interrupted_at("CREATE TABLE _alembic_tmp"):
        opened(here)
    assert {path.name for path in here.iterdir()} <= {"mlflow.db.lock"}
    client, experiment = opened(here)
    assert note(client, add_run(client, experiment, "whole")) == "whole"


def test_a_store_that_was_left_half_made_is_made_again(here):
    with interrupted_at("CREATE TABLE _alembic_tmp"):
        MlflowClient(sqlite_uri(here / "half.db"))
    shutil.copy(here / "half.db", here / "mlflow.db")
    client, experiment = opened(here)
    assert note(client, add_run(client, experiment, "whole")) == "whole"


def test_a_file_that_is_no_database_is_never_replaced(here):
    (here / "mlflow.db").write_text("notes that only look like a store")
    with pytest.raises(StudyError, match="cannot use the MLflow store"):
        opened(here)
    assert (here / "mlflow.db").read_text() == "notes that only look like a store"
