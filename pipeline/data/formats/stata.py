"""Stata's .dta files, in which any value of a numeric column may carry a label."""

import io
from dataclasses import replace

import pandas as pd
from pandas.io.stata import StataReader

from pipeline import internals
from pipeline.data.formats import values
from pipeline.data.table import RawTable
from pipeline.facts import notes as noted


def read(content: bytes, name: str) -> RawTable:
    """The codes, with their labels beside them."""
    with StataReader(io.BytesIO(content), convert_categoricals=False) as reader:
        table = RawTable.of_frame(reader.read(), name)
        label_sets = reader.value_labels()
        if not label_sets:
            return table
        set_names = internals.stata_label_set_names(reader)

    for column, set_name in zip(table.cells.columns, set_names, strict=True):
        if labels := label_sets.get(set_name):
            table.value_labels[column] = {str(code): label for code, label in labels.items()}
    return table


def with_labels(table: RawTable) -> RawTable:
    """For the training file: a column becomes its labels if each of its values has one."""
    table = replace(table, value_labels=dict(table.value_labels))
    for column, labels in table.value_labels.items():
        codes = set(values.as_text(table.cells[column].dropna(), []))
        in_use = {code: label for code, label in labels.items() if code in codes}
        if in_use and len(in_use) == len(codes):
            table.cells[column] = labelled(table.cells[column], labels).astype("category")
            continue
        table.value_labels[column] = {}
        if in_use:
            table.notes.append(noted.PartlyLabelled(column=column, labels=in_use))
    return table


def labelled(cells: pd.Series, labels: dict[str, str]) -> pd.Series:
    codes = values.without_point_zero(values.as_text(cells, []))
    return codes.map(labels).fillna(codes)
