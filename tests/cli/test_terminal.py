import os
import subprocess

from support import COMMAND, SMALL, blobs


def test_no_secret_is_printed_or_written(here, command):
    uri = "tracking.uri=http://ann:hunter2@127.0.0.1:9/?token=hunter3"
    study = [uri, "data=iris", "models=majority", "split.repeats=1", "tracking.enabled=false"]
    runs = [
        command("-m", *study, "split.seed=0", "output_dir=sweep"),
        command(*study, "--cfg", "job", "--resolve"),
        command(f"x{uri}", ok=False),
        command("log", "sweep/0", uri, ok=False),
    ]
    assert "http://***@127.0.0.1:9/?token=***" in runs[1].stdout
    assert not any("hunter" in done.stdout + done.stderr for done in runs)
    files = [path for path in here.rglob("*") if path.is_file()]
    assert len(files) > 20
    assert not [path for path in files if b"hunter" in path.read_bytes()]
    for again in (["log", "sweep/0"], ["rerun", "sweep/0", "tracking.enabled=true"]):
        assert "saved without its secret" in command(*again, ok=False).stderr


def test_odd_labels_reach_a_latin_1_terminal_as_text_and_head_costs_nothing(here):
    blobs(classes=("\x1b[2Jé", "品")).to_csv("odd.csv", index=False)
    study = [*COMMAND, *SMALL, "data=file", "data.path=odd.csv", "data.target=label"]
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    printed = subprocess.run(study, env=latin, capture_output=True, check=True).stdout
    assert "\\x1b[2Jé".encode("latin-1") in printed
    assert b"\x1b" not in printed

    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(
        [*study, "output_dir=run", "reuse=false"], stdout=writer, stderr=writer, check=True
    )
    os.close(writer)
    assert (here / "run" / "report.html").is_file()
