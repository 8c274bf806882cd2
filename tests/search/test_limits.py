import numpy as np
import pandas as pd
import pytest

from pipeline import StudyError
from support import blobs


def test_too_many_rows_for_a_kernel_name_the_ways_out(study):
    frame = pd.DataFrame(
        {"x": np.random.default_rng(0).random(41_000), "label": np.arange(41_000) % 2}
    )
    with pytest.raises(StudyError, match=r"limit of 40,000.*data.sample.*no Gram matrix"):
        study("experiment=kernels", frame=frame)
    assert (
        study(
            "data.sample=100", "split.repeats=1", frame=frame, models=["svm_polynomial"]
        ).manifest["rows"]
        == 100
    )


def test_rows_that_differ_only_by_a_serial_column_count_towards_the_limit(study):
    frame = pd.concat([blobs(500)] * 82).assign(at=pd.date_range("2020", periods=41_000, freq="h"))
    with pytest.raises(StudyError, match="41,000 rows are over the limit"):
        study("experiment=kernels", frame=frame)


SVM = "{_target_:pipeline.svm.KernelSVC%s}"
IN_PIPELINE = (
    "{_target_:sklearn.pipeline.make_pipeline,"
    "_args_:[{_target_:sklearn.preprocessing.StandardScaler},%s]}"
)


@pytest.mark.parametrize("estimator", [SVM % "", IN_PIPELINE % (SVM % "")])
def test_any_kernel_model_has_the_row_limit(study, estimator):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(41_000), "label": [0, 1] * 20_500})
    with pytest.raises(StudyError, match="limit of 40,000"):
        study(f"+models.own.estimator={estimator}", frame=frame, models=["majority"])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_target_whose_errors_overflow_is_refused_before_fitting(study, fits, scale):
    frame = blobs().assign(label=lambda table: scale * table.a).drop(columns="a")
    with pytest.raises(StudyError, match=r"the target 'label' runs from .* another unit"):
        study("task=regression", "data.checks=false", frame=frame, models=["forest"])
    assert fits == []


def test_the_units_of_a_feature_and_the_target_change_no_result(study):
    frame = blobs().drop(columns="c").assign(label=lambda table: table.a + np.sin(9 * table.b))
    rescaled = frame.assign(a=1e-200 * frame.a, b=1e200 * frame.b, label=1e-20 * frame.label)
    models = ["mean", "boosting", "ridge"]
    expected = study("split.repeats=2", "split.folds=2", frame=frame, models=models)
    actual = study("split.repeats=2", "split.folds=2", frame=rescaled, models=models)

    assert actual.winner == expected.winner != "mean"
    scores = 1e20 * actual.summary.test_score
    np.testing.assert_allclose(scores, expected.summary.test_score, rtol=0.01)
