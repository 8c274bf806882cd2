"""Dates in a pattern of Java's SimpleDateFormat, such as dd/MM/yyyy, which ARFF files declare."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

# Quoted text, a run of one letter, or any other character.
PART = re.compile(r"'(?P<quoted>(?:[^']|'')*)'|(?P<letter>[A-Za-z])(?P=letter)*|.")
# The directive of a whole run, or else of its letter.
DIRECTIVES = {
    "y": "%Y",
    "yy": "%y",
    "M": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "D": "%j",
    "E": "%a",
    "EEEE": "%A",
    "H": "%H",
    "h": "%I",
    "a": "%p",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "X": "%z",
    "Z": "%z",
}
EPOCH = datetime(1970, 1, 1)


def parser(pattern: str | None) -> Callable[[str], datetime]:
    """What reads one date. Without a pattern, dates are in ISO 8601."""
    if pattern is None:
        return lambda text: _in_utc(datetime.fromisoformat(text))

    directives = [_directive(part) for part in PART.finditer(pattern)]
    layout = "".join(directives)
    if "%Y" in directives or "%y" in directives:
        return lambda text: _in_utc(datetime.strptime(text, layout))

    # Without a year, Java takes 1970 and Python 1900.
    return lambda text: _in_utc(datetime.strptime(f"{EPOCH.year} {text}", f"%Y {layout}"))


def _directive(part: re.Match[str]) -> str:
    run = part[0]
    if part["letter"] is None:
        text = part["quoted"] or run
        return text.replace("''", "'").replace("%", "%%")

    directive = DIRECTIVES.get(run) or DIRECTIVES.get(part["letter"])
    if directive is None:
        raise ValueError(f"{run!r} in a date's pattern is not supported")
    return directive


def _in_utc(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        return moment
    return moment.astimezone(UTC).replace(tzinfo=None)
