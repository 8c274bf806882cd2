"""Sections as one HTML file that needs no other, and as the short answer that a notebook shows."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import jinja2

from pipeline.escaping import escape_control_characters
from pipeline.report.content import (
    Block,
    Figure,
    Section,
    Table,
    answer_in,
    blocks_in,
    with_minus_signs,
)
from pipeline.report.formats import as_files
from pipeline.runs.folder import Run

SMALL_FIGURE = 5.0  # inches; narrower ones stand side by side on the page


@dataclass
class Stretch:
    """Neighbouring blocks of one kind, and the terms that first appear in them."""

    kind: str
    blocks: list[Any]
    terms: dict[str, str]


@dataclass
class Page:
    run: Run
    sections: list[Section]
    terms: dict[str, str]

    def whole(self) -> str:
        return self._render("page.html", title=self.run.info.title, sections=self.sections)

    def answer(self) -> str:
        blocks = list(blocks_in(self.sections))
        figures = [block for block in blocks if isinstance(block, Figure)]
        names = tuple(f"{kind}_{self.run.main_protocol}" for kind in ("models", "suite"))
        tables = [b for b in blocks if isinstance(b, Table) and b.name.endswith(names)]
        checks = [section.blocks[0] for section in self.sections if section.in_terminal]
        return self._render(
            "answer.html",
            lines=answer_in(self.sections),
            figures=figures[:1],
            tables=tables[:1],
            checks=[line for points in checks if isinstance(points, list) for line in points],
        )

    def _render(self, template: str, **values: Any) -> str:
        self._unexplained = dict(self.terms)
        helpers = {"stretches": self._stretches, "embedded": self._embedded, "as_files": as_files}
        html = _environment().get_template(template).render(helpers | values)
        return escape_control_characters(html)

    def _stretches(self, section: Section) -> Iterator[Stretch]:
        """Lazily, so that the page meets the terms in the order in which it is written."""
        shown = [block for block in section.blocks if getattr(block, "on_page", True)]
        for kind, alike in groupby(shown, _kind):
            blocks = list(alike)
            parts = [blocks] if kind == "gallery" else [[block] for block in blocks]
            for part in parts:
                text = " ".join(map(_text, part))
                new = [t for t in self._unexplained if _mentions(text, t)]
                yield Stretch(kind, part, {term: self._unexplained.pop(term) for term in new})

    def _embedded(self, figure: Figure, suffix: str) -> str:
        kind = {".png": "image/png", ".pdf": "application/pdf"}[suffix]
        content = (self.run.folder / figure.file).with_suffix(suffix).read_bytes()
        return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipeline.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["minus"] = with_minus_signs
    environment.filters["address"] = lambda title: re.sub(r"\W+", "-", title.lower()).strip("-")
    return environment


def _mentions(text: str, term: str) -> bool:
    """In "random forest" and "fixed before the run", a protocol's name is only a word."""
    return bool(re.search(rf"(?i)\b{re.escape(term)}\b(?! forest| before)", text))


def _kind(block: Block) -> str:
    if isinstance(block, Figure) and block.size[0] <= SMALL_FIGURE:
        return "gallery"
    return type(block).__name__.lower()


def _text(block: Block) -> str:
    if isinstance(block, Table):
        return " ".join([block.caption, *block.header, *(c for row in block.rows for c in row)])
    if isinstance(block, Figure):
        return f"{block.caption} {block.alt}"
    if isinstance(block, list):
        return " ".join(block)
    if isinstance(block, str):
        return block
    return ""  # a passage or code is for experts, and a section explains its own terms
