"""Columns that are typed and read together come out as each would alone."""

import pandas as pd
import pytest

from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column, read_columns
from pipeline.data.describing import describe_columns
from pipeline.data.table import RawTable
from pipeline.errors import StudyError

CELLS = {
    "points": ["1.5", "NA", "-0.0", "2"],
    "commas": ["1,5", "2,25", "", "3"],
    "kilos": ["3 kg", "4.5 kg", "5 kg", "6 kg"],
    "shares": ["3%", "4.5%", "5%", "6%"],
    "durations": ["1 day", "3 days", "2 days", "1 day"],
    "ticks": ["1", "", "1", ""],
    "codes": ["01", "1", "02", "2"],
    "words": ["A", "a", "b", ""],
    "answers": ["yes", "no", "no", ""],
    "days first": ["13/01/2020", "01/02/2020", "", ""],
    "months first": ["01/13/2020", "01/02/2020", "", ""],
    "partly typed": [1.234, "2,5", 3, ""],
    "typed": [1.5, 2.0, None, 4.0],
}


@pytest.mark.parametrize("most_cells", [8, 1000])
def test_neighbours_in_a_stack_change_nothing(most_cells, monkeypatch):
    monkeypatch.setattr("pipeline.data.stacks.MOST_CELLS", most_cells)
    table, layout = RawTable(pd.DataFrame(CELLS, index=[2, 3, 5, 6]), "t"), FileFormat()
    kinds = {"codes": "category"}
    described = describe_columns(table, list(CELLS), layout, kinds)
    parsed = read_columns(list(described.values()), table.cells, "line")
    for name, column in described.items():
        with monkeypatch.context() as one_by_one:
            one_by_one.setattr("pipeline.data.describing.SHORT_TABLE", 0)
            assert column == describe_columns(table, [name], layout, kinds)[name]
        pd.testing.assert_series_equal(parsed[name], column.read(table.cells[name]))


def test_a_stray_cell_is_named_by_its_own_column_and_line():
    cells = pd.DataFrame({"a": ["1", "2"], "b": ["3", "x"], "c": ["y", "4"]}, index=[2, 3])
    with pytest.raises(StudyError, match="column 'b' holds numbers, but line 3 has 'x';"):
        read_columns([Column(name, "number") for name in cells], cells, "line")
