"""Opening a run's folder as today's format. Nothing else asks which format it has."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.errors import StudyError, one_line
from pipeline.loading import format_1, format_3
from pipeline.runs.folder import AnyRun, ComparisonRun, Run, StudyRun, SuiteRun, read_tables
from pipeline.runs.manifest import FORMAT_VERSION, ComparisonManifest, StudyManifest, SuiteManifest


def load_run(folder: str | Path, with_tables: bool = True) -> AnyRun:
    """Open a run's folder, of this release or any earlier one.

    Parameters
    ----------
    folder : str or Path
        The folder that holds manifest.json.
    with_tables : bool, default=True
        Whether to read its CSV files.

    Raises
    ------
    StudyError
        If the folder is not whole, or a newer release wrote it.
    """
    folder = Path(folder).expanduser().resolve()
    try:
        return _opened(folder, with_tables)
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise StudyError(f"{folder} is not a whole run folder: {one_line(error)[:300]}") from error


def load_study(folder: str | Path, with_tables: bool = True) -> StudyRun:
    run = load_run(folder, with_tables)
    if isinstance(run, ComparisonRun):
        raise StudyError(f"{folder} is a comparison, which has no model of its own")
    if not isinstance(run, StudyRun):
        raise StudyError("a suite has no model of its own; name one of the folders in its sets/")
    return run


def _opened(folder: Path, with_tables: bool) -> AnyRun:
    stored = json.loads((folder / "manifest.json").read_bytes())
    version = stored["format_version"]
    if version > FORMAT_VERSION:
        raise StudyError(f"{folder} was written by a newer kernel-study; upgrade to open it")

    manifest = format_1.upgraded(stored, folder) if version == 1 else stored
    manifest = format_3.upgraded(manifest, folder) if version <= 3 else manifest
    run = _run_of(folder, manifest)
    if not with_tables:
        return run

    read_tables(run)
    if version == 1:
        _check_lengths(run, format_1.implied_rows(run.tables, stored, folder))
    else:
        _check_lengths(run, {name: entry.rows for name, entry in run.info.tables.items()})
    if isinstance(run, StudyRun) and version == 1:
        format_1.add_verdict(run)
    if isinstance(run, StudyRun) and version <= 3:
        format_3.add_findings(run)
    return run


def _run_of(folder: Path, manifest: dict[str, Any]) -> AnyRun:
    if "compared" in manifest:
        return ComparisonRun(folder, ComparisonManifest.model_validate(manifest), {})
    if "sets" in manifest:
        return SuiteRun(folder, SuiteManifest.model_validate(manifest), {}, load_study)
    return StudyRun(folder, StudyManifest.model_validate(manifest), {})


def _check_lengths(run: Run, expected: Mapping[str, int | None]) -> None:
    for name, rows in expected.items():
        if len(run.tables[name]) != rows:
            raise ValueError(f"{name}.csv has {len(run.tables[name]):,} rows and not {rows:,}")
