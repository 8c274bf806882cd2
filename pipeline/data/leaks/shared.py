"""What several checks need: an order of the rows, and the encoded target."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats


def shuffle_distinct_rows(data: Dataset) -> np.ndarray:
    """Return one row index per set of duplicates, in an order that ignores the file's."""
    values = pd.concat([data.features, pd.Series(data.y)], axis=1, ignore_index=True)
    order = np.argsort(pd.util.hash_pandas_object(values, index=False).to_numpy())
    return np.random.default_rng(0).permutation(order[~pd.Series(data.twins[order]).duplicated()])


def encode_target(data: Dataset) -> Floats:
    """Return an indicator column per class, or one column of ranks."""
    if data.classes:
        return np.eye(data.n_classes)[data.y]
    return rankdata(data.y)[:, None] / len(data.y)
