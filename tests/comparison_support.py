"""Reading a comparison's input and judging it, without a report."""

import shlex
import tempfile
from pathlib import Path

import pytest

from pipeline import StudyError, load_run
from pipeline.comparing.stages import read_sheet, run_comparison
from pipeline.config.comparing import comparison_settings


def judge_files(files, *overrides):
    """Save each DataFrame of `files` under its key, and return their comparison."""
    for name, frame in files.items():
        frame.to_csv(name, index=False)
    settings = comparison_settings(overrides)
    sheet = read_sheet(list(map(Path, files)), settings)
    directory = Path(tempfile.mkdtemp(dir="."))
    run_comparison(sheet, settings, directory, "compare")
    return load_run(directory)


def list_readings(files, *overrides):
    """Return the overrides of each reading that the error lists, as a shell would split them."""
    with pytest.raises(StudyError) as error:
        judge_files(files, *overrides)
    _, separator, readings = str(error.value).partition("; set ")
    assert separator, error.value
    return [shlex.split(reading) for reading in readings.split("; or ")]


def get_scores(run):
    return dict(zip(run.summary.model, run.metric.shown(run.summary.test_score), strict=True))
