import numpy as np
import pytest
from catboost import CatBoostRegressor

from pipeline import load_model
from pipeline.fitted.boosted_trees import BoostedClassifier, BoostedRegressor
from support import blobs

X = np.random.default_rng(0).normal(size=(320, 4))


def test_it_is_catboost_even_for_a_target_that_single_precision_would_flatten():
    y = X[:, 0] * X[:, 1]
    y = (y - y.mean()) / y.std()
    options = {"rsm": 0.5, "border_count": 32, "random_seed": 0, "allow_writing_files": False}
    theirs = CatBoostRegressor(30, 0.1, 5, boost_from_average=False, verbose=0, **options)
    ours = BoostedRegressor(30, learning_rate=0.1).fit(X, 1e9 + y)
    np.testing.assert_allclose(ours.predict(X) - 1e9, theirs.fit(X, y).predict(X), atol=1e-4)


@pytest.mark.parametrize("shares", [[1.0], [0.75, 0.25], [0.5, 0.25, 0.25]])
def test_rows_with_nothing_to_learn_from_give_the_shares_of_the_classes(shares):
    y = np.repeat(np.arange(len(shares)), np.multiply(shares, 20).astype(int))
    model = BoostedClassifier(5).fit(np.tile([1.0, np.nan], (20, 1)), y)
    np.testing.assert_allclose(model.predict_proba(X[:2, :2]), [shares] * 2)


def test_the_saved_trees_predict_what_was_scored(study):
    frame = blobs(150, tuple("xyz"))
    run = study(
        "split.repeats=1", "models.boosting.grid.max_iter=20", frame=frame, models=["boosting"]
    )
    saved = load_model(run.folder, protocol="grouped").predict_proba(
        frame.iloc[run.predictions.row]
    )
    np.testing.assert_allclose(saved, run.predictions.filter(like="score_"), atol=1e-6)
