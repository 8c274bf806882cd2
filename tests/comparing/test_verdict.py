"""Over data sets, the sentences, summary.csv, the tables and the gate give one verdict."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pipeline import load_run
from pipeline.analysis.gate import gate
from pipeline.report.content import answer_in
from pipeline.report.outline import sections_of
from pipeline.report.wording.gate import gate_lines
from pipeline.runs.folder import ComparisonRun
from pipeline.tracking.entries import mean_scores


def make_errors(offsets, data_set_count=10, noise=0.002):
    """Return a long table of error rates, with each model's offset from the data set's level."""
    rng = np.random.default_rng(0)
    levels = rng.uniform(0.1, 0.3, data_set_count)
    errors = {
        model: levels + offset + noise * rng.normal(size=data_set_count)
        for model, offset in offsets.items()
    }
    wide = pd.DataFrame(errors).assign(dataset=[f"set {k}" for k in range(data_set_count)])
    return wide.melt("dataset", var_name="model", value_name="classif.ce")


def read_table(run, name):
    return pd.read_csv(run.folder / "tables" / f"{name}.csv", index_col=0)


def test_a_win_on_every_data_set_is_clear_everywhere(compare):
    # The mean ranks are 1 apart, which is under Nemenyi's critical difference of 1.05.
    errors = make_errors({"tree": 0.05, "forest": 0, "dummy": 0.2})
    run = compare(errors, None, "baseline=tree", "require=better")
    answer = " ".join(answer_in(sections_of(run)))
    assert "forest is clearly ahead of tree and dummy." in answer
    assert "no clear" not in answer
    assert run.summary.model[run.summary.could_be_best].tolist() == ["forest"]
    assert run.info.gate.is_met
    assert run.info.gate.p_value == pytest.approx(3 * 2 / 2**10)
    assert "Benavoli, Corani and Mangili (2016)" in (run.folder / "report.html").read_text()


def test_the_gate_needs_the_pair_to_be_clear_among_all_pairs(compare):
    # The smallest p-value, 2 / 2**8, is significant among 4 pairs and not among 10.
    errors = make_errors({name: k / 20 for k, name in enumerate("abcde")}, data_set_count=8)
    run = compare(errors, None, "baseline=e", "require=better")
    assert run.summary.could_be_best.all()
    assert not run.info.gate.is_met
    assert "even a win on every one would not be clear" in " ".join(answer_in(sections_of(run)))

    run.info.gate.is_met = True  # as formats up to 4 stored it
    assert "this run stored a one-sided test of a against e" in gate_lines(run)[0]


@pytest.mark.parametrize("requirement", ["better", "not_worse"])
def test_the_gate_passes_at_most_its_nominal_rate_at_the_boundary(requirement):
    rng = np.random.default_rng(0)
    margin = 0.01
    means = np.array([0, 0, -1]) - np.array([0, margin, 0]) * (requirement == "not_worse")
    index = pd.MultiIndex.from_product([range(12), list("abc")], names=["dataset", "model"])
    suite = index.to_frame(index=False).assign(protocol="given", margin=margin)
    info = SimpleNamespace(
        metric="accuracy",
        compared=SimpleNamespace(measure=None),
        winner=SimpleNamespace(protocol="given"),
    )
    settings = SimpleNamespace(require=requirement, baseline="a")
    pass_count = 0
    for _ in range(100):
        scores = means + 0.02 * rng.normal(size=(12, 3))
        run = ComparisonRun(None, info, {"suite": suite.assign(test_score=scores.ravel())})
        pass_count += gate(run, settings).is_met
    assert pass_count <= 7  # the 99th percentile of Binomial(100, 0.025)


def test_ranks_follow_from_the_printed_scores(compare):
    run = compare(make_errors({"a": 0, "b": 0, "c": 0}, noise=1e-5))
    printed = read_table(run, "suite_given")
    mean_ranks = printed.drop("Mean rank").rank(axis=1).mean()
    np.testing.assert_allclose(mean_ranks, printed.loc["Mean rank"])


def test_the_metric_keeps_its_name(compare):
    run = load_run(compare(make_errors({"a": 0, "b": 0.1})).folder)
    assert "by test classif.ce" in answer_in(sections_of(run))[0]
    for name in ("suite_given.md", "methods.md"):
        assert "classif.ce" in (run.folder / "tables" / name).read_text()
    metrics = mean_scores(run, "a", "given")
    assert metrics["test_classif.ce"] == -metrics["test_score"] > 0
