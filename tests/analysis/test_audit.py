import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from pipeline.analysis.audit import estimate_differences_by_duplicate
from pipeline.report.sections.claims import claim_lines
from support import ROOT, blobs


def test_the_twin_audit_equals_a_count_from_the_file(study):
    run = study("split.protocols=[random,grouped]", "split.repeats=2", models=["nb_gaussian"])
    wines = pd.read_csv(ROOT / "data" / "winequality-red.csv", sep=";")
    features = list(wines.iloc[:, :-1].itertuples(index=False))
    hits = {True: [], False: []}
    for repeat in range(2):
        folds = run.select("splits", protocol="random", repeat=repeat)
        seen = {features[row] for row in folds.row[folds.fold != "test"]}
        for line in run.select("predictions", protocol="random", repeat=repeat).itertuples():
            is_right = (line.predicted == "high") == (wines.quality[line.row] >= 6)
            hits[features[line.row] in seen].append(is_right)
    (audit,) = pd.read_csv(run.folder / "tables" / "audit.csv").to_dict("records")
    with_twin, without = pd.Series(hits[True]), pd.Series(hits[False])
    assert audit["Accuracy with a twin"] == pytest.approx(with_twin.mean(), abs=5e-4)
    assert audit["Accuracy without"] == pytest.approx(without.mean(), abs=5e-4)
    assert audit["random"] == pytest.approx(pd.concat([with_twin, without]).mean(), abs=6e-4)
    assert f"{len(with_twin) / 2:.0f} of 320 test rows" in (run.folder / "report.html").read_text()
    assert not run.select("predictions", protocol="grouped").has_twin.any()


def test_a_claimed_difference_is_reported_on_rows_with_and_without_a_duplicate(study):
    frame = blobs(200)
    frame = pd.concat([frame, frame[:60]], ignore_index=True)
    models = {"neighbour": KNeighborsClassifier(1), "bayes": GaussianNB()}
    claim = "{says:wins,measure:difference,models:[neighbour,bayes],above:0}"
    options = ["split.protocols=[random,grouped]", "split.repeats=10", f"+claims.wins={claim}"]
    run = study(*options, "search.metric=accuracy", frame=frame, models=models)
    text = " ".join(claim_lines(run)).replace("−", "-")
    for row in run.select("claims", claim="wins").itertuples():
        assert f"({row.ours:+.3f}, 95 % interval {row.ci_low:+.3f} to {row.ci_high:+.3f})" in text

    predictions = run.select("predictions", protocol="random")
    is_correct = predictions.truth == predictions.predicted
    tests = predictions.assign(is_correct=is_correct.astype(float)).pivot(
        index=["has_twin", "family", "row", "repeat"], columns="model", values="is_correct"
    )
    estimates = estimate_differences_by_duplicate(run, "random", list(models), run.metric)
    for has_duplicate, name in {True: "those rows", False: "the other rows"}.items():
        differences = (tests.neighbour - tests.bayes).xs(has_duplicate)
        assert f"{differences.mean():+.3f} on {name} (95 % interval" in text
        cluster_sums = (differences - differences.mean()).groupby("family").sum()
        standard_error = np.linalg.norm(cluster_sums) / len(differences)
        assert standard_error < estimates[has_duplicate].error < 1.35 * standard_error
