"""The leakage checks: their false alarms, their results on real tables, and their harm."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.measure import heading, row
from benchmarks.trials import number_named, studied, tables_named
from pipeline.api import settings_for
from pipeline.config.settings import FileFormat
from pipeline.data.leaks import LeakageResult
from pipeline.data.table import RawTable
from pipeline.facts.findings import Giveaway, GroupFound, MadeRows
from pipeline.runs.folder import StudyRun
from pipeline.study.choices import load_data
from pipeline.study.predicting import Request, predict_file

HELD_OUT_SHARE = 0.25
TABLES = 100
CHECKS = ("Left out", "Named", "Group", "Runs", "Time", "Synthetic rows")
ORDERS = {
    "Shuffled": [],
    "Sorted by the target": ["y"],
    "Sorted by a feature": ["x0"],
    "Sorted by a category and a count": ["kind", "count"],
    "Sorted by date of birth": ["born"],
}


def independent_rows(rng: np.random.Generator) -> pd.DataFrame:
    """60 to 2,000 rows with correlated numbers, a category, a count, a date and a date of birth."""
    rows = int(np.exp(rng.uniform(np.log(60), np.log(2000))))
    width = rng.integers(2, 20)
    X = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1)) * rng.uniform(0, 1.5)
    age = rng.uniform(20, 80, rows)
    day = pd.Timestamp("2024-01-01")
    frame = pd.DataFrame(X.round(3)).add_prefix("x")
    frame["kind"] = rng.choice(list("abcde"), rows)
    frame["count"] = rng.poisson(3, rows)
    frame["born"] = day - pd.to_timedelta((365 * age).round(), "D")
    frame["joined"] = day - pd.to_timedelta(rng.integers(900, size=rows), "D")
    signal = X[:, 0] + X[:, 1] / 2 + (age - 50) / 17 + rng.normal(size=rows)
    is_high = signal > np.quantile(signal, rng.uniform(0.5, 0.85))
    return frame.assign(y=signal if rng.random() < 0.3 else is_high)


def run_checks(frame: pd.DataFrame, target: str) -> LeakageResult:
    settings = settings_for(["data=file", "data.source=frame"])
    settings.data.target = target
    return load_data(settings, RawTable.of_frame(frame, "the table"))


def alarms_on(frame: pd.DataFrame) -> list[str]:
    result = run_checks(frame, "y")
    kinds = {type(finding) for finding in result.data.findings}
    fired = (
        Giveaway in kinds,
        result.suspects,
        GroupFound in kinds,
        result.is_serially_dependent,
        result.time_column,
        MadeRows in kinds,
    )
    return [check for check, has_fired in zip(CHECKS, fired, strict=True) if has_fired]


def describe_changes(result: LeakageResult, names: dict[str, str]) -> str:
    """List what the checks changed. `names` maps each column to the name to print."""
    changes = [f"group {names[result.group_column]}"] if result.group_column else []
    changes += [f"time {names[result.time_column]}"] if result.time_column else []
    changes += ["runs"] if result.is_serially_dependent else []
    changes += ["synthetic rows"] if len(result.data.y) < len(result.original.y) else []
    removed = set(result.data.left_out) - set(result.original.left_out) - {result.group_column}
    changes += sorted(f"without {names[name]}" for name in removed)
    return "; ".join(changes)


def _print_invariance(arguments: list[str]) -> None:
    columns = ("As it is", "Columns reversed", "Renamed", "Rows shuffled")
    heading("What the checks change.", "Table", *columns)
    for name, table, target in tables_named(arguments):
        same = dict(zip(table, table, strict=True))
        anonymous = {column: f"v{index}" for index, column in enumerate(table)}
        variants = [
            (table, same),
            (table.iloc[:, ::-1], same),
            (table, anonymous),
            (table.sample(frac=1, random_state=0), same),
        ]
        cells = []
        for frame, names in variants:
            result = run_checks(frame.rename(columns=names), names[target])
            cells.append(describe_changes(result, {new: old for old, new in names.items()}))
        row(name, *cells)


def _hold_out(table: pd.DataFrame, target: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Hold out the latest rows of a time series, and otherwise random ones. Keep the row order."""
    data = run_checks(table, target).data
    if data.times is None:
        training, held_out = train_test_split(data.rows, test_size=HELD_OUT_SHARE, random_state=0)
    else:
        is_late = data.times > np.nanquantile(data.times, 1 - HELD_OUT_SHARE)
        training = data.rows[~is_late]
        held_out = data.rows[is_late]
    return table.iloc[np.sort(training)], table.iloc[np.sort(held_out)]


def _score_saved_model(run: StudyRun, held_out: pd.DataFrame) -> float:
    path = run.folder.parent / "held_out.csv"
    held_out.to_csv(path, index=False)
    request = Request(new_values=list(held_out))  # later rows may have mostly new categories
    return predict_file(run.folder, path, FileFormat(), request).scored.scores[run.metric.name]


def _print_harm(arguments: list[str]) -> None:
    columns = ("Changes", "Metric", "With checks", "Without", "Loss in margins")
    heading("The saved model on held-out rows.", "Table", *columns)
    for name, table, target in tables_named(arguments):
        training, held_out = _hold_out(table, target)
        changes = describe_changes(run_checks(training, target), {c: c for c in table})
        if not changes:  # the two studies would be the same
            row(name, "none", "", "", "", "0")
            continue
        scores = []
        for checks in ("true", "false"):
            with tempfile.TemporaryDirectory() as directory:
                run, _ = studied(training, target, Path(directory), f"data.checks={checks}")
                scores.append(_score_saved_model(run, held_out))
        loss = (scores[1] - scores[0]) / run.info.margin
        shown = [f"{run.metric.shown(score):.4g}" for score in scores]
        row(name, changes, run.metric.label, *shown, f"{loss:.1f}")


def alarms(arguments: list[str]) -> None:
    if any(argument.startswith("table=") for argument in arguments):
        _print_invariance(arguments)
        _print_harm(arguments)
        return

    count = number_named(arguments, "tables", TABLES)
    heading(f"False alarms in {count} tables of independent rows.", "Order of the rows", *CHECKS)
    for name, keys in ORDERS.items():
        tables = (independent_rows(np.random.default_rng(seed)) for seed in range(count))
        fired = Counter(check for frame in tables for check in alarms_on(frame.sort_values(keys)))
        row(name, *(fired[check] for check in CHECKS))
