import shlex

import pandas as pd
import pytest

from pipeline.analysis.diagnostics import diagnose
from pipeline.analysis.grids import further_values
from pipeline.loading import load_run
from pipeline.report.wording.findings import word_finding
from support import ROOT, blobs


def test_diagnostics_say_what_to_do_and_only_when_needed(study):
    assert diagnose(study("split.repeats=5", frame=blobs(300), models=["logistic"])) == []
    easy = blobs().assign(a=lambda t: t.a + 50 * (t.label == "yes"))
    run = study("split.repeats=1", "data.keep=[a]", frame=easy, models=["nb_gaussian"])
    assert "near_perfect" in set(run.findings.kind)
    lopsided = blobs(300, classes=("a", "b", "b", "b", "b"))[["c", "label"]]
    findings = " ".join(
        study(
            "split.repeats=3", frame=lopsided, models=["logistic"], metric="accuracy"
        ).findings.message
    )
    assert "Run again with search.metric=balanced_accuracy" in findings
    assert "majority class: Logistic regression" in findings
    grid = [
        "models.svm_sin.grid.C=[0.0001,0.001,1]",
        "models.svm_sin.grid.sigma=[0.25]",
        "split.repeats=2",
        "search.metric=accuracy",
    ]
    run = study(
        *grid,
        frame=blobs(301, classes=("a", "b", "a"))
        .iloc[:, [0, 1, 3]]
        .assign(a=lambda t: t.a + 3 * (t.label == "b")),
        models=["svm_sin"],
    )
    findings = " ".join(run.findings.message)
    assert "Add 'models.svm_sin.grid.C=[0.0001,0.001,1,1000.0,1000000.0]'" in findings
    assert "indefinite for Sin SVM on 2 of 2" in findings


@pytest.mark.parametrize(
    ("axis", "values", "side", "further"),
    [
        ("C", [0.25, 0.5, 1.0], "largest", [2, 4]),
        ("svc__C", [0.25, 0.5, 1.0], "largest", [2, 4]),
        ("degree", [2, 3, 4], "smallest", []),
        ("degree", [2, 3, 4], "largest", [5, 6]),
        ("pca", [0.5, 0.9, 0.99], "largest", []),
        ("pca", [0.7, 0.8, 0.9], "largest", [0.95]),
        ("max_iter", [10, 20, 50], "smallest", [5, 2]),
        ("beta", [0.1, 0.2, 0.3], "smallest", []),
    ],
)
def test_a_grid_is_extended_only_where_it_can_be(axis, values, side, further):
    assert further_values(axis, values, side) == pytest.approx(further)


def searched(*profiles):
    """A stored run in which logistic has these CV scores at C = 1, 2 and 4, on each split."""
    run = load_run(ROOT / "tests" / "stored" / "format_2")
    rows = [
        {"repeat": repeat, "C": C, "cv_mean": score}
        for repeat, scores in enumerate(profiles)
        for C, score in zip((1, 2, 4), scores, strict=True)
    ]
    grid = pd.DataFrame(rows).assign(
        protocol="grouped", model="logistic", converged=True, indefinite=False
    )
    best = grid.loc[grid.groupby("repeat").cv_mean.idxmax()]
    run.info.models = {"logistic": run.info.models["logistic"]}
    run.info.models["logistic"].recipe.grid = {"C": [1, 2, 4]}
    run.tables["summary"] = run.select("summary", model="logistic").assign(beats_blind=True)
    run.tables |= {"grid": grid, "results": best.assign(test_score=0.7, blind_score=0.5)}
    run.info.winner.model = "logistic"
    return run


def advice(run, kind):
    return " ".join(word_finding(finding, run) for finding in diagnose(run) if finding.kind == kind)


RISES, FALLS = (0.5, 0.6, 0.7), (0.7, 0.6, 0.5)


def test_advice_on_an_edge_is_never_contradicted():
    assert not advice(searched(RISES, FALLS), "grid_edge")
    run = searched(RISES, RISES)
    assert "C=[1,2,4,8.0,16.0]" in advice(run, "grid_edge")
    for table in (run.grid, run.results):
        table["indefinite"] = table.C == 4
    assert "C=[1,2]" in advice(run, "indefinite")
    assert not advice(run, "grid_edge")


def test_a_drawn_axis_has_no_edge():
    run = searched(RISES, RISES)
    run.info.method = "random"
    assert advice(run, "grid_edge")
    run.info.models["logistic"].recipe.grid["C"] = [1, 2, 4, 8]
    assert not advice(run, "grid_edge")


def test_more_iterations_are_advised_only_where_a_fit_stopped_early():
    run = searched(RISES, RISES)
    run.grid["converged"] = False
    assert "estimator.max_iter=" in advice(run, "unfinished")
    run.info.models["logistic"].recipe.is_pipeline = True
    assert "STEP__max_iter" in advice(run, "unfinished")
    run.grid["converged"], run.grid["cv_mean"] = True, float("nan")
    assert "search.metric" in advice(run, "unfinished")
    assert "max_iter" not in advice(run, "unfinished")


def test_the_printed_override_avoids_the_indefinite_points(study):
    options = ["split.repeats=1", "models.svm_sin.grid.C=[0.1]"]
    run = study(
        *options, "models.svm_sin.grid.sigma=[0.1,0.2,1000]", frame=blobs(), models=["svm_sin"]
    )
    (message,) = run.select("findings", kind="indefinite").message
    again = study(
        *options, *shlex.split(message.partition(", add ")[2]), frame=blobs(), models=["svm_sin"]
    )
    assert again.grid.indefinite.tolist() == [False]
