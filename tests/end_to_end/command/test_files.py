"""What the command leaves in its folder, and how that is made again."""

import re
import shutil
import subprocess

import pandas as pd

from odd_study import FILE, LABELS, STUDY, TARGET
from pipeline import load_run
from support import command, csv_files, program


def test_the_folder_has_the_documented_files(project):
    columns = {
        "splits": "protocol repeat row fold",
        "grid": "protocol repeat model C sigma beta fold_0 fold_1 fold_2 fold_3 fold_4 "
        "cv_mean cv_std converged indefinite",
        "results": "protocol repeat model C sigma beta cv_mean cv_std test_score",
        "predictions": "protocol repeat model row truth predicted",
        "comparisons": "protocol model_a model_b difference ci_low ci_high",
    }
    for name, expected in columns.items():
        header = (project / "run" / f"{name}.csv").read_text().split("\n")[0].split(",")
        assert header[: len(expected.split())] == expected.split()
    run = load_run(project / "run")
    assert (run.manifest["format_version"], run.manifest["rows"]) == (5, 230)
    assert run.manifest["features"] == ["$x$", "<i>&", "c", "kind", "count"]
    assert (
        run.predictions.truth.tolist()
        == pd.read_csv(project / FILE)[TARGET][run.predictions.row].tolist()
    )
    assert (
        run.winner
        == run.select("results", protocol="grouped").groupby("model").cv_mean.mean().idxmax()
    )
    last_lines = (project / "stdout").read_text().partition("The answer:\n")[2].splitlines()
    assert f"use {run.label(run.winner)}. Expect accuracy" in last_lines[0]
    assert last_lines[-4:] == [
        "Results: run",
        "Report:  run/report.html",
        "Predict: kernel-study predict run new.csv -o predicted.csv",
        "MLflow:  kernel-study ui (in a checkout, make ui)",
    ]


def test_the_saved_config_gives_the_same_bytes_on_one_core(project, tmp_path):
    command(
        tmp_path,
        "rerun",
        project / "run",
        f"data.path={project / FILE}",
        "n_jobs=1",
        "tracking.enabled=false",
    )
    (again,) = (tmp_path / "outputs").glob("*_smoke_*")
    assert csv_files(again) == csv_files(project / "run")


def test_the_report_is_rebuilt_from_the_folder_alone(project, tmp_path):
    shutil.copytree(
        project / "run",
        tmp_path / "run",
        ignore=shutil.ignore_patterns("tables", "figures", "models", "*.html"),
    )
    command(tmp_path, "report", "run")
    assert csv_files(tmp_path / "run") == csv_files(project / "run")
    assert (tmp_path / "run" / "report.html").read_bytes() == (
        project / "run" / "report.html"
    ).read_bytes()


def test_bad_input_is_one_line_and_nothing_is_overwritten(project):
    before = csv_files(project / "run")
    for arguments, cause in [
        ([*STUDY, "output_dir=run"], "never overwritten"),
        (["models=[svm]"], "unknown model 'svm'"),
        (["split.fold=3"], "unknown key split.fold"),
        (["reprot", "run"], "neither key=value nor a command"),
        (["predict", "run", FILE, "-o", FILE], "never overwritten"),
    ]:
        errors = command(project, *arguments, ok=False).stderr
        assert cause in errors
        assert errors.count("\n") == 1, errors
    assert csv_files(project / "run") == before


def test_the_methods_say_what_was_run_and_the_terminal_is_short(project):
    methods = (project / "run" / "tables" / "methods.md").read_text()
    facts = [
        "230 rows",
        "C in {1, 4}",
        "2 splits (seed 0)",
        "5-fold",
        "one-hot",
        "Bengio (2003). Inf",
    ]
    assert all(fact in methods for fact in facts)
    assert "Dunnett" not in methods
    before = (project / "stdout").read_text().partition("The answer:")[0]
    assert before.count("\n") < 30
    assert not re.search(r"bold|\*\d", before)


def test_labels_stay_text_in_tables_and_latex_compiles(project, tmp_path):
    tables = project / "run" / "tables"
    spreadsheet = pd.read_csv(tables / "confusion_logistic_grouped.csv")
    assert set(spreadsheet["True class"]) == {*LABELS, "'=1+1"} - {"=1+1"}
    assert r"| a\_b &amp; 5% |" in (tables / "confusion_logistic_grouped.md").read_text()
    body = "\\clearpage\n".join(path.read_text() for path in sorted(tables.glob("*.tex")))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout[-1000:]
