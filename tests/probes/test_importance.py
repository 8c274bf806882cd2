import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from support import blobs


def test_importances_are_the_expected_falls_on_the_first_splits_test_rows(study):
    frame = blobs(400)
    options = ["probes.importance={shuffles:200,rows:1000}", "models.logistic.grid.C=1"]
    run = study(*options, "split.repeats=1", frame=frame, models=["majority", "logistic"])
    is_test = (run.select("splits", repeat=0).fold == "test").to_numpy()
    X, y = frame[["a", "b", "c"]], frame.label
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[~is_test], y[~is_test])
    test, truth = X[is_test], y[is_test]
    assert run.importance.column.tolist() == ["a", "b", "c"]
    for line in run.importance.itertuples():
        # Over all shuffles, each row meets each of the column's values equally often.
        shuffled = [model.score(test.assign(**{line.column: v}), truth) for v in test[line.column]]
        assert line.fall == pytest.approx(model.score(test, truth) - np.mean(shuffled), abs=0.01)
    assert run.importance.fall[0] > 0.15


def test_a_wide_table_repeats_the_shuffles_for_its_leading_columns_only(study, monkeypatch):
    for name, value in {"WIDE": 2, "LEADING": 1, "BATCH_ROWS": 50}.items():
        monkeypatch.setattr(f"pipeline.probes.importance.{name}", value)
    options = ["probes.importance={shuffles:5,rows:1000}", "models.logistic.grid.C=1"]
    frame = blobs().assign(label=lambda frame: frame.b > frame.b.median())
    run = study(
        *options, "split.repeats=1", "data.keep=[b]", frame=frame, models=["majority", "logistic"]
    )
    falls = run.importance.set_index("column")
    assert falls.fall.notna().to_dict() == {"a": True, "b": True, "c": True}
    assert falls.fall_std.dropna().index.tolist() == ["b"]
