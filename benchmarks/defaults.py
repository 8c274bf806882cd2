"""The default study on a user's tables: its time, and its headline beside untuned models."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.measure import heading, row, whole_command
from pipeline.api import settings_for
from pipeline.data.dataset import Dataset
from pipeline.loading import load_study
from pipeline.report.content import number
from pipeline.runs.folder import StudyRun
from pipeline.study.choices import load_data

GENERATED = "100000x50"


def untuned(data: Dataset) -> dict[str, Any]:
    """What one would try first in scikit-learn, with its own preprocessing and defaults."""
    named = {
        kind: [c.name for c in data.columns if c.kind == kind] for kind in ("category", "text")
    }
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=100)
    columns = make_column_transformer(
        (one_hot, named["category"]),
        *((TfidfVectorizer(max_features=1000), name) for name in named["text"]),
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
        sparse_threshold=0,
    )
    kind = "Classifier" if data.classes else "Regressor"
    linear = linear_model.LogisticRegression() if data.classes else linear_model.LinearRegression()
    models = {
        "Boosting": getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=0),
        "Forest": getattr(ensemble, f"RandomForest{kind}")(random_state=0, n_jobs=-1),
        "Linear": linear,
    }
    return {name: make_pipeline(columns, model) for name, model in models.items()}


def on_the_same_splits(run: StudyRun, data: Dataset, model: Any) -> float:
    scores = []
    for _, rows in run.select("splits", protocol=run.main_protocol).groupby("repeat"):
        train, test = (
            pd.Index(data.rows).get_indexer(rows.row[side])
            for side in (rows.fold != "test", rows.fold == "test")
        )
        with warnings.catch_warnings(action="ignore"):
            model.fit(data.features.iloc[train], data.y[train])
            scores.append(
                get_scorer(run.metric.name)(model, data.features.iloc[test], data.y[test])
            )
    return float(np.nanmean(scores))


def defaults(overrides: list[str]) -> None:
    """For each `table=FILE:TARGET`; without any, for a generated table of 100,000 rows."""
    heading(
        "The default's headline, and untuned scikit-learn models on the same splits.",
        *("Table", "Rows", "Splits", "Metric", "Ours", "Boosting", "Forest", "Linear"),
        *("Within the margin", "Time (s)", "Memory (GB)"),
    )
    for table in [item.removeprefix("table=") for item in overrides] or [f"{GENERATED}:y"]:
        with tempfile.TemporaryDirectory() as folder:
            name, _, target = table.rpartition(":")
            path = _generated(Path(folder)) if name == GENERATED else Path(name).resolve()
            typed = [f"data.path={path}", f"data.target={target}"]
            seconds, memory = whole_command([*typed, f"output_dir={folder}/run"])
            run = load_study(f"{folder}/run")
            data = load_data(settings_for(typed)).data
        assert run.info.headline and run.info.headline.test_score is not None
        ours = run.info.headline.test_score
        metric = run.metric
        theirs = [on_the_same_splits(run, data, model) for model in untuned(data).values()]
        row(
            *(path.stem, f"{len(data.y):,}", f"{run.info.repeats} {run.main_protocol}"),
            metric.label,
            *(number(metric.shown(value)) for value in (ours, *theirs)),
            "yes" if ours >= max(theirs) - run.info.margin else "no",
            *(f"{seconds:.0f}", f"{memory:.1f}"),
        )


def _generated(folder: Path) -> Path:
    X, y = make_classification(100_000, 50, n_informative=15, flip_y=0.05, random_state=0)
    path = folder / f"{GENERATED}.csv"
    pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(path, index=False)
    return path
