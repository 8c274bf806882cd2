"""`mlflow models serve` and `kernel-study predict` give the same result for the same CSV file."""

import json
import os
import sys
import urllib.request
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import pytest

import pipeline
from support import QUICK, ROOT, serving

HEADER = "income,amount,age,home\n"
READABLE_FILES = {
    "documented example": (ROOT / "docs" / "new_loans.csv").read_text("utf-8"),
    "trailing commas": f"{HEADER}22.5,10.2,44,family,\n58.3,13.8,53,rent,\n",
    "title and byte order mark": f"\ufeffNew loans,,,\n\n{HEADER}22.5,10.2,44,family\n",
    "tabs and CRLF": "Home\tAge\tAmount\tIncome\r\nrent\t29\t6,9\t31,9\r\n",
    "empty row": f"{HEADER}22.5,10.2,44,family\n,,,\n58.3,13.8,53,rent\n",
    "repeated header": f"{HEADER}22.5,10.2,44,family\n{HEADER}58.3,13.8,53,rent\n",
}
INVALID_FILES = {
    "has 5 cells": f"{HEADER}22.5,10.2,44,family\n58,3,13.8,53,rent\n",
    "no column 'age'": "income,amount,home\n22.5,10.2,family\n",
    "'plenty'": f"{HEADER}plenty,10.2,44,family\n",
    "is empty": "",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A directory with a logged regression in run/, on the columns of docs/new_loans.csv."""
    directory = tmp_path_factory.mktemp("served_files")
    rng = np.random.default_rng(0)
    loans = pd.DataFrame(rng.uniform(5, 70, (90, 3)).round(1), columns=["income", "amount", "age"])
    loans["home"] = rng.choice(["family", "own", "rent"], len(loans))
    loans["limit"] = loans.income - loans.amount + loans.age / 2 + rng.normal(0, 20, len(loans))
    overrides = [*QUICK, "tracking.enabled=true", "split.repeats=1", "output_dir=run"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        patch.setattr("sys.path", list(sys.path))
        patch.setattr("pipeline.report.drawing.render", lambda figure: {"png": b"", "pdf": b""})
        pipeline.run(loans, "limit", models=["least_squares"], overrides=overrides, quiet=True)
    return directory


@pytest.fixture(scope="module")
def server_address(project):
    (model_file,) = project.rglob("model/MLmodel")
    binaries = Path(sys.executable).parent
    environment = os.environ | {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}",
    }
    arguments = [str(binaries / "mlflow"), "models", "serve", "-m", str(model_file.parent)]
    arguments += ["--env-manager", "local", "--host", "127.0.0.1"]
    with serving(project, *arguments, ready="/ping", env=environment) as (_, address):
        yield address


def post_csv(address, content):
    request = urllib.request.Request(
        f"{address}/invocations", content, {"Content-Type": "text/csv"}
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["predictions"]


@pytest.mark.parametrize("name", READABLE_FILES)
def test_both_give_the_same_predictions(project, server_address, run_command, here, name):
    content = READABLE_FILES[name].encode()
    (here / "new.csv").write_bytes(content)
    run_command("predict", project / "run", "new.csv", "-o", "out.csv")
    expected = pd.read_csv("out.csv").predicted.tolist()
    assert post_csv(server_address, content) == pytest.approx(expected)


@pytest.mark.parametrize("message", INVALID_FILES)
def test_both_reject_an_invalid_file(project, server_address, run_command, here, capfd, message):
    content = INVALID_FILES[message].encode()
    (here / "new.csv").write_bytes(content)
    with pytest.raises(SystemExit):
        run_command("predict", project / "run", "new.csv")
    assert message in capfd.readouterr().err

    with pytest.raises(HTTPError) as error:
        post_csv(server_address, content)
    assert error.value.code == 400
    assert message in json.load(error.value)["message"]
