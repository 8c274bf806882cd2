"""What MLflow is told of a run's models, and under which names."""

import math
import re
from collections import defaultdict
from pathlib import Path

from pipeline.metrics import reported_metrics
from pipeline.report.content import Figure, Section, Table, blocks_in
from pipeline.runs.folder import ComparisonRun, JudgedRun, StudyRun


def data_name(run: StudyRun | ComparisonRun) -> str:
    return run.info.data.name if isinstance(run, StudyRun) else run.info.compared.name


def mean_scores(run: JudgedRun, model: str, protocol: str) -> dict[str, float]:
    summary = run.select("summary", protocol=protocol, model=model)
    means = summary.filter(regex="^(cv_|test_|mean_rank$)").iloc[0].to_dict()
    by_part = {"test": means["test_score"], "cv": means.get("cv_mean", math.nan)}
    return means | by_metric_name(run, by_part)


def by_metric_name(run: JudgedRun, scores: dict[str, float]) -> dict[str, float]:
    """Under the metric's own name, such as test_roc_auc, so that only like shares a chart."""
    reported = reported_metrics(len(run.classes)).items()
    short = (name for name, metric in reported if metric.name == run.metric.name)
    name = next(short, run.metric.name.removeprefix("neg_"))
    if run.metric.measure not in (None, "score"):  # test_score is taken, and negates errors
        name = run.metric.label
    return {f"{part}_{name}": run.metric.shown(score) for part, score in scores.items()}


def fitted_on(is_final: bool) -> str:
    return "all rows" if is_final else "the first split's training rows"


def files_by_model(
    run: JudgedRun, sections: list[Section]
) -> dict[tuple[str, str | None], dict[str, Path]]:
    """The report's figures and tables that show one model.

    Each model has them under the same names, so that MLflow can show two side by side.
    """
    files: dict[tuple[str, str | None], dict[str, Path]] = defaultdict(dict)
    for block in blocks_in(sections):
        if isinstance(block, Figure | Table) and block.about:
            path = run.folder / block.file
            model, protocol, title = block.about
            files[model, protocol][title + path.suffix] = path
    return files


def as_key(name: str) -> str:
    """A name within MLflow's alphabet; other characters become their code points."""
    return re.sub(r"[^\w.\- ]", lambda match: f"_{ord(match[0]):x}_", name)[:250]
