import numpy as np
import pandas as pd
import pytest

from support import blobs

TREES = ["models.boosting.grid.max_iter=[2,5,12]"]


@pytest.mark.parametrize("model", ["boosting", "hist_boosting"])
@pytest.mark.parametrize(
    ("classes", "target", "options"),
    [
        ("xy", "label", ["search.metric=neg_log_loss"]),
        ("xyz", "label", ["search.metric=roc_auc_ovr"]),
        ("xy", "a", ["task=regression", "search.metric=r2"]),
    ],
)
def test_one_fit_gives_what_a_fit_for_each_count_gives(study, model, classes, target, options):
    frame = blobs(200, tuple(classes)).assign(
        b=lambda t: t.b.mask(t.c > 1), shop=[f"s{k}" for k in np.arange(200) % 31]
    )
    common = [
        f"models.{model}.grid.max_iter=[2,5,12]",
        *options,
        "split.repeats=1",
        "split.folds=2",
        "scale_down=false",
    ]
    path, plain = (
        study(*common, *more, frame=frame, target=target, models=[model]).grid
        for more in ([], [f"+models.{model}.path=plain"])
    )
    pd.testing.assert_frame_equal(path, plain)
    assert path.cv_mean.nunique() >= 3


def test_trees_learn_from_a_value_being_missing(study):
    frame = blobs(200).assign(a=lambda t: t.c.mask(t.label == "yes"), b=0)
    run = study(*TREES, "data.keep=[a]", "split.repeats=1", frame=frame, models=["boosting"])
    assert run.summary.test_score.item() == 1
