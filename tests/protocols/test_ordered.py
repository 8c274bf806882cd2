"""What blocked, time and fixed promise, on tables of many shapes."""

from itertools import pairwise

import numpy as np
import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pipeline.config.settings import SplitSettings
from pipeline.data.columns import Column
from pipeline.data.dataset import Dataset
from pipeline.protocols import find_protocols, make_splits

SEEDS = st.integers(0, 10**6)
CLASSES = st.sampled_from([0, 2, 3])  # 0 for a number
FOLDS = st.integers(2, 5)
FEW = settings(max_examples=25)


def table(rng, n_classes):
    rows = np.arange(rng.integers(200, 400))
    y = rng.integers(n_classes, size=len(rows)) if n_classes else rng.normal(size=len(rows))
    features = pd.DataFrame({"x": rng.normal(size=len(rows))})
    classes = list("abc"[:n_classes]) or None
    return Dataset("d", features, [Column("x", "number")], "y", y, classes, rows, rows.copy())


def splits_of(data, protocol, seed, folds, repeats=None):
    options = SplitSettings(
        seed=seed, repeats=repeats, folds=folds, test_size=0.2, protocols=[protocol]
    )
    return make_splits(*find_protocols(data, options))


def sides(split):
    return [(split.train, split.test), *split.folds]


def assert_each_once(parts, rows):
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), np.sort(rows))


@FEW
@given(SEEDS, CLASSES, FOLDS)
def test_blocked_keeps_stretches_whole_and_varies_its_test_rows(seed, n_classes, folds):
    data = table(np.random.default_rng(seed), n_classes)
    splits = splits_of(data, "blocked", seed, folds, repeats=5)

    assert len({tuple(split.test) for split in splits}) >= 4
    for split in splits:
        parts = [split.test, *(held_out for _, held_out in split.folds)]
        assert_each_once(parts, data.rows)
        # Fifteen stretches have fourteen cuts; rows drawn at random would have over a hundred.
        cuts = sum(np.count_nonzero(np.diff(np.sort(part)) > 1) + 1 for part in parts) - 1
        assert cuts <= 14


@FEW
@given(SEEDS, st.integers(2, 3), FOLDS)
def test_blocked_has_every_class_in_every_part_of_a_file_sorted_by_class(seed, n_classes, folds):
    data = table(np.random.default_rng(seed), n_classes)
    data.y.sort()
    data.features.loc[data.rows[-5:], "x"] = data.features.x[:5].to_numpy()  # far-off twins

    for split in splits_of(data, "blocked", seed, folds, repeats=2):
        for fit, held_out in sides(split):
            assert len(set(data.y[held_out])) == n_classes
            assert not set(data.features.x[fit]) & set(data.features.x[held_out])


@FEW
@example(seed=999_999, n_classes=0, folds=2, repeats=5, days=10**6)  # an edge falls on half a row
@given(SEEDS, CLASSES, FOLDS, st.integers(1, 6), st.sampled_from([60, 10**6]))
def test_time_trains_on_all_of_the_past_and_on_nothing_else(seed, n_classes, folds, repeats, days):
    rng = np.random.default_rng(seed)
    data = table(rng, n_classes)
    times = rng.integers(days, size=len(data.y)).astype(float)  # unsorted, and maybe with ties
    times[:7] = np.nan
    data.times = times
    splits = splits_of(data, "time", seed, folds, repeats)

    assert len(splits) == repeats
    assert times[splits[0].test].max() == np.nanmax(times)
    for split in splits:
        for fit, held_out in sides(split):
            start = times[held_out].min()
            end = times[held_out].max()
            assert_each_once([fit], data.rows[times < start])
            assert_each_once([held_out], data.rows[(start <= times) & (times <= end)])
    for later, earlier in pairwise(splits):
        assert_each_once([earlier.train, earlier.test], later.train)


@FEW
@given(SEEDS, CLASSES, FOLDS)
def test_time_never_trains_on_a_group_that_it_scores(seed, n_classes, folds):
    data = table(np.random.default_rng(seed), n_classes)
    data.times = data.rows.astype(float)
    data.groups = data.rows // 7

    for split in splits_of(data, "time", seed, folds):
        for fit, held_out in sides(split):
            assert data.groups[fit].max() < data.groups[held_out].min()


@FEW
@given(SEEDS, CLASSES, FOLDS, st.integers(1, 4))
def test_fixed_tests_the_given_rows_once_and_folds_the_others(seed, n_classes, folds, linked):
    rng = np.random.default_rng(seed)
    data = table(rng, n_classes)
    data.groups = data.rows // linked
    data.is_test = rng.random(len(data.y)) < 0.3
    (split,) = splits_of(data, "fixed", seed, folds, repeats=3)

    assert_each_once([split.test], data.rows[data.is_test])
    assert_each_once([split.train], data.rows[~data.is_test])
    assert len(split.folds) == folds
    assert_each_once([held_out for _, held_out in split.folds], split.train)
    for fit, held_out in split.folds:
        assert_each_once([fit, held_out], split.train)
        assert not set(data.groups[fit]) & set(data.groups[held_out])
        assert abs(len(held_out) / len(split.train) - 1 / folds) < 0.1


@FEW
@given(SEEDS, CLASSES, FOLDS)
def test_fixed_with_a_time_has_folds_that_train_on_the_past(seed, n_classes, folds):
    rng = np.random.default_rng(seed)
    data = table(rng, n_classes)
    data.times = rng.permutation(len(data.y)).astype(float)
    data.is_test = rng.random(len(data.y)) < 0.3
    (split,) = splits_of(data, "fixed", seed, folds)

    assert_each_once([split.test], data.rows[data.is_test])
    for fit, held_out in split.folds:
        is_past = data.times < data.times[held_out].min()
        assert_each_once([fit], data.rows[is_past & ~data.is_test])
