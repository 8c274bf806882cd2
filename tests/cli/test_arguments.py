"""Paths, options and key=value settings are accepted in any order."""

from itertools import chain, permutations
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from pipeline.cli.arguments import split_paths_and_settings
from pipeline.study.predicting import Answers
from support import ROOT


def test_an_existing_path_is_never_a_setting(here):
    (here / "year=2024").mkdir()
    settings = ["year=2025", "+models=[a]", "~claims.a", f"data.missing=[{'x' * 300}]"]
    paths = ["year=2024", "~/run", "new.csv"]
    assert split_paths_and_settings([*settings, *paths]) == (paths, settings)


def test_predict_accepts_any_argument_order(run_command, monkeypatch):
    predict_file = Mock(return_value=Answers(pd.DataFrame({"predicted": [1]}), None))
    monkeypatch.setattr("pipeline.study.predicting.predict_file", predict_file)
    groups = [["run"], ["new.csv"], ["data.decimal=,"], ["-o", "out.csv"], ["--keep", "a=b"]]

    for order in permutations(groups):
        if order.index(["run"]) > order.index(["new.csv"]):
            continue
        run_command("predict", *chain(*order))
        run_directory, file, layout, request = predict_file.call_args.args
        assert (run_directory, file) == (Path("run"), Path("new.csv"))
        assert (layout.decimal, request.keep) == (",", ["a=b"])
        Path("out.csv").unlink()


def test_rerun_accepts_any_argument_order(run_command, capfd):
    groups = [[ROOT / "tests" / "stored" / "format_1"], ["split.seed=731"], ["--cfg", "job"]]
    for order in permutations(groups):
        run_command("rerun", *chain(*order))
        assert "seed: 731" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "run", "data.decimal=,"], "predict takes 2 paths"),
        (["predict", "run", "a.csv", "b.csv"], "but got 3"),
        (["rerun", "n_jobs=1"], "rerun requires FOLDER"),
    ],
)
def test_a_wrong_path_count_is_an_error(run_command, capfd, arguments, message):
    with pytest.raises(SystemExit):
        run_command(*arguments)
    assert message in capfd.readouterr().err
