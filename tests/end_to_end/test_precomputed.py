"""Kernel matrices of the user's own, against LIBSVM on the run's own splits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from pipeline import StudyError, load_model
from pipeline.svm import KernelSVC
from support import blobs, first_split

FRAME = blobs(90)
X = FRAME[["a", "b", "c"]].to_numpy()
NARROW, WIDE = rbf_kernel(X, gamma=2), rbf_kernel(X, gamma=0.1)
CS = [0.25, 1.0, 8.0]


@pytest.fixture
def with_matrices(study):
    def run(*more, labels=FRAME.label, **matrices):
        labels.to_csv("labels.csv", index=False)
        for name, matrix in matrices.items():
            np.save(name, matrix)
        paths = ",".join(f"{name}.npy" for name in matrices)
        own = [f"models.svm_precomputed.grid.{axis}" for axis in (f"gram=[{paths}]", f"C={CS}")]
        table = ["data.path=labels.csv", "data.target=label", "split.repeats=1"]
        return study(*table, *own, *more, models=["svm_precomputed", "majority"])

    return run


def test_matrices_are_an_axis_over_a_table_of_labels_with_gaps(with_matrices, run_command, capfd):
    labels = FRAME.label.mask(FRAME.index % 10 == 3, "?")
    skewed = WIDE - 0.5 * np.eye(90)
    run = with_matrices(labels=labels, narrow=NARROW, wide=WIDE, skewed=skewed)
    grid = run.select("grid", model="svm_precomputed")
    assert grid.groupby("gram").indefinite.all().to_dict() == {
        "narrow.npy": False, "skewed.npy": True, "wide.npy": False,
    }  # fmt: skip
    for name, matrix in (("narrow.npy", NARROW), ("wide.npy", WIDE)):
        search = GridSearchCV(
            SVC(kernel="precomputed"), {"C": CS}, cv=first_split(run)[2], refit=False
        )
        theirs = search.fit(matrix, labels).cv_results_["mean_test_score"]
        np.testing.assert_allclose(grid[grid.gram == name].cv_mean, theirs)

    run = with_matrices(labels=labels, wide=WIDE)
    known, C = np.flatnonzero(labels != "?"), float(run.manifest["final"]["point"]["C"])
    svm = SVC(kernel="precomputed", C=C).fit(WIDE[np.ix_(known, known)], labels[known])
    new = rbf_kernel(X[:20] + 0.1, X, gamma=0.1)
    np.savetxt("new.csv", new, delimiter=",")
    run_command("predict", run.folder, "new.csv", "-o", "out.csv")
    assert pd.read_csv("out.csv").predicted.tolist() == svm.predict(new[:, known]).tolist()
    with pytest.raises(StudyError, match="all 90 rows"):
        load_model(run.folder).predict(new[:, known])


def test_an_edited_matrix_is_not_reused_and_equal_items_stay_together(with_matrices):
    before = with_matrices(one=WIDE).results.cv_mean[0]
    twice = np.arange(90) % 46
    run = with_matrices(one=NARROW[np.ix_(twice, twice)])
    assert run.results.cv_mean[0] != before
    train, test, _ = first_split(run)
    assert not set(twice[train]) & set(twice[test])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (WIDE[:80], "80 × 90, but the table has 90 rows"),
        (WIDE[1:, 1:], "also for the 1 that the study drops"),
        (np.triu(WIDE), "not symmetric"),
        (np.where(WIDE < 0.2, np.nan, WIDE), "missing or infinite"),
        (1 - WIDE, "as distances do"),
        (WIDE[0], "must be a matrix"),
    ],
)
def test_a_bad_matrix_is_refused(with_matrices, matrix, message):
    with pytest.raises(StudyError, match=message):
        with_matrices(labels=FRAME.label.mask(FRAME.index == 0, "?"), bad=matrix)


def test_from_python_x_may_be_the_matrix_as_in_scikit_learn(study):
    models = [(kind(kernel="precomputed"), {"C": CS}) for kind in (KernelSVC, SVC)]
    run = study(
        "split.repeats=1",
        frame=WIDE,
        target=FRAME.label,
        models=[*models, "svm_precomputed", "majority"],
    )
    ours, theirs = (run.select("grid", model=name).cv_mean for name in ("KernelSVC", "SVC"))
    np.testing.assert_allclose(ours, theirs)
    with pytest.raises(StudyError, match="another order"):
        study(frame=FRAME[::-1], models=[("svm_precomputed", {"gram": pd.DataFrame(WIDE)})])
    named = ("svm_precomputed", {"gram": {"wide": WIDE, "narrow": NARROW}})
    run = study("split.repeats=1", frame=FRAME, models=[named, "logistic"])
    assert set(run.grid.gram.dropna()) == {"wide", "narrow"}
