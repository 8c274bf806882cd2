"""How large a table may be. Each format checks before it unpacks anything."""

from pipeline.errors import StudyError

MAX_FILE_BYTES = 200_000_000
MAX_COLUMNS = 5000
# For formats in which a small file can describe a huge table.
MAX_ROWS = 10_000_000
MAX_CELLS = 50_000_000


def check_bytes(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 10**6
        raise StudyError(f"{name} is over the limit of {limit} MB; save a sample of its rows")


def check_columns(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise StudyError(f"{name} is over the limit of {MAX_COLUMNS} columns")


def check_shape(rows: int, columns: int, name: str) -> None:
    check_columns(columns, name)
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise StudyError(
            f"{name} has {rows:,} rows of {columns:,} columns, over the limit of {MAX_ROWS:,} "
            f"rows or {MAX_CELLS:,} cells; save a sample of its rows"
        )
