from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from pipeline.probes.importance import PARTIAL_DEPENDENCE, TABLE
from pipeline.report.probes.importance import ONE_WAY, _direction, classify_curve
from support import blobs


def test_each_leading_column_has_its_direction_on_every_split(study):
    frame = blobs(300)
    is_marked = (frame.label == "yes") & (np.arange(300) % 3 == 0)
    frame["mark"] = np.where(is_marked, "red", np.resize(["blue", "blue", "green", "green"], 300))
    options = ["probes.importance={shuffles:3,rows:1000}", "models.logistic.grid.C=1"]
    run = study(*options, "split.repeats=3", frame=frame, models=["logistic"])

    by_column = run.importance.groupby("column")
    assert set(by_column.size()) == {3}
    assert by_column.trend.min()["a"] > 0.5
    assert by_column.trend.max()["b"] < -0.5
    assert set(by_column.get_group("mark").highest) == {"red"}
    assert set(run.importance.toward.dropna()) == {"yes"}


def test_only_a_monotonic_effect_is_described_with_one_direction(study):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 1, (400, 3)), columns=["rising", "falling", "peaked"])
    # The peak is off centre, so the column also correlates positively with the target.
    frame["label"] = frame.rising - frame.falling - 4 * (frame.peaked - 0.65) ** 2
    frame["label"] += rng.normal(0, 0.1, 400)
    model = make_pipeline(PolynomialFeatures(2), LinearRegression())
    options = ["probes.importance={shuffles:2,rows:1000}", "split.repeats=2", "data.checks=false"]
    run = study(*options, frame=frame, models={"quadratic": model})

    table = pd.read_csv(run.folder / "tables" / "importance.csv", index_col="Column")
    assert run.select(TABLE, column="peaked").trend.mean() > ONE_WAY
    assert table.Direction.to_dict() == {
        "rising": "a higher value raises the predicted label",
        "falling": "a higher value lowers the predicted label",
        "peaked": "not monotonic: as it increases, the predicted label rises, then falls",
    }


def test_monotonic_splits_of_opposite_sign_have_no_consistent_direction():
    # A boolean's step is at another quantile in each test set.
    indices = np.arange(len(PARTIAL_DEPENDENCE))
    splits = pd.DataFrame([indices < 4, indices > 5], columns=PARTIAL_DEPENDENCE)
    splits = splits.assign(trend=[-0.9, 0.9], highest=None)
    run = SimpleNamespace(classes=[], info=SimpleNamespace(data=SimpleNamespace(target="y")))
    assert _direction(run, "flag", splits) == "no consistent direction"


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([0, 0.5, 0.47, 1], "rises"),
        ([1, 1, 1, 0], "falls"),
        ([0, 1, 0.9, 0.8], "rises, then falls"),
        ([0.3, 0, 0.5, 1], "falls, then rises"),
        ([0, 1, 0, 1], "changes direction more than once"),
    ],
)
def test_a_curve_is_classified_by_its_reversals(curve, expected):
    assert classify_curve(np.array(curve)) == expected
