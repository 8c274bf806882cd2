"""Runs of neighbouring rows stay together."""

from functools import cached_property

import numpy as np
import pandas as pd

from pipeline.data.leaks.serial_dependence import iter_class_neighbors
from pipeline.errors import StudyError
from pipeline.protocols import Partition, Protocol
from pipeline.protocols.stratified import stratified_split

# Each cut may part a run, so there are few; but an interval needs some blocks in each test set.
FEWEST_BLOCKS = 15
MOST_BLOCKS = 50
BLOCK_ROWS = 60
NEIGHBOURS = 3
MOST_LINKED_ROWS = 10_000  # beyond this, blocks are so long that their edges hardly matter
LEEWAY = 0.45  # of a block, by which a cut may move


class Blocked(Protocol):
    name = "blocked"
    design = "stratified"
    caption = "Under blocked, stretches of neighbouring rows stay on one side of every split."
    # Its test sets do rotate, but so few blocks do not show their own variance reliably.
    useful_repeats = 10

    def split(self, repeat: int) -> Partition:
        return stratified_split(self.data, self.units, self.settings, repeat)

    @cached_property
    def units(self) -> np.ndarray:
        """Stretches of the file; or, if a class lies in too few of those, of each class's rows."""
        size = len(self.data.y)
        count = int(np.clip(size // BLOCK_ROWS, FEWEST_BLOCKS, MOST_BLOCKS))
        links = self._links()
        blocks = self._whole_families(_blocks(np.arange(size), links, count))

        try:
            stratified_split(self.data, blocks, self.settings, repeat=0)
        except StudyError:
            for label in range(self.data.n_classes):
                rows = np.flatnonzero(self.data.y == label)
                own = max(count * len(rows) // size, self.settings.folds + 2)
                blocks[rows] = size * label + _blocks(rows, links, own)
        return self._whole_families(blocks)

    def _links(self) -> np.ndarray:
        """Pairs of rows (links, 2): each row and its nearest neighbours in its class."""
        size = len(self.data.y)
        links = [np.empty((0, 2), int)]
        if size <= MOST_LINKED_ROWS:
            for members, asked, found in iter_class_neighbors(self.data, NEIGHBOURS, size):
                pairs = np.column_stack([np.repeat(asked, NEIGHBOURS), found.ravel()])
                links.append(members[pairs])
        return np.vstack(links)

    def _whole_families(self, blocks: np.ndarray) -> np.ndarray:
        """Equal and linked rows go where the first of them is."""
        first = np.unique(self.data.families, return_index=True)[1]
        return pd.factorize(blocks[first][self.data.families])[0]


def _blocks(rows: np.ndarray, links: np.ndarray, count: int) -> np.ndarray:
    """Cut `rows` into about equal stretches, each time where the fewest short links are parted."""
    length = len(rows) / count
    within = links[np.isin(links, rows).all(axis=1)]
    ends = np.sort(np.searchsorted(rows, within), axis=1)
    ends = ends[ends[:, 1] - ends[:, 0] <= length]
    starting = np.bincount(ends[:, 0] + 1, minlength=len(rows) + 1)
    ending = np.bincount(ends[:, 1] + 1, minlength=len(rows) + 1)
    parted = np.cumsum(starting - ending)  # by a cut before each row

    cuts = []
    for middle in length * np.arange(1, count):
        places = np.arange(round(middle - LEEWAY * length), round(middle + LEEWAY * length) + 1)
        cuts.append(min(places, key=lambda place: (parted[place], abs(place - middle))))
    return np.searchsorted(cuts, np.arange(len(rows)), side="right")
