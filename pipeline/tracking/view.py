"""The table of models that MLflow's UI opens on, and the tags that fill it."""

import json
from datetime import datetime

import pandas as pd

from pipeline.report.selection import select_listed_models
from pipeline.runs.folder import ComparisonRun, JudgedRun

KEY = "models"
TAG = f"mlflow.sharedViewState.{KEY}"  # MLflow keeps a shared view as a tag of the experiment
# In pixels, so that they fit a laptop's window.
COLUMNS = {
    "metrics.`test_score`": 95,
    "tags.`verdict`": 115,
    "tags.`metric`": 100,
    "tags.`study`": 220,
    "tags.`protocol`": 95,
}
# These hold another metric in each study, so a chart of them would mislead.
MIXED = ("test_score", "cv_mean", "cv_std")
CHARTS = [
    {"type": "BAR", "uuid": key, "metricKey": key, "deleted": True, "isGenerated": True}
    for key in MIXED
]
NAME = "attributes.`Run Name`"
STATUS = "runDateAndNestInfo"  # the UI always shows these
STATE = json.dumps(
    {
        "searchFilter": "tags.model LIKE '%'",
        "orderByKey": "tags.`order`",
        "orderByAsc": True,
        "selectedColumns": list(COLUMNS),
        "columnOrder": [NAME, STATUS, *COLUMNS],
        "compareRunCharts": CHARTS,
        "columnWidths": COLUMNS | {STATUS: 50},
    }
)
FAR_FUTURE = 10**10  # in seconds


def link(address: str, experiment: str) -> str:
    query = f"viewStateShareKey={KEY}&workflowType=machine_learning"
    return f"{address}/#/experiments/{experiment}/runs?{query}"


def model_tags(run: JudgedRun, study: str) -> dict[tuple[str, str], dict[str, str]]:
    """By protocol and model. The UI sorts by one column, and scores are only comparable within a
    study and protocol. So `order` puts the newest study first, and its advised model."""
    age = FAR_FUTURE - int(datetime.fromisoformat(run.info.started).timestamp())
    is_other = run.summary.protocol != run.main_protocol
    rows = run.summary.assign(
        is_other=is_other, is_beaten=is_other | (run.summary.model != run.winner)
    )
    rows = rows[rows.model.isin(select_listed_models(run))]
    keys = {"is_other": True, "is_beaten": True, "protocol": True, "test_score": False}
    rows = rows.sort_values(list(keys), ascending=list(keys.values()))
    metric = f"{run.metric.label}, negated" if run.metric.is_error else run.metric.label
    return {
        (row.protocol, row.model): {
            "model": row.model,
            "protocol": row.protocol,
            "metric": metric,
            "study": study,
            "verdict": _verdict(run, row),
            "order": f"{age:010} {study} {place:04}",
        }
        for place, (_, row) in enumerate(rows.iterrows())
    }


def report_link(experiment: str, run_id: str) -> str:
    """In Markdown, for a run's description."""
    return f"[Open the report](#/experiments/{experiment}/runs/{run_id}/artifacts/report.html)"


def _verdict(run: JudgedRun, row: pd.Series) -> str:
    if row.protocol != run.main_protocol and run.info.protocols[row.protocol].optimistic:
        return "leaky split"
    if isinstance(run, ComparisonRun) and len(run.info.models) == 1:
        return "only model"
    if (row.protocol, row.model) == (run.main_protocol, run.winner):
        return "★ winner" if row.could_be_best else "★ winner, but ruled out"
    return "could be best" if row.could_be_best else "ruled out"
