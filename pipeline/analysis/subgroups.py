"""Each model's scores within groups of rows, with the test rows of all splits pooled.

A frame of `subgroups` has a column for each way to divide the rows, and their numbers as its index.
"""

import pandas as pd

from pipeline.analysis.tested import Tested
from pipeline.runs.folder import StudyRun
from pipeline.runs.tables import SCHEMAS


def subgroup_scores(run: StudyRun, subgroups: pd.DataFrame) -> pd.DataFrame:
    lines = run.select("predictions", protocol=run.main_protocol)
    if run.metric.needs == "ranking":
        lines = comparable(lines)
    rows = []
    for column, values in subgroups.items():
        for value, own in lines.groupby(values.loc[lines.row].to_numpy()):
            for model, part in own.groupby("model", sort=False):
                tested = Tested.of(pool_splits(part), run.classes, [model])
                evidence = tested.evidence(run.metric, overlap=0, rotates=True, seed=run.info.seed)
                estimate = evidence.of(0).mean, *evidence.interval_of(0)
                rows.append((column, value, model, part.row.nunique(), *estimate))
    return pd.DataFrame(rows, columns=SCHEMAS["subgroups"].columns)


def pool_splits(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the predictions of all splits as those of one.

    `family` already clusters the repeated tests of a row. Repeated row ids would inflate the
    variance for them a second time, so the rows are numbered anew.
    """
    predictions = predictions.sort_values("model", kind="stable")
    return predictions.assign(repeat=0, row=predictions.groupby("model").cumcount())


def comparable(lines: pd.DataFrame) -> pd.DataFrame:
    """Each split's model has a scale of its own, so only a row's rank carries over."""
    scores = list(lines.filter(regex=r"^(score|decision)_\d+$"))
    by_split = lines.groupby(["repeat", "model"])
    sizes = by_split.row.transform("size")
    return lines.assign(**(by_split[scores].rank() - 0.5).div(sizes, axis=0))
