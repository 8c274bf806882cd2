"""Rows are removed as synthetic only on proof, and never from a given test set."""

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from support import plan_frame


def make_oversampled_table(seed=0):
    """Return 360 real rows of noise, followed by 240 SMOTE samples of the rarer class."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(360, 5))
    rare = X[:60]
    neighbors = NearestNeighbors(n_neighbors=6).fit(rare).kneighbors(rare)[1]
    starts = rng.integers(60, size=240)
    ends = neighbors[starts, rng.integers(1, 6, 240)]
    synthetic = rare[starts] + rng.random((240, 1)) * (rare[ends] - rare[starts])
    labels = np.repeat(["yes", "no", "yes"], [60, 300, 240])
    return pd.DataFrame(np.vstack([X, synthetic]).round(4)).add_prefix("x").assign(label=labels)


def test_synthetic_rows_are_removed_and_the_originals_stay():
    table = make_oversampled_table().sample(frac=1, random_state=0)
    data = plan_frame(table).data
    kept = table.index[data.rows]
    assert [finding.kind for finding in data.findings] == ["made_rows"]
    assert (kept < 360).sum() >= 355
    assert (kept >= 360).sum() <= 2


def test_real_rows_with_proportional_columns_stay():
    rng = np.random.default_rng(0)
    net = rng.lognormal(4, 0.6, 800)
    is_plain = np.arange(800) < 200  # no shipping and no discount, and all of one class
    extras = rng.uniform(1, 15, (800, 2)) * ~is_plain[:, None]
    columns = [net, 0.2 * net, *extras.T, 1.2 * net + extras[:, 0] - extras[:, 1]]
    table = pd.DataFrame(np.transpose(columns).round(2)).add_prefix("x")
    table["label"] = np.arange(800) >= 380
    assert len(plan_frame(table.sample(frac=1, random_state=0)).data.y) == 800


def test_given_test_set_is_never_shortened(here):
    make_oversampled_table(seed=1).to_csv("test.csv", index=False)
    data = plan_frame(make_oversampled_table(), "data.test_path=test.csv").data
    assert data.is_test.sum() == 600
    assert (~data.is_test).sum() < 370
