"""A protocol, a path scorer and a probe from outside the package, as the docs give them."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pipeline import StudyError, load_run
from pipeline.api import settings_for
from pipeline.report.outline import sections_of
from pipeline.study.choices import load_data
from support import QUICK, write_examples


def test_each_is_one_file_and_gives_scikit_learns_numbers(here, command, monkeypatch):
    command(*write_examples("parts.md", here), *QUICK)
    run, data = load_run("mine"), load_data(settings_for(["data=pima"])).data
    X, y = data.features.to_numpy(), data.y
    for repeat in range(3):
        end = 768 - 76 * repeat
        train, test = slice(end - 76), slice(end - 76, end)
        model = make_pipeline(StandardScaler(), KNeighborsClassifier())
        grid = {"kneighborsclassifier__n_neighbors": [1, 5, 15]}
        search = GridSearchCV(model, grid, cv=TimeSeriesSplit(5)).fit(X[train], y[train])
        ours = run.select("grid", protocol="past", repeat=repeat, model="knn")
        np.testing.assert_allclose(ours.cv_mean, search.cv_results_["mean_test_score"])
        result = run.select("results", repeat=repeat, model="knn")
        assert result.test_score.item() == pytest.approx(search.score(X[test], y[test]))
        assert run.overfit.training_score[repeat] == pytest.approx(search.score(X[train], y[train]))
        folds = run.select("splits", repeat=repeat).fold
        assert (len(folds), folds.iloc[0], folds.iloc[-1]) == (end, "train", "test")
    page = (run.folder / "report.html").read_text()
    assert "Under past, each model" in page
    assert "held out 10% of the rows" in page
    assert pd.read_csv(run.folder / "tables" / "overfit.csv").Model.tolist() == ["knn"]

    (here / "overfit.py").unlink()
    shutil.rmtree(here / "__pycache__", ignore_errors=True)
    monkeypatch.delitem(sys.modules, "overfit", raising=False)
    (left,) = [section for section in sections_of(run) if section.title == "overfit.Overfit"]
    assert "its code is missing" in left.blocks[0][0]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ("range(100), range(90, 150), [(range(50), range(50, 100))]", "scores rows that it also"),
        ("range(100), range(100, 150), [(range(50), range(50, 101))]", "outside its training"),
        ("range(100), range(-50, 0), [(range(50), range(50, 100))]", "positions"),
        ("range(100), range(100, 151), [(range(50), range(50, 100))]", "positions"),
        ("1 / 0", "leaky failed: ZeroDivisionError"),
    ],
)
def test_a_protocol_that_leaks_is_refused(study, here, monkeypatch, parts, message):
    (here / "leaky.py").write_text(
        "from pipeline.protocols import Protocol\n"
        "class Leaky(Protocol):\n"
        "    name = caption = 'leaky'\n"
        f"    def split(self, repeat): return {parts}\n"
    )
    monkeypatch.delitem(sys.modules, "leaky", raising=False)
    with pytest.raises(StudyError, match=message):
        study("data=iris", "split.protocols=[leaky.Leaky]", models=["majority"])


def test_a_part_that_lacks_something_is_refused_before_the_search(study, here):
    (here / "bare.py").write_text(
        "from pipeline.protocols import Protocol\nclass Bare(Protocol): pass"
    )
    with pytest.raises(StudyError, match="must define caption, name, split"):
        study("split.protocols=[bare.Bare]")
