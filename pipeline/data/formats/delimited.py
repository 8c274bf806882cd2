"""Splitting text into rows at commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from pipeline.data.formats import limits
from pipeline.data.formats.rows import Lines, Rows, is_number
from pipeline.data.table import loose
from pipeline.errors import StudyError

SEPARATORS = "\t;|,"  # on a tie the rarer wins: "1,5;2,5" is two numbers
NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
SAMPLE_CHARACTERS = 1_000_000
SAMPLE_ROWS = 300
PLAIN_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)([.,]\d+|\.)?|\.\d+)([eE][-+]?\d+)?")
SPACED_THOUSANDS = re.compile(r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?")

Sample = list[list[str]]


def text_rows(text: str, name: str, separator: str | None, expected: list[str]) -> Lines:
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    separator = separator or _separator(text, name, expected)
    separator = NAMED_SEPARATORS.get(separator, separator)

    # The top shows a table that is too wide, before all of it is split. Empty cells may be padding.
    for row in _sample(text, separator):
        limits.check_columns(len(row) - row.count(""), name)

    lines = _lines(text, separator)
    reader = _reader(lines, separator)
    rows: Rows = {}
    empty = []
    blank = []
    line = 1
    for cells in reader:
        spanned = lines[line - 1 : reader.line_num]
        if len(spanned) > 1 and _swallows_rows(spanned, cells, separator):
            raise StudyError(f"a quote opened on line {line} of {name} is not closed there")
        if "".join(cells).strip():
            rows[line] = cells
        elif len(cells) > 1 or '"' in spanned[0]:
            empty.append(line)
        else:
            blank.append(line)
        line = reader.line_num + 1

    if all(len(cells) == 1 for cells in rows.values()):  # then an empty cell has no separator
        last = max(rows, default=0)
        empty += [line for line in blank if line < last]
    return Lines(rows, empty)


def _lines(text: str, separator: str) -> list[str]:
    lines = io.StringIO(text, newline=None).readlines()
    if separator == " ":  # any run of spaces and tabs
        return [line.replace("\t", " ").strip() + "\n" for line in lines]
    return lines


def _reader(lines: list[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _sample(text: str, separator: str) -> Sample:
    reader = _reader(_lines(text[:SAMPLE_CHARACTERS], separator), separator)
    return [row for row in islice(reader, SAMPLE_ROWS) if any(row)]


def _swallows_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines is really rows, taken in by a stray quote."""
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    try:
        list(_reader([padding.sub('"', line) for line in lines], separator, strict=True))
    except csv.Error:
        return True
    # A second stray quote can close the first. Then each line has numbers where the row has.
    numbers = [is_number(cell) for cell in cells]
    for line in lines:
        own = [is_number(cell) for cell in line.split(separator)]
        if len(own) != len(numbers) or any(a and not b for a, b in zip(numbers, own, strict=True)):
            return False
    return any(numbers)


def _separator(text: str, name: str, expected: list[str]) -> str:
    """The separator that gives the most rows one same width."""
    samples = {separator: _sample(text, separator) for separator in [*SEPARATORS, " "]}
    best = max(SEPARATORS, key=lambda separator: _agreement(samples[separator]))
    by_spaces = _spaces_fit_better(samples[" "], samples[best], best, expected)
    if by_spaces is None:
        other = "tab" if best == "\t" else best
        raise StudyError(
            f"spaces in {name} may separate cells or stand inside them; set data.separator=space "
            f"or data.separator={other}"
        )
    return " " if by_spaces else best


def _agreement(sample: Sample) -> int:
    """How many rows share the commonest width, or 0 if fewer than half do."""
    widths = Counter(len(row) for row in sample if len(row) > 1)
    most = max(widths.values(), default=0)
    return most if 2 * most >= len(sample) else 0


def _spaces_fit_better(
    spaced: Sample, other: Sample, separator: str, expected: list[str]
) -> bool | None:
    """Spaces also stand inside cells, so they need evidence. None if the file reads both ways."""
    if not _agreement(spaced) or _holds_any(other, expected):
        return False
    if not _agreement(other):
        return True
    if _holds_any(spaced[:1], expected) and (separator == "\t" or _agreement(other) < len(other)):
        return True
    if _agreement(spaced) < _agreement(other):
        return False
    if separator == "\t":
        return _tabs_stand_among_spaces(other)
    # In "1,5 2,5", each comma may be a decimal mark.
    marked = [cell for row in spaced for cell in row if separator in cell]
    return None if all(map(PLAIN_NUMBER.fullmatch, marked)) else False


def _tabs_stand_among_spaces(tabbed: Sample) -> bool | None:
    """Whether the cells between tabs are really several numbers each. None if in doubt."""
    cells = [cell.strip() for row in tabbed if len(row) > 1 for cell in row]
    numeric = [cell for cell in cells if all(map(PLAIN_NUMBER.fullmatch, cell.split()))]
    runs = [cell for cell in numeric if " " in cell]
    may_be_thousands = all(map(SPACED_THOUSANDS.fullmatch, runs))
    if runs and len(numeric) == len(cells):
        return None if may_be_thousands else True
    # Beside words, "2 500" is one number, but "18.0 8 307" may be three.
    return False if may_be_thousands else None


def _holds_any(sample: Sample, names: list[str]) -> bool:
    wanted = set(map(loose, names))
    return any(loose(cell) in wanted for row in sample for cell in row)
