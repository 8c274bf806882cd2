"""What a Jupyter cell shows of a study: what was understood, one line of progress, the answer."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from pipeline.escaping import escape_single_line
from pipeline.report.content import Section
from pipeline.report.printing import printable
from pipeline.report.terminal import Terminal
from pipeline.runs.folder import Run


def terminal_or_notebook(quiet: bool) -> Terminal:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return Notebook(shell, quiet) if hasattr(shell, "kernel") else Terminal(quiet)


class _OneLine(io.StringIO):
    """A stream whose latest line is shown in one place in the cell."""

    encoding = "utf-8"

    def __init__(self) -> None:
        super().__init__()
        from IPython.display import DisplayHandle

        self._handle = DisplayHandle()
        self._is_shown = False

    def write(self, text: str) -> int:
        if line := text.strip():
            self.show(line)
        return len(text)

    def show(self, line: str) -> None:
        put = self._handle.update if self._is_shown else self._handle.display
        put({"text/plain": line}, raw=True)
        self._is_shown = True


class Notebook(Terminal):
    def __init__(self, shell: Any, quiet: bool) -> None:
        super().__init__(quiet)
        self._shell = shell
        self._cell = sys.stdout
        self._line = _OneLine()

    def say(self, *lines: str) -> None:
        if lines and not self.quiet:
            escaped_lines = [escape_single_line(printable(line)) for line in lines]
            print(*escaped_lines, sep="\n", file=self._cell, flush=True)

    @contextmanager
    def working(self) -> Iterator[TextIO | None]:
        """What models print as they are fitted, hundreds of times, goes nowhere."""
        with redirect_stdout(io.StringIO()):
            yield None if self.quiet else self._line
        if not self.quiet:
            self._line.show("Done.")

    def results(self, run: Run, sections: list[Section]) -> None:
        """Show the run when the cell ends, unless it is the cell's value and so shows itself."""
        from IPython.display import display

        def show(cell: Any) -> None:
            self._shell.events.unregister("post_run_cell", show)
            if cell.result is not run:
                display(run)

        if not self.quiet:
            self._shell.events.register("post_run_cell", show)
