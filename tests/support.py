"""What tests share, other than fixtures."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from omegaconf import OmegaConf
from playwright.sync_api import sync_playwright

from pipeline.api import settings_for
from pipeline.config.settings import DataSettings
from pipeline.data.table import RawTable
from pipeline.study.planning import plan_study

ROOT = Path(__file__).parent.parent
COMMAND = [str(Path(sys.executable).parent / "kernel-study")]
QUICK = ["n_jobs=1", "tracking.enabled=false", "probes.importance=null", "probes.eigenvalues=null"]
SMALL = [*QUICK, "data=iris", "models=[majority]", "split.repeats=1"]


def command(folder, *arguments, ok=True, **options):
    """Run the real command in `folder`."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=folder, capture_output=True, text=True, **options
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def data_settings(**changes):
    defaults = OmegaConf.to_container(OmegaConf.load(ROOT / "conf" / "config.yaml").data)
    return DataSettings(**defaults | changes)


def plan_frame(frame, *overrides, target="label"):
    """Plan the default study of a DataFrame, leakage checks included, without fitting."""
    arguments = ["data=file", "data.source=frame", f"data.target={target}", *overrides]
    return plan_study(settings_for(arguments), RawTable.of_frame(frame, "the table"))


def csv_files(folder):
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.csv")}
    assert "results.csv" in files
    return files


def first_split(run):
    """The training rows, test rows and folds in splits.csv."""
    part = run.select("splits", repeat=0).set_index("row").fold
    train = part[part != "test"]
    folds = [(train.index[train != k], train.index[train == k]) for k in sorted(set(train))]
    folds = [(fit.to_numpy(), held_out.to_numpy()) for fit, held_out in folds]
    return train.index.to_numpy(), part.index[part == "test"].to_numpy(), folds


def program(name):
    """A system program that a test needs. Only outside CI may it be missing."""
    path = shutil.which(name)
    if path is None and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert path, f"{name} is not installed"
    return path


def blobs(rows=120, classes=("no", "yes"), seed=0):
    """A small table with three numbers, of which `a` and `b` tell the class."""
    rng = np.random.default_rng(seed)
    codes = np.arange(rows) % len(classes)
    values = (rng.normal(size=(rows, 3)) + np.outer(codes, [1.5, -1.0, 0])).round(2)
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(label=np.array(classes)[codes])


def examples(page):
    """Each fenced block's language, file name and text, on a page of the docs."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', text, re.DOTALL | re.MULTILINE)


def write_examples(page, folder):
    """Write the page's named files, and return the arguments of its one command."""
    for _, name, text in examples(page):
        if name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    (typed,) = [text for language, _, text in examples(page) if language == "sh"]
    return shlex.split(typed.replace("\\\n", " "))[1:]


@contextmanager
def browser_page(**options):
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        yield browser.new_page(**options)


@contextmanager
def serving(folder, *arguments, ready, **options):
    """Run a server on a free loopback port, and yield its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = psutil.Popen([*arguments, "--port", str(port)], cwd=folder, **options)
    try:
        for _ in range(240):
            assert server.poll() is None
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}{ready}", timeout=5).close()
                break
            except OSError:
                time.sleep(0.25)
        yield server, f"http://127.0.0.1:{port}"
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
