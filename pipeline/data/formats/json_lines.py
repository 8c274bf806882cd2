"""JSON Lines: one JSON object on each line, whose fields are the columns.

Lines are parsed with `json`, because `pandas.read_json` casts an integer column with one null to
float64, which merges ids above 2**53. It also refuses integers above 2**64, and its errors do not
give the line.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from pipeline.data.formats import limits
from pipeline.data.table import RawTable, distinct_names
from pipeline.errors import StudyError
from pipeline.facts import notes as noted

SUFFIXES = {".jsonl", ".ndjson"}
FIRST_TWO_OBJECTS = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{ *+"[^\n]*\}[ \t\r]*+\n\s*+\{')
MAX_EXACT_INTEGER = 2**53  # in float64


def is_json_lines(content: bytes) -> bool:
    """Test the first two lines, since Spark and others use the suffix .json for JSON Lines."""
    return bool(FIRST_TWO_OBJECTS.match(content))


def read_json_lines(text: str, name: str) -> RawTable:
    """Return a row for each object, indexed by line number. An absent field is a missing cell."""
    records = _parse_records(text, name)
    frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    if frame.empty:
        raise StudyError(f"{name} is empty")

    columns = {}
    notes = []
    for column, (_, cells) in zip(distinct_names(frame.columns), frame.items(), strict=True):
        value_types = set(map(type, cells.dropna()))
        if value_types & {dict, list}:
            # The column stays as text, so that settings can still name it.
            columns[column] = cells.map(json.dumps, na_action="ignore").astype("str")
            holds = "objects" if dict in value_types else "lists"
            notes.append(noted.NestedColumn(column=column, holds=holds))
        else:
            columns[column] = _convert_scalars(cells, value_types)
    nested_columns = [note.column for note in notes]
    return RawTable(pd.DataFrame(columns), name, not_features=nested_columns, notes=[*notes])


def _iterate_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the non-blank lines. `str.splitlines` would also split at a U+2028 within a string."""
    numbered_lines = enumerate(io.StringIO(text, newline=None), 1)
    return ((number, line) for number, line in numbered_lines if not line.isspace())


def _parse_records(text: str, name: str) -> dict[int, dict[str, Any]]:
    """Return each line's object by line number. The size limits apply as new fields appear."""
    row_count = sum(1 for _ in _iterate_lines(text))
    limits.check_shape(row_count, 1, name)

    records = {}
    fields: set[str] = set()
    for line_number, line in _iterate_lines(text):
        record = _parse_record(line, line_number, name)
        if not fields.issuperset(record):
            fields.update(record)
            limits.check_shape(row_count, len(fields), name)
        records[line_number] = record
    return records


def _parse_record(line: str, line_number: int, name: str) -> dict[str, Any]:
    try:
        record = json.loads(line.rstrip("\n"))
    except json.JSONDecodeError as error:
        raise StudyError(
            f"line {line_number} of {name} is not valid JSON at character {error.colno} "
            f"({error.msg.removesuffix(' at')}); JSON Lines has one complete object on each line"
        ) from error
    if not isinstance(record, dict):
        raise StudyError(
            f"line {line_number} of {name} is not a JSON object; JSON Lines has one object, such "
            'as {"x": 1, "y": "a"}, on each line'
        )
    return record


def _convert_scalars(cells: pd.Series, value_types: set[type]) -> pd.Series:
    """Return numbers as int64 or float64, and any other column as text, like CSV cells."""
    if value_types and value_types <= {int, float}:
        integers = (cell for cell in cells if isinstance(cell, int))
        if max(map(abs, integers), default=0) <= MAX_EXACT_INTEGER:
            return cells.astype("int64" if value_types == {int} and not cells.hasnans else float)
    if value_types == {bool} and not cells.hasnans:
        return cells.astype(bool)
    return cells.map(_format_scalar, na_action="ignore").astype("str")


def _format_scalar(value: str | float) -> str:
    """Escape lone surrogates, which are valid in JSON and cannot be encoded in UTF-8."""
    return str(value).encode(errors="backslashreplace").decode()
