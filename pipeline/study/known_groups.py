"""The second model of a study with an inferred group, for rows of the groups in the table.

Splits that keep each group together select a model for new groups, which cannot use the group
column. The study is therefore repeated with that column and without grouping, so that inferring
a group costs the saved model nothing.
"""

from dataclasses import replace

import numpy as np

from pipeline.errors import StudyError
from pipeline.facts.findings import KnownGroups, Trial
from pipeline.predictor import KnownGroupModel, Unsendable
from pipeline.protocols import make_splits
from pipeline.protocols.grouped import Grouped
from pipeline.protocols.time import Time
from pipeline.search.budget import WHOLE_ROUND
from pipeline.study.planning import Study
from pipeline.study.selection import estimate_selected_score, fit_selected_model, select_model
from pipeline.work.runner import Runner


def fit_known_group_model(
    study: Study, runner: Runner
) -> tuple[KnownGroupModel, KnownGroups] | None:
    """Select and fit the model, and return it with the finding that gives its score.

    Return None if no feature was inferred to be the group, or if no such model can be fitted.
    """
    name = study.leakage.group_column
    data = study.leakage.alternatives.get("any")
    if data is None or name not in data.features or study.data.group != name:
        return None

    data = replace(data.only(data.known_rows), is_test=None, unseen={}, costs=study.data.costs)
    repeats = min(study.settings.split.repeats or WHOLE_ROUND, WHOLE_ROUND)
    split_settings = study.settings.split.model_copy(update={"repeats": repeats})
    protocol = (Grouped if data.times is None else Time)(data, split_settings)
    models = [model for model in study.models if not model.is_yardstick]
    try:
        splits = make_splits(protocol)
        study = replace(study, data=data, protocols=[protocol], splits=splits, models=models)
        selection = select_model(study, runner)
        predictor = fit_selected_model(study, selection, runner).predictor
    except (StudyError, MemoryError):  # the model for new groups predicts every row
        return None
    if isinstance(predictor.estimator, Unsendable):
        return None

    predictor.seen = None  # the model for new groups checks the new rows' values
    (column,) = [column for column in data.columns if column.name == name]
    values = [value for value in data.features[name].dropna().unique().tolist() if value != ""]
    score = estimate_selected_score(study, selection)
    trial = Trial(
        model=selection.winner.model,
        has_result=True,
        test_score=None if np.isnan(score) else score,
    )
    finding = KnownGroups(columns=[column.name], protocol=protocol.name, trial=trial)
    return KnownGroupModel(column, values, predictor), finding
