"""How often the gate of `compare` passes a challenger that is equal, worse or better.

Each trial writes simulated files, reads them as the command does, and evaluates the gate.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from benchmarks.measure import heading, row
from benchmarks.trials import number_named
from pipeline.comparing.stages import evaluate_comparison, read_sheet
from pipeline.config.comparing import comparison_settings
from pipeline.config.settings import Settings
from pipeline.errors import StudyError

NOMINAL_RATE = 0.025
FAMILY_ERROR_RATE = 0.05  # of calling any cell excessive by simulation error alone
MODELS = ("old", "new")
# The distance between the class means of a model's scores, in standard deviations
BASELINE_SEPARATION = 1.2
# Each scenario's separation for the challenger, and its requirement. The worse challenger trails
# by several margins in every metric.
SCENARIOS = {"Equal": (1.2, "better"), "Worse": (0.8, "not_worse"), "Better": (2.4, "better")}
SPELLINGS = (("0", "1"), ("no", "yes"), ("good", "bad"), ("1", "2"))
# Each size's positive rows, all rows, and folds or data sets
SIZES = ((1, 100, 2), (4, 40, 5), (20, 100, 10), (100, 300, 20))
ROWS_PER_SCORE = 50  # behind the score of a fold or data set
KEY_REPEATS = 5


@dataclass(frozen=True)
class Sample:
    """Two models' predictions. Their probabilities are about `labels[1]`."""

    labels: tuple[str, str]
    y_true: np.ndarray
    probabilities: dict[str, np.ndarray]
    accuracies: dict[str, np.ndarray]  # on further folds or data sets

    def to_frame(self) -> pd.DataFrame:
        ids = [f"r{index}" for index in range(len(self.y_true))]
        y_true = np.take(self.labels, self.y_true)
        return pd.DataFrame({"id": ids, "y": y_true, **self.probabilities})


Files = dict[str, pd.DataFrame]


def format_wide(sample: Sample) -> Files:
    return {"scores": sample.to_frame()}


def format_long(sample: Sample) -> Files:
    return {"scores": sample.to_frame().melt(["id", "y"], var_name="model", value_name="score")}


def format_separate_files(sample: Sample) -> Files:
    frame = sample.to_frame()
    return {model: frame[["id", "y"]].assign(score=frame[model]) for model in MODELS}


def format_label_probabilities(sample: Sample) -> Files:
    """As PyCaret writes them: the predicted label, and the probability of that label."""
    return {
        model: sample.to_frame()[["id", "y"]].assign(
            prediction_label=np.take(sample.labels, scores > 0.5),
            prediction_score=np.maximum(scores, 1 - scores),
        )
        for model, scores in sample.probabilities.items()
    }


def format_repeated_keys(sample: Sample) -> Files:
    frame = sample.to_frame().rename(columns={"id": "sample"})
    return {"scores": pd.concat([frame] * KEY_REPEATS)}


def format_out_of_fold(sample: Sample) -> Files:
    return {"scores": sample.to_frame().assign(fold=np.arange(len(sample.y_true)) % 5)}


def format_binary_results(sample: Sample) -> Files:
    results = {
        model: ((scores > 0.5) == sample.y_true).astype(int)
        for model, scores in sample.probabilities.items()
    }
    return {"scores": pd.DataFrame(results)}


def format_fold_scores(sample: Sample) -> Files:
    return {"scores": pd.DataFrame(sample.accuracies).reset_index(names="fold")}


def format_dataset_scores(sample: Sample) -> Files:
    frame = pd.DataFrame(sample.accuracies)
    return {"scores": frame.assign(dataset=frame.index.map("set {}".format))}


@dataclass(frozen=True)
class FileLayout:
    format_files: Callable[[Sample], Files]
    overrides: tuple[str, ...] = ("data.target=y",)
    has_aggregate_scores: bool = False  # its rows are folds or data sets

    @property
    def has_truth(self) -> bool:
        return "data.target=y" in self.overrides


LAYOUTS = {
    "Wide": FileLayout(format_wide),
    "Long": FileLayout(format_long),
    "A file each": FileLayout(format_separate_files),
    "Predicted label's probability": FileLayout(format_label_probabilities),
    "Repeated keys": FileLayout(format_repeated_keys),
    "Out-of-fold predictions": FileLayout(
        format_out_of_fold, ("data.target=y", "compare.fold=fold")
    ),
    "0/1 results": FileLayout(format_binary_results, ("compare.better=higher",)),
    "Fold scores": FileLayout(
        format_fold_scores, ("compare.better=higher",), has_aggregate_scores=True
    ),
    "Data set scores": FileLayout(
        format_dataset_scores, ("compare.better=higher",), has_aggregate_scores=True
    ),
}


def simulate_sample(
    size: tuple[int, int, int],
    separation: float,
    labels: tuple[str, str],
    is_reversed: bool,
    rng: np.random.Generator,
) -> Sample:
    """If `is_reversed`, the probabilities are about the first label, which is the common one."""
    positive_count, row_count, score_count = size
    y_true = rng.permutation(np.arange(row_count) < positive_count).astype(int)
    shared_noise = rng.normal(size=row_count)
    probabilities = {}
    accuracies = {}
    for model, distance in zip(MODELS, (BASELINE_SEPARATION, separation), strict=True):
        noise = (shared_noise + rng.normal(size=row_count)) / np.sqrt(2)
        scores = expit(distance * (y_true - 0.5) + noise).round(4)
        probabilities[model] = 1 - scores if is_reversed else scores
        correct_counts = rng.binomial(ROWS_PER_SCORE, stats.norm.cdf(distance / 2), score_count)
        accuracies[model] = correct_counts / ROWS_PER_SCORE
    if is_reversed:
        return Sample(labels[::-1], 1 - y_true, probabilities, accuracies)
    return Sample(labels, y_true, probabilities, accuracies)


@cache
def _compose_settings(*overrides: str) -> Settings:
    return comparison_settings(["baseline=old", *overrides])


def run_gate(files: Files, overrides: list[str]) -> str:
    """Return `pass`, `fail` or `error`."""
    settings = _compose_settings(*overrides)
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{name}.csv") for name in files]
        for path, frame in zip(paths, files.values(), strict=True):
            frame.to_csv(path, index=False)
        try:
            run = evaluate_comparison(read_sheet(paths, settings), settings, Path(directory), "")
        except StudyError:
            return "error"
    return "pass" if run.info.gate.is_met else "fail"


def run_trials(layout_name: str, size_index: int, scenario: str, count: int) -> pd.DataFrame:
    """Cycle through the spellings, the class that is scored, and whether that class is declared."""
    layout = LAYOUTS[layout_name]
    size = SIZES[size_index]
    separation, requirement = SCENARIOS[scenario]
    seed = list(LAYOUTS).index(layout_name), size_index, list(SCENARIOS).index(scenario)
    rng = np.random.default_rng(seed)
    variants = list(product(SPELLINGS, (False, True), (False, True)))
    trials = []
    for index in np.resize(rng.permutation(len(variants)), count):
        labels, is_reversed, is_declared = variants[index]
        sample = simulate_sample(size, separation, labels, is_reversed, rng)
        overrides = [*layout.overrides, f"require={requirement}"]
        spelling = None
        if layout.has_truth:
            spelling = f"{'/'.join(labels)}, scores about {sample.labels[1]}"
            overrides += [f"data.positive='{sample.labels[1]}'"] if is_declared else []
        trials.append((spelling, run_gate(layout.format_files(sample), overrides)))

    size_label = f"{size[0]} of {size[1]} rows positive"
    if layout.has_aggregate_scores:
        size_label = f"{size[2]} folds or data sets"
    frame = pd.DataFrame(trials, columns=["spelling", "outcome"])
    return frame.assign(layout=layout_name, size=size_label, scenario=scenario)


def has_excess_passes(trials: pd.DataFrame, test_count: int) -> bool:
    """Test whether false passes exceed the nominal rate by more than simulation error."""
    false_trials = trials[trials.scenario != "Better"]
    passes = false_trials.outcome.eq("pass").groupby(false_trials.scenario)
    p_values = stats.binom.sf(passes.sum() - 1, passes.size(), NOMINAL_RATE)
    return bool(p_values.min() < FAMILY_ERROR_RATE / len(p_values) / test_count)


def false_passes(arguments: list[str]) -> None:
    trial_count = number_named(arguments, "trials", 24)
    # The power needs less precision than a rate near 2.5 %.
    counts = dict.fromkeys(SCENARIOS, trial_count) | {"Better": max(trial_count // 4, 1)}
    trials = pd.concat(
        run_trials(layout, size_index, scenario, counts[scenario])
        for layout, size_index, scenario in product(LAYOUTS, range(len(SIZES)), SCENARIOS)
    )
    groups = [
        *trials.groupby("layout", sort=False),
        *trials.groupby("size", sort=False),
        *trials.groupby("spelling"),
        ("All", trials),
    ]
    heading(
        "Passes of the gate in percent, by challenger. An error is no pass.",
        *("Input", "Trials", *SCENARIOS, "Errors"),
    )
    for name, rows in groups:
        pass_rates = rows.outcome.eq("pass").groupby(rows.scenario).mean()
        rates = [*pass_rates.reindex(list(SCENARIOS)), rows.outcome.eq("error").mean()]
        row(name, len(rows), *(f"{100 * rate:.1f}" for rate in rates))

    groups += list(trials.groupby(["layout", "size"]))
    if excessive := [name for name, rows in groups if has_excess_passes(rows, len(groups))]:
        raise SystemExit(f"false passes exceed {NOMINAL_RATE:.1%} for {excessive}")
