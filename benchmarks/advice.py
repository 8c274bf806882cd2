"""Acting on the advice: a study gets a few rows, and its models meet rows that it never saw."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import heading, row
from benchmarks.trials import fresh_score, number_named, studied, tables_named
from pipeline import load_model
from pipeline.runs.folder import StudyRun

STUDY_ROWS = 300
FRESH_ROWS = 3000


def advice(arguments: list[str]) -> None:
    heading(
        f"ROC AUC or R² on {FRESH_ROWS:,} fresh rows, lost against the best single model of a "
        f"study of {STUDY_ROWS}. All but the saved model are fitted on the first split.",
        *("Table", "Draws", "Advised model", "Saved model", "Blend", "Best CV score", "Covered"),
    )
    draws = number_named(arguments, "draws", 3)
    everything = []
    for name, table, target in tables_named(arguments):
        trials = [_trial(table.sample(frac=1, random_state=draw), target) for draw in range(draws)]
        _print(name, trials)
        everything += trials
    _print("All", everything)


def _print(name: str, trials: list[dict[str, float]]) -> None:
    frame = pd.DataFrame(trials)
    losses = frame.drop(columns="is_covered").mean().map("{:.4f}".format)
    row(name, len(frame), *losses, int(frame.is_covered.sum()))


def _trial(shuffled: pd.DataFrame, target: str) -> dict[str, float]:
    fresh = shuffled[STUDY_ROWS:][:FRESH_ROWS]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        run, _ = studied(shuffled[:STUDY_ROWS], target, Path(folder))
        metric = "roc_auc" if run.classes else "r2"
        scores = {
            name: fresh_score(
                load_model(run.folder, name, run.main_protocol), fresh, target, metric
            )
            for name in run.info.models
        }
        saved = load_model(run.folder)
        singles = _single_models(run)
        best = max(scores[name] for name in singles)
        cv_means = run.select("summary", protocol=run.main_protocol).set_index("model").cv_mean
        headline = run.info.headline
        assert headline and headline.ci_low is not None and headline.ci_high is not None
        truth = fresh_score(saved, fresh, target, run.metric.name)
        return {
            "advised": best - scores[run.winner],
            "saved": best - fresh_score(saved, fresh, target, metric),
            "blend": best - scores.get("blend", np.nan),
            "by_cv": best - scores[cv_means[singles].idxmax()],
            "is_covered": headline.ci_low <= truth <= headline.ci_high,
        }


def _single_models(run: StudyRun) -> list[str]:
    models = run.info.models.items()
    return [name for name, model in models if not (model.is_blend or model.is_blind)]
