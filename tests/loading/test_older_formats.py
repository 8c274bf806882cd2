"""Folders of every release open, and damaged ones do not."""

import shutil

import pandas as pd
import pytest

from pipeline import StudyError, load_model, load_run
from pipeline.cli.commands import log, report
from pipeline.report.sections.methods import methods
from support import QUICK, ROOT, SMALL, csv_files


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "stored").glob("format_*")), ids=lambda path: path.name
)
def test_a_stored_run_still_opens(study, here, stored, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    folder = shutil.copytree(stored, here / "run")
    before = csv_files(folder)
    report(folder)
    assert "Expect accuracy" in (folder / "report.html").read_text()
    assert before.items() <= csv_files(folder).items()
    log(folder, None)
    table = pd.read_csv(stored.parent / "table.csv")
    run = load_run(folder)
    for model, rows in run.select("predictions", repeat=0).groupby("model"):
        # From format 3, the winner without a protocol is the one fitted on all rows.
        fitted = load_model(folder, model, run.main_protocol if run.info.final else None)
        assert fitted.predict(table.iloc[rows.row]).tolist() == rows.predicted.tolist()
    assert (load_model(folder).predict(table) == table.label).mean() > 0.7


@pytest.mark.parametrize("name", ["known_groups_5", "forecast_5"])
def test_a_stored_regression_gives_its_predictions_and_intervals(name):
    directory = ROOT / "tests" / "stored" / name
    expected = pd.read_csv(directory / "predictions.csv")
    actual = load_model(directory).predict_frame(expected)
    pd.testing.assert_frame_equal(actual, expected.filter(like="predicted"))


@pytest.mark.parametrize("name", ["comparison_4", "comparison_5"])
def test_a_stored_comparison_still_opens(here, blank_figures, monkeypatch, name):
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    folder = shutil.copytree(ROOT / "tests" / "stored" / name, here / "run")
    report(folder)
    assert "require=better is not met" in (folder / "report.html").read_text()
    assert load_run(folder).summary.model.tolist() == ["logistic", "boosting"]


@pytest.mark.parametrize("whole_lines", [True, False])
def test_a_folder_with_a_truncated_table_is_refused(study, here, whole_lines):
    stored = shutil.copytree(ROOT / "tests" / "stored" / "format_1", here / "stored")
    for folder in (stored, study(*SMALL, "split.repeats=2").folder):
        for name in ("splits", "grid", "results", "predictions", "summary"):
            path = folder / f"{name}.csv"
            whole = path.read_bytes()
            path.write_bytes(whole[: whole.rindex(b"\n", 0, -1) + 1] if whole_lines else whole[:-2])
            with pytest.raises(StudyError, match="not a whole run folder"):
                load_run(folder)
            path.write_bytes(whole)


def test_an_older_folder_runs_again(run_command):
    stored = ROOT / "tests" / "stored"
    table = ["data.source=file", f"data.path={stored / 'table.csv'}", "baseline=logistic"]
    run_command("rerun", stored / "format_1", *table, *QUICK, "output_dir=new")
    assert set(load_run("new").baseline.model) == {"svm_mixed", "nb_bernoulli", "nb_multinomial"}


@pytest.mark.parametrize(
    ("folder", "has_mean_target"), [("format_1", False), ("format_2", True), ("format_3", True)]
)
def test_the_methods_describe_the_release_that_made_the_run(folder, has_mean_target):
    run = load_run(ROOT / "tests" / "stored" / folder)
    text = " ".join(methods(run, []).blocks[0].paragraphs)

    assert ("encoded by its mean target" in text) == has_mean_target
    assert ("one-hot encoded over their 100 commonest values" in text) != has_mean_target
