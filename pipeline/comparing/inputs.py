"""Reading the files of a comparison, and keeping the rows that `compare.filter` selects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from pipeline.config.settings import Settings
from pipeline.data.formats import archives, stata, values
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, suggestion
from pipeline.files import path_of, spelled_out

TIMESTAMP = re.compile(r"[_-]?\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(\.\d+)?")


@dataclass(frozen=True)
class Block:
    """The rows of one file, or those of one model in a file with a model column."""

    name: str  # of its model, if it has only one
    table: RawTable
    path: Path | None = None
    is_truth: bool = False  # it is `compare.truth_path`, and has no model
    is_filtered: bool = False


def name_paths(paths: Sequence[Path]) -> dict[str, Path]:
    """Name each path by the shortest suffix of its parts that distinguishes all paths."""
    all_parts = [path.absolute().parts for path in paths]
    for length in range(1, max(map(len, all_parts)) + 1):
        names = [spelled_out("/".join(parts[-length:])) for parts in all_parts]
        if len(set(names)) == len(names):
            return dict(zip(names, paths, strict=True))
    raise StudyError("a file is named twice")


def read_files(paths: Sequence[Path], settings: Settings) -> list[Block]:
    """Read each path, and `compare.truth_path` unless it is among them."""
    if settings.compare.truth_path:
        truth_path = path_of(settings.compare.truth_path)
        if truth_path.resolve() not in (path.resolve() for path in paths):
            paths = [*paths, truth_path]

    expected = [name for name in (settings.data.target, settings.compare.key) if name]
    blocks = []
    for (name, path), model in zip(name_paths(paths).items(), _name_models(paths), strict=True):
        table = stata.with_labels(read_table(path, settings.data, Wanted(expected)))
        table.name = name
        blocks.append(Block(model, table, path))
    return blocks


def _name_models(paths: Sequence[Path]) -> list[str]:
    """Name each file's model by its path without the suffixes.

    If the file names differ only in a timestamp, their directories name the models.
    """
    has_own_directory = len({path.absolute().parent for path in paths}) == len(paths) > 1
    names = [path.name for path in paths]
    if has_own_directory and len({TIMESTAMP.sub("", name) for name in names}) == 1 < len(
        set(names)
    ):
        return list(name_paths([path.absolute().parent for path in paths]))

    stems = []
    for name in name_paths(paths):
        suffix = PurePath(name).suffix
        unpacked_name = name.removesuffix(suffix) if suffix in archives.SUFFIXES else name
        stems.append(unpacked_name.removesuffix(PurePath(unpacked_name).suffix))
    return stems


def select_rows(files: list[Block], settings: Settings) -> list[Block]:
    """Apply `compare.filter` to each file that has its columns, and put the truth file first."""
    for column, value in settings.compare.filter.items():
        if not any(file.table.find(column) for file in files):
            files[0].table.column(column, "compare.filter")
        files = [_filter_rows(file, column, value) for file in files]

    if settings.compare.truth_path is None:
        return files
    if settings.data.target is None:
        raise StudyError("compare.truth_path needs data.target, the name of the truth's column")
    truth_path = path_of(settings.compare.truth_path).resolve()
    is_truth = [file.path is not None and file.path.resolve() == truth_path for file in files]
    if not any(is_truth) or all(is_truth):
        raise StudyError("compare.truth_path needs other files with the predictions")
    truth = replace(files[is_truth.index(True)], is_truth=True)
    truth.table.column(settings.data.target, "data.target")
    return [truth, *(file for file, flag in zip(files, is_truth, strict=True) if not flag)]


def _filter_rows(file: Block, column: str, value: str) -> Block:
    table = file.table
    name = table.find(column)
    if name is None:
        return file
    text = values.without_point_zero(values.as_text(table.cells[name], []))
    is_selected = text == value
    if not is_selected.any():
        is_selected = text.str.lower() == value.lower().removesuffix(".0")
    if not is_selected.any():
        hint = suggestion(value, text.unique())
        raise StudyError(f"compare.filter: no row of {table.name} has {name}={value!r}; {hint}")
    return replace(file, table=replace(table, cells=table.cells[is_selected]), is_filtered=True)
