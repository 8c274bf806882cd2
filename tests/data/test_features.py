import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pipeline import load_model
from pipeline.data.columns import Column
from pipeline.data.features import Encoder
from pipeline.fitted.boosted_trees import BoostedRegressor


def test_the_encoder_equals_scikit_learns_and_meets_new_values():
    train = pd.DataFrame(
        {"x": [1, np.nan, 4, 9], "k": 5.0, "c": list("abab"), "t": ["a b", "b c c", "d", ""]}
    )
    new = pd.DataFrame({"x": [np.nan, 100], "k": 6.0, "c": ["z", "a"], "t": ["c new", "new"]})
    columns = [
        Column("x", "number"),
        Column("k", "number"),
        Column("c", "category"),
        Column("t", "text"),
    ]
    theirs = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["x", "k"]),
        (OneHotEncoder(handle_unknown="ignore"), ["c"]),
        (TfidfVectorizer(token_pattern=r"\w+"), "t"),
        sparse_threshold=0,
    )
    ours = Encoder(columns).fit(train).transform(new).toarray()
    np.testing.assert_allclose(ours, theirs.fit(train).transform(new))
    binary = Encoder(columns, "binary", dense=True).fit(train).transform(train)
    assert binary[:, 0].tolist() == [0, 0, 0, 1]
    assert binary[1, -4:].tolist() == [0, 1, 1, 0]
    counts = Encoder(columns, "counts", dense=True).fit(train).transform(train)
    assert counts.min() == 0
    assert counts[1, -4:].tolist() == [0, 1, 2, 0]


def test_a_label_that_follows_from_one_of_many_shops_is_learnt(study):
    rng = np.random.default_rng(0)
    shops = rng.integers(1000, size=6000)
    frame = pd.DataFrame({"shop": [f"s{k}" for k in shops], "x": rng.normal(size=6000)})
    options = ["split.repeats=1", "models.logistic.grid.C=1", "data.keep=[shop]"]
    exact = frame.assign(label=rng.integers(2, size=1000)[shops])
    run = study(*options, frame=exact, models=["logistic", "nb_gaussian", "nb_bernoulli"])
    assert run.summary.test_score.min() > 0.8
    assert run.select("summary", model="logistic").test_score.item() > 0.98
    rows = run.select("predictions", model=run.winner)
    assert load_model(run.folder, protocol="grouped").predict(
        frame.iloc[rows.row]
    ).tolist() == list(map(int, rows.predicted))

    noise = rng.integers(2, size=6000)
    means = Encoder([Column("shop", "category")]).fit_transform(frame, noise)[:, 0]
    assert abs(np.corrcoef(means, noise)[0, 1]) < 0.1  # with its own label, it would be 0.4


def test_a_rows_mean_target_does_not_come_from_its_own_family():
    patients = np.repeat(np.arange(400), 4)
    y = np.random.default_rng(0).integers(2, size=400)[patients]
    frame = pd.DataFrame({"zip": patients.astype(str)})
    means = Encoder([Column("zip", "category")]).fit_transform(frame, y, patients)[:, 0]
    assert np.corrcoef(means, y)[0, 1] < 0.1


TREE_MODELS = [
    BoostedRegressor(max_iter=30),
    RandomForestRegressor(10, random_state=0),
    HistGradientBoostingRegressor(max_iter=30),
]


def fit_and_predict(model, kind, training_values, y, new_values):
    encoder = Encoder([Column("x", kind)], "trees")
    model.fit(encoder.fit_transform(pd.DataFrame({"x": training_values}), y), y)
    return model.predict(encoder.transform(pd.DataFrame({"x": new_values})))


@pytest.mark.parametrize("kind", ["number", "date"])
@pytest.mark.parametrize("model", TREE_MODELS, ids=type)
def test_trees_impute_the_median_where_training_had_no_missing_value(model, kind):
    days = 19_000.0 + np.arange(401)
    y = 10.0 * (days < 19_050) + days % 7
    predicted = fit_and_predict(model, kind, days, y, [np.nan, np.median(days)])
    assert predicted[0] == predicted[1]


@pytest.mark.parametrize("model", TREE_MODELS, ids=type)
def test_trees_still_learn_from_missing_values_in_training(model):
    values = np.where(np.arange(400) % 4 == 0, np.nan, np.arange(400))
    predicted = fit_and_predict(model, "number", values, 1.0 * np.isnan(values), [np.nan, 200])
    np.testing.assert_allclose(predicted, [1, 0], atol=0.2)


@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (0, 1e-200), (0, 1e-12), (0, 1e200)])
@pytest.mark.parametrize("model", TREE_MODELS, ids=type)
def test_trees_predict_alike_at_any_offset_and_scale(model, offset, scale):
    values = np.arange(400.0)
    y = np.sin(values / 10)
    new_values = values + 0.2718
    expected = fit_and_predict(model, "number", values, y, new_values)
    actual = fit_and_predict(
        model, "number", offset + scale * values, y, offset + scale * new_values
    )
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-300, 1e-200, 1e200, 1e300])
def test_standardized_features_do_not_depend_on_the_scale(scale):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=100)})
    encoded = Encoder([Column("x", "number")]).fit_transform(scale * frame)
    np.testing.assert_allclose(encoded, StandardScaler().fit_transform(frame))


def test_an_older_encoder_passes_numbers_to_its_trees_unchanged():
    encoder = Encoder([Column("x", "number")], "trees")
    encoder.fit(pd.DataFrame({"x": 1.7e9 + np.arange(100)}))
    del encoder.had_missing_, encoder.tree_scaling_
    new_rows = pd.DataFrame({"x": [np.nan, 1.7e9]})
    np.testing.assert_array_equal(encoder.transform(new_rows), new_rows)
