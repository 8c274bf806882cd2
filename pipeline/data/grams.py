"""Kernel matrices that the user has computed, with a row and a column for each row of the table."""

import hashlib
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from pipeline.data.columns import Column
from pipeline.errors import StudyError, one_line
from pipeline.files import appearing_whole, cache_of, path_of

STRIP = 512  # rows, checked at a time
ASYMMETRY = 1e-5  # of the largest value; float32 rounding stays below it


@dataclass(frozen=True)
class Gram:
    name: str  # in tables and figures
    path: str  # of a .npy file
    digest: str  # of the values in use, which names the cached work

    def __str__(self) -> str:
        return self.name

    def matrix(self) -> np.ndarray:
        """Mapped, so that the processes of one machine share it."""
        if not Path(self.path).is_file():
            raise StudyError(f"a worker cannot find {self.path}; each needs it under that path")
        return np.load(self.path, mmap_mode="r")


def stored(matrix: Any, name: str) -> Path:
    """A file in the cache for a matrix that has no .npy file of its own."""
    if hasattr(matrix, "nnz"):  # sparse
        matrix = matrix.toarray()
    try:
        matrix = np.ascontiguousarray(matrix, float)
    except (ValueError, TypeError) as error:
        raise StudyError(f"the kernel matrix {name} must hold numbers") from error

    path = cache_of("grams") / hashlib.sha256(matrix).hexdigest()[:16]
    path /= re.sub(r"[/\0]|^\.*$", "_", name)
    with appearing_whole(path) as partial, partial.open("wb") as file:
        np.save(file, matrix)
    return path


def read_matrix(path: Path) -> np.ndarray:
    """From NumPy's format, or from rows of numbers between commas or spaces."""
    try:
        with path.open("rb") as file:
            is_npy = file.read(6) == np.lib.format.MAGIC_PREFIX
        if is_npy:
            matrix = np.load(path, mmap_mode="r")
        else:
            text = path.read_text("utf-8-sig").replace(",", " ")
            matrix = np.loadtxt(io.StringIO(text), ndmin=2)
    except (OSError, ValueError) as error:
        raise StudyError(
            f"cannot read the kernel matrix {path.name} ({one_line(error)[:120]}); save it with "
            "numpy.save, or as rows of numbers without names"
        ) from error
    if matrix.ndim != 2 or matrix.dtype.kind not in "iufb":
        raise StudyError(f"{path.name} must be a matrix of numbers, not of shape {matrix.shape}")
    return matrix


def load_grams(
    paths: list[str], rows: np.ndarray, table_rows: int
) -> tuple[dict[str, Gram], np.ndarray]:
    """Each path's checked matrix, and for `rows` a number that those equal in all of them share."""
    grams = {}
    contents = []
    for typed, name in zip(paths, _short_names(paths), strict=True):
        path = path_of(typed)
        matrix = read_matrix(path)
        _check_shape(matrix, name, len(rows), table_rows)
        row_digests = _checked_rows(matrix, name, rows)
        contents.append(row_digests)

        if not isinstance(matrix, np.memmap):
            path = stored(matrix, path.name)
        digest = hashlib.sha256(b"".join(row_digests) + rows.tobytes()).hexdigest()
        grams[typed] = Gram(name, str(path), digest)

    in_all = [b"".join(digests) for digests in zip(*contents, strict=True)]
    twins, _ = pd.factorize(pd.Series(in_all))
    return grams, twins


def _short_names(paths: list[str]) -> list[str]:
    """As few of the last parts of each path as tell them apart."""
    for depth in range(1, max(len(Path(path).parts) for path in paths) + 1):
        names = ["/".join(Path(path).parts[-depth:]) for path in paths]
        if len(set(names)) == len(names):
            break
    return names


def _check_shape(matrix: np.ndarray, name: str, used_rows: int, table_rows: int) -> None:
    if matrix.shape == (table_rows, table_rows):
        return
    advice = "it needs a row and a column for each, in the table's order"
    if matrix.shape == (used_rows, used_rows):
        advice += f", also for the {table_rows - used_rows:,} that the study drops"
    elif len(matrix) > table_rows:
        advice += "; an empty line is no row, so write ? for a missing label"
    raise StudyError(
        f"the kernel matrix {name} is {len(matrix):,} × {matrix.shape[1]:,}, but the table has "
        f"{table_rows:,} rows; {advice}"
    )


def _checked_rows(matrix: np.ndarray, name: str, rows: np.ndarray) -> list[bytes]:
    """A digest of each row in use."""
    digests = []
    for start in range(0, len(rows), STRIP):
        some = rows[start : start + STRIP]
        strip = matrix[some][:, rows].astype(float, order="C") + 0.0  # -0.0 and 0.0 are one value
        mirrored = matrix[:, some][rows].T
        if not (np.isfinite(strip).all() and np.isfinite(mirrored).all()):
            raise StudyError(f"the kernel matrix {name} has values that are missing or infinite")

        gaps = np.abs(strip - mirrored)
        if gaps.max() > ASYMMETRY * np.abs(strip).max():
            i, j = np.unravel_index(gaps.argmax(), gaps.shape)
            raise StudyError(
                f"the kernel matrix {name} is not symmetric: [{some[i]}, {rows[j]}] is "
                f"{strip[i, j]:g} and [{rows[j]}, {some[i]}] is {mirrored[i, j]:g}; if that is "
                "noise, use (K + K.T) / 2"
            )

        places = np.arange(len(some))
        diagonal = strip[places, start + places]
        if strip.any() and not diagonal.any():
            raise StudyError(
                f"the kernel matrix {name} has zeros on its diagonal, as distances do; a kernel "
                "holds similarities, such as exp(-D²)"
            )
        digests += [hashlib.sha256(row).digest() for row in strip]
    return digests


class KernelRows(BaseEstimator):
    """Stands where an `Encoder` would. A row becomes its similarities to the training rows."""

    def __init__(self, gram: Gram) -> None:
        self.gram = gram

    @property
    def columns(self) -> list[Column]:
        return []

    def fit_transform(self, frame: pd.DataFrame, y: Any = None, families: Any = None) -> np.ndarray:
        """The index of `frame` says which of the table's rows it has."""
        self.rows_ = frame.index.to_numpy()
        self.table_rows_ = len(self.gram.matrix())
        return self.transform(frame)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.gram.matrix()[np.ix_(frame.index, self.rows_)], float)

    def read(self, matrix: Any) -> np.ndarray:
        """New rows, from their similarities to every row of the table."""
        is_frame = isinstance(matrix, pd.DataFrame)
        if is_frame and not matrix.columns.equals(pd.RangeIndex(matrix.shape[1])):
            raise StudyError(
                "the columns of a kernel matrix count by position, not by name; put them in the "
                "order of the table's rows, and pass matrix.to_numpy()"
            )

        matrix = np.asarray(matrix)
        if matrix.shape[1:] != (self.table_rows_,) or matrix.dtype.kind not in "iufb":
            raise StudyError(
                f"this model takes a matrix with a row for each new item and its similarities, as "
                f"in {self.gram}, to all {self.table_rows_:,} rows of the table; this one has "
                f"the shape {matrix.shape}"
            )

        similarities = matrix[:, self.rows_].astype(float)
        if not np.isfinite(similarities).all():
            raise StudyError("the matrix has values that are missing or infinite")
        return similarities
