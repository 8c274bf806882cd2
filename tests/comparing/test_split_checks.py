"""Two studies are paired only if their splits answer the same question."""

import shlex

import numpy as np
import pandas as pd
import pytest

from pipeline.comparing.stages import read_sheet
from pipeline.config.comparing import comparison_settings
from pipeline.errors import StudyError


@pytest.fixture
def visits():
    """Forty patients with four visits each. Level, weight and label are the same on every visit."""
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.arange(160) // 4)
    return pd.DataFrame(
        {
            "patient": [f"P{patient}" for patient in patients],
            "level": rng.normal(size=40)[patients],
            "weight": rng.normal(size=40)[patients],
            "pulse": rng.normal(size=160),
            "day": rng.permutation(160),
            "label": np.where(patients % 2, "ill", "well"),
        }
    )


@pytest.fixture
def run_study(study, visits):
    def run(name, *overrides, frame=visits):
        overrides = ["split.repeats=2", f"output_dir={name}", *overrides]
        return study(*overrides, frame=frame, models=["nb_gaussian"]).folder

    return run


def pair_runs(*directories):
    return read_sheet(directories, comparison_settings([]))


@pytest.mark.parametrize(
    ("strict", "lenient", "message"),
    [
        ([], ["data.drop=[patient]"], "group columns are 'patient' and none"),
        (["data.drop=[patient]", "data.time=day"], ["data.drop=[patient]"], "time and grouped"),
        (
            ["data.drop=[patient]", "split.protocols=[blocked]"],
            ["data.drop=[patient]"],
            "blocked and grouped",
        ),
        (
            ["data.drop=[patient,pulse,day]"],
            ["data.drop=[patient,pulse,day]", "split.protocols=[random]"],
            "only lenient tests rows that have a duplicate",
        ),
        (["split.test_size=0.25"], [], "split.test_size is 0.25 and 0.2"),
    ],
)
def test_other_splits_are_refused_with_settings_that_work(run_study, strict, lenient, message):
    strict_directory = run_study("strict", *strict)
    with pytest.raises(StudyError, match=message) as error:
        pair_runs(strict_directory, run_study("lenient", *lenient))

    advised = shlex.split(str(error.value).partition("run lenient again with ")[2])
    repeated_directory = run_study("repeated", *lenient, *advised)
    assert pair_runs(strict_directory, repeated_directory).models == ["strict", "repeated"]


def test_other_seeds_columns_and_group_names_are_paired(run_study, visits):
    renamed = visits.rename(columns={"patient": "person"})
    other = run_study(
        "other", "data.group=person", "data.drop=[day]", "split.seed=1", frame=renamed
    )
    assert pair_runs(run_study("first"), other).models == ["first", "other"]


def test_random_and_grouped_are_paired_without_duplicates(run_study):
    grouped = run_study("grouped", "data.drop=[patient]")
    random = run_study("random", "data.drop=[patient]", "split.protocols=[random]", "split.seed=1")
    assert pair_runs(grouped, random).models == ["grouped", "random"]


def test_a_column_that_hides_duplicates_is_refused(run_study):
    linked = run_study("linked", "data.drop=[patient,pulse,day]")
    with pytest.raises(StudyError, match="duplicate in the columns of linked"):
        pair_runs(run_study("unlinked", "data.drop=[patient]"), linked)


def test_a_given_test_set_is_not_paired_with_cross_validation(run_study, visits):
    frame = visits.drop(columns="patient")
    frame[120:].to_csv("test.csv", index=False)
    given = run_study("given", "data.test_path=test.csv", frame=frame[:120])
    with pytest.raises(StudyError, match="protocols fixed and grouped"):
        pair_runs(run_study("rotating", "data.drop=[day]", frame=frame), given)


def test_a_leak_that_one_study_kept_is_refused(run_study, visits):
    frame = visits.assign(treated=(visits.label == "ill").astype(int))
    clean = run_study("clean", frame=frame)
    with pytest.raises(StudyError, match=r"only leaky uses 'treated'.*data.drop=\[treated\]"):
        pair_runs(run_study("leaky", "data.keep=[treated]", frame=frame), clean)
