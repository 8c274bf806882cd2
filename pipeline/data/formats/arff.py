"""Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pipeline.data.formats import declared, java_dates, limits
from pipeline.data.table import RawTable
from pipeline.errors import StudyError

START = re.compile(r"(?:\s|%.*+)*+@relation\b", re.IGNORECASE)
DATA = re.compile(r"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
# As in Weka, commas, spaces and tabs all separate.
TOKEN = re.compile(
    r"""[^\s,{}%'"]+
      | '(?:[^'\\]|\\.)*+'
      | "(?:[^"\\]|\\.)*+"
      | %.*     # a comment
      | [{}'"]  # a brace, or a quote that is not closed""",
    re.VERBOSE,
)
ESCAPE = re.compile(r"\\(.)")
ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
MISSING = {"?", "<null>"}
ADVICE = "mend it, or export the table as CSV, as Weka's Explorer does with Save"


@dataclass
class Attribute:
    name: str
    dtype: str | pd.CategoricalDtype
    parse: Callable[[str], Any]
    zero: Any  # what a sparse row leaves out

    def value(self, token: str) -> Any:
        if token in MISSING:
            return None
        try:
            return self.parse(_unquoted(token))
        except (KeyError, ValueError):
            raise ValueError(f"{token} does not fit the declaration of {self.name!r}") from None


def is_arff(text: str) -> bool:
    return bool(START.match(text)) and bool(DATA.search(text))


def read(text: str, name: str) -> RawTable:
    header, body = DATA.split(text, maxsplit=1)
    attributes, roles = _declarations(header, name)
    limits.check_shape(body.count("\n"), len(attributes), name)

    rows = []
    for number, line in enumerate(body.split("\n"), header.count("\n") + 1):
        with _naming_line(number, name):
            if tokens := _tokens(line):
                rows.append(_row(tokens, attributes))

    frame = pd.DataFrame(rows, columns=range(len(attributes)), dtype=object)
    frame = frame.astype({k: attribute.dtype for k, attribute in enumerate(attributes)})
    frame.columns = [attribute.name for attribute in attributes]

    table = RawTable.of_frame(frame, name)
    for column, cells in table.cells.select_dtypes("category").items():
        if cells.cat.categories.str.lower().has_duplicates:
            table.case_matters.append(column)
    _apply_roles(table, roles)
    return table


@contextmanager
def _naming_line(number: int, name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise StudyError(f"cannot read {name}: on line {number}, {error}; {ADVICE}") from error


def _tokens(line: str) -> list[str]:
    """They keep their quotes, which tell a value from a brace or a missing cell."""
    tokens: list[str] = TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is not closed")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return ESCAPE.sub(lambda escape: ESCAPED.get(escape[1], escape[1]), token[1:-1])


def _declarations(header: str, name: str) -> tuple[list[Attribute], dict[str, list[str]]]:
    """The attributes, and the names that KEEL lists after @input and after @output."""
    attributes = []
    roles = {}
    for number, line in enumerate(header.split("\n"), 1):
        if not line.lstrip().lower().startswith(("@attribute", "@input", "@output")):
            continue

        with _naming_line(number, name):
            keyword, *tokens = _tokens(line)
            if keyword.lower() == "@attribute":
                attributes.append(_attribute(tokens))
            else:
                roles[keyword.lower().removesuffix("s")] = list(map(_unquoted, tokens))
        limits.check_columns(len(attributes), name)
    return attributes, roles


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute lacks its name or type")

    name, kind, *details = map(_unquoted, tokens)
    kind = kind.lower().partition("[")[0]  # KEEL adds a range

    if kind in ("numeric", "real", "integer"):
        return Attribute(name, "float", float, 0.0)
    if kind == "string":
        return Attribute(name, "str", str, None)
    if kind == "date":
        pattern = " ".join(details) or None
        return Attribute(name, "datetime64[us]", java_dates.parser(pattern), java_dates.EPOCH)
    if kind != "{":
        raise ValueError(f"the type {kind!r} is not supported")
    if "}" not in tokens:
        raise ValueError("a list of values does not end")

    values = {value: value for value in map(_unquoted, tokens[2 : tokens.index("}")])}
    first = next(iter(values), None)
    return Attribute(name, pd.CategoricalDtype(list(values)), values.__getitem__, first)


def _row(tokens: list[str], attributes: list[Attribute]) -> list[Any]:
    if "{" in tokens[1:]:
        raise ValueError("the row has a weight")
    if tokens[0] == "{":
        return _sparse_row(tokens, attributes)
    if len(tokens) != len(attributes):
        raise ValueError(f"there are {len(tokens)} values for {len(attributes)} attributes")
    return list(map(Attribute.value, attributes, tokens))


def _sparse_row(tokens: list[str], attributes: list[Attribute]) -> list[Any]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("the braces do not hold pairs of an index and a value")

    row = [attribute.zero for attribute in attributes]
    pairs = tokens[1:-1]
    for index, token in zip(pairs[::2], pairs[1::2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            raise ValueError(f"no attribute has the index {index}")
        row[int(index)] = attributes[int(index)].value(token)
    return row


def _apply_roles(table: RawTable, roles: dict[str, list[str]]) -> None:
    """Where only the inputs are listed, the other attributes are the outputs."""
    if "@input" in roles:
        inputs = {table.column(name, "@inputs") for name in roles["@input"]}
        table.not_features = [name for name in table.cells.columns if name not in inputs]

    outputs = roles.get("@output", table.not_features)
    declared.set_targets(table, [table.column(name, "@outputs") for name in outputs])
