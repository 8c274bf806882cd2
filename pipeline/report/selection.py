"""Which models a report lists, where a run has too many to list them all."""

from collections.abc import Iterable

from pipeline.report.content import in_words
from pipeline.runs.folder import ComparisonRun, JudgedRun, Run

MAX_LISTED_MODELS = 20
MAX_NAMED_MODELS = 5  # in one sentence


def has_many_models(run: Run) -> bool:
    return len(run.info.models) > MAX_LISTED_MODELS


def is_abridged(run: Run) -> bool:
    """Whether tables and figures omit models. A study lists every model that it fitted."""
    return isinstance(run, ComparisonRun) and has_many_models(run)


def select_listed_models(run: JudgedRun) -> list[str]:
    """Return all models, or if abridged, the winner, its closest competitors and the baseline."""
    if not is_abridged(run):
        return list(run.info.models)
    summary = run.summary.set_index("model")
    merits = -summary.mean_rank if "mean_rank" in summary else summary.test_score
    ordered = summary.assign(merit=merits).sort_values(
        ["could_be_best", "merit"], ascending=False, kind="stable"
    )
    leading = list(dict.fromkeys([run.winner, *ordered.index]))[:MAX_LISTED_MODELS]
    compared = [run.info.gate.model if run.info.gate else None, run.info.baseline]
    return list(dict.fromkeys([*leading, *filter(None, compared)]))


def join_model_names(run: Run, models: Iterable[str]) -> str:
    """Join the labels of `models`, or in a run with many models, the first few and a count."""
    labels = list(map(run.label, models))
    if has_many_models(run) and len(labels) > MAX_NAMED_MODELS:
        labels[MAX_NAMED_MODELS:] = [f"{len(labels) - MAX_NAMED_MODELS:,} more"]
    return in_words(labels)


def describe_selection(run: JudgedRun, file: str = "summary.csv") -> str:
    """Return a sentence to append to a caption, or nothing if all models are listed."""
    if not is_abridged(run):
        return ""
    counts = f"{len(select_listed_models(run))} of the {len(run.info.models):,} models"
    return f" Only {counts} are shown; {file} has all."
