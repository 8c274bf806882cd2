"""What the report says of a run must be true of that run."""

from dataclasses import dataclass

import numpy as np
import pytest

from pipeline import svm
from pipeline.facts.findings import Giveaway
from pipeline.facts.reasons import Reason
from pipeline.loading import load_run
from pipeline.metrics import Metric
from pipeline.report.article.about import kernels_used
from pipeline.report.outline import sections_of
from pipeline.report.sections import sets, suite
from pipeline.report.sections.methods import methods
from pipeline.report.terms import terms_of
from support import ROOT, blobs


def text_of(run):
    return " ".join(methods(run, []).blocks[0].paragraphs)


@pytest.fixture
def stored():
    return load_run(ROOT / "tests" / "stored" / "format_2")


def test_a_suite_ranks_each_set_under_its_own_protocol(study):
    blobs().assign(day=np.arange(120), shop=np.arange(120) % 30).to_csv("t.csv", index=False)
    entries = "{path:t.csv,target:label,group:shop},{path:t.csv,target:label,time:day}"
    run = study(
        *("experiment=suite", f"suite.sets=[{entries}]", "split.repeats=1"),
        models=["nb_gaussian", "majority"],
    )
    assert sections_of(run)[0].blocks[0][0].startswith("Over 2 data sets with per-set splits")
    own = [s.summary.test_score.tolist() for s in run.studies().values()]
    np.testing.assert_allclose(suite.ranked_scores(run), own)
    assert "±" not in (run.folder / "tables" / "suite_spread_per-set.md").read_text()
    text = text_of(run)
    for fact in (
        "2 data sets of 120 rows: t.csv and t.csv (2).",
        "On t.csv, we left out shop (as it links rows)",
        "On t.csv, rows that share a value of shop stayed",
        "On t.csv (2), we ordered the rows by day",
        "On t.csv (2), a full grid search with forward validation",
        "Wilcoxon",
    ):
        assert fact in text
    assert "'shop'" in terms_of(run.studies()["t.csv"])["grouped"]

    run.tables["suite"] = run.suite.query("model != 'majority' or dataset == 't.csv'")
    lines = suite.answer(run).blocks[0]
    assert "Majority class is not ranked, as it has no result on t.csv (2)." in lines
    assert "Wilcoxon" not in text_of(run)


def test_a_random_search_is_described_only_where_it_drew(stored):
    stored.info.method = "random"
    stored.info.budget = 1000
    assert "a full grid search" in text_of(stored)
    stored.info.budget = 1
    assert "log-uniformly" in text_of(stored)


def test_kernel_matrices_have_no_features_and_no_preprocessing(stored):
    stored.info.data.columns = []
    for model in stored.info.models.values():
        model.recipe.grid = {"gram": ["/somewhere/K.npy"]}
    text = text_of(stored)
    assert "the kernel matrix as K.npy" in text
    assert not any(words in text for words in ("0 features", "preprocessing", "grid search"))


def test_no_comparison_is_claimed_for_one_model_with_results(stored):
    assert "Hsu" in text_of(stored)
    stored.tables["summary"] = stored.summary.head(1)
    stored.metric = Metric("given.score")
    assert "Hsu" not in text_of(stored)
    assert "by a custom scorer;" in text_of(stored)


@dataclass
class Mixed(svm.Kernel):
    def __call__(self, pairs):
        return np.exp(-pairs.squared_distances)


def test_a_users_kernel_is_not_taken_for_ours(stored, study):
    assert "Mixed" in kernels_used(stored)

    def run_with(kernel):
        models = {"svm": (svm.KernelSVC(kernel), {"C": [1, 2]})}
        return study("split.repeats=1", "split.folds=2", frame=blobs(), models=models)

    assert "Mixed" in kernels_used(run_with(svm.Mixed()))
    own = run_with(Mixed())
    assert kernels_used(own) == []
    assert "C" in terms_of(own)


def test_a_suite_gives_advice_for_a_data_sets_entry(stored):
    stored.info.findings = [Giveaway(columns=["x"], reason=Reason(why="decides_target"))]
    (table,) = sets.findings({"mine": stored}).blocks
    assert table.rows[0][2].endswith(", keep:[x] in the data set’s entry keeps it.")
