"""The one table inside a compressed file."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from pipeline.data.formats import limits
from pipeline.errors import StudyError, listing

OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
SUFFIXES = {".zip", *OPENERS}
DESCRIPTION_SUFFIXES = {".names", ".md", ".rst", ".pdf", ".doc", ".docx", ".html"}
# Whole names, because index.csv or license.csv may well be the table.
DESCRIPTION_NAME = re.compile(r"(readme|licen[sc]e|codebook)(\.txt)?|index", re.IGNORECASE)


def unpack(path: Path, name: str) -> tuple[bytes, str]:
    """The content, and the suffix that it would have as a file."""
    # A header can understate the size, so read up to the limit and see whether more comes.
    most = limits.MAX_FILE_BYTES + 1
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            inner = _only_table(archive, name)
            with archive.open(inner) as file:
                content = file.read(most)
    else:
        inner = path.stem
        with OPENERS[path.suffix.lower()](path) as file:
            content = file.read(most)
    limits.check_bytes(len(content), f"{name}, unpacked,")
    return content, PurePosixPath(inner).suffix.lower()


def _only_table(archive: zipfile.ZipFile, name: str) -> str:
    files = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    tables = [file for file in files if not _is_extra(PurePosixPath(file))] or files
    if len(tables) != 1:
        raise StudyError(
            f"{name} should hold one table, but holds {listing(tables) or 'nothing'}; unpack it "
            "and name one file"
        )
    return tables[0]


def _is_extra(file: PurePosixPath) -> bool:
    """Whether this describes the data, or is a hidden file such as macOS adds."""
    return (
        file.name.startswith(".")
        or file.suffix.lower() in DESCRIPTION_SUFFIXES
        or bool(DESCRIPTION_NAME.fullmatch(file.name))
    )
