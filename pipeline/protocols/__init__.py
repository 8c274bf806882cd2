"""Ways to split a table. Each is one file, with its splits, its caption and its interval rule."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pipeline import parts
from pipeline.config.settings import SplitSettings
from pipeline.config.types import Design
from pipeline.data.dataset import Dataset
from pipeline.errors import StudyError, blamed_on, listing

LARGE_TABLE_ROWS = 10_000  # up to this many, the default splits test every row
MAX_REPEATS = 1000

IndexPair = tuple[np.ndarray, np.ndarray]  # the rows to fit on, and the rows to score on
Partition = tuple[np.ndarray, np.ndarray, list[IndexPair]]  # training rows, test rows, folds


@dataclass(frozen=True)
class Split:
    protocol: str
    repeat: int
    train: np.ndarray
    test: np.ndarray
    folds: list[IndexPair]
    units: np.ndarray  # for each row of the data; the intervals take rows of one unit as one


class Protocol(ABC):
    """Subclass this to split in another way. `data` and `settings` are the study's."""

    name: ClassVar[str]  # in tables and file names
    caption: ClassVar[str]  # one sentence for the reader
    design: ClassVar[Design] = "own"
    optimistic: ClassVar[bool] = False  # True if it leaks; the answer then rests on another
    # True if its test sets take turns through exchangeable rows. Differences between models then
    # get their variance from those rows, which is sharper than from the splits.
    rotates: ClassVar[bool] = False
    useful_repeats: ClassVar[int] = 30  # the answer suggests no more than these

    def __init__(self, data: Dataset, settings: SplitSettings) -> None:
        self.data = data
        self.settings = settings

    @abstractmethod
    def split(self, repeat: int) -> Partition:
        """Positions among all of the data's rows, also for the folds.

        A split should depend on the seed and `repeat` only, so that more repeats leave it alone.
        """

    @property
    def repeats(self) -> int:
        """How many splits it makes."""
        if self.settings.repeats:
            return self.settings.repeats
        row_count = len(self.data.y)
        if self.design == "stratified" and row_count <= LARGE_TABLE_ROWS:
            return max(default_repeats(row_count), repeats_per_round(self.settings.test_size))
        return default_repeats(row_count)

    @property
    def keeps_time(self) -> bool:
        """Whether the rows have a time, and its test rows are meant to come later."""
        return self.design in ("forward", "given") and self.data.times is not None

    @property
    def groups(self) -> np.ndarray:
        """Rows with one of these numbers may not be on both sides of a split."""
        return self.data.groups

    @property
    def units(self) -> np.ndarray:
        """A number for each row, shared by the rows whose results depend on one another."""
        return self.data.families

    def overlap(self, splits: list[Split]) -> float:
        """The interval rule: the mean of J splits has the variance s² (1/J + overlap).

        Nadeau and Bengio's n_test / n_train suits splits that are drawn from the same rows.
        """
        return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)


def find_protocols(data: Dataset, settings: SplitSettings) -> list[Protocol]:
    kinds = [parts.find(name, Protocol, "protocol") for name in settings.protocols]
    names = [kind.name for kind in kinds]
    if len(set(names)) < len(names) or not all(map(str.isidentifier, names)):
        raise StudyError("split.protocols: each protocol needs a one-word name of its own")
    return [kind(data, settings) for kind in kinds]


def default_repeats(rows: int) -> int:
    """Small tables need more repeats, and can afford them."""
    if rows <= 2000:
        return 10
    return 5 if rows <= LARGE_TABLE_ROWS else 1


def repeats_per_round(test_size: float) -> int:
    """Return the number of rotating test sets that it takes to test every row."""
    return min(math.ceil(1 / test_size - 1e-9), MAX_REPEATS)


def make_splits(protocol: Protocol) -> list[Split]:
    if protocol.data.unseen and protocol.design != "given":
        labels = listing(map(repr, dict.fromkeys(protocol.data.unseen.values())))
        raise StudyError(
            f"the protocol {protocol.name} would train on data.test_path, which alone has the "
            f"labels {labels}; set split.protocols=[fixed], or stack the two files"
        )

    splits = []
    for repeat in range(protocol.repeats):
        with blamed_on(f"the protocol {protocol.name}"):
            train, test, folds = protocol.split(repeat)
            folds = [(np.asarray(fit), np.asarray(held_out)) for fit, held_out in folds]
        train = np.asarray(train)
        test = np.asarray(test)
        split = Split(protocol.name, repeat, train, test, folds, protocol.units)
        _check(split, protocol.groups)
        splits.append(split)
    return splits


def splits_table(data: Dataset, splits: list[Split]) -> pd.DataFrame:
    """For each row that a split uses: `test`, the fold that scores it, or `train` if none does."""
    frames = []
    for split in splits:
        part = np.full(len(data.y), "", object)
        part[split.train] = "train"
        part[split.test] = "test"
        for k, (_, held_out) in enumerate(split.folds):
            part[held_out] = str(k)
        used = part != ""
        where = {"protocol": split.protocol, "repeat": split.repeat}
        frames.append(pd.DataFrame(where | {"row": data.rows[used], "fold": part[used]}))
    return pd.concat(frames, ignore_index=True)


def _check(split: Split, groups: np.ndarray) -> None:
    """Whoever wrote the protocol, no model is scored on a row that it was fitted or chosen on."""
    subject = f"the protocol {split.protocol}"
    if not split.folds:
        raise StudyError(f"{subject} gives no folds")
    for fit, held_out in [(split.train, split.test), *split.folds]:
        if not (_are_positions(fit, len(groups)) and _are_positions(held_out, len(groups))):
            raise StudyError(f"{subject} must give the positions of one or more rows for each part")
        if np.isin(groups[held_out], groups[fit]).any():
            raise StudyError(
                f"{subject} scores rows that it also fits on, or rows of their data.group"
            )
    if not all(np.isin(rows, split.train).all() for pair in split.folds for rows in pair):
        raise StudyError(
            f"{subject} has folds outside its training rows; a splitter's positions within those "
            "rows become train[positions]"
        )


def _are_positions(rows: np.ndarray, count: int) -> bool:
    return rows.size > 0 and rows.dtype.kind in "iu" and 0 <= rows.min() <= rows.max() < count
