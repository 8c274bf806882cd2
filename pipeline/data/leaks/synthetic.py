"""Find synthetic (SMOTE) samples, each on the line between two other rows of its class."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats
from pipeline.data.leaks.shared import shuffle_distinct_rows

MAX_DECIMALS = 5  # beyond these, a number may have been stored in single precision
MAX_RESOLUTION = 0.05  # of a column's standard deviation
MIN_COLUMNS = 3  # in which a row lies between its neighbours; in fewer, it may by chance
MAX_COLUMNS = 30
MIN_END_DISTANCE = 5  # in units of the resolution
NEIGHBOR_COUNT = 40
SAMPLE_SIZE = 150  # rows of each class, to test whether it has synthetic samples
MIN_SYNTHETIC_SHARE = 0.1
MAX_CONTROL_SHARE = 0.02
MAX_OVERSHOOT = 1.1  # ADASYN balances the classes only roughly
MAX_PARALLEL_SHARE = 0.05  # of the pairs of lines
PARALLEL_COSINE = 0.99


def find_synthetic_rows(data: Dataset) -> np.ndarray:
    """Return a mask of the synthetic samples.

    The proof has three parts: a class has more rows on lines than just beside them, the lines run
    in many directions, and a class that is at least as large has none. Proportional columns, such
    as a price and its tax, also put real rows on lines, but on parallel ones.
    """
    X, resolutions = _scale_precise_columns(data)
    if not data.classes or X.shape[1] < MIN_COLUMNS:
        return np.zeros(len(X), bool)

    distinct = shuffle_distinct_rows(data)
    distinct = distinct[np.isfinite(X[distinct]).all(axis=1)]
    classes = [distinct[data.y[distinct] == label] for label in range(data.n_classes)]
    classes = [rows for rows in classes if len(rows) > NEIGHBOR_COUNT]
    tests = [(rows, *_test_class(X[rows], resolutions)) for rows in classes]
    control_sizes = [np.sum(data.y == data.y[rows[0]]) for rows, is_real, _ in tests if is_real]

    synthetic: list[int] = []
    for rows, _, has_lines in tests:
        if not has_lines or len(rows) > MAX_OVERSHOOT * max(control_sizes, default=0):
            continue
        # Removing samples brings the more distant ends of other lines among the neighbours.
        while len(rows) > 2:
            is_synthetic = _find_nearest_lines(X[rows], len(rows), resolutions)[0] < 1
            if not is_synthetic.any():
                break
            synthetic += list(rows[is_synthetic])
            rows = rows[~is_synthetic]
    return np.isin(data.twins, data.twins[synthetic])


def _test_class(X: Floats, resolutions: Floats) -> tuple[bool, bool]:
    """Return whether the class has no rows on lines, and whether it has many, on diverse lines."""
    distances, steps = _find_nearest_lines(X, SAMPLE_SIZE, resolutions)
    is_between = (np.abs(steps) > MIN_END_DISTANCE * resolutions).sum(axis=1) >= MIN_COLUMNS
    is_on_line = is_between & (distances < 1)
    is_beside_line = is_between & (distances >= 1) & (distances < 2)
    if is_on_line.mean() < MIN_SYNTHETIC_SHARE + 2 * is_beside_line.mean():
        return bool(is_on_line.mean() <= MAX_CONTROL_SHARE), False
    is_parallel = np.abs(1 - pdist(steps[is_on_line], "cosine")) > PARALLEL_COSINE
    return False, bool(is_parallel.mean() <= MAX_PARALLEL_SHARE)


def _scale_precise_columns(data: Dataset) -> tuple[Floats, Floats]:
    """Standardise the columns that are not coarsely rounded, and return their resolutions too."""
    names = [column.name for column in data.columns if column.kind == "number"]
    numbers = data.features[names[: 10 * MAX_COLUMNS]]
    resolutions = pd.Series({name: _get_resolution(numbers[name]) for name in numbers}, dtype=float)
    resolutions = (resolutions / numbers.std()).loc[lambda r: r < MAX_RESOLUTION][:MAX_COLUMNS]
    precise = numbers[resolutions.index]
    return ((precise - precise.mean()) / precise.std()).to_numpy(float), resolutions.to_numpy()


def _get_resolution(cells: pd.Series) -> float:
    values = cells.dropna().to_numpy()
    for decimals in range(MAX_DECIMALS):
        if np.array_equal(values.round(decimals), values):
            return 10.0**-decimals
    return float(np.abs(values).max() * 10.0**-MAX_DECIMALS)


def _find_nearest_lines(X: Floats, row_count: int, resolutions: Floats) -> tuple[Floats, Floats]:
    """For each of the first `row_count` rows, find the nearest segment between two other rows.

    Return the distance to it in units of the resolution, and the vector to its nearer end.
    """
    search = NearestNeighbors(n_neighbors=min(NEIGHBOR_COUNT + 1, len(X)), algorithm="brute").fit(X)
    distances = []
    steps = []
    for rows in np.array_split(X[:row_count], row_count // 500 + 1):
        offsets = X[search.kneighbors(rows, return_distance=False)[:, 1:]] - rows[:, None]
        products = offsets @ offsets.mT
        lengths = np.einsum("rkk->rk", products)

        # The squared height of the triangle with each two neighbours on opposite sides
        areas = lengths[:, :, None] * lengths[:, None] - products**2
        bases = lengths[:, :, None] + lengths[:, None] - 2 * products
        heights = np.divide(areas, bases, out=np.full(areas.shape, np.inf), where=products < 0)
        heights = heights.reshape(len(rows), -1)
        distances.append(np.sqrt(heights.min(axis=1).clip(0) / (resolutions @ resolutions)))
        nearer_ends = np.minimum(*np.divmod(heights.argmin(axis=1), offsets.shape[1]))
        steps.append(offsets[np.arange(len(rows)), nearer_ends])
    return np.concatenate(distances), np.vstack(steps)
