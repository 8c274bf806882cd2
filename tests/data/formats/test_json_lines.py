"""JSON Lines: value types, nested fields, damaged lines and size limits."""

import bz2
import gzip
import json
import lzma

import pandas as pd
import pytest

from pipeline.config.settings import FileFormat
from pipeline.data.describing import describe_columns
from pipeline.data.formats import limits
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.data.formats.values import as_text
from pipeline.errors import StudyError
from pipeline.report.wording.notes import word_note

TEXT = '{"x": 1.5, "y": "Köln"}\n{"y": "b", "x": 2}\n'


def format_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def read_content(here):
    def read_content(content, name="t.jsonl"):
        (here / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(here / name, FileFormat(), Wanted())

    return read_content


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", TEXT),
        ("t.ndjson", TEXT.replace("\n", "\r\n")),
        ("t.json", TEXT),
        ("t.log", TEXT.encode("utf-8-sig")),
        ("t.jsonl", TEXT.encode("utf-16")),
        ("t.jsonl.gz", gzip.compress(TEXT.encode(), mtime=0)),
        ("t.json.bz2", bz2.compress(TEXT.encode())),
        ("t.jsonl.xz", lzma.compress(TEXT.encode())),
    ],
    ids=["plain", "crlf", "json_suffix", "bom", "utf16", "gzip", "bzip2", "xz"],
)
def test_suffix_encoding_and_compression_do_not_change_the_table(read_content, name, content):
    assert read_content(content, name).cells.to_dict("list") == {"x": [1.5, 2], "y": ["Köln", "b"]}


def test_rows_are_indexed_by_line_and_absent_fields_are_missing(read_content):
    cells = read_content('{"a": 1}\n\n{"b": "x\u2028y", "a": null}\n{"a": NaN}').cells
    assert cells.index.tolist() == [1, 3, 4]
    assert cells["a"].dropna().to_dict() == {1: 1}
    assert cells["b"].dropna().to_dict() == {3: "x\u2028y"}


@pytest.mark.parametrize("first_id", [2**53, 2**63, 10**30])
@pytest.mark.parametrize("last_value", [None, 0.5, 7])
def test_long_integers_stay_distinct(read_content, first_id, last_value):
    ids = [first_id, first_id + 1, first_id + 2]
    table = read_content(format_lines({"id": value} for value in [*ids, last_value]))
    assert as_text(table.cells["id"], []).tolist()[:3] == list(map(str, ids))
    assert describe_columns(table, ["id"], FileFormat(), {})["id"].kind == "category"


def test_values_are_not_converted_by_their_field_name_or_spelling(read_content):
    record = {"date": 1700000000, "sent_at": "01/02/2024", "zip": "007", "p": 0.1 + 0.2, "ok": True}
    assert read_content(format_lines([record])).cells.to_dict("records") == [record]


def test_mixed_values_and_lone_surrogates_become_text(read_content):
    cells = read_content(format_lines({"x": value} for value in [1, True, "a\ud800", None])).cells
    assert as_text(cells["x"], []).tolist() == ["1", "True", r"a\ud800", ""]


def test_nested_fields_are_excluded_with_a_note(read_content):
    records = [{"x": 1, "doc": {"q": "a"}, "tags": "one"}, {"x": 2, "tags": ["a", "b"]}]
    table = read_content(format_lines(records))
    assert table.not_features == ["doc", "tags"]
    assert "'doc' holds objects" in word_note(table.notes[0])
    assert "'tags' holds lists" in word_note(table.notes[1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + '\n{"x": 3, "y": "cu', "line 4 of t.jsonl is not valid JSON at character 15"),
        ('{"x": 1}{"x": 2}\n', "line 1 of t.jsonl is not valid JSON at character 9"),
        ('{\n  "x": 1\n}\n', "line 1 .* one complete object on each line"),
        (TEXT + "[1, 2]\n", "line 3 of t.jsonl is not a JSON object"),
        ("\n", "t.jsonl is empty"),
        ("{}\n{}\n", "t.jsonl is empty"),
    ],
)
def test_invalid_content_is_refused(read_content, content, message):
    with pytest.raises(StudyError, match=message):
        read_content(content)


@pytest.mark.parametrize("orient", ["columns", "records", "split"])
@pytest.mark.parametrize("indent", [0, 2])
def test_json_document_is_refused(read_content, orient, indent):
    document = pd.DataFrame({"x": [1, 2]}).to_json(orient=orient, indent=indent)
    with pytest.raises(StudyError, match="is a JSON document"):
        read_content(document, "t.json")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_size_limits_apply_before_the_remaining_lines_are_parsed(read_content, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(StudyError, match="over the limit"):
        read_content(format_lines({f"field_{index}": 1} for index in range(30)) + "damaged\n")
