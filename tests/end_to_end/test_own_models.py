"""The user's own estimators and scorers, against plain scikit-learn on the run's own splits."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from pipeline import StudyError, load_model, load_run
from pipeline.report.outline import sections_of
from support import blobs, first_split

ONE = "split.repeats=1"


def customers(rows=150):
    rng, frame = np.random.default_rng(1), blobs(rows, classes=("stays", "leaves"))
    plans = np.where((frame.label == "leaves") & (rng.random(rows) < 0.5), "Basic", "Gold")
    frame = frame.assign(
        plan=pd.Categorical(plans),
        size=rng.choice(["Small", "Large"], rows),
        city=rng.choice(list("PQRSTU"), rows),
        band=pd.cut(frame.c, [-9, 0, 9]),
        since=pd.Timestamp("2020-01-01", tz="UTC")
        + pd.to_timedelta(rng.integers(9, size=rows), "D"),
        same=1,
    )
    return frame.set_axis(pd.Index([f"{k:04}" for k in range(rows)], name="customer"))


def hers():
    columns = make_column_transformer(
        (StandardScaler(), ["a", "b", "same"]),
        (OrdinalEncoder(categories=[["Small", "Large"]]), ["size"]),
        (TargetEncoder(cv=KFold(3)), ["city"]),
    )
    return make_pipeline(columns, LogisticRegression())


def cost(truth, predicted):
    missed = (truth == "leaves") & (predicted == "stays")
    return np.mean(5 * missed + ((truth == "stays") & (predicted == "leaves")))


def assert_as_grid_search(run, name, model, grid, X, y, scoring="accuracy"):
    train, test, folds = first_split(run)
    search = GridSearchCV(model, grid, cv=folds, scoring=scoring, refit=False).fit(X, y)
    ours = run.select("grid", model=name)
    np.testing.assert_allclose(ours.cv_mean, search.cv_results_["mean_test_score"])
    take = (lambda rows: X.iloc[rows]) if hasattr(X, "iloc") else X.__getitem__
    best = clone(model).set_params(**search.best_params_).fit(take(train), np.asarray(y)[train])
    predicted = run.select("predictions", model=name).predicted.tolist()
    assert predicted == list(map(str, best.predict(take(test))))


def test_pipelines_get_the_tables_own_columns_and_bare_estimators_our_encoding(study):
    frame = customers()
    X, y = frame.drop(columns="label"), frame.label
    native = make_pipeline(
        make_column_transformer(("passthrough", ["a", "plan"])).set_output(transform="pandas"),
        LGBMClassifier(n_estimators=10, min_child_samples=5, random_state=0, verbose=-1),
    )
    grid = {"logisticregression__C": np.array([0.01, 1.0])}
    models = {"my pipeline": (hers(), grid), "native": native, "bare": SVC(), "lr": "logistic"}
    run = study(ONE, frame=X, target=y, models=models)
    assert [run.label(name) for name in run.summary.model] == list(models)
    assert_as_grid_search(run, "my_pipeline", hers(), grid, X, y)
    assert_as_grid_search(run, "native", native, {}, X, y)
    assert run.predictions.customer.tolist() == X.index[run.predictions.row].tolist()

    saved = load_model(run.folder, "native", "grouped")
    assert saved.estimator.estimator_[-1].booster_.pandas_categorical == [["Basic", "Gold"]]
    retyped = X.astype(str).assign(plan=X.plan.str.upper(), size=X["size"].str.lower())
    for name in ("native", "my_pipeline"):
        saved = load_model(run.folder, name, "grouped")
        np.testing.assert_allclose(saved.predict_proba(retyped), saved.predict_proba(X))
    assert saved.predict_frame(X[:3]).index.tolist() == ["0000", "0001", "0002"]


def test_odd_cells_and_labels_stay_as_the_user_has_them(study, run_command):
    frame = blobs(classes=(" 01", " 02"))
    frame["word"] = pd.Series(
        np.resize(np.array(["a", "A", " ?", "NA", None], object), 120), dtype=object
    )
    frame["flag"] = pd.Series(np.resize(np.array([True, False, None], object), 120), dtype=object)
    X, y = frame.drop(columns="label"), frame.label
    columns = make_column_transformer((OneHotEncoder(), ["word", "flag"]), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression())
    run, theirs = study(ONE, frame=frame, models=[model]), clone(model).fit(X, y)
    assert load_model(run.folder).predict(X).tolist() == theirs.predict(X).tolist()
    X.to_csv("new.csv")
    run_command("predict", run.folder, "new.csv", "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv").iloc[:, -2:], theirs.predict_proba(X))


def test_a_column_that_is_left_out_never_reaches_a_pipeline_nor_shifts_the_others(study):
    frame = blobs()
    y = (frame.label == "yes").astype(int).to_numpy()
    X = np.column_stack([y, frame.a, frame.c])  # the first gives the answer away
    pick = make_column_transformer(("passthrough", [0, 1]))
    model = make_pipeline(pick, DecisionTreeClassifier(max_depth=2, random_state=0))
    run = study(ONE, frame=X, target=y, models=[model])
    assert run.findings.kind[0] == "giveaway"
    assert_as_grid_search(run, "DecisionTreeClassifier", model, {}, X * [0, 1, 1], y)
    saved = load_model(run.folder)
    assert saved.predict(X).tolist() == saved.predict(X * [0, 1, 1]).tolist()


def test_texts_replaced_steps_and_pandas_output(study):
    rng, y = np.random.default_rng(0), ["x", "y"] * 40
    texts = pd.Series([" ".join(rng.choice(["aa", "bb", "cc", label * 2], 6)) for label in y])
    model = Pipeline([("words", TfidfVectorizer()), ("last", LogisticRegression())])
    grid = {"last": [LogisticRegression(), SVC()], "last__C": [0.1, 10]}
    run = study(ONE, frame=texts, target=y, models=[(model, grid)])
    assert_as_grid_search(run, run.winner, model, grid, texts, y)

    by_name = make_pipeline(
        StandardScaler(), make_column_transformer(("passthrough", ["a"])), Ridge()
    )
    frame = blobs().drop(columns="label")
    with config_context(transform_output="pandas"):
        run = study(ONE, frame=frame, target="b", models=[by_name])
        predicted = load_model(run.folder).predict(frame)
    np.testing.assert_allclose(
        predicted,
        make_pipeline(StandardScaler(), Ridge()).fit(frame[["a"]], frame.b).predict(frame[["a"]]),
    )


def test_a_models_file_may_ask_for_a_files_own_columns(study, here):
    (here / "conf/models").mkdir(parents=True)
    (here / "conf/models/native.yaml").write_text(
        "native: {features: raw, estimator: {_target_: lightgbm.LGBMClassifier, verbose: -1, "
        "n_estimators: 5}}"
    )
    frame = customers()[["a", "plan", "label"]]
    frame.assign(plan=frame.plan.astype(str).mask(frame.a > 2, frame.plan.str.lower())).to_csv(
        "t.csv"
    )
    run = study(ONE, "data.path=t.csv", "data.target=label", models=["native"])
    model = LGBMClassifier(n_estimators=5, verbose=-1, random_state=0)
    assert_as_grid_search(run, "native", model, {}, frame[["a", "plan"]], frame.label)
    assert "customer" in run.predictions


@pytest.mark.parametrize(
    "metric", [cost, make_scorer(cost, greater_is_better=False), f"{__name__}.cost"]
)
def test_a_cost_sees_the_users_labels_also_within_a_tuned_threshold(study, metric):
    frame, scorer = blobs(classes=("stays", "leaves")), make_scorer(cost, greater_is_better=False)
    X, y = frame.drop(columns="label"), frame.label
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    tuned = TunedThresholdClassifierCV(plain, scoring=scorer, cv=2, thresholds=9)
    models = {"plain": plain, "tuned": tuned}
    run = study(ONE, "data.positive=leaves", frame=frame, models=models, metric=metric)
    for name, model in models.items():
        assert_as_grid_search(run, name, model, {}, X, y, scorer)
    expected = -run.manifest["headline"]["test_score"]
    assert f"Expect cost {expected:.3f}" in sections_of(load_run(run.folder))[0].blocks[0][0]
    assert (run.summary.ci_low < run.summary.ci_high).all()


def test_a_scorer_of_probabilities_gets_them_in_scikit_learns_order(study):
    frame = blobs(classes=("b", "a"))
    scorer = make_scorer(roc_auc_score, response_method="predict_proba")
    run = study(ONE, "data.positive=a", frame=frame, models=["logistic"], metric=scorer)
    assert run.results.test_score.item() == pytest.approx(run.results.test_roc_auc.item())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": make_scorer(cost)}, "higher for worse predictions"),
        ({"metric": lambda truth, said: np.mean(said == 1)}, "cannot rank models"),
        ({"metric": roc_auc_score}, "response_method"),
        ({"metric": lambda model, X, y: X["a"].sum()}, "X=None"),
        ({"metric": "nowhere.cost"}, "cannot import the scorer"),
        ({"models": [SVC]}, r"such as SVC\(\)"),
        ({"models": [(SVC(), {"c": [1]})]}, "no parameter 'c'"),
        ({"models": [(SVC(), [{"C": [1]}, {"C": [2]}])]}, "list of grids"),
        ({"target": [0, 1]}, "one value for each"),
        ({"target": pd.Series(0, index=range(149, -1, -1))}, "different indexes"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(study, fits, arguments, message):
    frame = customers()
    with pytest.raises(StudyError, match=message):
        study(ONE, frame=frame, **{"models": ["nb_gaussian"]} | arguments)
    assert not fits


def test_one_run_says_whether_columns_help(study):
    frame = blobs(200)
    copies = [f"models.{name}.like=nb_gaussian" for name in ("blind", "lean")]
    drops = ["models.blind.drop=[A]", "models.lean.drop=[c]"]
    run = study(*copies, *drops, "split.repeats=5", frame=frame, models=["nb_gaussian"])
    alone = study("split.repeats=5", frame=frame.drop(columns="a"), models=["nb_gaussian"])
    assert (
        run.select("results", model="blind").test_score.tolist()
        == alone.results.test_score.tolist()
    )
    gain = run.select("comparisons", model_a="nb_gaussian", model_b="blind").difference.item()
    answer = " ".join(sections_of(run)[0].blocks[0])
    assert f"'a' helps Gaussian NB: accuracy +{gain:.3f} with it" in answer
    assert "'c' makes no clear difference to Gaussian NB" in answer
    assert len(load_model(run.folder, "blind").predict(frame[["b", "c"]])) == 200
    with pytest.raises(StudyError, match="has no column 'z'"):
        study("models.logistic.drop=[z]", frame=frame, models=["logistic"])


def test_rerun_adds_a_model_and_a_data_set(study, here, run_command):
    first = study(ONE, "data=iris", "models.logistic.grid.C=[3]", models=["logistic", "majority"])
    run_command("rerun", first.folder, "+models=[nb_gaussian]", "output_dir=more")
    more = load_run("more")
    assert more.summary.model.tolist() == ["logistic", "majority", "nb_gaussian"]
    run_command("rerun", "more", "models=[logistic,nb_bernoulli]", "data=glass", "output_dir=other")
    other = load_run("other")
    assert (other.manifest["rows"], set(other.summary.model)) == (214, {"logistic", "nb_bernoulli"})
    assert other.select("grid", model="logistic").C.tolist() == [3]
    run_command("rerun", first.folder, "suite.add=[haberman]", "output_dir=both")
    assert load_run("both").suite.dataset.unique().tolist() == ["Iris", "Haberman survival"]
