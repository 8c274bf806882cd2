"""Comparisons of one model, of two, and of more than a report can list."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from pipeline.report.content import answer_in
from pipeline.report.outline import sections_of
from pipeline.report.selection import MAX_LISTED_MODELS
from pipeline.tracking.view import model_tags

MODEL_COUNT = 60


def list_tables(run):
    return {path.stem for path in run.folder.glob("tables/*.csv")}


def make_scores(row_count):
    """Return scores (rows, models) whose means fall from the first model to the last."""
    noise = np.random.default_rng(0).normal(size=(row_count, MODEL_COUNT))
    scores = np.linspace(0.9, 0.6, MODEL_COUNT) + 0.005 * noise
    return pd.DataFrame(scores).add_prefix("m")


def test_one_model_gets_its_score_and_no_differences(compare, scored):
    frame = scored[["churn", "new"]].assign(region=np.resize(["east", "west"], len(scored)))
    run = compare(frame, None, "data.target=churn", "by=[region]")
    score, subgroups = answer_in(sections_of(run))
    assert f"new has ROC AUC {roc_auc_score(frame.churn, frame.new):.3f} (95 % interval" in score
    east = frame[frame.region == "east"]
    assert f"{roc_auc_score(east.churn, east.new):.3f} (east)" in subgroups
    assert list_tables(run) == {"models_given", "subgroups_1"}
    assert model_tags(run, "")["given", "new"]["verdict"] == "only model"


def test_two_models_get_one_table_of_differences_from_the_baseline(compare, scored):
    run = compare(scored.churn, scored[["old", "new"]], "baseline=old")
    assert list_tables(run) == {"models_given", "comparisons_given"}
    table = pd.read_csv(run.folder / "tables" / "comparisons_given.csv")
    assert (table.Model.item(), table.Minus.item()) == ("new", "old")
    assert table.Difference.item() == pytest.approx(run.baseline.difference.item(), abs=5e-4)
    assert run.baseline.ci_low.item() == pytest.approx(-run.comparisons.ci_high.item())


def test_two_models_over_data_sets_get_one_table_of_differences(compare):
    scores = make_scores(8)[["m0", "m9"]]
    run = compare(scores, None, "compare.rows=datasets", "compare.better=higher")
    assert list_tables(run) == {"suite_given", "wilcoxon_given"}


def test_many_models_are_tested_against_the_best_with_bonferronis_bound(compare):
    scores = make_scores(5)
    run = compare(scores, None, "compare.rows=folds", "compare.better=higher", "baseline=m50")
    differences = scores.rsub(scores[scores.mean().idxmax()], axis=0)
    standard_errors = np.sqrt((1 / 5 + 1 / 4) * differences.var())
    half_widths = stats.t.isf(0.05 / (MODEL_COUNT - 1), 4) * standard_errors
    expected = differences.mean() <= half_widths
    assert 1 < expected.sum() < MAX_LISTED_MODELS
    assert run.summary.could_be_best.tolist() == expected.tolist()
    assert len(run.comparisons) == MODEL_COUNT - 1

    listed = pd.read_csv(run.folder / "tables" / "models_given.csv").Model
    assert len(listed) == MAX_LISTED_MODELS + 1
    assert {*expected.index[expected], "m50"} <= set(listed)
    assert {model for _, model in model_tags(run, "")} == set(listed)
    assert max(map(len, answer_in(sections_of(run)))) < 300


def test_the_best_of_many_equal_models_is_corrected_for_selection_bias(compare):
    scores = make_scores(5) - np.linspace(0.9, 0.6, MODEL_COUNT) + 0.8
    run = compare(scores, None, "compare.rows=folds", "compare.better=higher")
    assert abs(run.info.headline.test_score - 0.8) < (scores.mean().max() - 0.8) / 2


def test_many_models_over_data_sets_get_one_short_table(compare):
    run = compare(make_scores(30), None, "compare.rows=datasets", "compare.better=higher")
    assert list_tables(run) == {"suite_given"}
    table = pd.read_csv(run.folder / "tables" / "suite_given.csv")
    assert len(table) == MAX_LISTED_MODELS
    could_be_best = table.Model[table["Could be the best"] == "yes"]
    assert set(could_be_best) == set(run.summary.model[run.summary.could_be_best])
