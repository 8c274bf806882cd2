"""Following a SQLite store to another folder. MLflow records its files by absolute path.

A store may be a team's, so a path is changed only on evidence: a run's or a model's own folder,
which has a unique name, is found beside the database.
"""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.request import url2pathname

from pipeline.tracking.database import ARTIFACTS

MADE_BY_US = "kernel-study.created"  # an experiment's tag
# This opens the UI on training runs. It is the only tag on the experiments of version 0.1.0.
EXPERIMENT_KIND = "mlflow.experimentKind"

# The columns that say where a run's or a model's files are.
FILE_COLUMNS = [
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
UNIQUE_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class Place:
    """A URI within some folder of artifacts."""

    root: str  # that folder's URI
    rest: str

    @classmethod
    def of(cls, uri: str | None) -> "Place | None":
        match = re.fullmatch(rf"(file:.*/{ARTIFACTS})(/.*|)", uri or "")
        return cls(match[1], match[2]) if match else None

    @property
    def uri(self) -> str:
        return self.root + self.rest

    @property
    def path(self) -> Path:
        return Path(url2pathname(self.uri.removeprefix("file:")))

    def under(self, root: str) -> "Place":
        return Place(root, self.rest)

    def is_gone(self) -> bool:
        """False for a folder that is only closed to us, as a colleague's may be."""
        try:
            self.path.stat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False


def follow_move(database: Path) -> None:
    here = (database.parent / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        moved_roots = _follow_files(connection, here)
        _follow_experiments(connection, here, moved_roots)


def _follow_files(connection: sqlite3.Connection, here: str) -> set[str]:
    """Point runs and models at their files. Returns the folders that those have left."""
    places = {column: _places_elsewhere(connection, *column, here) for column in FILE_COLUMNS}
    if not any(places.values()):
        return set()
    our_ids = _our_ids(connection)

    def has_come_here(place: Place) -> bool:
        unique = UNIQUE_ID.search(place.rest)
        if unique is None or not place.under(here).path.exists():
            return False
        return unique[0] in our_ids or place.is_gone()  # a copy of the store uses its own files

    arrived = {place for found in places.values() for place in found if has_come_here(place)}
    moved_roots = {place.root for place in arrived}

    for (table, column), found in places.items():
        # A run that has no files, such as a failed one, goes with its neighbours.
        new_uris = {
            place.uri: place.under(here).uri
            for place in found
            if place in arrived or (place.root in moved_roots and place.is_gone())
        }
        rows = connection.execute(f"SELECT rowid, {column} FROM {table}").fetchall()
        for row, uri in rows:
            if uri in new_uris:
                update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                connection.execute(update, [new_uris[uri], row])
    return moved_roots


def _follow_experiments(connection: sqlite3.Connection, here: str, moved_roots: set[str]) -> None:
    """An experiment's location says only where its future runs will put their files."""
    ours = _tagged(connection, MADE_BY_US)
    maybe_ours = _tagged(connection, EXPERIMENT_KIND)
    rows = connection.execute("SELECT experiment_id, artifact_location FROM experiments")
    for experiment, location in rows.fetchall():
        place = Place.of(location)
        if place is None or place.root == here:
            continue
        if place.root in moved_roots:
            follows = place.is_gone() or (experiment in maybe_ours and not place.rest)
        else:
            follows = experiment in ours and place.is_gone()
        if follows:
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                [place.under(here).uri, experiment],
            )


def _places_elsewhere(
    connection: sqlite3.Connection, table: str, column: str, here: str
) -> list[Place]:
    rows = connection.execute(f"SELECT DISTINCT {column} FROM {table}")
    places = [Place.of(uri) for (uri,) in rows]
    return [place for place in places if place and place.root != here]


def _tagged(connection: sqlite3.Connection, tag: str) -> set[int]:
    rows = connection.execute("SELECT experiment_id FROM experiment_tags WHERE key = ?", [tag])
    return {experiment for (experiment,) in rows}


def _our_ids(connection: sqlite3.Connection) -> set[str]:
    """The ids of the runs and models in experiments that may be ours."""
    experiments = _tagged(connection, EXPERIMENT_KIND)
    rows = connection.execute(
        "SELECT experiment_id, run_uuid FROM runs "
        "UNION ALL SELECT experiment_id, model_id FROM logged_models"
    )
    return {name.removeprefix("m-") for experiment, name in rows if experiment in experiments}
