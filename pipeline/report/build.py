"""Writing a run's tables/, report.html and answer.html."""

from pipeline.files import write_whole
from pipeline.report.content import Block, Passage, Section, Table, blocks_in
from pipeline.report.formats import as_files
from pipeline.report.page import Page
from pipeline.runs.folder import Run


def own_blocks(sections: list[Section]) -> list[Block]:
    """Without those that a suite shows of its data sets."""
    return [block for block in blocks_in(sections) if not getattr(block, "owner", "")]


def write_report(run: Run, sections: list[Section], terms: dict[str, str]) -> None:
    """Once its figures are there. `terms` are the words that the page explains."""
    for block in own_blocks(sections):
        if isinstance(block, Table | Passage):
            for extension, text in as_files(block).items():
                write_whole(run.folder / "tables" / f"{block.name}.{extension}", text.encode())
        if isinstance(block, Passage):
            write_whole(run.folder / "tables" / "references.bib", block.bibtex.encode())
    page = Page(run, sections, terms)
    write_whole(run.folder / "answer.html", page.answer().encode())
    write_whole(run.folder / "report.html", page.whole().encode())
