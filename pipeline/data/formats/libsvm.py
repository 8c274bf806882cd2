"""LIBSVM's format: a label, then index:value for each feature that is not zero."""

import io
import re

import numpy as np
import pandas as pd

from pipeline.data.formats import limits
from pipeline.data.table import RawTable
from pipeline.errors import StudyError
from pipeline.facts import notes as noted

START = re.compile(
    r"(?:\s|#.*+|[-+]?[\d.]++(?:[ \t]+qid:\d+)?[ \t]*+(?:#.*+|\r?\n))*+"  # comments, rows of zeros
    r"[-+]?[\d.eE+-]+(?:[ \t]+qid:\d+)?(?:[ \t]+\d+:[\d.eE+-]+)+[ \t]*(?:[#\r\n]|$)"
)
QUERY = re.compile(r"^[ \t]*[^\s#]+[ \t]+qid:(\d+)", re.MULTILINE)
FEATURE = re.compile(r"feature_\d+")


def is_libsvm(text: str) -> bool:
    return bool(START.match(text))


def read(text: str, name: str, expected: list[str]) -> RawTable:
    from scipy.sparse import csr_array
    from sklearn.datasets import load_svmlight_file

    # Indices are kept as written, so that two files agree on them whichever features they use.
    matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    used, places = np.unique(matrix.indices, return_inverse=True)
    limits.check_shape(len(labels), len(used), name)

    # Picking columns from `matrix` would take memory for every index up to the largest.
    narrow = csr_array((matrix.data, places, matrix.indptr), shape=(len(labels), len(used)))
    frame = pd.DataFrame(narrow.toarray(), columns=[f"feature_{k}" for k in used])
    unused = [own for own in expected if FEATURE.fullmatch(own) and own not in frame.columns]
    frame = frame.reindex(columns=[*frame.columns, *unused], fill_value=0.0)

    table = RawTable.of_frame(frame.assign(label=labels), name)
    table.target = "label"
    if queries := QUERY.findall(text):
        _add_queries(table, queries)
    return table


def _add_queries(table: RawTable, queries: list[str]) -> None:
    if len(queries) != len(table.cells):
        raise StudyError(f"only some rows of {table.name} have a qid; give one to all or to none")

    table.cells["qid"] = list(map(int, queries))
    table.not_features.append("qid")
    table.notes.append(noted.Queries())
