"""Scores within groups of rows, and the group on which the winner is poor."""

import numpy as np
import pandas as pd
import pytest

from pipeline import StudyError
from support import blobs


def branches():
    names = np.random.default_rng(3).choice(["north", "south", "west", "east"], 400)
    return blobs(400).assign(branch=names)


def test_each_model_is_scored_within_each_value(study):
    frame = branches()
    options = ["by=[branch]", "data.drop=[branch]", "split.repeats=5"]
    run = study(*options, frame=frame, models=["nb_gaussian", "majority"])

    lines = run.predictions.assign(value=frame.branch.to_numpy()[run.predictions.row])
    expected = (lines.truth == lines.predicted).groupby([lines.value, lines.model]).mean()
    ours = run.subgroups.set_index(["value", "model"]).sort_index()
    pd.testing.assert_series_equal(ours.test_score, expected, check_names=False)
    assert ours.test_score.between(ours.ci_low, ours.ci_high).all()


@pytest.mark.parametrize("is_noisy", [True, False])
def test_only_a_truly_poor_group_is_named(study, is_noisy):
    frame = branches()
    spread = np.where(is_noisy & (frame.branch == "east"), 4.0, 1.0)
    frame["label"] = frame.a + spread * np.random.default_rng(4).normal(size=400)
    run = study("split.repeats=5", frame=frame, models=["ridge"])

    named = [(each.columns, each.value) for each in run.info.findings if each.kind == "weak_group"]
    assert named == ([(["branch"], "east")] if is_noisy else [])


def test_an_unknown_column_is_refused(study):
    with pytest.raises(StudyError, match="branch"):
        study("by=[brunch]", frame=branches(), models=["majority"])


def test_a_second_round_of_splits_does_not_widen_a_subgroups_interval(study):
    frame = blobs(400).assign(site=np.resize(["north", "north", "south", "south"], 400))
    widths = []
    for repeats in (5, 10):
        run = study(f"split.repeats={repeats}", "by=[site]", frame=frame, models=["nb_gaussian"])
        widths.append((run.subgroups.ci_high - run.subgroups.ci_low).mean())
    assert widths[1] == pytest.approx(widths[0], rel=0.15)
