import io
import os
import pickle
import sys
from functools import cache, partial

import pandas as pd
import pytest
from hypothesis import settings
from omegaconf import OmegaConf
from yaml import YAMLError

import pipeline
import support
from pipeline.cli import main
from pipeline.search import candidate
from pipeline.search.paths import plain
from pipeline.work.garbage import reclaim_seldom
from support import QUICK, ROOT

os.environ.pop("MLFLOW_TRACKING_URI", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

reclaim_seldom()


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture(name="command")
def command_here(here):
    return partial(support.command, here)


@pytest.fixture
def blank_figures(monkeypatch):
    """Drawing would take most of a small study's time."""
    monkeypatch.setattr("pipeline.report.drawing.render", lambda figure: {"png": b"", "pdf": b""})


@pytest.fixture
def run_command(here, blank_figures, monkeypatch):
    """The command in this process, which saves its imports."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["kernel-study", *map(str, arguments)])
        main()

    return run


@pytest.fixture
def study(here, blank_figures):
    """Run a study as a user would: the table is checked for leaks, and decides what is open."""

    def run(*overrides, frame=None, target="label", models=None, metric=None):
        target = None if frame is None else target
        overrides = [*QUICK, *overrides]
        return pipeline.run(
            frame, target, models=models, metric=metric, overrides=overrides, quiet=True
        )

    return run


@pytest.fixture(scope="session", autouse=True)
def configs_parsed_once():
    """Hydra parses the same files for every study. Each caller still gets a copy of its own."""
    load = OmegaConf.load

    @cache
    def parsed(text):
        return pickle.dumps(load(io.StringIO(text)))

    def load_once(file):
        if not isinstance(file, io.TextIOBase):
            return load(file)
        try:
            return pickle.loads(parsed(file.read()))
        except YAMLError:  # once more, for a message that names the file
            file.seek(0)
            return load(file)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OmegaConf, "load", load_once)
        yield


@pytest.fixture(scope="session")
def red_wine():
    table = pd.read_csv(ROOT / "data" / "winequality-red.csv", sep=";")
    return table.iloc[:, :-1].to_numpy(), (table.quality >= 6).to_numpy().astype(int)


@pytest.fixture
def fits(monkeypatch):
    """The estimators that the search has fitted."""
    fitted = []

    def noting(estimator, X, y):
        fitted.append(estimator)
        return candidate.fit(estimator, X, y)

    monkeypatch.setattr(plain, "fit", noting)
    return fitted
