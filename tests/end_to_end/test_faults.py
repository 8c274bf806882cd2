"""Interruptions, damaged caches, studies side by side, a failing store, and a Dask cluster."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from pipeline.tracking.store import MlflowClient, Store
from support import COMMAND, QUICK, SMALL, command, csv_files

# While a file named `hold` exists, this kernel does not finish at σ = 4, and says who is waiting.
KERNEL = """
import os, time
from dataclasses import dataclass
from pathlib import Path
import numpy as np
from pipeline.svm import Kernel

@dataclass
class Held(Kernel):
    sigma: float = 1.0

    def __call__(self, pairs):
        while self.sigma == 4 and Path("hold").exists():
            Path(f"waiting-{os.getpid()}").touch()
            time.sleep(0.05)
        return np.exp(-pairs.squared_distances / self.sigma)
"""
STUDY = [
    *QUICK, "data=iris", "split.repeats=1", "models=[nb_gaussian,svm_gaussian]", "output_dir=run",
    "models.svm_gaussian.estimator.kernel._target_=held.Held", "models.svm_gaussian.grid.sigma=[4]",
    "n_jobs=2",
]  # fmt: skip
ENDINGS = {
    "ctrl-c": (130, "Stopped"),
    "kill": (-signal.SIGKILL, None),
    "dead worker": (1, "a worker process died of SIGKILL"),
}


def until(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    raise AssertionError("it never happened")


def waiting(folder):
    return [int(path.name.split("-")[1]) for path in folder.glob("waiting-*")]


def start(folder, *arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen([*COMMAND, *arguments], cwd=folder, **pipes, **options)


def hear_ctrl_c():
    """Tests that a shell starts in the background would pass on its deafness to the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    (folder / "held.py").write_text(KERNEL)
    command(folder, *STUDY, "n_jobs=1")
    return csv_files(folder / "run")


def test_the_same_command_goes_on_after_ctrl_c_a_kill_and_a_dead_worker(tmp_path, unbroken):
    (tmp_path / "held.py").write_text(KERNEL)
    for fault in ENDINGS:
        (tmp_path / "hold").touch()
        study = start(tmp_path, *STUDY, start_new_session=True, preexec_fn=hear_ctrl_c)
        until(lambda: len(waiting(tmp_path)) == 2)
        worker = psutil.Process(waiting(tmp_path)[0])
        if fault == "ctrl-c":
            os.killpg(study.pid, signal.SIGINT)
        else:
            (study if fault == "kill" else worker).kill()
        errors = study.communicate(timeout=30)[1]
        status, last_words = ENDINGS[fault]
        assert study.returncode == status
        assert last_words is None or last_words in errors
        assert "Traceback" not in errors, errors
        until(lambda worker=worker: is_gone(worker))
        assert not (tmp_path / "run").exists()
        for path in [*tmp_path.glob("waiting-*"), tmp_path / "hold"]:
            path.unlink()
    assert "Reused" in command(tmp_path, *STUDY).stdout
    assert csv_files(tmp_path / "run") == unbroken
    assert not list(tmp_path.glob(".*.partial"))


def test_four_studies_start_at_once_in_an_empty_folder(here):
    arguments = [
        *QUICK,
        "tracking.enabled=true",
        "data=iris",
        "models=[majority]",
        "split.repeats=1",
    ]
    for study in [start(here, *arguments) for _ in range(4)]:
        errors = study.communicate()[1]
        assert study.returncode == 0, errors
    assert len(list(here.glob("outputs/*_study_*/manifest.json"))) == 4
    store = Store.at(None)
    runs = MlflowClient(store.uri).search_runs([store.open_experiment("kernel-study")])
    assert [run.info.status for run in runs] == ["FINISHED"] * 8


@contextmanager
def dask_cluster(folder, workers):
    """Yield a loopback scheduler's address, and its process followed by the workers'."""
    dask = str(Path(sys.executable).parent / "dask")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", "scheduler.json"]
    processes = [psutil.Popen([dask, "scheduler", "--port", "0", *local], cwd=folder)]
    worker = [dask, "worker", "--nthreads", "1", "--no-nanny", *local]
    processes += [psutil.Popen(worker, cwd=folder) for _ in range(workers)]
    try:
        from distributed import Client

        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=60) as probe:
            probe.wait_for_workers(workers, timeout=60)
            address = probe.scheduler.address
        yield address, processes
    finally:
        for process in processes:
            process.kill()


def test_a_cluster_gives_the_same_files_though_a_worker_is_killed(tmp_path, unbroken):
    client, cluster = tmp_path / "client", tmp_path / "cluster"
    client.mkdir()
    cluster.mkdir()
    (client / "held.py").write_text(KERNEL)  # the workers cannot import it
    (cluster / "hold").touch()
    with dask_cluster(cluster, workers=2) as (address, processes):
        study = start(client, *STUDY, f"cluster={address}")
        until(lambda: len(waiting(cluster)) == 2 or study.poll() is not None)
        processes[1].kill()
        (cluster / "hold").unlink()
        errors = study.communicate(timeout=120)[1]
        assert study.returncode == 0, errors
        assert sorted(waiting(cluster)) == sorted(process.pid for process in processes[1:])
    assert csv_files(client / "run") == unbroken


def test_a_scheduler_that_dies_is_one_line(tmp_path):
    (tmp_path / "held.py").write_text(KERNEL)
    (tmp_path / "hold").touch()
    with dask_cluster(tmp_path, workers=1) as (address, processes):
        study = start(tmp_path, *STUDY, f"cluster={address}")
        until(lambda: waiting(tmp_path) or study.poll() is not None)
        processes[0].kill()
        errors = study.communicate(timeout=120)[1]
    assert study.returncode == 1
    assert errors.splitlines()[-1].startswith("error: lost the scheduler")
    assert "Traceback" not in errors, errors


def test_a_script_without_a_main_guard_may_start_a_cluster(here):
    options = [*SMALL, "cluster=local"]
    script = f"import pipeline\nprint(pipeline.run(overrides={options}, quiet=True).winner)"
    (here / "script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=120
    )
    assert (done.stdout, done.stderr) == ("majority\n", "")
