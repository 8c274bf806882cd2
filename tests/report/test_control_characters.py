"""Control characters in a user's text are escaped for display, and kept in data files."""

import sqlite3
import unicodedata
from contextlib import closing
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from openpyxl.utils.escape import unescape

from pipeline import StudyError
from pipeline.escaping import escape_control_characters, escape_single_line
from pipeline.report import plots
from pipeline.report.content import Figure, Table
from pipeline.report.formats import as_files
from pipeline.report.style import render
from pipeline.report.terminal import Terminal
from support import blobs

LABELS = ["\x1b[31mno", "yes\x07\u202e\x9b"]
MLFLOW_TABLES = [
    "experiments", "runs", "tags", "params", "metrics", "datasets", "logged_models",
    "logged_model_tags", "logged_model_params",
]  # fmt: skip


def find_control_characters(text):
    controls = {character for character in text if unicodedata.category(character) == "Cc"}
    return (controls | ({"\u202e"} & set(text))) - {"\n"}


def assert_displayed_text_is_escaped(directory, capfd):
    """Check the terminal's output, the report in run/ and the MLflow store."""
    texts = {"terminal": "".join(capfd.readouterr()).replace("\r", "")}  # the progress bar's
    for path in [*directory.glob("run/*.html"), *directory.glob("run/tables/*")]:
        texts[path.name] = path.name + path.read_bytes().decode()
    with closing(sqlite3.connect(directory / "outputs" / "mlflow.db")) as database:
        for table in MLFLOW_TABLES:
            rows = database.execute(f"SELECT * FROM {table}")
            texts[table] = " ".join(str(value) for row in rows for value in row)

    assert [name for name, text in texts.items() if find_control_characters(text)] == []
    for name in ("terminal", "report.html", "runs"):
        assert r"\x1b" in texts[name], name


def test_every_control_character_gets_a_distinct_escape():
    controls = sorted(find_control_characters("".join(map(chr, range(0x3000)))))
    escapes = [escape_control_characters(character) for character in controls]
    assert [escape.encode().decode("unicode_escape") for escape in escapes] == controls
    assert all(escape.isprintable() for escape in escapes)


def test_other_text_is_unchanged():
    text = "品質 é\u00a0\u0645\u06cc\u200c\u0631\u0648 C:\\new"
    assert escape_single_line(text) == text


@pytest.mark.parametrize(
    ("extension", "expected"),
    [("md", r"a\\x1cb"), ("tex", r"a{\textbackslash}x1cb"), ("csv", r"a\x1cb")],
)
def test_table_formats_escape_the_caption_header_and_cells(extension, expected):
    text = as_files(Table("t", "a\x1cb\n# c", ["a\x1cb"], [["a\x1cb"]]))[extension]
    assert text.count(expected) == (2 if extension == "csv" else 3)
    assert "\n#" not in text


def test_a_line_feed_does_not_start_a_terminal_line(capsys):
    Terminal().say("label a\nResults: b")
    assert capsys.readouterr().out == "label a Results: b\n"


def test_error_messages_are_escaped():
    assert str(StudyError("no file \x1b[2J.csv")) == r"no file \x1b[2J.csv"


def test_figures_escape_titles_and_tick_labels(monkeypatch):
    drawn_texts = set()
    monkeypatch.setattr(
        RendererAgg, "draw_text", lambda self, gc, x, y, text, *_, **__: drawn_texts.add(text)
    )
    counts = pd.DataFrame([[3, 1], [2, 4]], ["a\x1b", "a\x1c"], ["a\x1b", "a\x1c"])
    render(Figure("f", "", partial(plots.confusion, counts=counts, title="title\x07")))
    assert {r"a\x1b", r"a\x1c", r"title\x07"} <= drawn_texts


def test_a_study_escapes_displayed_text_and_keeps_data_exact(run_command, here, capfd):
    frame = blobs(classes=LABELS).rename(columns={"a": "a\x1b", "label": "label\x1b"})
    frame["kind\x08"] = np.resize(["u\x1b", "v\x7f", "w"], len(frame))
    frame.to_csv("data\x1b.csv", index=False)
    settings = ["data.path=data\x1b.csv", "data.target=label\x1b", "by=[kind\x08]"]
    settings += ["models=[logistic]", "models.logistic.label=my\x1bmodel"]
    run_command(*settings, "split.repeats=1", "n_jobs=1", "output_dir=run")
    assert_displayed_text_is_escaped(here, capfd)

    assert set(pd.read_csv("run/predictions.csv").predicted) == set(LABELS)
    run_command("predict", "run", "data\x1b.csv", "-o", "out.csv")
    assert set(pd.read_csv("out.csv").predicted) == set(LABELS)
    run_command("predict", "run", "data\x1b.csv", "-o", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["B"][1:]
    assert {unescape(cell.value) for cell in cells} == set(LABELS)


def test_a_comparison_escapes_displayed_text(run_command, here, capfd):
    y_true = np.resize(LABELS, 60)
    frame = pd.DataFrame({"y\x1b": y_true, "old\x1b": np.sort(y_true), "new\x07": y_true})
    frame.to_csv("scored\x1b.csv", index=False)
    run_command("compare", "scored\x1b.csv", "data.target=y\x1b", "output_dir=run")
    assert_displayed_text_is_escaped(here, capfd)
    assert set(pd.read_csv("run/summary.csv").model) == {"old\x1b", "new\x07"}
