"""Test whether similar rows are adjacent in the file, as the recordings of one voice are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from pipeline.data.dataset import Dataset
from pipeline.data.features import Encoder

MIN_ROWS = 60
MAX_OFFSET = 2  # among the rows of one class
MIN_ADJACENT_SHARE = 0.25  # of the rows, beyond chance, have their nearest neighbour that close
MAX_QUERIES = 1500
MIN_STRATUM_SIZE = 5  # if fewer rows share all sort keys, the keys explain the order


def has_serial_dependence(data: Dataset) -> bool:
    """A file that is merely sorted, or that lists all combinations of its values, has none."""
    data = data.only(np.sort(np.unique(data.families, return_index=True)[1]))
    keys = _find_sort_keys(data)
    is_enumerated = np.log(data.features.nunique().clip(1)).sum() < np.log(2 * len(data.y))
    if len(data.y) < MIN_ROWS or keys is None or is_enumerated:
        return False

    excess: list[float] = []
    for members, queries, neighbors in iter_class_neighbors(data.without(keys), 1, MAX_QUERIES):
        is_adjacent = np.abs(neighbors[:, 0] - queries) <= MAX_OFFSET
        excess += list(is_adjacent - min(2 * MAX_OFFSET / (len(members) - 1), 1))
    return bool(excess) and bool(np.mean(excess) > MIN_ADJACENT_SHARE)


def iter_class_neighbors(
    data: Dataset, neighbor_count: int, max_queries: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield each class's rows, and the indices among those of a sample and of its neighbours."""
    columns = [column for column in data.columns if column.kind not in ("text", "date")]
    if not columns:
        return
    columns.sort(key=lambda column: column.name)
    rng = np.random.default_rng(0)
    X = Encoder(columns, "scaled").fit_transform(data.features, np.zeros(len(data.y)))
    X += rng.normal(0, 1e-3, X.shape)  # so that ties do not go to the next row in the file

    labels = data.y if data.classes else np.zeros(len(X))
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if len(members) > neighbor_count + 1:
            queries = rng.permutation(len(members))[: max_queries * len(members) // len(X) + 1]
            search = NearestNeighbors(n_neighbors=neighbor_count + 1, algorithm="brute")
            neighbors = search.fit(X[members]).kneighbors(X[members[queries]])[1]
            yield members, queries, neighbors[:, 1:]


def _find_sort_keys(data: Dataset) -> list[str] | None:
    """Return the columns that the file is sorted by, or None if they fix its whole order."""
    columns = {c.name: data.features[c.name] for c in data.columns if c.kind != "date"}
    candidates = {data.target: pd.Series(data.y)} | columns
    strata = np.zeros(len(data.y), int)
    keys: list[str] = []
    while name := next((n for n, cells in candidates.items() if _is_sorted(cells, strata)), None):
        keys.append(name)
        cells = candidates.pop(name)
        strata = cells.groupby([strata, cells], dropna=False).ngroup().to_numpy()
        if np.median(np.bincount(strata)[strata]) < MIN_STRATUM_SIZE:
            return None
    return keys


def _is_sorted(cells: pd.Series, strata: np.ndarray) -> bool:
    """Test whether, in each stratum, the numbers are monotonic or each value is contiguous."""
    is_within = strata[1:] == strata[:-1]
    if pd.api.types.is_float_dtype(cells):
        steps = np.diff(cells.to_numpy())[is_within]
        return not ((steps > 0).any() and (steps < 0).any())
    codes = pd.factorize(cells)[0]
    block_count = 1 + np.count_nonzero(~is_within | (codes[1:] != codes[:-1]))
    return block_count == len(np.unique(strata * (codes.max() + 1) + codes))
