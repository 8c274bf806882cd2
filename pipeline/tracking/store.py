"""Reaching the MLflow store: the embedded SQLite file, or the user's server."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from pipeline.errors import MASK, StudyError, one_line, setting_without_secrets
from pipeline.escaping import escape_single_line
from pipeline.files import outputs
from pipeline.shell import command_line
from pipeline.tracking import view
from pipeline.tracking.database import ARTIFACTS, create_if_absent, sqlite_uri
from pipeline.tracking.liveness import end_orphans
from pipeline.tracking.moves import EXPERIMENT_KIND, MADE_BY_US, follow_move
from pipeline.tracking.process import own_settings

EXPERIMENT = "kernel-study"
Result = TypeVar("Result")


def experiment_name(wanted: str | None) -> str:
    return escape_single_line(wanted or os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT)


@dataclass(repr=False)  # the URI may hold a password
class Store:
    uri: str
    database: Path | None  # for SQLite

    @classmethod
    def at(cls, uri: str | None) -> "Store":
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
        if uri and not uri.startswith("sqlite:"):
            return cls(uri, None)
        named = sqlalchemy.make_url(uri).database if uri else None
        database = Path(named).resolve() if named else outputs() / "mlflow.db"
        return cls(sqlite_uri(database), database)

    def __str__(self) -> str:
        return str(self.database or setting_without_secrets(self.uri))

    def reason(self, error: BaseException, length: int = 200) -> str:
        """An error in a few words. One about a malformed URI may quote the password alone."""
        text = one_line(Exception(str(error).replace(self.uri, str(self))))
        login = self.uri.partition("://")[2].rpartition("@")[0]
        password = login.partition(":")[2]
        if self.database is None and password:
            for part in re.findall(r"[^/?#@\\]+", password):
                text = re.sub(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", MASK, text)
        return text[:length]

    def how_to_open(self, name: str, experiment: str) -> str:
        """For the experiment with this name and id."""
        if self.database is None:
            if not self.uri.lower().startswith("http"):
                return str(self)
            without_login = str(self).replace(f"{MASK}@", "")  # the browser asks for it
            address = re.split("[?#]", without_login)[0]
            return view.link(address.rstrip("/"), experiment)

        options = []
        if self.database != outputs() / "mlflow.db":
            options += ["--uri", self.uri]
        if name != experiment_name(None):
            options += ["--experiment", name]
        if not options:
            return "kernel-study ui (in a checkout, make ui)"
        return f"kernel-study ui {command_line(*options)}"

    def open_experiment(self, name: str) -> str:
        """The experiment's id. A deleted one keeps its name, so the next free name is taken."""
        location = (self.database.parent / ARTIFACTS).as_uri() if self.database else None
        with self.in_use(), self.ready():
            client = MlflowClient(self.uri)
            for attempt in count(1):
                title = name if attempt == 1 else f"{name} ({attempt})"
                found = write_shared(_experiment, client, title, location)
                if found.lifecycle_stage == "active":
                    break
            if found.tags.get(view.TAG) != view.STATE:
                write_shared(client.set_experiment_tag, found.experiment_id, view.TAG, view.STATE)
            end_orphans(client, found.experiment_id)
        return str(found.experiment_id)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Call MLflow with our settings, and make any failure one line."""
        try:
            with own_settings():
                yield
        except Exception as error:  # from MLflow, SQLAlchemy, requests or the file system
            raise StudyError(
                f"cannot use the MLflow store at {self}: {self.reason(error)}; "
                "start or mend it, or set tracking.enabled=false"
            ) from None  # a traceback would print the cause, with the URI in full

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Hold a SQLite store, whole and knowing where its files are, for this process alone."""
        if self.database is None:
            yield
            return
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.database}.lock"):
            create_if_absent(self.database)
            MlflowClient(self.uri)  # checks the schema, and brings an older one up to date
            follow_move(self.database)
            yield


def write_shared(write: Callable[..., Result], *arguments: Any) -> Result:
    """Write a row that studies share: an experiment, its tag or a data set.

    Such a write looks for the row, and adds it if there is none. If another study adds it in
    between, from any machine, the write fails, and a second one finds the row.
    """
    try:
        return write(*arguments)
    except MlflowException:
        return write(*arguments)


def _experiment(client: MlflowClient, title: str, location: str | None) -> Experiment:
    if found := client.get_experiment_by_name(title):
        return found
    tags = {EXPERIMENT_KIND: "custom_model_development", MADE_BY_US: "true"}
    return client.get_experiment(client.create_experiment(title, location, tags))
