"""ARFF as Weka reads it, and KEEL's additions."""

import pandas as pd
import pytest

from pipeline.data.formats import arff
from pipeline.errors import StudyError

THREE = "@attribute a real\n@attribute b integer [0, 9]\n@attribute c{x,y}\n"


def read(declarations, rows):
    return arff.read(f"@relation r\n{declarations}\n@data\n{rows}\n", "t.arff")


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("", "2021-03-04T05:06:07", "2021-03-04 05:06:07"),
        ("dd/MM/yyyy", "03/04/2021", "2021-04-03"),
        ("'MM.dd.yy'", "03.04.21", "2021-03-04"),
        ("yyyyMMdd % compact", "20210304", "2021-03-04"),
        ("yyyy", "1999", "1999-01-01"),
        ("HH:mm", "18:30", "1970-01-01 18:30"),
        ("'EEE, d MMM yyyy h:mm a'", "'Thu, 4 Mar 2021 5:06 PM'", "2021-03-04 17:06"),
        ("\"yyyy-DDD'T'HH:mm:ss.SSSZ\"", "2021-032T05:06:07.250+0200", "2021-02-01 03:06:07.25"),
        ("\"MMMM ''yy H 'o''clock'\"", "\"March '21 5 o'clock\"", "2021-03-01 05:00"),
    ],
)
def test_dates_follow_their_pattern(pattern, cell, moment):
    dates = read(f"@attribute seen date {pattern}", f"{cell}\n?").cells.seen
    assert dates[0] == pd.Timestamp(moment)
    assert dates[1] is pd.NaT


def test_nominal_values_keep_their_declared_spelling():
    genes = read("@attribute gene {a, A, 01, 1}", "A\na\n01\n1").cells.gene
    assert genes.cat.categories.tolist() == ["a", "A", "01", "1"]
    assert genes.cat.codes.tolist() == [1, 0, 2, 3]


@pytest.mark.parametrize(
    "row",
    ["1.5\t2\ty", "1.5 2 y\r", " 1.5 ,\t2, 'y',", "1.5,2,y % it's {odd}", "{0 1.5,1\t2, 2 y}"],
)
def test_separators_and_comments(row):
    declarations = "% @attribute old real\n" + THREE.replace("\n", " % a {note}, isn't it\n")
    cells = read(declarations, f"  % first\n{row}").cells
    assert cells.to_dict("records") == [{"a": 1.5, "b": 2, "c": "y"}]


def test_quotes_hide_what_is_special():
    declarations = r"""@attribute 'owner\'s name' {'O\'Neil', "5%, {or} more", '}'}
        @attribute note string"""
    rows = r"""'O\'Neil', "a \"b\"\tc\\"
        '5\%, {or} more', '<null>'
        '}', '?'"""
    assert read(declarations, rows).cells.to_dict("list") == {
        "owner's name": ["O'Neil", "5%, {or} more", "}"],
        "note": ['a "b"\tc\\', "<null>", "?"],
    }


@pytest.mark.parametrize(
    ("roles", "target", "not_features"),
    [
        ("", None, []),
        ("@inputs a\n@outputs c % the class", "c", ["b", "c"]),
        ("@INPUT a,b", "c", ["c"]),
        ("@output 'b'", "b", ["b"]),
        ("@outputs b, c", None, ["b", "c"]),
    ],
)
def test_inputs_and_outputs(roles, target, not_features):
    table = read(THREE + roles, "1,2,x")
    assert table.target == target
    assert table.not_features == not_features


@pytest.mark.parametrize(
    ("declarations", "row", "message"),
    [
        (THREE, "1,2,X", "line 7, X does not fit the declaration of 'c'"),
        (THREE, "1,2", "2 values for 3 attributes"),
        (THREE, "1,2,'x", "a quote is not closed"),
        (THREE, "{-1 x}", "no attribute has the index -1"),
        (THREE, "{0 1, 2}", "pairs"),
        (THREE + "@inputs a, z", "1,2,x", "@inputs: t.arff has no column 'z'"),
        ("@attribute d date dd/MM/yyyy", "12/31/2020", "line 4, 12/31/2020 does not fit"),
        ("@attribute d date yyyy-ww", "2020-12", "line 2, 'ww' in a date's pattern"),
    ],
)
def test_faults_are_named(declarations, row, message):
    with pytest.raises(StudyError, match=message):
        read(declarations, row)
