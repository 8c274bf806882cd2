"""Tables for a paper of one or two columns. A large one is broken up, and never made tiny."""

import re
import textwrap
from functools import cache

import numpy as np
from pylatexenc.latexencode import unicode_to_latex

from pipeline.escaping import escape_single_line
from pipeline.report.content import Table, with_minus_signs

# The characters that pylatexenc spells out. For most others, and the Latin ones left out here, its
# command needs a further package or font encoding, or gives another letter.
LATIN = set(map(chr, range(0x180))) - set("«»¸ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ")  # noqa: RUF001
GREEK = set("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩαβγδεζηθικλμνξοπρςστυφχψω")
SYMBOLS = set("–—‘’“”†‡•…‰€™←↑→↓−∞≈≠≤≥")  # noqa: RUF001
IN_PLAIN_LATEX = LATIN | GREEK | SYMBOLS
LATEX_OVERRIDES = {
    # After the `\\` that ends a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "|": r"\textbar{}",  # the default font has a dash in its place
    # These are in our own captions, and their text forms are bitmaps in a small TeX installation.
    "−": "$-$",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "²": "$^2$",
    "×": r"$\times$",
    "·": r"$\cdot$",
}
OPENS = r"(?<![^\s(\[{=“])"  # where a quotation can begin

# In characters of 8 pt, which are about 4.3 pt wide.
COLUMN_WIDTH = 53  # of a paper with two
PAGE_WIDTH = 88  # of a narrow page, at 7 pt
PADDING = 2  # around each cell
LONGEST_LINE = 30
PAGE_LINES = 48


@cache
def _latex_character(character: str) -> str:
    if character in LATEX_OVERRIDES:
        return LATEX_OVERRIDES[character]
    if not character.isprintable():
        return " "
    if character in IN_PLAIN_LATEX:
        return unicode_to_latex(character)
    # pdfLaTeX stops at a character that it lacks; XeLaTeX and LuaLaTeX can set it.
    code_point = f"[U+{ord(character):04X}]"
    return rf"\ifdefined\Umathcode {character}\else{{{code_point}}}\fi{{}}"


def latex_text(text: str) -> str:
    text = escape_single_line(text)
    # LaTeX prints every straight quote as a closing one.
    text = re.sub(OPENS + '"', "“", text)
    text = re.sub(OPENS + "'", "‘", text)  # noqa: RUF001
    text = text.replace('"', "”")
    return "".join(map(_latex_character, with_minus_signs(text)))


def latex(table: Table) -> str:
    header, *rows = _wrapped(table)
    widths = [
        max(len(line) for cell in cells for line in cell) + PADDING
        for cells in zip(header, *rows, strict=True)
    ]
    parts = [(some, columns) for columns in _column_parts(widths) for some in _row_parts(rows)]

    label = re.sub(r"[^A-Za-z0-9_]", "-", table.name)
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for place, (some, columns) in enumerate(parts):
        kind = "table*" if sum(widths[c] for c in columns) > COLUMN_WIDTH else "table"
        caption = rf"\caption[]{{{latex_text(table.full_caption)}}}\label{{tab:{label}}}"
        if place:
            caption = rf"\caption[]{{Table~\ref{{tab:{label}}}, continued.}}"
        body = [
            _line(rows[r], columns, "t", {c for own, c in table.bold if own == r}) for r in some
        ]
        sides = "".join("r" if table.numeric_columns[c] else "l" for c in columns)
        lines += [
            rf"\begin{{{kind}}}[tbp]",
            r"\centering",
            caption,
            r"\footnotesize\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            _line(header, columns, "b", bold=set()),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join([*lines, ""])


def _wrapped(table: Table) -> list[list[list[str]]]:
    """Each cell's lines, the header's first. A title is no wider than its column needs."""

    def lines(text: str, width: int) -> list[str]:
        words = escape_single_line(text).split()
        return textwrap.wrap(" ".join(words), width, break_on_hyphens=False) or [""]

    longest = max(LONGEST_LINE, PAGE_WIDTH // 2 if len(table.header) <= 3 else 0)
    rows = [[lines(cell, longest) for cell in row] for row in table.rows]
    header = []
    for c, title in enumerate(table.header):
        needed = [len(line) for row in rows for line in row[c]] + list(
            map(len, escape_single_line(title).split())
        )
        header.append(lines(title, min(max([1, *needed]), longest)))
    return [header, *rows]


def _column_parts(widths: list[int]) -> list[list[int]]:
    """As few as fit a page, of about equal width. Each repeats the first column."""
    others = np.arange(1, len(widths))
    for count in range(1, max(len(others), 1) + 1):
        parts = [[0, *part.tolist()] for part in np.array_split(others, count)]
        if all(sum(widths[c] for c in part) <= PAGE_WIDTH for part in parts):
            break
    return parts


def _row_parts(rows: list[list[list[str]]]) -> list[list[int]]:
    parts: list[list[int]] = [[]]
    used = 0
    for r, row in enumerate(rows):
        height = max(map(len, row))
        if used and used + height > PAGE_LINES:
            parts.append([])
            used = 0
        parts[-1].append(r)
        used += height
    return parts


def _line(row: list[list[str]], columns: list[int], anchor: str, bold: set[int]) -> str:
    cells = []
    for c in columns:
        text = r"\\".join(map(latex_text, row[c]))
        if len(row[c]) > 1:
            side = "r" if anchor == "b" and c else "l"
            text = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        cells.append(rf"\textbf{{{text}}}" if c in bold else text)
    return " & ".join(cells) + r" \\"
