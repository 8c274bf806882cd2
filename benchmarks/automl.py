"""The saved model beside untuned CatBoost, and beside FLAML with the study's CPU time.

Both peers are optional: pip install catboost "flaml[automl]"
"""

import tempfile
import time
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.measure import heading, row
from benchmarks.trials import number_named, studied, tables_named
from pipeline import load_model

FRESH_ROWS = 3000
MARGIN = 0.01


def automl(arguments: list[str]) -> None:
    most = number_named(arguments, "rows", 1000)
    heading(
        f"ROC AUC or R² on up to {FRESH_ROWS:,} rows that none of them saw, on one core.",
        *("Table", "Rows", "Fresh rows", "Advised", "CPU (s)", "Ours", "CatBoost", "FLAML"),
    )
    leads = []
    for name, table, target in tables_named(arguments):
        shuffled = table.sample(frac=1, random_state=0)
        size = min(most, 2 * len(table) // 3)
        train = shuffled[:size]
        fresh = shuffled[size:][:FRESH_ROWS]
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            winner, seconds, scores = _trial(train, fresh, target)
        row(name, size, len(fresh), winner, f"{seconds:.0f}", *(f"{each:.4f}" for each in scores))
        leads.append(scores[0] - np.array(scores[1:]))

    for peer, lead in zip(("CatBoost", "FLAML"), np.transpose(leads), strict=True):
        print(
            f"\nAhead of {peer} on {(lead > 0).sum()} of {len(lead)}, by {lead.mean():.4f} on "
            f"average, and behind by more than {MARGIN} on {(lead < -MARGIN).sum()}."
        )


def _trial(train: pd.DataFrame, fresh: pd.DataFrame, target: str) -> tuple[str, float, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        run, seconds = studied(train, target, Path(folder))
        ours = load_model(run.folder)

    # The peers get the columns that the study kept, so that no id or leak decides.
    kept = [name for name, _ in run.info.data.columns]
    words = [name for name in kept if not pd.api.types.is_numeric_dtype(train[name])]
    both = pd.concat([train, fresh])[kept].fillna(dict.fromkeys(words, ""))
    both = both.astype(dict.fromkeys(words, "category"))
    X = both[: len(train)]
    later = both[len(train) :]
    is_regression = not run.classes
    peers = [
        _catboost(X, train[target], words, is_regression),
        _flaml(X, train[target], seconds, is_regression),
    ]
    scores = [_score(peer, later, fresh[target], is_regression) for peer in peers]
    return run.winner, seconds, [_score(ours, fresh, fresh[target], is_regression), *scores]


def _catboost(X: pd.DataFrame, y: pd.Series, words: list[str], is_regression: bool) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if is_regression else CatBoostClassifier
    return kind(thread_count=1, verbose=0, allow_writing_files=False).fit(X, y, cat_features=words)


def _flaml(X: pd.DataFrame, y: pd.Series, seconds: float, is_regression: bool) -> Any:
    from flaml import AutoML

    task = "regression" if is_regression else "classification"
    area = "roc_auc" if y.nunique() == 2 else "roc_auc_ovr"
    metric = "r2" if is_regression else area
    model = AutoML(task=task, metric=metric, time_budget=seconds, n_jobs=1, seed=0, verbose=0)
    with mock.patch("time.time", time.process_time):  # its budget is else of the wall's clock
        model.fit(X, y)
    return model


def _score(model: Any, X: pd.DataFrame, truth: pd.Series, is_regression: bool) -> float:
    if is_regression:
        return float(r2_score(truth, model.predict(X)))
    chances = model.predict_proba(X)
    return float(
        roc_auc_score(truth, chances[:, 1] if chances.shape[1] == 2 else chances, multi_class="ovr")
    )
