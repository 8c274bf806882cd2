"""What Windows does otherwise, imitated here."""

import errno
import io
import os
import shlex
import sys

import pytest

from pipeline import load_run
from pipeline.report import printing
from pipeline.shell import command_line
from support import QUICK


def test_help_and_a_sweep_need_no_links(run_command, monkeypatch, capfd):
    def refuse(*arguments, **options):
        raise OSError(errno.EINVAL, "A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    monkeypatch.setattr(os, "link", refuse)

    run_command("--help")
    assert "svm_mixed_tuned" in capfd.readouterr().out

    study = ["data=iris", "models=majority", "split.repeats=1", *QUICK]
    run_command("--multirun", *study, "split.seed=3,4", "output_dir=sweep")
    command = load_run("sweep/1").info.command
    assert shlex.split(command) == ["kernel-study", *study, "split.seed=4"]


def test_a_console_keeps_its_own_stream(monkeypatch, capfd):
    class Console(io.StringIO):
        def isatty(self):
            return True

    console = Console()
    monkeypatch.setattr(sys, "stdout", console)
    with printing.outliving_readers():
        print("σ")
    assert console.getvalue() == "σ\n"


@pytest.mark.parametrize(("code", "is_closed"), [(errno.EINVAL, True), (errno.ENOSPC, False)])
def test_a_closed_pipe_is_outlived_and_a_full_disk_is_not(code, is_closed):
    class Failing(io.FileIO):
        def write(self, content):
            raise OSError(code, os.strerror(code))

    class Pipe(printing._Pipe, Failing):
        pass

    with Pipe(os.devnull, "w") as pipe:
        if is_closed:
            assert pipe.write(b"text") == 4
        else:
            with pytest.raises(OSError, match="No space"):
                pipe.write(b"text")


@pytest.mark.parametrize(
    ("word", "on_windows"),
    [
        (r"C:\Users\zoë\run", r"C:\Users\zoë\run"),
        (r"C:\My runs\Ann's (1)", '"C:\\My runs\\Ann\'s (1)"'),
        ("models.a.grid.C=[1,2]", '"models.a.grid.C=[1,2]"'),
        ("split.seed=0,1", '"split.seed=0,1"'),
        ('data.target=5" disk', '"data.target=5"" disk"'),
        ("data.target=$y's", "'data.target=$y''s'"),
        ("", '""'),
    ],
)
def test_printed_commands_are_quoted_for_the_systems_shell(word, on_windows, monkeypatch):
    assert shlex.split(command_line("kernel-study", word)) == ["kernel-study", word]

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        printed = command_line("kernel-study", word)
    assert printed == f"kernel-study {on_windows}"
