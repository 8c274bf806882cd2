"""Creating the SQLite store, so that it appears whole or not at all."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy

from pipeline import internals

ARTIFACTS = "mlartifacts"  # beside the database
# MLflow fills these while it creates the others.
BOOKKEEPING_TABLES = {"alembic_version", "workspaces"}


def sqlite_uri(database: Path) -> str:
    # SQLAlchemy escapes the characters that would make this another file's address.
    return sqlalchemy.URL.create("sqlite", database=str(database)).render_as_string()


def create_if_absent(database: Path) -> None:
    """MLflow's migrations cannot go on after an interruption, so they run under another name."""
    if database.exists() and not _is_unfinished(database):
        return
    with tempfile.TemporaryDirectory(".partial", ".", database.parent) as folder:
        partial = Path(folder) / database.name
        internals.create_mlflow_store(sqlite_uri(partial), (database.parent / ARTIFACTS).as_uri())
        if partial.exists():
            partial.replace(database)


def _is_unfinished(database: Path) -> bool:
    """Whether the file holds nothing. A whole store has at least its default experiment."""
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for table in {name for (name,) in rows} - BOOKKEEPING_TABLES:
            quoted = table.replace('"', '""')
            if connection.execute(f'SELECT 1 FROM "{quoted}" LIMIT 1').fetchone():
                return False
    return True
