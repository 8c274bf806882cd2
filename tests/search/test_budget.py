"""The rows and repeats that the cost plan keeps."""

import numpy as np
import pandas as pd
import pytest

from pipeline.config.compose import settings_for
from pipeline.data.table import RawTable
from pipeline.study.planning import plan_study
from support import blobs


def plan_default_study(frame, *overrides):
    source = ["data=file", "data.source=frame", "data.target=label", "data.checks=false"]
    return plan_study(settings_for([*source, *overrides]), RawTable.of_frame(frame, "the table"))


def create_text_table(row_count):
    words = np.random.default_rng(0).integers(3000, size=(row_count, 12))
    texts = [" ".join(f"word{index}" for index in indices) for indices in words]
    return pd.DataFrame({"text": texts, "label": np.arange(row_count) % 3})


def test_a_small_table_with_text_loses_no_rows():
    models = plan_default_study(create_text_table(1002)).settings.models
    assert {model.max_rows for model in models.values()} == {None}


def test_only_a_model_whose_time_depends_on_its_rows_is_sampled():
    models = plan_default_study(create_text_table(6000)).settings.models
    sampled = {name: model.max_rows for name, model in models.items() if model.max_rows}
    assert sampled == {"svm_gaussian": 2000, "svm_mixed": 2000}


@pytest.mark.parametrize("test_size", [0.05, 0.1, 0.3])
def test_the_planned_splits_test_every_row(test_size):
    study = plan_default_study(blobs(3000), f"split.test_size={test_size}")
    tested_rows = np.concatenate([split.test for split in study.splits])
    assert len(np.unique(tested_rows)) == 3000
