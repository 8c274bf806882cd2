"""Each shipped experiment, cut down in size, and checked against independent answers."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor
from sklearn.preprocessing import scale

from pipeline import StudyError, load_run
from pipeline.cli import main
from pipeline.report.content import Figure, blocks_in
from pipeline.report.outline import sections_of
from pipeline.report.style import render
from support import ROOT, blobs

RED = pd.read_csv(ROOT / "data" / "winequality-red.csv", sep=";")
X, QUALITY = RED.iloc[:, :-1], RED.quality


def drawn(run, skip=("confusion_", "residuals_")):
    """Really render the run's figures, and return their names."""
    blocks = blocks_in(sections_of(run))
    figures = [block for block in blocks if isinstance(block, Figure) and not block.owner]
    for figure in figures:
        if not figure.name.startswith(skip):
            assert render(figure)["pdf"].startswith(b"%PDF")
    return {figure.name for figure in figures}


def verdicts(run):
    return dict(zip(run.claims.claim, run.claims.verdict, strict=True))


def test_published_values_belong_to_the_published_set_up(study):
    def published(*overrides):
        run = study(
            "experiment=article",
            "split.repeats=1",
            "split.protocols=[random]",
            *overrides,
            models=["svm_mixed"],
        )
        shown = "Published" in (run.folder / "tables" / "table1_random.md").read_text()
        assert shown == run.claims.published.notna().any()
        return shown

    assert published()
    assert not published("models.svm_mixed.grid.sigma=[1]")
    assert not published("data=sonar")
    assert not published("data.sample=200")


def test_one_split_judges_the_articles_claims_and_published_numbers_under_random_alone(study):
    models = ["svm_mixed", "svm_gaussian", "svm_mixed_tuned"]
    run = study("experiment=article", "split.repeats=1", models=models)
    assert run.claims.ci_low.notna().all()
    published = run.claims.dropna(subset="published")
    assert (published.protocol.tolist(), set(published.verdict)) == (["random"] * 4, {"holds"})
    lines = sections_of(run)[0].blocks[0]
    assert "The 4 published numbers are reproduced under their own random split." in lines
    assert any("The grouped result is the estimate for new rows" in line for line in lines)


def test_the_articles_tables_and_figures(study):
    run = study(
        "experiment=article",
        "data=sonar",
        "split.repeats=2",
        "split.protocols=[random]",
        "probes.eigenvalues={rows:99}",
        models=["svm_mixed", "svm_sin", "svm_mixed_tuned"],
    )
    assert {
        "figure3_random",
        "beta_svm_mixed_tuned",
        "eigenvalues_sigma",
        "contour_svm_sin",
    } <= drawn(run)
    table = pd.read_csv(run.folder / "tables" / "table2_random.csv").set_index("β")
    first = run.select("grid", repeat=0, model="svm_mixed_tuned")
    np.testing.assert_allclose(table["CV accuracy"], first.groupby("beta").cv_mean.max(), atol=6e-4)
    fixed = run.select("results", repeat=0, model="svm_mixed").iloc[0]
    assert table["Test accuracy"][0.5] == pytest.approx(fixed.test_score, abs=6e-4)
    confusion = pd.read_csv(run.folder / "tables" / "table3_random.csv", index_col=0)
    rows = run.select("predictions", repeat=0, model="svm_mixed_tuned")
    np.testing.assert_array_equal(confusion, pd.crosstab(rows.truth, rows.predicted))
    assert set(verdicts(run)) == {"mixed_beats_sin", "searching_beta_helps", "grids_alike"}


def test_regression(study):
    models = [
        "least_squares",
        "least_squares_single",
        "glm_gaussian",
        "glm_poisson",
        "glm_gamma",
        "network",
    ]
    run = study("experiment=regression", "split.repeats=2", "split.folds=2", models=models)
    assert {"descent", "residuals_network_grouped"} <= drawn(
        run, skip=("residuals_g", "residuals_l")
    )
    line, single = (
        stats.linregress(X.alcohol, QUALITY),
        run.select("coefficients", model="least_squares_single"),
    )
    assert single.term.tolist() == ["(intercept)", "alcohol"]
    np.testing.assert_allclose(single.coefficient, [line.intercept, line.slope])
    np.testing.assert_allclose(single.std_error, [line.intercept_stderr, line.stderr])

    design = np.column_stack([np.ones(len(X)), X])
    weights, squares = np.linalg.lstsq(design, QUALITY)[:2]
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / (len(X) - 12))
    full = run.select("coefficients", model="least_squares")
    np.testing.assert_allclose(full.coefficient, weights, rtol=1e-6)
    np.testing.assert_allclose(
        full.p_value, 2 * stats.t.sf(abs(weights / errors), len(X) - 12), rtol=1e-4
    )
    for model, oracle in (("glm_poisson", PoissonRegressor), ("glm_gamma", GammaRegressor)):
        theirs = oracle(alpha=0, solver="newton-cholesky", tol=1e-12).fit(scale(X), QUALITY)
        ours = run.select("coefficients", model=model).coefficient[1:]
        np.testing.assert_allclose(ours, theirs.coef_ / X.std(ddof=0), rtol=1e-4)

    assert verdicts(run)["gaussian_glm_is_least_squares"] == "holds"
    path = run.select("descent", repeat=0, listed=True)
    assert path.epoch.tolist() == [300, 1000, 3000, 10000]
    assert path.distance.is_monotonic_decreasing
    assert path.r2.iloc[-1] == pytest.approx(
        run.select("results", repeat=0, model="network").test_r2.item()
    )
    rows = run.select("predictions", repeat=0, model="least_squares")
    assert run.results.test_rmse[0] == pytest.approx(
        np.sqrt(((rows.truth - rows.predicted) ** 2).mean())
    )


def test_divergence_and_a_target_outside_a_family_are_reported(study):
    options = ["experiment=regression", "split.repeats=1"]
    signed = blobs().drop(columns="label")
    run = study(
        *options,
        "models.network.estimator.rate=5.0",
        frame=signed,
        target="a",
        models=["least_squares", "network", "glm_gamma"],
    )
    assert set(run.results.model) == {"least_squares"}
    page = (run.folder / "report.html").read_text()
    assert "gradient descent diverged at rate 5" in page
    assert "glm_gamma cannot run" in page
    with pytest.raises(StudyError, match="needs a target of 0 or more"):
        study(*options, frame=signed, target="a", models=["glm_poisson"])


def test_baselines(study):
    options = [
        "experiment=baselines",
        "split.repeats=2",
        "models.logistic.grid.C=[1]",
        "probes.descent.epochs=[10,2000]",
    ]
    run = study(*options, models=["logistic", "nb_gaussian", "nb_bernoulli"])
    assert {
        "learning_curve",
        "repeated_feature_weight",
        "smoothing",
        "odds_ratios_logistic",
        "confusion_grades",
    } <= drawn(run)
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(
        scale(X), QUALITY >= 6
    )
    table = pd.read_csv(run.folder / "tables" / "odds_ratios_logistic.csv")
    steps = table.Unit.str.removeprefix("per ").to_numpy(float)
    log_odds = theirs.coef_[0] / np.std(X, axis=0) * steps
    np.testing.assert_allclose(table["Odds ratio"], np.exp(log_odds), atol=2e-3)
    weights = run.repeated_feature.groupby(["model", "copies"]).weight.mean()
    np.testing.assert_allclose(weights["nb_gaussian"], range(1, 11))
    assert weights["logistic"].max() < 1.3
    assert verdicts(run)["descent_reaches_optimum"] == verdicts(run)["nb_counts_twice"] == "holds"
    assert set(run.grades_predictions.truth) == set("345678")


def test_baselines_on_text_with_three_classes(study):
    rng, frame = np.random.default_rng(0), blobs(150, classes=("x", "y", "z"))
    frame["note"] = [
        " ".join(rng.choice([*"abcdefgh", label], rng.integers(3, 30))) for label in frame.label
    ]
    frame = pd.concat([frame, frame[:9]])
    options = [
        "experiment=baselines",
        "split.repeats=2",
        "models.logistic.grid.C=[1]",
        "probes.descent.epochs=[3000]",
    ]
    run = study(*options, frame=frame, models=["logistic", "nb_bernoulli", "nb_multinomial"])
    assert "multinomial_on_long_texts" in verdicts(run)
    assert run.descent.loss_gap.iloc[-1] == pytest.approx(0, abs=1e-4)
    theirs = (
        LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000)
        .fit(frame[["a", "b", "c"]], frame.label)
        .coef_
    )
    ours = run.coefficients[run.coefficients.term != "(intercept)"].coefficient
    np.testing.assert_allclose(ours, (theirs[1:] - theirs[0]).ravel(), atol=1e-3)


def test_suite_goes_on_past_a_set_that_fails(study, here):
    blobs().to_csv("mine.csv", index=False)
    added = "suite.add=[{path:mine.csv,target:label},{path:gone.csv,target:label}]"
    models = ["svm_mixed", "svm_gaussian", "svm_sin", "svm_polynomial"]
    run = study(
        "experiment=suite", "suite.sets=[iris,sonar]", added, "split.repeats=2", models=models
    )
    assert run.suite.dataset.unique().tolist() == ["Iris", "Sonar", "mine.csv"]
    assert drawn(run) == {"critical_difference"}
    tables = {path.stem: pd.read_csv(path) for path in run.folder.glob("tables/*.csv")}
    assert tables["data_sets"].Rows.tolist() == [150, 208, 120]
    assert (len(tables["wilcoxon_grouped"]), tables["search_times"].shape) == (6, (3, 5))
    iris = run.studies()["Iris"].select("results", model="svm_mixed").test_score
    assert (
        tables["suite_spread_grouped"]
        .iloc[0, 1]
        .startswith(f"{iris.mean():.3f} ± {iris.std():.3f}")
    )
    scores = run.suite.pivot(index="dataset", columns="model", values="test_score").round(12)
    assert run.claims.ours[0] == pytest.approx((scores.svm_mixed == scores.max(axis=1)).mean())
    alone = (
        study("data=sonar", "split.repeats=2", models=models).summary.set_index("model").test_score
    )
    np.testing.assert_allclose(scores.loc["Sonar", models], alone[models])
    page = (run.folder / "report.html").read_text()
    assert "gone.csv failed" in page
    assert "On Sonar, " in page
    assert set(re.findall(r'href="(.)', page)) == {"#", "d"}  # sections, and data: for the icon
    assert "paper’s 24" not in page  # one of these sets is the user's own


def test_pictures(here, monkeypatch):
    monkeypatch.setattr("sys.argv", ["kernel-study", "pictures", "drawn"])
    main()
    assert {path.name for path in (here / "drawn").glob("*.png")} == {
        "iris_regions.png",
        "kernel_shapes.png",
        "nonlinear_map.png",
    }


def test_a_saved_suite_runs_again_on_other_sets(study, run_command):
    first = study("experiment=suite", "suite.sets=[iris]", "split.repeats=1", models=["majority"])
    run_command(
        "rerun", first.folder, "suite.sets=[sonar]", "suite.add=[haberman]", "output_dir=again"
    )
    assert [entry["rows"] for entry in load_run("again").manifest["sets"]] == [208, 306]
