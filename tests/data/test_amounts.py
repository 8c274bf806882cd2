"""Counts are numbers, and codes are classes."""

import numpy as np
import pandas as pd
import pytest

from pipeline.config.types import Task
from pipeline.data.amounts import infer_task


def table(kind, rng, rows=500):
    x = rng.normal(size=rows)
    codes = rng.choice(20, rows, p=np.arange(1, 21) / 210)
    return {
        "few counts": (rng.poisson(np.exp(0.4 * x + 0.3)), x),
        "many counts": (rng.poisson(np.exp(0.3 * x + 2.5)), x),
        "grades": (np.digitize(x, [-1, 0, 1]), x),
        "uneven codes": (codes, rng.normal(size=20)[codes] + 0.3 * x),
    }[kind]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["few counts", "many counts", "grades", "uneven codes"])
def test_only_counts_are_amounts(kind, seed):
    target, feature = table(kind, np.random.default_rng(seed))

    task = infer_task(pd.Series(target, dtype=float), pd.DataFrame({"x": feature}))

    assert task == (Task.REGRESSION if "counts" in kind else Task.CLASSIFICATION)
