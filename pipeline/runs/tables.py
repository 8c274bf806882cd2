"""The tables of a run folder, and their columns. A probe declares its own in the same way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# These stand for a column for each hyperparameter, each reported metric and each fold.
AXES = "{axis}"
METRICS = "test_{metric}"
FOLDS = "fold_{k}"
SPLIT_AND_MODEL = ("protocol", "repeat", "model")
NAMES = ("protocol", "model")  # text in any table


@dataclass(frozen=True)
class Schema:
    name: str
    columns: tuple[str, ...]
    text: tuple[str, ...] = ()  # the columns that stay text, even if they look like numbers
    labels: tuple[str, ...] = ()  # those that are text if the target has classes

    def text_columns(self, has_classes: bool) -> list[str]:
        return [*NAMES, *self.text, *(self.labels if has_classes else ())]

    def spelled_out(self, axes: Iterable[str], metrics: Iterable[str], folds: int) -> list[str]:
        """Its columns in a study with these hyperparameters, metrics and number of folds."""
        groups = {
            AXES: list(map(to_column_name, axes)),
            METRICS: [METRICS.format(metric=metric) for metric in metrics],
            FOLDS: [FOLDS.format(k=k) for k in range(folds)],
        }
        return [name for column in self.columns for name in groups.get(column, [column])]


_FLAGS = ("converged", "indefinite")
_INTERVAL = ("ci_low", "ci_high")
_STANDING = ("could_be_best", "lead", "lead_low", "lead_high", "smallest_difference", "beats_blind")
_MEANS = ("splits", "cv_mean", "test_score", *_INTERVAL, METRICS, *_STANDING)
_RESULT = (
    *SPLIT_AND_MODEL,
    AXES,
    "cv_mean",
    "cv_std",
    "test_score",
    METRICS,
    "blind_score",
    *_FLAGS,
)

TableName = Literal[
    "splits", "grid", "results", "breakdown", "timings", "predictions", "summary", "comparisons",
    "baseline", "findings", "claims", "suite", "probabilities", "weights", "subgroups",
]  # fmt: skip
SCHEMAS = {
    schema.name: schema
    for schema in (
        Schema("splits", ("protocol", "repeat", "row", "fold"), text=("fold",)),
        Schema("grid", (*SPLIT_AND_MODEL, AXES, FOLDS, "cv_mean", "cv_std", *_FLAGS)),
        Schema("results", _RESULT),
        Schema("breakdown", _RESULT),
        Schema("timings", (*SPLIT_AND_MODEL, "fit_seconds", "predict_seconds", "search_seconds")),
        Schema(  # and for each class k, score_k and perhaps decision_k; and the rows' ids
            "predictions",
            (*SPLIT_AND_MODEL, "row", "truth", "predicted", "has_twin", "family"),
            labels=("truth", "predicted"),
        ),
        Schema("probabilities", ("row", "truth"), labels=("truth",)),  # and each score_k
        Schema("weights", (*SPLIT_AND_MODEL, "member", "weight"), text=("member",)),
        Schema(
            "subgroups",
            ("column", "value", "model", "rows", "test_score", *_INTERVAL),
            text=("column", "value"),
        ),
        Schema("summary", ("protocol", "model", *_MEANS)),
        Schema(
            "comparisons",
            (
                *("protocol", "model_a", "model_b", "difference", *_INTERVAL),
                *("p_value", "p_adjusted", "margin", "p_within_margin"),
            ),
            text=("model_a", "model_b"),
        ),
        Schema("baseline", ("protocol", "model", "difference", *_INTERVAL, "p_adjusted")),
        Schema("findings", ("kind", "column", "message"), text=("kind", "column", "message")),
        Schema(
            "claims",
            ("protocol", "claim", "says", "published", "ours", *_INTERVAL, "needs", "verdict"),
            text=("claim", "says", "needs", "verdict"),
        ),
        Schema("suite", ("protocol", "dataset", "model", *_MEANS, "margin"), text=("dataset",)),
    )
}
# The others, and all of the probes', are in details/.
AT_THE_TOP = set(SCHEMAS) - {"breakdown", "probabilities", "weights"}

# A hyperparameter that is named like a table's own column gets a prefix, as in `cv_results_`.
# So does one that only has such prefixes before that name, which keeps the mapping reversible.
PARAMETER_PREFIX = "param_"
_RESERVED_NAMES = (*SPLIT_AND_MODEL, "cv_mean", "cv_std", "blind_score", *_FLAGS)
_RESERVED = re.compile(rf"({PARAMETER_PREFIX})*({'|'.join(_RESERVED_NAMES)}|fold_\d+|test_.*)")


def to_column_name(parameter: str) -> str:
    """Return the name of a hyperparameter's column in the tables grid, results and breakdown."""
    return PARAMETER_PREFIX + parameter if _RESERVED.fullmatch(parameter) else parameter


def to_parameter_name(column: str) -> str:
    """Invert `to_column_name`."""
    return column.removeprefix(PARAMETER_PREFIX) if _RESERVED.fullmatch(column) else column
