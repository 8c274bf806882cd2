"""Seeded, stratified splits into test rows and folds, in which linked rows stay together.

The test set rotates: a round of repeats tests every row, and the next round reshuffles.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from pipeline.config.settings import SplitSettings
from pipeline.data.dataset import Dataset
from pipeline.data.sizes import fewest_bundles, shortage, small_classes
from pipeline.errors import StudyError
from pipeline.protocols import Partition, repeats_per_round

TEST = -1
MOST_QUANTILES = 10
BUNDLES_PER_CELL = 10  # of one quantile in one fold
MAX_BUNDLE_SHARE = 0.2  # of the rows; a larger bundle is tested only if it fits into test_size
DRAWS = 50  # tries at a split in which every part has every class


def stratified_split(
    data: Dataset, bundles: np.ndarray, settings: SplitSettings, repeat: int
) -> Partition:
    """`bundles` has a number from 0 up for each row, and rows with one number stay together."""
    # A class that is too small to be in every part is spread as far as it goes.
    spared = small_classes(data, settings.folds) if data.classes else np.zeros(1, bool)
    spared &= not spared.all()
    _check_sizes(data, bundles, settings.folds, spared)

    turns = repeats_per_round(settings.test_size)
    turn = repeat % turns
    drawn = turns if settings.folds_are_test_sets else turn + 1
    by_turn = list(islice(_round(data, bundles, spared, settings, repeat - turn), drawn))
    fold = by_turn[turn]
    is_tested = np.equal(by_turn, TEST)
    if settings.folds_are_test_sets and (is_tested.sum(axis=0) == 1).all():
        others = np.delete(is_tested, turn, axis=0)
        fold = np.where(fold == TEST, TEST, others.argmax(axis=0))

    is_train = fold != TEST
    folds = [
        (np.flatnonzero(is_train & (fold != k)), np.flatnonzero(fold == k))
        for k in range(settings.folds)
    ]
    return np.flatnonzero(is_train), np.flatnonzero(~is_train), folds


def _round(
    data: Dataset, bundles: np.ndarray, spared: np.ndarray, settings: SplitSettings, first: int
) -> Iterator[np.ndarray]:
    """For each repeat from a round's `first`: each row's fold, or TEST."""
    strata = _strata(data, bundles, settings.folds)
    sizes = np.bincount(bundles)
    is_due = np.ones(len(sizes), bool)  # for each bundle, whether this round has yet to test it
    for turn in range(repeats_per_round(settings.test_size)):
        rng = np.random.default_rng([settings.seed, first + turn])
        # Above 1 in a last turn that has too few rows left, and so tests some a second time.
        share = settings.test_size / (1 - turn * settings.test_size)
        fold = _draw(data, bundles, strata, is_due, share, spared, settings, rng)
        is_due[bundles[fold == TEST]] = False
        is_due &= sizes <= max(settings.test_size, MAX_BUNDLE_SHARE) * len(bundles)
        yield fold


def _check_sizes(data: Dataset, bundles: np.ndarray, folds: int, spared: np.ndarray) -> None:
    short = shortage(data, bundles, folds, spared)
    if not short:
        return

    label, count = short
    rows = int((data.y == label).sum()) if data.classes else len(bundles)
    subject = f"class {data.classes[label]!r}" if data.classes else data.name
    size = f"{rows} rows"
    if count < rows:
        size += f" in {count} groups of linked or equal rows"

    ways = []
    if data.classes and count > 2:
        ways += [f"split.folds={count - 1}"]
    if data.classes and len(data.classes) > 2:
        ways += [f"data.min_class_rows={max(rows + 1, fewest_bundles(folds))} to drop such classes"]
        ways += ["data.threshold to merge numeric classes"]
    advice = "set " + ", or ".join(ways) if ways else "it needs more rows"
    raise StudyError(f"{subject} has {size}, too few for a test set and {folds} folds; {advice}")


def _strata(data: Dataset, bundles: np.ndarray, folds: int) -> np.ndarray:
    """Each bundle's stratum: the class that it has the largest share of, or a target quantile."""
    sizes = np.bincount(bundles)
    if data.classes is None:
        mean_targets = pd.Series(np.bincount(bundles, data.y) / sizes)
        ranks = mean_targets.rank(method="min").to_numpy() - 1
        quantiles = np.clip(len(sizes) // (BUNDLES_PER_CELL * folds), 1, MOST_QUANTILES)
        return (ranks * quantiles // len(sizes)).astype(int)

    counts = np.zeros((len(sizes), len(data.classes)))
    np.add.at(counts, (bundles, data.y), 1)
    return (counts / counts.sum(axis=0)).argmax(axis=1)


def _draw(
    data: Dataset,
    bundles: np.ndarray,
    strata: np.ndarray,
    is_due: np.ndarray,
    share: float,
    spared: np.ndarray,
    settings: SplitSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each row's fold, or TEST for `share` of the rows that are due."""
    sizes = np.bincount(bundles)
    parts = settings.folds + 1
    labels = data.y if data.classes else np.zeros(len(bundles), int)
    for attempt in range(2 * DRAWS):
        if attempt == DRAWS:  # the rows that are left lack a class, so any row may be tested
            is_due = np.ones(len(sizes), bool)
            share = settings.test_size

        part_of_bundle = np.empty(len(sizes), int)
        for stratum in np.unique(strata):
            members = rng.permutation(np.flatnonzero(strata == stratum))
            members = members[np.argsort(~is_due[members], kind="stable")]
            due = sizes[members][is_due[members]].sum() / sizes[members].sum()
            # Folds are renamed at random, or the same ones would always get the odd rows.
            names = np.r_[TEST, rng.permutation(settings.folds)]
            test_share = max(due, settings.test_size) if share > 1 + 1e-9 else min(share, 1) * due
            part_of_bundle[members] = names[_cut(sizes[members], test_share, parts)]

        fold = part_of_bundle[bundles]
        cells = (fold - TEST) + parts * labels
        if len(np.unique(cells[~spared[labels]])) == parts * (~spared).sum():
            return fold
    raise StudyError(
        f"the groups of linked or equal rows in {data.name} are too few or too large to give every "
        "fold every class; lower split.folds"
    )


def _cut(sizes: np.ndarray, test_size: float, parts: int) -> np.ndarray:
    """Cut a sequence of bundles into the test part (0) and equal folds, none empty if possible."""
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    starts = np.searchsorted(middles, np.linspace(test_size, 1, parts)[:-1])
    if len(sizes) >= parts:
        before = np.arange(1, parts)
        starts = np.maximum.accumulate(np.clip(starts - before, 0, len(sizes) - parts)) + before
    return np.searchsorted(starts, np.arange(len(sizes)), side="right")
