import errno
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from pipeline import StudyError, load_model, load_run
from pipeline.study.selection import pick_winner
from support import COMMAND, SMALL, blobs, csv_files


def start(folder, *arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen([*COMMAND, *arguments], cwd=folder, **pipes, **options)


@pytest.mark.parametrize("start", [b"\x80", b"protocol,"], ids=["cache", "results"])
def test_a_full_disk_leaves_nothing_that_looks_like_a_result(study, here, monkeypatch, start):
    def run(folder):
        return study(
            "split.repeats=1", f"output_dir={folder}", frame=blobs(), models=["nb_gaussian"]
        ).folder

    write = Path.write_bytes

    def fill_up(path, content):
        if content.startswith(start):
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", fill_up)
        run("run")
    assert [path.name for path in here.iterdir()] == ["outputs"]
    assert not list(here.rglob("*.partial"))
    assert csv_files(run("run")) == csv_files(run("again"))


def test_results_outlive_a_failed_report(study, here, monkeypatch):
    monkeypatch.setattr("pipeline.report.drawing.render", lambda figure: 1 / 0)
    with pytest.raises(StudyError, match="kernel-study report"):
        study(*SMALL, "output_dir=run")
    assert load_model("run").classes == load_run("run").classes


def test_an_existing_folder_is_filled_and_not_replaced(study, here, monkeypatch):
    (here / "volume" / "lost+found").mkdir(parents=True)
    rename = os.rename

    def within_one_file_system(source, target):
        if ("volume" in Path(source).parts) != ("volume" in Path(target).parts[:-1]):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "rename", within_one_file_system)
    run = study(*SMALL, "output_dir=volume")
    assert (run.folder / "report.html").is_file()
    assert not list(here.rglob("*.partial"))


def test_results_are_kept_if_their_folder_is_taken_meanwhile(study, here, monkeypatch):
    def take_the_folder(*arguments):
        (here / "run").write_text("someone else's")
        return pick_winner(*arguments)

    monkeypatch.setattr("pipeline.study.selection.pick_winner", take_the_folder)
    with pytest.raises(StudyError, match=r"the results are in .*partial"):
        study(*SMALL, "output_dir=run")
    assert load_run(next(here.glob("*.partial"))).winner == "majority"
    assert (here / "run").read_text() == "someone else's"
