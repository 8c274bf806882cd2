import pytest

from pipeline import load_run
from support import ROOT, blobs


def test_labels_with_line_breaks_come_back_exactly(study):
    frame = blobs(classes=("a\rb", "c\nd"))
    run = load_run(study("split.repeats=1", frame=frame, models=["logistic"]).folder)
    assert set(run.predictions.truth) == set(run.classes)
    assert len(run.predictions) == 24


def test_a_misspelt_table_is_an_error_and_an_absent_one_is_empty():
    run = load_run(ROOT / "tests" / "stored" / "format_1")
    with pytest.raises(KeyError, match="did you mean 'results'"):
        run.select("result")
    assert run.select("breakdown", model="logistic").cv_mean.empty
