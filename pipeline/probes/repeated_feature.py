"""What copies of the most telling feature do to a probabilistic classifier."""

import numpy as np
from pydantic import PositiveInt
from sklearn.base import clone
from sklearn.feature_selection import f_classif

from pipeline.data.fold import Fold
from pipeline.metrics import Metric
from pipeline.metrics.predictions import predictions_of
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema
from pipeline.search.candidate import Candidate

TABLE = Schema("repeated_feature", (*SPLIT_AND_MODEL, "copies", "weight", "test_score"))


class RepeatedFeature(Probe):
    models: list[str]
    most: PositiveInt  # copies
    tables = (TABLE,)

    def measure(self, context: Context) -> Frames:
        return context.measure_tuned(TABLE, _with_copies, self.models, most=self.most)


def _with_copies(fold: Fold, candidate: Candidate, metric: Metric, most: int) -> Rows:
    _, X, held_out = fold.encoded(candidate.encoding._replace(dense=True))
    if X.shape[1] < 2:
        return []

    feature = int(np.nanargmax(f_classif(X, fold.y_train)[0]))
    others = [k for k in range(X.shape[1]) if k != feature]
    n_classes = fold.n_classes

    rows = []
    log_odds = []
    for copies in range(most + 1):
        columns = others + [feature] * copies
        model = clone(candidate.estimator).fit(X[:, columns], fold.y_train)
        logs = np.maximum(model.predict_log_proba(held_out[:, columns]), -1e300)
        log_odds.append(logs - logs.mean(axis=1, keepdims=True))
        if copies:
            # The feature's part in the log odds, as a multiple of a single copy's.
            once = log_odds[1] - log_odds[0]
            now = log_odds[-1] - log_odds[0]
            predictions = predictions_of(model, held_out[:, columns], n_classes)
            test_score = metric.score(fold.y_held_out, predictions, n_classes)[0]
            weight = (once * now).sum() / (once * once).sum()
            rows.append({"copies": copies, "weight": weight, "test_score": test_score})
    return rows
