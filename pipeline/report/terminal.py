"""What the terminal shows of a study."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TextIO

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from pipeline.data.dataset import Dataset
from pipeline.escaping import escape_single_line
from pipeline.report.content import Section, Table
from pipeline.report.printing import printable
from pipeline.report.sections.background import understood
from pipeline.report.wording.findings import word_data_finding
from pipeline.runs.folder import Run
from pipeline.shell import command_line


@dataclass
class Terminal:
    quiet: bool = False

    def say(self, *lines: str) -> None:
        if self.quiet:
            return
        for line in lines:
            print(escape_single_line(printable(line)), flush=True)

    def plan(self, data: Dataset) -> None:
        """What was understood of the table. A column that is left out has its line there."""
        self.say(*understood(data.summary()))
        for finding in data.findings:
            if not set(finding.columns) & set(data.left_out):
                self.say(word_data_finding(finding))

    def starting(self, name: str, position: int, count: int) -> None:
        self.say(f"{position} of {count}: {name}")

    def failed(self, name: str, error: str) -> None:
        self.say(f"{name} failed and is left out: {error}")

    @contextmanager
    def working(self) -> Iterator[TextIO | None]:
        """Yields where progress is shown while models are fitted."""
        yield None if self.quiet else sys.stderr

    def table(self, table: Table) -> None:
        console = Console(quiet=self.quiet, width=None if sys.stdout.isatty() else 150)
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name, is_number in zip(table.header, table.numeric_columns, strict=True):
            side: Literal["left", "right"] = "right" if is_number else "left"
            grid.add_column(Text(printable(name)), justify=side, overflow="fold")
        for r, row in enumerate(table.rows):
            styles = ["bold" if (r, c) in table.bold else "" for c in range(len(row))]
            grid.add_row(*map(Text, map(printable, row), styles))

        self.say("", table.full_caption if console.is_terminal else table.caption)
        console.print(grid)

    def results(self, run: Run, sections: list[Section]) -> None:
        """The main tables, what to check, and last the answer."""
        answer, *rest = sections
        for section in reversed(rest):
            for block in section.blocks:
                if isinstance(block, Table) and block.in_terminal:
                    self.table(block)

        checks = [section for section in rest if section.in_terminal]
        for section in [*checks, answer]:
            points = section.blocks[0]
            if isinstance(points, list):
                self.say("", f"{section.title}:", *(f"- {point}" for point in points))

    def location(self, folder: Path, tracked_at: str | None, can_predict: bool = False) -> None:
        shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        self.say("", f"Results: {command_line(shown)}", f"Report:  {shown / 'report.html'}")
        if can_predict:
            self.say(
                f"Predict: kernel-study predict {command_line(shown)} new.csv -o predicted.csv"
            )
        if tracked_at:
            self.say(f"MLflow:  {tracked_at}")
