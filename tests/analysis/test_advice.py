"""The pick and its luck, on arrays."""

import numpy as np
import pytest

from pipeline.analysis.advice import Choice, luck_of_the_pick, score_to_expect
from pipeline.analysis.tested import ScoredSplit
from pipeline.analysis.tested import Tested as Scored
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions

ROWS = 500


def evidence_from(errors, rotates=True):
    """The RMSE of `errors` (models, rows), in five test sets."""
    models = list(range(len(errors)))
    splits = [
        ScoredSplit(np.zeros(len(rows)), Predictions(errors[:, rows]), models, rows, rows)
        for rows in np.split(np.arange(ROWS), 5)
    ]
    metric = Metric("neg_root_mean_squared_error")
    return Scored(splits, len(models), 0).evidence(metric, 0.25, rotates, seed=0)


def equal_errors(models):
    """Independent of one another, but with the same score on each split."""
    rng = np.random.default_rng(0)
    by_split = np.tile(rng.normal(size=(5, ROWS // 5)), (models, 1, 1))
    return rng.permuted(by_split, axis=2).reshape(models, ROWS)


def luck_of_the_first(evidence):
    choice = Choice(np.zeros(evidence.n_models), np.ones(evidence.n_models, bool), margin=0)
    return luck_of_the_pick(evidence, choice, 0, seed=0)


@pytest.mark.parametrize(
    ("scores", "advised"),
    [
        ([0.9, 0.8, 0.8, 0.5, 0.0], 0),
        ([0.9, 0.892, 0.895, 0.5, 0.0], 2),  # the better of the simple ones within the margin
        ([0.9, 0.895, 0.895, 0.5, 0.0], 1),  # the first of equals
        ([0.505, 0.505, 0.4, 0.5, 0.0], 3),  # the blind one is simpler still
        ([0.9, 0.8, 0.8, 0.5, 1.0], 0),  # the last may not win
        ([np.nan, 0.7, 0.8, 0.5, 0.0], 2),
    ],
)
def test_the_simplest_model_within_the_margin_is_picked(scores, advised):
    choice = Choice(np.array([0, 1, 1, 2, 0]), np.arange(5) < 4, margin=0.01)
    assert choice.pick(np.array(scores)) == advised
    assert choice.pick(np.array([scores, scores])).tolist() == [advised, advised]


@pytest.mark.parametrize(("models", "expected_maximum"), [(2, 0.564), (5, 1.163)])
def test_the_luck_among_equal_models_is_the_expected_maximum_of_normals(models, expected_maximum):
    evidence = evidence_from(equal_errors(models))
    error = evidence.difference(0, 1).error / np.sqrt(2)
    assert luck_of_the_first(evidence) / error == pytest.approx(expected_maximum, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_a_single_model_has_no_selection_bias(seed):
    choice = Choice(np.zeros(1), np.ones(1, bool), margin=0.01)
    assert luck_of_the_pick(evidence_from(equal_errors(1)), choice, 0, seed) == 0


def test_a_clear_lead_owes_nothing_to_luck():
    evidence = evidence_from(equal_errors(3) * [[1], [1.5], [1.5]])
    assert luck_of_the_first(evidence) < 0.02 * evidence.of(0).error


@pytest.mark.parametrize("rotates", [True, False])
@pytest.mark.parametrize("split", range(5))
def test_a_rival_that_explodes_on_one_split_is_as_good_as_absent(rotates, split):
    errors = np.random.default_rng(0).normal(size=(3, ROWS))
    errors[2, 100 * split] = 300_000
    alone = evidence_from(errors[:2], rotates)
    beside = evidence_from(errors, rotates)
    expected = score_to_expect(alone, 0, luck_of_the_first(alone))
    found = score_to_expect(beside, 0, luck_of_the_first(beside))
    assert found == pytest.approx(expected, abs=0.03 * alone.of(0).error)


@pytest.mark.parametrize(
    ("scores", "advised"),
    [
        ([0.8, 0.81, 0.7], 0),
        ([0.8, 0.83, 0.7], 1),
        ([0.8, 0.81, 0.805], 2),
        ([np.nan, 0.8, 0.7], 1),
    ],
)
def test_a_model_must_beat_the_blend_by_its_handicap_unless_it_is_simple(scores, advised):
    choice = Choice(np.array([0, 0, 1]), np.ones(3, bool), 0.01, np.array([0, 0.02, 0.02]))
    assert choice.pick(np.array(scores)) == advised
