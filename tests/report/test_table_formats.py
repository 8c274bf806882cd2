import os
import shutil
import subprocess

import pytest

from pipeline.report.content import Table
from pipeline.report.formats import latex, markdown, spreadsheet


def latex_cell(text):
    row = latex(Table("t", "", ["name"], [[text]])).split("\\midrule\n")[1]
    return row.splitlines()[0].removesuffix(r" \\")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a_b & 5%", r"a\_b \& 5\%"),
        (r"\input{x}", r"{\textbackslash}input\{x\}"),
        ("[1]*", "{[}1{]}{*}"),
        ("-0.25", "$-$0.25"),
        ("[-0.2, -0.1]", "{[}$-$0.2, $-$0.1{]}"),
        ('a "b"', r"a {\textquotedblleft}b{\textquotedblright}"),
        ("depth-2", "depth-2"),
        ("Dvořák", r"Dvo\v{r}\'ak"),
        ("λ", r"\ensuremath{\lambda}"),
        ("酒", r"\ifdefined\Umathcode 酒\else{[U+9152]}\fi{}"),
    ],
)
def test_latex_spells_a_label_out(text, expected):
    assert latex_cell(text) == expected


def test_only_the_best_cells_are_bold():
    table = Table("t", "", ["model", "score"], [["a", "0.5"], ["b", "0.7"]], bold={(1, 1)})
    assert markdown(table).endswith("| a | 0.5 |\n| b | **0.7** |\n")
    assert "a & 0.5 \\\\\nb & \\textbf{0.7} \\\\" in latex(table)
    assert r"\label{tab:t}" in latex(table)
    assert spreadsheet(table) == "model,score\na,0.5\nb,0.7\n"


@pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("CI"), reason="pdflatex is not installed"
)
def test_any_character_compiles_with_two_packages(tmp_path, caplog):
    codes = [*range(0x600), *range(0x1E00, 0x2300), *range(0x2300, 0xD800, 97), 0xFFFD, 0x1F377]
    labels = [f"{chr(code)}a{chr(code)}" for code in codes]
    tables = []
    for start in range(0, len(labels), 40):
        part = labels[start : start + 40]
        rows = [[label, label] for label in part]
        bold = {(row, 1) for row in range(len(rows))}
        tables.append(latex(Table("t", " ".join(part), rows[0], rows, bold)))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    body = "\\clearpage\n".join(tables)
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1000:]
    assert b"Missing character" not in (tmp_path / "all.log").read_bytes()
    assert not caplog.records  # pylatexenc logs a character that it does not know
