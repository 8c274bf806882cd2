"""Coverage and width of a forecast's 90 % prediction intervals, on simulated series."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.measure import heading, row
from benchmarks.studies import searched, uncached
from benchmarks.trials import number_named
from pipeline.config.compose import settings_for
from pipeline.config.settings import Settings
from pipeline.data.frames import given_table
from pipeline.predictor import Predictor
from pipeline.search.evaluate import evaluate
from pipeline.search.final import fit_final, outcomes_of
from pipeline.study.planning import plan_study
from pipeline.work.processes import local_workers
from pipeline.work.workers import Workers

FIRST_DAY = pd.Timestamp("2020-01-01")
TRAINING_STEPS = 400
FUTURE_STEPS = 200
TESTED_STEPS = 40  # the length of a test window
OVERRIDES = [
    "data=file",
    "data.source=frame",
    "data.target=y",
    "data.time=day",
    "models=[ridge,boosting,mean]",
    "models.boosting.grid.max_iter=[50]",
]

# Each maps standard normal shocks, of shape (steps, series), to the series' values.
Process = Callable[[np.ndarray], np.ndarray]
PROCESSES: dict[str, tuple[Process, int]] = {
    "Random walk": (lambda shocks: shocks.cumsum(axis=0), 1),
    "Random walk with drift": (lambda shocks: (shocks + 0.3).cumsum(axis=0), 1),
    "Panel of 5 random walks": (lambda shocks: shocks.cumsum(axis=0) + 30 * np.arange(5), 5),
    "White noise": (lambda shocks: shocks, 1),
    "AR(1), 0.8": (lambda shocks: lfilter([1], [1, -0.8], shocks, axis=0), 1),
    "Trend and noise": (lambda shocks: shocks + 0.05 * np.arange(len(shocks))[:, None], 1),
}


def intervals(arguments: list[str]) -> None:
    draw_count = number_named(arguments, "draws", 40)
    heading(
        f"{draw_count} series of {TRAINING_STEPS} steps each. The width is relative to that of "
        "the symmetric interval that holds 90 % of the errors of all draws.",
        "Series",
        f"Coverage, steps 1 to {TESTED_STEPS}",
        "Width",
        f"Coverage, steps {TESTED_STEPS + 1} to {FUTURE_STEPS}",
        "Width",
    )
    settings = settings_for(OVERRIDES)
    with local_workers(1) as workers, threadpool_limits(1):
        for name, (process, series_count) in PROCESSES.items():
            tables = [_simulate_table(process, series_count, seed) for seed in range(draw_count)]
            forecasts = pd.concat(_forecast_table(table, settings, workers) for table in tables)
            is_tested = (forecasts.day - FIRST_DAY).dt.days < TRAINING_STEPS + TESTED_STEPS
            row(name, *_format_cells(forecasts[is_tested]), *_format_cells(forecasts[~is_tested]))


def _simulate_table(process: Process, series_count: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    step_count = TRAINING_STEPS + FUTURE_STEPS
    values = process(rng.normal(size=(step_count, series_count)))
    feature = rng.normal(size=values.size)
    columns = {
        "day": FIRST_DAY + pd.to_timedelta(np.repeat(np.arange(step_count), series_count), "D"),
        "site": np.tile([f"site {index}" for index in range(series_count)], step_count),
        "x": feature,
        "y": 1000 + values.ravel() + feature,
    }
    return pd.DataFrame(columns)


def _forecast_table(table: pd.DataFrame, settings: Settings, workers: Workers) -> pd.DataFrame:
    """Return the future rows, with the predictions of a model that was fitted on the others."""
    is_training = (table.day - FIRST_DAY).dt.days < TRAINING_STEPS
    predictor = fit_best_model(table[is_training], settings, workers)
    future = table[~is_training]
    return future.join(predictor.predict_frame(future))


def fit_best_model(table: pd.DataFrame, settings: Settings, workers: Workers) -> Predictor:
    """Return the saved model of a study, without the cost of its analysis and report."""
    study = plan_study(settings, given_table(table, settings.data.target)[0])
    runner = uncached(workers)
    grids = searched(study, study.models, workers)
    outcomes = evaluate(study.data, grids, study.models, study.metric, runner)

    def compute_test_error(name: str) -> float:
        errors = [
            study.data.y[outcome.grid.split.test] - outcome.test.predictions.predicted[0]
            for outcome in outcomes_of(outcomes, "time", name)
        ]
        return float(np.sqrt([np.mean(window**2) for window in errors]).mean())

    best = min((model.name for model in study.models), key=compute_test_error)
    best_outcomes = outcomes_of(outcomes, "time", best)
    final = fit_final(study.data, best_outcomes, grids, study.settings, study.metric, runner)
    return final.predictor


def _format_cells(forecasts: pd.DataFrame) -> tuple[str, str]:
    coverage = forecasts.y.between(forecasts.predicted_low, forecasts.predicted_high).mean()
    width = (forecasts.predicted_high - forecasts.predicted_low).mean()
    oracle_width = 2 * (forecasts.y - forecasts.predicted).abs().quantile(0.9)
    return f"{100 * coverage:.0f} %", f"{width / oracle_width:.2f}"
