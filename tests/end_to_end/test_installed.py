"""The docs' examples, run from the wheel in another folder, and stored runs."""

import doctest
import os
import shutil
import subprocess
import sys
import venv
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from pipeline import api, load_run
from support import QUICK, ROOT, examples, write_examples


def needed_by(distribution, extras=(), found=None):
    """The installed distributions that pip would install along with this one, by name."""
    found = {} if found is None else found
    for requirement in map(Requirement, distribution.requires or []):
        marker, key = requirement.marker, (requirement.name, *sorted(requirement.extras))
        applies = not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras))
        if applies and key not in found:
            found[key] = metadata.distribution(requirement.name)
            needed_by(found[key], requirement.extras, found)
    return found


def install_wheel(folder):
    """A new environment with the wheel and, linked from this one, only what the wheel requires."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create(folder / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv" / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    ours = metadata.Distribution.at(next(packages.glob("kernel_study-*.dist-info")))
    for needed in needed_by(ours).values():
        for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(needed.locate_file(name))
    assert not (packages / "pytest").exists()

    # Numba takes these only for the same source, and compiling it again takes half a minute.
    for compiled in (ROOT / "pipeline" / "svm" / "__pycache__").glob("*.nb[ci]"):
        shutil.copy(compiled, packages / "pipeline" / "svm" / "__pycache__")
    return folder / "venv" / "bin" / "kernel-study"


def test_a_users_model_kernel_and_claim_run_from_the_wheel(tmp_path):
    installed, home = install_wheel(tmp_path), tmp_path / "home"

    def kernel_study(*arguments):
        bare = {"PATH": os.defpath, "HOME": os.environ["HOME"]}
        done = subprocess.run(
            [installed, *arguments], cwd=home, env=bare, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    kernel_study(*write_examples("extending.md", home), "probes.importance=null")
    run = load_run(home / "mine")
    assert run.claims.claim.tolist() == ["laplace_wins"]
    assert len(run.select("grid", model="svm_laplace", repeat=0, indefinite=False)) == 16 * 8
    assert {"contour_svm_laplace.pdf", "eigenvalues_sigma.pdf"} <= {
        path.name for path in (home / "mine" / "figures").iterdir()
    }
    assert list(home.glob("outputs/mlartifacts/**/code/my_kernels.py"))
    first = ["--model", "svm_laplace", "--protocol", "grouped"]
    printed = kernel_study("predict", "mine", ROOT / "data" / "sonar.csv", *first)
    expected = run.select("predictions", model="svm_laplace", repeat=0)
    assert {f"{row.row},{row.predicted}" for row in expected.itertuples()} <= {
        ",".join(line.split(",")[:2]) for line in printed.split()
    }


@pytest.mark.parametrize(
    ("page", "printed"), [("python.md", "Expect cost"), ("kernels.md", "kernelsvc__C")]
)
def test_python_examples(study, page, printed, capsys, monkeypatch):
    monkeypatch.setattr("pipeline.work.memory.cpu_count", lambda: 1)
    code = [text for language, name, text in examples(page) if language == "python" and not name]
    exec("\n".join(code), {})
    assert printed in capsys.readouterr().out


def test_the_walkthrough(run_command, here, capfd):
    for name in ("loans.csv", "new_loans.csv"):
        shutil.copy(ROOT / "docs" / name, here)
    study, predict = (
        text.split()[1:] for kind, _, text in examples("walkthrough.md") if kind == "sh"
    )
    run_command(*study, *QUICK, "split.repeats=1", "models=logistic")
    run_command(*predict)
    understood = examples("walkthrough.md")[2][2]
    assert " ".join(understood.split()) in " ".join(capfd.readouterr().out.split())
    assert (here / "predicted.csv").read_text().count("L-15") == 5


def test_the_example_in_the_docstring_of_run(study, monkeypatch):
    monkeypatch.setattr("pipeline.work.memory.cpu_count", lambda: 1)
    failed, attempted = doctest.testmod(api)
    assert (failed, attempted > 0) == (0, True)
