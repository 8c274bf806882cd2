"""What a model saw in training, to hold new rows against."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.data.columns import Column
from pipeline.errors import StudyError, listing

# Where more of the training rows than this had a value of their own, new values are the rule.
OPEN_ENDED = 0.25
NEW_VALUES = "pass --new-values {name} (in Python, new_values=[{name!r}])"
FEWEST_STRANGERS = 2  # one row says nothing of a column


@dataclass
class Seen:
    categories: dict[str, list[str]]  # each one's values
    open_ended: list[str]
    rows: np.ndarray  # a hash of each training row

    @classmethod
    def of(cls, columns: list[Column], features: pd.DataFrame) -> "Seen":
        categories = {}
        open_ended = []
        for name in (column.name for column in columns if column.kind == "category"):
            counts = features[name].value_counts()
            categories[name] = [value for value in counts.index if value]
            if (counts == 1).sum() > OPEN_ENDED * len(features):  # Good and Turing's estimate
                open_ended.append(name)
        names = [column.name for column in columns]
        return cls(categories, open_ended, np.unique(_hashes(features[names])))

    def notes(
        self, features: pd.DataFrame, allowed: Collection[str], way_out: str = NEW_VALUES
    ) -> list[str]:
        """Count the values that training lacked. A column with mostly those is an error."""
        is_empty = (features.isna() | features.eq("")).all() & (len(features) >= FEWEST_STRANGERS)
        notes = [f"Column {name!r} has no values." for name in features.columns[is_empty]]
        for name, known in self.categories.items():
            cells = features[name][features[name] != ""]
            new = cells[~cells.isin(known)]
            if new.empty:
                continue
            counted = (
                f"{len(new):,} of the {len(cells):,} values in column {name!r} never occur in "
                f"training: {listing(map(repr, new.unique()), 5)}"
            )
            is_most = len(new) >= FEWEST_STRANGERS and 2 * len(new) > len(cells)
            if is_most and name not in self.open_ended and name not in allowed:
                raise StudyError(
                    f"{counted}, where it had {listing(map(repr, known), 5)}; spell them as it "
                    f"did, or if they are really new, {way_out.format(name=name)}"
                )
            notes.append(f"{counted}.")
        return notes

    def has_rows(self, features: pd.DataFrame) -> np.ndarray:
        return np.isin(_hashes(features), self.rows)


def _hashes(features: pd.DataFrame) -> np.ndarray:
    if features.columns.empty:
        return np.zeros(0, np.uint64)
    return pd.util.hash_pandas_object(features, index=False).to_numpy()
