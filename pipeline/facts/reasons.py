"""Why a column is no feature."""

from typing import Annotated, Literal

from pipeline.facts import STORED, Fact

Why = Literal[
    "not_in_source",  # its source gives it another role
    "dropped",
    "is_group",  # by the user's choice
    "links_rows",  # as the checks found
    "empty",
    "constant",
    "numbers_rows",
    "names_rows",
    "named_like_id",
    "decides_target",
    "in_formula",
    "adds_up",  # in format 4, which knew no other formula
]


class Reason(Fact):
    why: Why
    others: list[str] = []  # the other terms of its formula


class WordedReason(Fact):
    """From a folder of format 3 or older, which stored only the words."""

    text: str


AnyReason = Annotated[Reason | WordedReason, *STORED]
