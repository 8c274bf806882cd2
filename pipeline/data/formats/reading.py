"""Picking the reader for a file."""

import codecs
import logging
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import UnicodeDammit

from pipeline.config.settings import FileFormat
from pipeline.data.formats import (
    archives,
    arff,
    delimited,
    json_lines,
    libsvm,
    limits,
    orange,
    parquet,
    stata,
    workbook,
)
from pipeline.data.formats.rows import table_of_rows
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, one_line
from pipeline.facts import notes as noted
from pipeline.files import spelled_out

WINDOWS = "cp1252"
# Suffixes that are not read: what they are, and the way to a file that is.
OTHER_FORMATS = {
    ".rds .rda .rdata": ("R's own format", "export it with write.csv"),
    ".sav .zsav .por": ("an SPSS file", "export it as CSV or for Stata"),
    ".sas7bdat .xpt": ("a SAS file", "export it as CSV with PROC EXPORT"),
    ".mat": ("a MATLAB file", "export it as CSV with writetable"),
    ".npy .npz": ("a NumPy file", "export it as CSV with numpy.savetxt"),
    ".pkl .pickle .joblib": ("a Python pickle", "export it with DataFrame.to_parquet"),
    ".json": ("a JSON document", "export it as CSV or JSON Lines, one record a line"),
    ".xml .html .htm": ("XML or HTML", "export the table as CSV"),
    ".h5 .hdf .hdf5 .nc": ("an HDF or NetCDF file", "export the table as CSV or Parquet"),
    ".feather .arrow .orc .avro": ("an Arrow, ORC or Avro file", "export it as Parquet"),
    ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf": ("a database", "export one table as CSV"),
    ".numbers": ("an Apple Numbers file", "export it as CSV or for Excel"),
    ".pdf .doc .docx .odt .rtf": ("a document", "export the table as CSV"),
    ".tar .tgz .7z .rar .zst .z": ("an archive", "unpack it and name one file"),
    ".zip .gz .bz2 .xz": ("an archive within an archive", "unpack it and name one file"),
}

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of what our error says


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of a file, beside the user's settings."""

    names: list[str] = field(default_factory=list)  # in its header, which they help to find
    encoding: str | None = None  # the likely one, unless it is Unicode
    every_row: bool = False  # even one without values


def read_table(path: Path, layout: FileFormat, wanted: Wanted) -> RawTable:
    name = spelled_out(path.name)
    try:
        if path.is_dir():
            return parquet.read_directory(path, name, wanted.names)
        if not path.is_file():
            raise StudyError(f"there is no file {spelled_out(str(path))}")
        limits.check_bytes(path.stat().st_size, name)
        content = path.read_bytes()
        suffix = path.suffix.lower()
        if suffix in archives.SUFFIXES and not parquet.is_parquet(content):
            content, suffix = archives.unpack(path, name)
        return _read_content(content, suffix, name, layout, wanted)
    except (StudyError, MemoryError):
        raise
    except Exception as error:  # each library has its own exceptions for a damaged file
        raise StudyError(f"cannot read {name}: {one_line(error)}") from error


def _read_content(
    content: bytes, suffix: str, name: str, layout: FileFormat, wanted: Wanted
) -> RawTable:
    if suffix in parquet.SUFFIXES or parquet.is_parquet(content):
        return parquet.read_file(content, name, wanted.names)
    is_json_lines = suffix in json_lines.SUFFIXES or json_lines.is_json_lines(content)
    for suffixes, (what, advice) in OTHER_FORMATS.items():
        if suffix in suffixes.split() and not is_json_lines:
            raise StudyError(f"{name} is {what}, which cannot be read; {advice}")
    if suffix in workbook.SUFFIXES:
        rows = workbook.sheet_rows(content, name, layout.sheet, wanted.names)
        between = range(min(rows, default=0), max(rows, default=0)) if wanted.every_row else ()
        empty = [line for line in between if line not in rows]
        return table_of_rows(rows, name, layout, wanted.names, empty)
    if suffix == ".dta":
        return stata.read(content, name)
    text, encoding = _decode(content, name, layout.encoding, wanted.encoding or WINDOWS)
    if is_json_lines:
        table = json_lines.read_json_lines(text, name)
    else:
        table = _read_text(text, suffix, name, layout, wanted)
    if not (layout.encoding or wanted.encoding or encoding.startswith("utf")):
        table.notes.append(noted.GuessedEncoding(encoding=encoding))
    return table


def _decode(content: bytes, name: str, encoding: str | None, likely: str) -> tuple[str, str]:
    declared = [codecs.lookup(encoding).name] if encoding else []
    tried = [likely] if b"\0" in content else ["utf-8", likely]  # UTF-16 can pass for UTF-8
    decoded = UnicodeDammit(content, declared, user_encodings=tried)
    text = decoded.unicode_markup or ""
    found = decoded.original_encoding or "utf-8"
    if "\0" in text or declared not in ([], [found]):
        raise StudyError(
            f"{name} is not text in {encoding or 'a known encoding'}; set data.encoding, give "
            "the file the extension of its format, or export it as CSV"
        )
    return text, found


def _read_text(text: str, suffix: str, name: str, layout: FileFormat, wanted: Wanted) -> RawTable:
    # These formats go by .txt, .dat or no suffix at all, so their first lines decide.
    if layout.separator is None and arff.is_arff(text):
        return arff.read(text, name)
    if layout.separator is None and libsvm.is_libsvm(text):
        return libsvm.read(text, name, wanted.names)
    rows, empty = delimited.text_rows(text, name, layout.separator, wanted.names)
    if orange.has_header(rows, suffix, wanted.names):
        return orange.read(rows, name, layout, wanted.names)
    return table_of_rows(rows, name, layout, wanted.names, empty if wanted.every_row else ())
