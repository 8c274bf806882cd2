"""How often a comparison's interval holds the true difference, which is 0 by symmetry."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from pipeline.comparing.stages import read_sheet
from pipeline.config.comparing import comparison_settings
from pipeline.data.table import RawTable
from pipeline.metrics import Metric

METRICS = ("roc_auc", "accuracy", "f1", "neg_log_loss")
# Each way's rows, the rows that share a model's luck, and its settings.
WAYS = {
    "Independent, 60 rows": (60, 1, []),
    "Independent, 1,000 rows": (1000, 1, []),
    "30 groups of 10": (300, 10, ["data.group=part"]),
    "Drifting in time, 600 rows": (600, 20, ["data.time=day"]),
    "Five folds, 300 rows": (300, 1, ["compare.fold=fold"]),
}


def _table(rows: int, together: int, rng: np.random.Generator) -> pd.DataFrame:
    parts = np.arange(rows) // together
    risk = 2 * rng.normal(size=rows) - 1
    frame = pd.DataFrame({"part": parts, "day": range(rows), "fold": np.arange(rows) % 5})
    frame["y"] = (rng.random(rows) < expit(risk)).astype(int)
    for model in ("a", "b"):
        noise = np.exp(rng.normal(size=rows) / 2)[parts]
        frame[model] = expit(risk + noise * rng.normal(size=rows))
    return frame


def coverage(tables: int) -> Iterator[list[str]]:
    """For each way, its name and each metric's coverage in percent."""
    for name, (rows, together, overrides) in WAYS.items():
        settings = comparison_settings(["data.target=y", "models=[a,b]", *overrides])
        is_covered = []
        for seed in range(tables):
            table = _table(rows, together, np.random.default_rng(seed))
            sheet = read_sheet(RawTable.of_frame(table, "the table"), settings)
            sheets = (replace(sheet, metric=Metric(metric)) for metric in METRICS)
            is_covered.append(
                [each.evidence(seed).difference(0, 1).p_value > 0.05 for each in sheets]
            )
        yield [name, *(f"{100 * share:.0f}" for share in np.mean(is_covered, axis=0))]
