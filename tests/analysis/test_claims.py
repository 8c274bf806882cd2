import numpy as np
import pytest
from scipy import stats

from pipeline import StudyError
from pipeline.analysis.claims import verdict
from pipeline.analysis.estimates import tied_or_lead
from pipeline.config.claims import Claim
from pipeline.report.wording.notes import word_note
from support import blobs

MODELS = ["logistic", "majority"]
GRID = "models.logistic.grid.C=[0.00001,2,16]"


def claim(name="it", **fields):
    text = ",".join(f"{key}:{value}" for key, value in ({"says": "So"} | fields).items())
    return f"+claims.{name}={{{text}}}"


def corrected_t(values):
    spread = np.sqrt((1 / len(values) + 1 / 4) * np.var(values, ddof=1))
    return [np.mean(values), *stats.t(len(values) - 1, np.mean(values), spread).interval(0.95)]


def judged(run, name):
    return run.claims.set_index("claim").loc[name, ["ours", "ci_low", "ci_high"]].tolist()


def test_each_measure_reads_its_own_column_and_rows(study):
    pair, one = "[logistic,majority]", "[logistic]"
    on_grid = {"models": one, "table": "grid", "column": "cv_mean", "above": 0}
    run = study(
        GRID,
        "split.repeats=4",
        claim("recall", measure="difference", models=pair, column="test_recall", above=0),
        claim("largest", measure="reading", where="{C:max}", **on_grid),
        claim("named", measure="reading", where="{C:16}", **on_grid),
        claim("all", measure="reading", **on_grid),
        claim("range", measure="range", **on_grid),
        claim("ratio", measure="ratio", models=pair, above=1),
        frame=blobs(classes=("no", "yes", "yes")),
        models=MODELS,
    )
    ours, blind = (run.select("results", model=m).set_index("repeat") for m in MODELS)
    grid = run.select("grid", model="logistic").pivot(index="repeat", columns="C", values="cv_mean")
    expected = {
        "largest": corrected_t(grid[16]),
        "named": corrected_t(grid[16]),
        "all": corrected_t(grid.mean(axis=1)),
        "range": np.maximum(corrected_t(grid.max(axis=1) - grid.min(axis=1)), 0),
        "ratio": np.exp(corrected_t(np.log(ours.test_score / blind.test_score))),
    }
    recall, low, high = judged(run, "recall")
    assert recall == pytest.approx((ours.test_recall - blind.test_recall).mean())
    assert low < recall < high < 0 < (ours.test_score - blind.test_score).mean()
    for name, values in expected.items():
        assert judged(run, name) == pytest.approx(values), name


def test_ties_and_rounding_decide_nothing(study):
    beats = claim(measure="difference", models="[logistic,svm_linear]", above=0)
    apart = blobs().assign(a=lambda t: t.a + 50 * (t.label == "yes"))
    run = study(
        beats, "split.repeats=2", "data.keep=[a]", frame=apart, models=["logistic", "svm_linear"]
    )
    (row,) = run.claims.itertuples()
    assert (row.ours, row.verdict) == (0, "cannot tell")
    assert row.ci_low < 0 < row.ci_high

    twin = [
        "+models.twin.estimator._target_=sklearn.linear_model.Ridge",
        "models.twin.grid.alpha=0",
    ]
    claims = [
        claim(name, measure="difference", models=models, above=0)
        for name, models in (("one", "[twin,least_squares]"), ("other", "[least_squares,twin]"))
    ]
    options = [*twin, *claims, "task=regression", "search.metric=r2"]
    run = study(*options, frame=blobs().drop(columns="label"), target="a", models=["least_squares"])
    assert run.claims[["ours", "verdict"]].to_numpy().tolist() == [[0, "cannot tell"]] * 2
    assert tied_or_lead(np.array([1 + 1e-12, 3e-12]), np.array([1, 2e-12])).tolist() == [
        0,
        3e-12 - 2e-12,
    ]


def test_a_difference_in_a_suite_is_over_its_data_sets(study):
    run = study(
        "experiment=suite",
        "suite.sets=[iris,haberman,sonar]",
        "split.repeats=2",
        claim(measure="difference", models="[nb_gaussian,majority]", above=0),
        models=["nb_gaussian", "majority"],
    )
    scores = run.suite.pivot(index="dataset", columns="model", values="test_score")
    test = stats.ttest_rel(scores.nb_gaussian, scores.majority)
    assert judged(run, "it")[1:] == pytest.approx(test.confidence_interval())


READING = {"measure": "reading", "models": "[logistic]", "above": 0}
BAD = {
    "did you mean 'grid'": READING | {"table": "gird"},
    "did you mean 'test_f1'": READING | {"column": "test_f"},
    "no 'c' in grid": READING | {"table": "grid", "column": "cv_mean", "where": "{c:1}"},
    "not tried at C = 3": READING | {"where": "{C:3}"},
    "at least 2 items": READING | {"measure": "difference"},
    "needs a suite": READING | {"measure": "share_best", "models": "[logistic,majority]"},
    "valid list": READING | {"measure": "likeness", "where": "{C:2}"},
    "less than below": READING | {"below": -1},
    "'diference'": READING | {"measure": "diference"},
}


@pytest.mark.parametrize("message", BAD)
def test_a_claim_that_cannot_be_judged_is_refused_before_the_search(study, here, message):
    with pytest.raises(StudyError, match=f"claims.it.*{message}"):
        study(GRID, claim(**BAD[message]), frame=blobs(), models=MODELS)
    assert not (here / "outputs").exists()


def test_a_claim_about_an_unknown_model_is_not_dropped_silently(study):
    misspelt = claim(**READING | {"models": "[logistc]"})
    run = study(misspelt, "split.repeats=1", frame=blobs(), models=["majority"])
    assert list(map(word_note, run.info.data.notes)) == [
        "The claim it is skipped: this study has no model logistc."
    ]


@pytest.mark.parametrize(
    ("rule", "low", "high", "expected"),
    [
        ({"above": 0}, 0.01, 0.05, "holds"),
        ({"above": 0}, -0.01, 0.05, "cannot tell"),
        ({"above": 0}, -0.05, -0.01, "does not hold"),
        ({"above": 0}, 0.0, 0.0, "cannot tell"),
        ({"above": 0}, np.nan, np.nan, "cannot tell"),
        ({"above": 1, "below": 2}, 2.5, 3.0, "does not hold"),
        ({"measure": "published", "value": 0.8}, 0.7, 0.9, "holds"),
        ({"measure": "published", "value": 0.8}, 0.7, 0.75, "does not hold"),
    ],
)
def test_verdicts(rule, low, high, expected):
    claim = Claim(**{"says": "", "measure": "reading", "models": ["a"]} | rule)
    assert verdict(claim, low, high) == expected


def test_likeness_and_published_values(study):
    tuned = "models.svm_mixed_tuned.grid"
    grid = [f"{tuned}.C=[0.01,1,8]", f"{tuned}.sigma=[0.1,1,8]", f"{tuned}.beta=[0.4,0.5,0.6,0.9]"]
    published = {"measure": "published", "models": "[majority]"}
    run = study(
        *grid,
        "experiment=kernels",
        "split.repeats=5",
        "published={models:{majority:{features:scaled},svm_mixed_tuned:{features:scaled}}}",
        claim("near", **published | {"models": "[svm_mixed_tuned]", "value": 0.8}),
        claim("far", **published, value=0.9),
        frame=blobs(),
        models=["svm_mixed_tuned", "majority"],
    )
    lowest = []
    for _, points in run.select("grid", model="svm_mixed_tuned").groupby("repeat"):
        slices = [points.cv_mean[points.beta == beta] for beta in (0.4, 0.5, 0.6)]
        lowest.append(np.corrcoef(slices).min())
    assert judged(run, "grids_alike") == pytest.approx(np.minimum(corrected_t(lowest), 1))
    scores = run.select("results", model="svm_mixed_tuned").test_score
    one_more = stats.t(4, scores.mean(), scores.std() * np.sqrt(1 + 1 / 5))
    assert judged(run, "near") == pytest.approx([scores.mean(), *one_more.interval(0.95)])
    assert run.claims.set_index("claim").verdict[["near", "far"]].tolist() == [
        "holds",
        "does not hold",
    ]


def test_a_claim_that_finds_no_numbers_is_named(study):
    reading = READING | {"table": "importance", "column": "fall", "where": "{column:aa}"}
    probe = "probes.importance={shuffles:1,rows:9}"
    run = study(claim(**reading), GRID, probe, "split.repeats=1", frame=blobs(), models=MODELS)
    assert run.claims.empty
    assert "no numbers for the claim it" in (run.folder / "report.html").read_text()
