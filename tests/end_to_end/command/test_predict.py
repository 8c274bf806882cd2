"""The run's saved models, on new files."""

import os
import shutil
from io import StringIO

import openpyxl
import pandas as pd
import pytest
import skops.io

from odd_study import FILE, TARGET
from pipeline import StudyError, load_model, load_run
from support import command


def expected_predictions(project, model):
    run = load_run(project / "run")
    return run.select("predictions", protocol="grouped", repeat=0, model=model or run.winner)


def test_predict_reads_a_differently_saved_file(project, tmp_path, run_command):
    table = pd.read_csv(project / FILE)
    expected = expected_predictions(project, None)
    new = table.iloc[expected.row, ::-1].drop(columns=TARGET).rename(columns=str.upper)
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    printed = command(
        tmp_path, "predict", project / "run", "new.csv", "--protocol", "grouped"
    ).stdout
    assert pd.read_csv(StringIO(printed)).predicted.tolist() == expected.predicted.tolist()
    run_command("predict", project / "run", "new.csv", "-o", "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (label, "s") for label in load_model(project / "run").predict(new)
    ]
    with pytest.raises(StudyError, match="no column 'count'"):
        load_model(project / "run").predict(table.drop(columns="count"))


def test_a_model_file_with_a_strange_type_is_not_loaded(project, tmp_path):
    shutil.copytree(project / "run", tmp_path / "run")
    skops.io.dump({"call": os.getcwd}, tmp_path / "run" / "models" / "grouped" / "logistic.skops")
    with pytest.raises(StudyError, match="getcwd"):
        load_model(tmp_path / "run", "logistic", "grouped")
