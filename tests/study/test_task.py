"""A user-specified metric or model decides the task of a target that fits both."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer, mean_absolute_error
from sklearn.pipeline import make_pipeline

from pipeline import StudyError
from pipeline.config.compose import settings_for
from pipeline.config.given import described
from pipeline.data.table import RawTable
from pipeline.study.choices import load_data

RNG = np.random.default_rng(0)
CODES = np.arange(330) % 11 + 1
BALANCED = pd.DataFrame({"x": CODES + RNG.normal(size=330), "y": CODES})
COUNTS = BALANCED.assign(y=RNG.poisson(BALANCED.x + 6))


def get_task(frame, *overrides, models=None, scorer=None):
    source = ["data=file", "data.source=frame", "data.target=y", "data.checks=false"]
    settings = settings_for([*source, *overrides], models and described(models))
    settings.search.scorer = scorer
    return load_data(settings, RawTable.of_frame(frame, "the table")).data.task


@pytest.mark.parametrize("overrides", [[], ["models=[forest,boosting,blend]"]])
def test_balanced_codes_in_feature_order_raise(overrides):
    with pytest.raises(StudyError, match="set task=classification or task=regression"):
        get_task(BALANCED, *overrides)


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("task=classification", "classification"),
        ("task=regression", "regression"),
        ("search.metric=accuracy", "classification"),
        ("search.metric=r2", "regression"),
        ("search.metric=sklearn.metrics.cohen_kappa_score", "classification"),
        ("models=[forest,logistic]", "classification"),
        ("models=[ridge]", "regression"),
        ("+models=[nb_gaussian]", "classification"),
        ("baseline=mean", "regression"),
    ],
)
def test_a_setting_decides(override, expected):
    assert get_task(BALANCED, override) == expected


def test_estimator_and_scorer_objects_decide():
    assert get_task(COUNTS) == "regression"
    assert get_task(COUNTS, models=[make_pipeline(LogisticRegression())]) == "classification"
    assert get_task(COUNTS, scorer=make_scorer(f1_score, average="macro")) == "classification"
    assert get_task(BALANCED, models=[Ridge()]) == "regression"
    assert get_task(BALANCED, scorer=mean_absolute_error) == "regression"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["models=[logistic,ridge]"], "logistic is for classification, but the model ridge is"),
        (["models=[ridge]", "search.metric=f1"], "metric=f1 is for classification, but the model"),
    ],
)
def test_contradictory_settings_raise(overrides, message):
    with pytest.raises(StudyError, match=message):
        get_task(BALANCED, *overrides)
