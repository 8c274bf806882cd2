import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pipeline import load_run
from pipeline.config.settings import SplitSettings
from pipeline.data.dataset import Dataset
from pipeline.protocols import find_protocols, make_splits, splits_table
from support import ROOT


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 6), st.booleans())
def test_splits_are_stratified_and_keep_linked_rows_together(seed, n_classes, folds, grouped):
    rng = np.random.default_rng(seed)
    values, y = rng.integers(900, size=400).astype(float), rng.integers(n_classes, size=400)
    groups = rng.integers(380, size=400) if grouped else np.arange(400)
    data = Dataset(
        "d",
        pd.DataFrame({"x": values}),
        [],
        "y",
        y,
        list("abcd"[:n_classes]),
        np.arange(400),
        groups,
    )
    assume(np.bincount(data.families).max() < 20)
    settings = SplitSettings(
        seed=seed, repeats=2, folds=folds, test_size=0.2, protocols=["random", "grouped"]
    )
    splits = [
        split for protocol in find_protocols(data, settings) for split in make_splits(protocol)
    ]
    assert not np.array_equal(splits[0].test, splits[1].test)
    for split in splits:
        fold = splits_table(data, [split]).fold
        assert set(fold) == {"test", *map(str, range(folds))}
        assert (fold.groupby(groups).nunique() == 1).all()
        assert (fold.groupby(values).nunique() == 1).all() == (split.protocol == "grouped")
        exact = split.protocol == "random" and not grouped
        assert np.abs((fold == "test").groupby(y).mean() - 0.2).max() < (0.01 if exact else 0.15)


def splits_of(y, groups, **options):
    features = pd.DataFrame({"x": np.arange(len(y)) + 0.5})
    data = Dataset(
        "d", features, [], "y", y, list("abcd"[: y.max() + 1]), np.arange(len(y)), groups
    )
    defaults = {"seed": 0, "repeats": 10, "folds": 5, "test_size": 0.2, "protocols": ["grouped"]}
    return make_splits(*find_protocols(data, SplitSettings(**defaults | options)))


@given(
    st.integers(0, 10**6), st.sampled_from([0.1, 0.15, 0.2, 0.25, 0.3, 0.5, 0.7]), st.integers(1, 3)
)
def test_a_round_tests_every_row_and_more_repeats_change_nothing(seed, test_size, linked):
    rng, per_round = np.random.default_rng(seed), math.ceil(1 / test_size)
    groups = np.arange(rng.integers(300, 400)) // linked
    y = rng.integers(2, size=400)[groups]
    options = {"seed": seed, "test_size": test_size}
    splits = splits_of(y, groups, repeats=2 * per_round, **options)
    for one_round in (splits[:per_round], splits[per_round:]):
        times = np.bincount(np.concatenate([split.test for split in one_round]), minlength=len(y))
        assert times.min() == 1
        assert times.max() == (1 if per_round * test_size == 1 else 2)
    assert all(abs(len(split.test) / len(y) - test_size) < 0.03 for split in splits)
    assert not np.array_equal(splits[0].test, splits[per_round].test)
    np.testing.assert_array_equal(
        splits_of(y, groups, repeats=2, **options)[1].test, splits[1].test
    )


@pytest.mark.parametrize(("row_count", "group_size"), [(200, 1), (2400, 1), (2400, 300)])
@pytest.mark.parametrize("test_size", [0.03, 0.1, 0.15, 0.3])
def test_the_default_repeats_test_every_row(row_count, group_size, test_size):
    groups = np.arange(row_count) // group_size
    splits = splits_of(groups % 2, groups, repeats=None, folds=2, test_size=test_size)
    assert len(np.unique(np.concatenate([split.test for split in splits]))) == row_count


@pytest.mark.parametrize(("rare", "folds"), [(6, 5), (7, 5), (3, 2)])
def test_every_part_of_every_split_has_the_rarest_class(rare, folds):
    y = (np.arange(90) < rare).astype(int)
    for split in splits_of(y, np.arange(90), folds=folds):
        assert all(y[rows].any() for rows in (split.test, *(held for _, held in split.folds)))


def test_a_group_too_large_for_a_test_set_stays_in_training():
    y, groups = np.arange(400) % 2, np.maximum(np.arange(400), 199) - 199
    assert all(len(split.test) < 100 for split in splits_of(y, groups))


def test_the_first_split_is_the_one_that_format_1_made(study):
    stored = ROOT / "tests" / "stored"
    options = ["split.repeats=2", "split.folds=2"]
    now = study(*options, frame=pd.read_csv(stored / "table.csv"), models=["majority"])
    before = load_run(stored / "format_1")
    pd.testing.assert_frame_equal(now.select("splits", repeat=0), before.select("splits", repeat=0))
