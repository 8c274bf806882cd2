"""Downloads from UCI, with the time limit, checks and cache that its client lacks."""

import contextlib
import hashlib
import io
import json
import queue
import threading
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.config.settings import DataSettings
from pipeline.data.formats import declared
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, one_line
from pipeline.facts import notes as noted
from pipeline.files import cache_of, write_whole

MISSING = ["", "NaN"]  # as the repository writes a gap


def load_uci(settings: DataSettings) -> RawTable:
    if settings.id is None:
        raise StudyError("data=uci needs data.id, the number in the data set's UCI address")
    path = _cache_file(settings)
    table = None
    if not settings.refresh:
        with contextlib.suppress(OSError, ValueError, KeyError):  # absent, damaged or outdated
            table = _table(json.loads(path.read_bytes()))
    if table is None:
        record = _download(settings)
        table = _table(record)
        write_whole(path, json.dumps(record).encode())
    return table


def _cache_file(settings: DataSettings) -> Path:
    """Each mirror has a folder of its own."""
    folder = cache_of("uci")
    if settings.api_url:
        folder /= hashlib.sha256(settings.api_url.encode()).hexdigest()[:16]
    return folder / f"{settings.id}.json"


def _table(record: dict[str, Any]) -> RawTable:
    cells = _as_written(io.StringIO(record["csv_as_written"]))
    table = RawTable.of_frame(cells, record["name"])
    table.credit = f"UCI Machine Learning Repository, data set {record['id']}"

    targets = []
    for variable in record["variables"]:
        name = table.column(variable["name"], "data.id")
        table.cells[name] = _as_declared(table.cells[name], variable["type"])
        if variable["role"] != "Feature":
            table.not_features.append(name)
        if variable["role"] == "Target":
            targets.append(name)
    declared.set_targets(table, targets)

    if len(cells) < record["described_rows"]:
        described = record["described_rows"]
        table.notes.append(noted.FewerRowsThanDescribed(described=described, found=len(cells)))
    return table


def _as_written(source: str | io.StringIO) -> pd.DataFrame:
    return pd.read_csv(source, dtype="str", keep_default_na=False, na_values=MISSING)


def _as_declared(cells: pd.Series, kind: str | None) -> pd.Series:
    if kind == "Categorical":
        return cells.astype("category")
    if kind in ("Integer", "Continuous"):
        return declared.numbers(cells)
    return cells


def _download(settings: DataSettings) -> dict[str, Any]:
    failure = f"cannot get data set {settings.id} from the UCI repository"
    try:
        answer = _ask_client(settings)
    except queue.Empty:
        raise StudyError(f"{failure}: no answer in {settings.timeout:g} s (data.timeout)") from None
    if isinstance(answer, Exception):
        raise StudyError(f"{failure}: {one_line(answer)}")

    # HTTP notices a broken transfer. From a server that gives no length, a cut last row shows it.
    frame = answer.data.original
    gaps = frame.iloc[:, -1].isna()
    if gaps.iloc[-1] and gaps.sum() == 1:
        raise StudyError(f"{failure}: the download broke off after {len(frame)} rows")
    return {
        "id": settings.id,
        "name": answer.metadata.name,
        "described_rows": answer.metadata.num_instances or 0,
        "variables": answer.variables.reindex(columns=["name", "role", "type"]).to_dict("records"),
        "csv_as_written": frame.to_csv(index=False),
    }


def _ask_client(settings: DataSettings) -> Any:
    """The client's answer or its exception. Raises `queue.Empty` when the time is up."""
    from ucimlrepo import fetch

    answers: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def ask() -> None:
        try:
            answer = fetch.fetch_ucirepo(id=settings.id)
            # The client reads None and NA as gaps and 007 as 7, and does not keep the text.
            answer.data.original = _as_written(answer.metadata.data_url)
            answers.put(answer)
        except Exception as error:  # the client lets network, JSON and CSV errors through
            answers.put(error)

    usual_url = fetch.API_BASE_URL  # a global is the client's only way to take an address
    fetch.API_BASE_URL = settings.api_url or usual_url
    try:
        threading.Thread(target=ask, daemon=True).start()
        return answers.get(timeout=settings.timeout)
    finally:
        fetch.API_BASE_URL = usual_url
