"""Where the product's files are, and how they are written so that none is ever half there."""

import csv
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

if TYPE_CHECKING:
    import pandas as pd

PACKAGE = Path(__file__).resolve().parent
# A wheel carries conf/ and data/ inside the package; a checkout has them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
CONF = BUNDLED / "conf"


def outputs() -> Path:
    return Path.cwd() / "outputs"


def cache_of(kind: str) -> Path:
    return outputs() / "cache" / kind


def spelled_out(text: str) -> str:
    """Text from the system, with each byte that is not UTF-8 spelled out, as in caf\\xe9.csv."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def path_of(text: str) -> Path:
    """The path that `text` names, as typed or as `spelled_out` wrote it."""
    typed = Path(text).expanduser()
    raw = re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), text)
    return typed if typed.exists() else Path(raw).expanduser()


@contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """Yield a hidden name to write a file or folder to; it becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with appearing_whole(path) as partial:
        partial.write_bytes(content)


def csv_bytes(table: "pd.DataFrame") -> bytes:
    text = table.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # it would end a line, and the usual quoting leaves it bare
        text = table.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text.encode()


def read_config(folder: Path) -> dict[str, Any]:
    """A folder's config.yaml as plain values; nothing if it has none."""
    path = folder / "config.yaml"
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # ten times faster, where it is built
    return (yaml.load(path.read_bytes(), loader) or {}) if path.is_file() else {}


def flattened(config: dict[Any, Any], prefix: str = "", depth: int = 3) -> dict[str, Any]:
    """Dotted keys. Deeper settings, where users' labels can be keys, stay in the values."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict) and depth > 1:
            flat |= flattened(value, f"{prefix}{key}.", depth - 1)
        elif value not in (None, [], {}):
            flat[f"{prefix}{key}"] = value
    return flat
