"""Test scores on texts up to and above the training rows' median length."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from pipeline.data.fold import Fold
from pipeline.metrics import Metric
from pipeline.metrics.predictions import predictions_of
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema
from pipeline.search.candidate import Candidate

TABLE = Schema("text_length", (*SPLIT_AND_MODEL, "texts", "test_score"), text=("texts",))


class TextLength(Probe):
    models: list[str]
    tables = (TABLE,)

    def measure(self, context: Context) -> Frames:
        if not any(column.kind == "text" for column in context.data.columns):
            return {}
        return context.measure_tuned(TABLE, _scores_by_length, self.models)


def _scores_by_length(fold: Fold, candidate: Candidate, metric: Metric) -> Rows:
    def words(frame: pd.DataFrame) -> np.ndarray:
        texts = [frame[column.name] for column in fold.columns if column.kind == "text"]
        return np.sum([text.str.count(r"\S+") for text in texts], axis=0)

    _, X, held_out = fold.encoded(candidate.encoding)
    fitted = clone(candidate.estimator).fit(X, fold.y_train)
    predictions = predictions_of(fitted, held_out, fold.n_classes)

    is_longer = words(fold.held_out) > np.median(words(fold.train))
    rows = []
    for name, chosen in (("shorter", ~is_longer), ("longer", is_longer)):
        scores = metric.score(fold.y_held_out[chosen], predictions.rows(chosen), fold.n_classes)
        rows.append({"texts": name, "test_score": scores[0]})
    return rows
