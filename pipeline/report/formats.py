"""A table as Markdown, LaTeX and CSV. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Callable

from pipeline.escaping import escape_single_line
from pipeline.report.content import Passage, Table
from pipeline.report.latex import latex, latex_text

PLAIN_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows, escaped, with `bold` as the pattern for the best cells."""

    def escaped(row: list[str]) -> list[str]:
        return [escape(" ".join(escape_single_line(cell).split())) for cell in row]

    rows = [escaped(row) for row in table.rows]
    for r, c in table.bold:
        rows[r][c] = bold % rows[r][c]
    return [escaped(table.header), *rows]


def markdown_text(text: str) -> str:
    # Markup characters get a backslash. A `]` is markup only where a link would go on.
    text = re.sub(r"([\\`*_|$~]|\](?=[(\[]))", r"\\\1", escape_single_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown(table: Table) -> str:
    header, *rows = _cells(table, markdown_text, "**%s**")
    rule = ["--:" if numeric else ":--" for numeric in table.numeric_columns]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return "\n".join([markdown_text(table.full_caption), "", *lines, ""])


def _spreadsheet_text(text: str) -> str:
    is_formula = text[:1] in ("=", "+", "-", "@") and not PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def spreadsheet(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(_cells(table, _spreadsheet_text, "%s"))
    return text.getvalue()


def _passage_markdown(passage: Passage) -> str:
    references = "".join(f"- {markdown_text(entry)}\n" for entry in passage.references)
    return "\n\n".join([*map(markdown_text, passage.paragraphs), "References:", references])


def _passage_latex(passage: Passage) -> str:
    items = [rf"\item {latex_text(entry)}" for entry in passage.references]
    references = [r"\paragraph{References}", r"\begin{itemize}", *items, r"\end{itemize}", ""]
    return "\n\n".join([*map(latex_text, passage.paragraphs), "\n".join(references)])


def as_files(block: Table | Passage) -> dict[str, str]:
    """By extension."""
    if isinstance(block, Passage):
        return {"md": _passage_markdown(block), "tex": _passage_latex(block)}
    return {"md": markdown(block), "tex": latex(block), "csv": spreadsheet(block)}
