"""Hydra's own flags."""

import os

from pipeline import load_run
from support import QUICK, command


def test_help_loads_nothing_heavy(tmp_path):
    done = command(tmp_path, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "svm_mixed_tuned" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hydra" in loaded
    assert not {"mlflow", "pandas", "sklearn", "numba"} & loaded
    assert not list(tmp_path.iterdir())


def test_multirun_gives_each_job_its_folder(run_command):
    run_command(
        "--multirun",
        "split.seed=0,1",
        "data=iris",
        "models=majority",
        "split.repeats=1",
        "output_dir=sweep",
        *QUICK,
    )
    assert [load_run(f"sweep/{job}").manifest["seed"] for job in "01"] == [0, 1]
