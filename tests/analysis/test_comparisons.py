import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from pipeline import StudyError
from pipeline.analysis.comparisons import compare
from pipeline.report.outline import sections_of
from support import blobs

MODELS = ["logistic", "nb_bernoulli", "majority"]
ONE_C = "models.logistic.grid.C=1"


def answer(run):
    return sections_of(run)[0].blocks[0]


def test_a_difference_takes_its_variance_from_the_rows_and_a_score_from_the_splits(study):
    run = study(ONE_C, "split.repeats=10", frame=blobs(1000), models=MODELS)
    rows = run.predictions.assign(hit=lambda t: (t.truth == t.predicted).astype(float))
    hits = rows.pivot(index=["repeat", "row"], columns="model", values="hit")
    for pair in run.comparisons.itertuples():
        leads = hits[pair.model_a] - hits[pair.model_b]
        error = np.sqrt(1.1 * leads.groupby("repeat").var().mean() / 1000)
        assert pair.difference == pytest.approx(leads.mean())
        assert pair.ci_high - pair.difference == pytest.approx(1.96 * error, rel=0.02)
    holm = multipletests(run.comparisons.p_value, method="holm")[1]
    np.testing.assert_allclose(run.comparisons.p_adjusted, holm)
    for row in run.summary.itertuples():
        by_split = hits[row.model].groupby("repeat").mean()
        corrected = stats.t.ppf(0.975, 9) * np.sqrt((1 / 10 + 1 / 4) * by_split.var())
        by_rows = 1.96 * np.sqrt(1.3 * hits[row.model].var() / 1000)
        reach = np.sqrt((row.ci_high - row.test_score) * (row.test_score - row.ci_low))
        assert reach == pytest.approx(max(corrected, by_rows), rel=0.02)


def test_the_headline_is_the_winners_score_less_its_luck_and_the_answer_quotes_it(study):
    noise = blobs(200).assign(label=lambda t: np.random.default_rng(1).permutation(t.label))
    run = study(ONE_C, frame=noise, models=[*MODELS, "nb_gaussian"])
    headline = run.manifest["headline"]
    assert (headline["protocol"], headline["model"]) == ("grouped", run.winner)
    assert headline["test_score"] < run.select("summary", model=run.winner).test_score.item()
    assert headline["ci_low"] < 0.5 < headline["ci_high"]
    first = answer(run)[0]
    assert "no model is clearly better than always predicting the majority class" in first
    assert "{test_score:.3f} on new rows (95 % interval {ci_low:.3f} to".format(**headline) in first
    assert not run.summary.beats_blind.any()


def test_the_answer_the_table_and_the_findings_agree(study):
    models = ["svm_gaussian", "logistic", "nb_gaussian", "majority"]
    run = study("data=german_credit", "split.repeats=5", "baseline=majority", models=models)
    summary, lines = run.summary.set_index("model"), " ".join(answer(run))
    assert (summary.could_be_best == (summary.lead_high >= 0)).all()
    assert not summary.could_be_best["majority"]
    ruled_out = lines.partition("Ruled out as the best: ")[2].partition(".")[0]
    for model, could_be_best in summary.could_be_best.items():
        assert (run.label(model) in ruled_out) != could_be_best
    assert summary.beats_blind[run.winner]
    assert run.baseline.set_index("model").ci_low[run.winner] > 0
    assert "Against the baseline, Majority class, clearly better:" in lines
    assert "More repeats would add little" in lines
    findings = (run.folder / "report.html").read_text().partition("the majority class: ")[2]
    assert run.label(run.winner) not in findings.partition(".")[0]


def test_a_simpler_model_within_the_margin_is_advised_and_one_split_asks_for_more(study):
    options = [ONE_C, "split.repeats=1", "margin=0.2"]
    run = study(*options, "data=ionosphere", models=["svm_gaussian", "logistic"])
    assert run.summary.set_index("model").cv_mean.idxmax() == "svm_gaussian"
    assert run.winner == "logistic"
    assert run.info.more_repeats.width == pytest.approx(5**-0.5, abs=0.01)
    run = study(*options, frame=blobs(), models=["nb_gaussian", "logistic"])
    assert "split.repeats=5 would cut that by about 60%" in answer(run)[-1]


@pytest.mark.parametrize("metric", ["neg_root_mean_squared_error", "neg_max_error"])
def test_errors_are_never_shown_as_negative_scores(study, metric):
    options = ["task=regression", f"search.metric={metric}", "split.repeats=3"]
    run = study(*options, frame=blobs(), target="a", models=["least_squares", "mean"])
    assert f"{-run.manifest['headline']['test_score']:.3f} on new rows" in answer(run)[0]
    assert "negative" not in (run.folder / "report.html").read_text()
    scores = pd.read_csv(run.folder / "tables" / "models_grouped.csv")
    np.testing.assert_allclose(scores.iloc[:, 2], -run.summary.test_score, atol=5e-4)
    difference = pd.read_csv(run.folder / "tables" / "comparisons_grouped.csv").Difference.item()
    assert difference == pytest.approx(scores.iloc[0, 2] - scores.iloc[1, 2], abs=2e-3)


def test_a_baseline_must_be_one_of_the_models(study):
    with pytest.raises(StudyError, match=r"baseline=logistc is not among.*'logistic'"):
        study("baseline=logistc")


def test_without_a_blind_model_the_test_against_it_is_the_same(study):
    options = [ONE_C, "split.repeats=2", "data=german_credit"]
    alone, beside = (study(*options, models=m) for m in (["logistic"], ["logistic", "majority"]))
    assert alone.summary.beats_blind[0] == beside.summary.beats_blind[0]
    assert answer(alone)[0].partition("Expect")[0] == answer(beside)[0].partition("Expect")[0]
    assert alone.summary.ci_high[0] - alone.summary.ci_low[0] < 0.25  # t on one degree gives 1


def test_a_model_that_lacks_splits_plays_no_part_in_the_headline(study):
    run = study(ONE_C, "split.repeats=5", frame=blobs(400), models=["logistic", "majority"])
    for name in ("results", "predictions"):
        run.tables[name] = run.tables[name].query("model == 'majority' or repeat > 2")
    run.info.winner.model = "majority"
    compare(run)
    assert run.info.headline.test_score == pytest.approx(0.5)
    assert "Logistic regression is not advised, as it has no result on some" in answer(run)[1]


def test_a_claim_cannot_take_a_negated_error_for_an_error(study):
    claim = "+claims.it={says:So,measure:reading,models:[mean],below:5000}"
    with pytest.raises(StudyError, match="holds errors negated"):
        study("experiment=regression", claim, models=["mean"])
