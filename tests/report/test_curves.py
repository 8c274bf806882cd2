import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from pipeline.report.sections.curves import (
    RATE_GRID,
    average_precision_recall_curves,
    average_roc_curves,
    build_precision_recall_figures,
    build_roc_figures,
)
from support import blobs


@pytest.mark.parametrize(
    ("average_curves", "scorer"),
    [
        (average_roc_curves, roc_auc_score),
        (average_precision_recall_curves, average_precision_score),
    ],
)
def test_the_mean_curve_encloses_the_mean_score(average_curves, scorer):
    rng = np.random.default_rng(0)
    labels = rng.random((4, 80)) < 0.3
    splits = [(y_true, (y_true + rng.normal(size=80)).round(1)) for y_true in labels]
    curve, area = average_curves(splits)
    assert area == pytest.approx(np.mean([scorer(*split) for split in splits]))
    assert np.trapezoid(curve, RATE_GRID) == pytest.approx(area, abs=0.003)


def test_the_legends_equal_the_table_of_all_splits(study):
    options = ["split.repeats=3", "search.metric=average_precision", "models.svm_linear.grid.C=1"]
    run = study(*options, frame=blobs(150), models=["nb_gaussian", "svm_linear"])
    (roc,) = build_roc_figures(run, run.main_protocol)
    for row in run.summary.itertuples():
        assert f"{run.label(row.model)}: {row.test_roc_auc:.3f}" in roc.alt
    assert "mean of 3 grouped splits" in roc.caption

    (precision_recall,) = build_precision_recall_figures(run, [1])
    assert f"{run.select('summary', model=run.winner).test_score.item():.3f}" in (
        precision_recall.alt
    )
