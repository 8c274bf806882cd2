"""`compare` beside R's pROC, and beside a bootstrap as users write it with SciPy."""

import shutil
import subprocess
import tempfile
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import pipeline
from benchmarks.measure import heading, row, timed, whole_command
from benchmarks.trials import number_named

MODELS = 10
RESAMPLES = 9999  # SciPy's default
TIMED_RESAMPLES = 20
QUIET = ["tracking.enabled=false"]
PROC = """
table <- read.csv("scored.csv")
started <- Sys.time()
curves <- lapply(table[-1], function(p) pROC::roc(table$y, p, quiet = TRUE, direction = "<"))
intervals <- lapply(curves, pROC::ci.auc)
tests <- combn(curves, 2, function(pair) pROC::roc.test(pair[[1]], pair[[2]])$p.value)
cat(as.numeric(Sys.time() - started, units = "secs"), tests)
"""


def _scored(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    risk = 2 * rng.normal(size=rows) - 1.5
    noises = {f"m{k}": (0.5 + k / 100) * rng.normal(size=rows) for k in range(MODELS)}
    chances = {name: expit(risk + noise).round(5) for name, noise in noises.items()}
    return pd.DataFrame({"y": (rng.random(rows) < expit(risk)).astype(int)} | chances)


def _bootstrap_seconds(table: pd.DataFrame) -> float:
    """For one pair of models, scaled up from a few resamples."""

    def lead(y: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
        return roc_auc_score(y, a) - roc_auc_score(y, b)

    options = {"paired": True, "n_resamples": TIMED_RESAMPLES, "method": "percentile", "batch": 1}
    seconds, _ = timed(partial(stats.bootstrap, (table.y, table.m0, table.m1), lead, **options))
    return seconds * RESAMPLES / TIMED_RESAMPLES


def compare(arguments: list[str]) -> None:
    heading(
        f"ROC AUC of {MODELS} models and all their pairs, in seconds. Ours includes its report.",
        *("Rows", "Ours", "pROC", "Ratio", "Largest gap in p", "Bootstrap, one pair", "Ratio"),
        *("Whole command on a CSV file", "Its memory (GB)"),
    )
    most = number_named(arguments, "rows", 1_000_000)
    for rows in (most // 100, most // 10, most):
        table = _scored(rows)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            table.to_csv("scored.csv", index=False)
            call = partial(
                pipeline.compare, table.y, table.drop(columns="y"), overrides=QUIET, quiet=True
            )
            ours, run = timed(call, times=3)
            whole = whole_command(["compare", f"{folder}/scored.csv", "data.target=y", *QUIET])
            theirs, *p_values = _proc()

        gap = np.abs(run.comparisons.p_value - p_values).max()
        bootstrap = _bootstrap_seconds(table)
        against_r = f"{theirs:.1f}", f"{theirs / ours:.1f}×", f"{gap:.0e}"
        against_scipy = f"{bootstrap:.0f}", f"{bootstrap / ours:.0f}×"
        row(
            f"{rows:,}",
            f"{ours:.1f}",
            *against_r,
            *against_scipy,
            *(f"{each:.1f}" for each in whole),
        )


def _proc() -> list[float]:
    if not shutil.which("Rscript"):
        raise SystemExit("this needs R with pROC, such as Debian's r-cran-proc")
    done = subprocess.run(["Rscript", "-e", PROC], capture_output=True, text=True, check=True)
    return list(map(float, done.stdout.split()))
