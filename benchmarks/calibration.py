"""Do the intervals cover, and is the best model kept? Simulated with our splits and statistics.

The truth is what the fitted models score on fresh rows, on average over the splits.
"""

import csv
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from loky import cpu_count
from scipy.special import expit

from benchmarks import given
from benchmarks.measure import heading, row
from benchmarks.simulated import SETTINGS, SIMPLICITY, Setting
from pipeline.analysis.advice import Choice, luck_of_the_pick, score_to_expect
from pipeline.analysis.best import standing
from pipeline.analysis.comparisons import practical_margin
from pipeline.analysis.estimates import LEVEL, holm, over_splits
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.spread import Spread, spread_of
from pipeline.config.settings import SplitSettings
from pipeline.data.columns import Column
from pipeline.data.dataset import Dataset
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions
from pipeline.protocols import Split, find_protocols, make_splits
from pipeline.search.grid import flattery_of
from pipeline.work.processes import local_workers

TABLES = 150  # for each setting
FRESH_SETS = 40  # of the test set's size, for each split
FEWEST_IN_A_CLASS = 6  # groups; a study refuses fewer

PUBLISHED = Path(__file__).parents[1] / "docs" / "tables" / "calibration.csv"
COLUMNS = (
    "Table",
    "Metric",
    "Repeats",
    "Tables",
    "Pairs cover",
    "Worst pair",
    "Scores cover",
    "Headline covers",
    "Headline bias",
    "Best ruled out",
    "Width",
    "Ruled out",
    "Ruled out by the corrected t",
)


@dataclass
class Scored:
    """One split under one metric. Each model is at its best grid point."""

    fair_cv: np.ndarray  # less its flattery
    test: np.ndarray
    fresh: np.ndarray
    spread: Spread


def as_predictions(values: np.ndarray, n_classes: int) -> Predictions:
    if not n_classes:
        return Predictions(values)
    decisions = np.stack([-values, values], axis=-1)
    return Predictions((values > 0).astype(int), expit(decisions), decisions)


def draw_data(setting: Setting, rng: np.random.Generator) -> Dataset:
    while True:
        X, y, groups = setting.table(setting.rows, rng)
        fewest = min(len(set(groups[y == label]) - set(groups[y != label])) for label in (0, 1))
        if not setting.n_classes or fewest >= FEWEST_IN_A_CLASS:
            break
    features = pd.DataFrame(X).add_prefix("x")
    columns = [Column(name, "number") for name in features]
    classes = ["no", "yes"] if setting.n_classes else None
    rows = np.arange(len(y))
    known_groups = groups if setting.protocol == "grouped" else rows
    is_test = rows >= 0.8 * len(y) if setting.protocol == "fixed" else None
    parts = features, columns, "y", y, classes, rows, known_groups
    return Dataset("simulated", *parts, times=rows.astype(float), is_test=is_test)


def score_split(
    setting: Setting, data: Dataset, split: Split, rng: np.random.Generator
) -> dict[str, Scored]:
    X = data.features.to_numpy()
    y = data.y
    n_classes = setting.n_classes
    fresh_X, fresh_y, _ = setting.table(FRESH_SETS * len(split.test), rng)

    def predict(train: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
        return [model(X[train], y[train], rows) for model in setting.models]

    def score(metric: Metric, truth: np.ndarray, said: np.ndarray) -> np.ndarray:
        return metric.score(truth, as_predictions(said, n_classes), n_classes)

    folds = [(y[held], np.vstack(predict(fit, X[held]))) for fit, held in split.folds]
    grids = predict(split.train, np.vstack([X[split.test], fresh_X]))
    on_test, on_fresh = np.hsplit(np.vstack(grids), [len(split.test)])
    points = np.split(np.arange(len(on_test)), np.cumsum([len(grid) for grid in grids])[:-1])
    truth = y[split.test]
    families = split.units[split.test]
    scored = {}
    for metric in map(Metric, setting.metrics):
        fold_scores = np.column_stack([score(metric, *fold) for fold in folds])
        cv = np.nanmean(fold_scores, axis=1)
        best = [own[cv[own].argmax()] for own in points]
        flatteries = [flattery_of(fold_scores[own]) for own in points]

        # An extreme grows with the number of rows.
        pieces = FRESH_SETS if metric.hinges_on_one_row else 1
        fresh = zip(np.split(fresh_y, pieces), np.hsplit(on_fresh[best], pieces), strict=True)
        tested = as_predictions(on_test[best], n_classes)
        scored[metric] = Scored(
            cv[best] - flatteries,
            score(metric, truth, on_test[best]),
            np.nanmean([score(metric, *piece) for piece in fresh], axis=0),
            spread_of(metric, truth, tested, families, n_classes, split.repeat + 1, rng),
        )
    return scored


def advice(setting: Setting, evidence: Evidence, splits: list[Scored]) -> tuple[int, float]:
    """The model that a study would advise, and the luck in its score."""
    simplicity = np.array([SIMPLICITY.get(model, 0) for model in setting.models])
    margin = practical_margin(pd.Series(evidence.scores.ravel()), evidence.metric.has_unit)
    choice = Choice(simplicity, np.ones(evidence.n_models, bool), margin)
    if len(splits) == 1:
        return int(choice.pick(splits[0].fair_cv)), 0.0

    advised = int(choice.pick(np.nanmean(evidence.scores, axis=0)))
    return advised, luck_of_the_pick(evidence, choice, advised, seed=0)


def judged(setting: Setting, evidence: Evidence, splits: list[Scored]) -> dict:
    """What the statistics say of one table, against its truth."""
    fresh = np.array([split.fresh for split in splits])
    models = range(evidence.n_models)
    truth = fresh.mean(axis=0)
    pairs = list(combinations(models, 2))
    advised, luck = advice(setting, evidence, splits)
    expected, lowest, highest = score_to_expect(evidence, advised, luck)

    def covers(interval: tuple[float, float], value: float) -> float:
        low, high = interval
        return np.nan if np.isnan(low) else float(low - 1e-12 <= value <= high + 1e-12)

    ours = [evidence.difference(*pair) for pair in pairs]
    corrected = [
        over_splits(evidence.scores[:, a] - evidence.scores[:, b], evidence.overlap)
        for a, b in pairs
    ]
    is_kept = np.array([standing(evidence, model, seed=0).could_be_best for model in models])
    # The rule that the corrected t allows: Holm over all pairs, and then losing to the winner.
    clear = holm([each.p_value for each in corrected]) < 1 - LEVEL
    return {
        "pairs": np.array(
            [covers(e.interval, truth[a] - truth[b]) for e, (a, b) in zip(ours, pairs, strict=True)]
        ),
        "own": np.array([covers(evidence.interval_of(model), truth[model]) for model in models]),
        "headline": covers((lowest, highest), truth[advised]),
        "flattery": expected - truth[advised],
        "error": evidence.of(advised).error,
        "best_lost": float(not is_kept[truth.argmax()]),
        "width": np.array([each.reach() for each in ours]),
        "t_width": np.array([each.reach() for each in corrected]),
        "ruled_out": float((~is_kept).sum()),
        "t_ruled_out": float(
            sum(is_clear and advised in pair for is_clear, pair in zip(clear, pairs, strict=True))
        ),
    }


def simulate(setting: Setting, seed: int, share_folds: bool = False) -> dict[tuple[str, int], dict]:
    """One table, judged under each metric and number of repeats."""
    rng = np.random.default_rng([seed, setting.rows, zlib.crc32(setting.name.encode())])
    options = SplitSettings(
        seed=seed,
        repeats=max(setting.repeats),
        folds=4 if share_folds else 5,
        share_folds=share_folds,
        test_size=0.2,
        protocols=[setting.protocol],
    )
    (protocol,) = find_protocols(draw_data(setting, rng), options)
    splits = make_splits(protocol)
    by_split = [score_split(setting, protocol.data, split, rng) for split in splits]
    results = {}
    for metric in map(Metric, setting.metrics):
        for repeats in setting.repeats:  # more repeats leave the earlier splits alone
            scored = [each[metric] for each in by_split[:repeats]]
            evidence = Evidence(
                metric,
                np.array([each.test for each in scored]),
                [each.spread for each in scored],
                [split.test for split in splits[:repeats]],
                protocol.overlap(splits[:repeats]),
                protocol.rotates,
            )
            results[metric, repeats] = judged(setting, evidence, scored)
    return results


def calibration(overrides: list[str]) -> None:
    """`tables=N` sets how many are simulated for each setting, and `protocol=` picks settings.

    Only a full run, with neither, rewrites the table in the docs.
    """
    options = dict(item.split("=") for item in overrides)
    share_folds = options.get("share_folds") == "true"
    tables = int(options.get("tables", TABLES))
    chosen = [each for each in SETTINGS if each.protocol in options.get("protocol", each.protocol)]
    if "given" in options.get("protocol", "given"):
        heading("Coverage of predictions made elsewhere, in percent.", "Rows", *given.METRICS)
        for cells in given.coverage(2 * tables):
            row(*cells)
    heading("Coverage is in percent, bias in standard errors.", *COLUMNS)

    lines = []
    with local_workers(cpu_count()) as workers, warnings.catch_warnings(action="ignore"):
        for setting in chosen:
            calls = (partial(simulate, setting, seed, share_folds) for seed in range(tables))
            results = [result for _, result in workers.run(calls)]
            for metric in map(Metric, setting.metrics):
                for cells in _lines(setting, metric, results):
                    row(*cells)
                    lines.append(cells)

    if not overrides:
        with PUBLISHED.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([COLUMNS, *lines])


def _lines(setting: Setting, metric: Metric, results: list[dict]) -> Iterator[list[str]]:
    """A line for each number of repeats. The usual number is also held against the corrected t."""
    usual = max(repeats for repeats in setting.repeats if repeats <= 10)

    for repeats in setting.repeats:
        tables = [result[metric, repeats] for result in results]
        mean = {key: np.mean([table[key] for table in tables], axis=0) for key in tables[0]}
        shares = [
            mean["pairs"].mean(),
            mean["pairs"].min(),
            mean["own"].mean(),
            mean["headline"],
        ]

        against_t = [np.nan] * 3
        if repeats == usual:
            width = np.median(mean["width"] / mean["t_width"])
            against_t = [width, mean["ruled_out"], mean["t_ruled_out"]]

        yield [
            f"{setting.name}, {setting.rows:,} rows",
            metric.label,
            str(repeats),
            str(len(tables)),
            *(_cell(100 * share, decimals=0) for share in shares),
            _cell(mean["flattery"] / mean["error"], decimals=2),
            _cell(100 * mean["best_lost"], decimals=0),
            *(_cell(value, decimals=2) for value in against_t),
        ]


def _cell(value: float, decimals: int) -> str:
    return "" if np.isnan(value) else f"{value:z.{decimals}f}"
