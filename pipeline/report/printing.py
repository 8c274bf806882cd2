"""Getting text to the terminal: as text, without secrets, and whatever its encoding."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from pipeline.errors import without_secrets
from pipeline.escaping import escape_control_characters

CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # Windows gives the second
STAND_INS = {
    "“": '"', "”": '"', "’": "'", "−": "-", "–": "-", "…": "...", "≥": ">=", "²": "2", "±": "+-",
    "×": "x", "α": "alpha", "β": "beta", "σ": "sigma", "ε": "epsilon",
}  # fmt: skip


def printable(text: str, stream: TextIO | None = None) -> str:
    """The text with escapes such as \\x1b for what the terminal would obey or cannot show."""
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"
    text = escape_control_characters(without_secrets(text))
    lacking = {ord(c): other for c, other in STAND_INS.items() if not c.encode(encoding, "ignore")}
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def warn(text: str) -> None:
    print(printable(text, sys.stderr), file=sys.stderr, flush=True)


@contextmanager
def outliving_readers() -> Iterator[None]:
    """Let the work go on when a reader such as `head` has closed the pipe."""
    with redirect_stdout(_outliving(sys.stdout)), redirect_stderr(_outliving(sys.stderr)):
        yield


class _Pipe(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if error.errno not in CLOSED_PIPE:
                raise
            return len(content)


def _outliving(stream: TextIO) -> TextIO:
    if stream.isatty():  # a Windows console shows text rightly only through Python's own stream
        return stream

    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=True)
