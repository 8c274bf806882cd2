"""Test rows influence nothing, and linked rows stay together."""

import numpy as np
import pandas as pd
import pytest

from support import blobs

GRID = ["models.svm_gaussian.grid.C=[1,32]", "models.svm_gaussian.grid.sigma=[0.05,2]"]


def test_changing_test_rows_changes_no_choice(study):
    frame = blobs().assign(kind=np.resize(list("uvw"), 120), b=lambda t: t.b.mask(t.index % 9 == 0))
    models = ["svm_gaussian", "logistic", "nb_bernoulli", "nb_multinomial"]
    overrides = [*GRID, "split.repeats=1", "models.logistic.grid.pca=[null,2]"]
    before = study(*overrides, frame=frame, models=models)
    test = before.splits.row[before.splits.fold == "test"]
    frame.loc[test, ["a", "b"]] *= -1000
    frame.loc[test, "kind"] = "new"
    after = study(*overrides, frame=frame, models=models)
    pd.testing.assert_frame_equal(before.grid, after.grid)
    assert after.winner == before.winner
    assert not before.results.test_score.equals(after.results.test_score)


def test_repeated_rows_with_random_labels_score_at_chance_by_default(study):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(150, 4))).assign(label=rng.permutation(150) % 2)
    frame = pd.concat([rows] * 4).assign(id=range(600))
    default = study(*GRID, frame=frame, models=["svm_gaussian"])
    assert default.summary.test_score[0] == pytest.approx(0.5, abs=0.08)
    assert default.manifest["data"]["repeated_rows"] == 450
    leaky = study(*GRID, "split.protocols=[random]", frame=frame, models=["svm_gaussian"])
    assert leaky.summary.test_score[0] > 0.95
    assert leaky.predictions.has_twin.mean() > 0.95


@pytest.mark.parametrize("kind", ["rising", "shuffled", "time"])
def test_a_serial_column_does_not_hide_repeated_rows(study, kind):
    rng = np.random.default_rng(0)
    rising = 1000 + 10 * np.arange(240) + rng.integers(9, size=240)
    serial = {
        "rising": rising,
        "shuffled": rng.permutation(rising),
        "time": pd.to_datetime(rising, unit="h"),
    }
    frame = pd.concat([blobs(60)] * 4).assign(ticket=serial[kind])
    run = study("split.repeats=1", frame=frame, models=["majority"])
    assert (run.splits.groupby(run.splits.row % 60).fold.nunique() == 1).all()


def test_a_patients_rows_stay_together(study):
    frame = blobs().assign(Patient=np.arange(120) // 4)
    run = study(
        "data.group=patient",
        "split.protocols=[random,grouped]",
        "split.repeats=2",
        frame=frame,
        models=["majority"],
    )
    splits = run.splits
    assert (splits.groupby(["protocol", "repeat", splits.row // 4]).fold.nunique() == 1).all()
    assert run.manifest["features"] == ["a", "b", "c"]


def test_a_class_too_small_to_split_stays_unless_it_is_dropped(study):
    grades = ["data=wine_white", "data.threshold=null", "split.repeats=1"]
    assert study(*grades, models=["majority"]).classes == list("3456789")

    kept = study(*grades, "data.min_class_rows=6", models=["majority"])
    assert kept.classes == list("345678")


def test_an_id_that_the_given_test_set_repeats_is_still_an_id(study, here):
    blobs(120).assign(ticket=[f"t{k}" for k in range(120)]).to_csv(here / "t.csv", index=False)
    run = study("data.path=t.csv", "data.test_path=t.csv", "data.target=label", models=["logistic"])
    assert "ticket" not in run.info.features
