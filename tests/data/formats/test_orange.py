"""The types and flags in Orange's headers."""

import pytest

from pipeline.config.settings import FileFormat
from pipeline.data.formats.reading import Wanted, read_table

ROWS = ["1.125|1|ann|7|2|a", "250|2|bob|8|3|A", "~|.|cy|9|4|a"]
THREE_LINES = [
    "size|grade|who|batch|mass|gene",
    "continuous|d|string|c||a A",
    r"unit=square\ cm|||meta origin=lab|i|class color=red",
]
ONE_LINE = ["C#size|D#grade|S#who|mC#batch|i#mass|cD#gene"]


@pytest.fixture
def read(here):
    def read(name, lines, expected=()):
        separator = "\t" if name.endswith(".tab") else ","
        (here / name).write_text("\n".join(lines).replace("|", separator))
        return read_table(here / name, FileFormat(), Wanted(list(expected)))

    return read


@pytest.mark.parametrize("name", ["t.tab", "t.csv"])
@pytest.mark.parametrize("header", [THREE_LINES, ONE_LINE])
def test_types_and_flags(read, name, header):
    table = read(name, header + ROWS)
    assert table.target == "gene"
    assert table.not_features == ["who", "batch", "mass", "gene"]
    assert table.cells["size"].dropna().tolist() == [1.125, 250]
    assert table.cells.grade.cat.categories.tolist() == ["1", "2"]
    assert table.cells.gene.cat.categories.tolist() == ["A", "a"]


def test_of_several_classes_none_is_a_feature_or_the_target(read):
    table = read("t.tab", ["x|y|z", "||", "|class|c", "1|2|3", "4|5|6"])
    assert table.target is None
    assert table.not_features == ["y", "z"]
    assert len(table.cells) == 2


def test_a_later_file_without_the_target_loses_its_prefixes_too(read):
    assert list(read("t.csv", ["C#x|C#y", "1|2"], expected=["x", "y"]).cells) == ["x", "y"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["cap|stem", "c|d", "c|w", "x|y"], []),
        (["C#4|D#4|y", "1|2|3"], ["y"]),
        (["C#|C#jobs|y", "1|2|3"], ["y"]),
        (["C#x|cD#y", "1|2"], ["cD#y"]),
    ],
)
def test_a_table_that_only_looks_like_orange_stays_as_it_is(read, lines, expected):
    cells = read("t.csv", lines, expected).cells
    assert list(cells) == lines[0].split("|")
    assert len(cells) == len(lines) - 1
