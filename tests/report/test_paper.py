"""Tables of any size fit a paper with two columns, at 7 pt or more."""

import re
import subprocess

from pipeline.report.content import Table
from pipeline.report.latex import latex
from support import program

MODELS = ["Mixed SVM (tuned β)", "Logistic regression", "Multinomial NB", "Random forest"] * 3
# Each table reports how far it had to shrink.
PREAMBLE = r"""\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}
\let\resized\resizebox
\renewcommand\resizebox[3]{\sbox0{#3}%
\typeout{FITS \the\wd0,\the\linewidth}\resized{#1}{#2}{#3}}
\begin{document}
"""


def test_wide_long_and_wordy_tables_are_broken_up(tmp_path):
    scores = [[f"Breast cancer {k}", *["0.759 ± 0.021†"] * 12] for k in range(13)]
    pairs = [[a, b, "7/4", "< 0.001", "1.000"] for a in MODELS for b in MODELS]
    findings = [["Sonar", "grid edge", "The best value is the largest one. " * 9]] * 12
    tables = [
        Table("scores", "Scores.", ["Data set", *MODELS], scores, bold={(0, 12)}),
        Table(
            "pairs", "Pairs.", ["Model", "Against", "Sets ahead/behind", "p", "Adjusted p"], pairs
        ),
        Table("findings", "Findings.", ["Data set", "Kind", "Finding"], findings),
    ]
    body = "".join(map(latex, tables))
    (tmp_path / "paper.tex").write_text(f"{PREAMBLE}{body}\\end{{document}}")
    command = [program("pdflatex"), "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    sizes = [8 * float(room) / float(own) for own, room in re.findall(r"FITS (\S+)pt,(\S+)pt", log)]
    assert len(sizes) > len(tables)
    assert min(sizes) >= 7
    assert "Float too large" not in log
    assert (body.count("0.759"), body.count(r"\textbf"), body.count(r"\label")) == (13 * 12, 1, 3)
