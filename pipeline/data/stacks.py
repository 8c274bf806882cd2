"""Many columns end to end as one, since a call to pandas costs more than a short column's cells."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

MOST_CELLS = 100_000  # in a stack, unless one column has more


@dataclass
class Stack:
    """Its methods take what was made of `cells`, or of some of them, with their index."""

    names: list[str]
    cells: pd.Series  # indexed from 0
    rows: int

    def owners(self, part: pd.Series) -> np.ndarray:
        """For each cell, its column's place in `names`."""
        return part.index.to_numpy() // self.rows

    def count(self, flags: pd.Series) -> np.ndarray:
        """For each column, how many of its cells are flagged."""
        return np.bincount(self.owners(flags)[flags.to_numpy(bool)], minlength=len(self.names))

    def column(self, part: pd.Series, place: int) -> pd.Series:
        return part.loc[place * self.rows : (place + 1) * self.rows - 1]


def stacks(table: pd.DataFrame, keys: Mapping[str, Hashable]) -> Iterator[Stack]:
    """The columns named in `keys`. Those in one stack have the same key and the same type."""
    alike = defaultdict(list)
    size = max(MOST_CELLS // max(len(table), 1), 1)
    for name, key in keys.items():
        cells = table[name]
        # How a date or a duration prints depends on the rest of its column.
        stands_alone = cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.CategoricalDtype)
        alike[key, cells.dtype.name, name if stands_alone else None].append(cells)
    for columns in alike.values():
        for start in range(0, len(columns), size):
            some = columns[start : start + size]
            cells = pd.concat(some, ignore_index=True)
            if len(some) > 1:  # Arrow would keep the pieces, and compile a pattern for each
                cells = pd.Series(cells.array.take(np.arange(len(cells))), dtype=cells.dtype)
            yield Stack([column.name for column in some], cells, len(table))
