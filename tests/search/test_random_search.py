"""Which values a random search may draw."""

import pytest
import yaml
from sklearn.svm import NuSVC

from pipeline import StudyError
from pipeline.config.compose import as_yaml, settings_for
from pipeline.config.folders import Folders
from pipeline.config.given import described
from pipeline.study.planning import plan_study

RANDOM_SEARCH = ["data=iris", "search.method=random", "search.budget=4", "split.repeats=1"]
GRID = {"nu": [0.1, 0.3, 0.5], "degree": [2, 3, 40]}


def draw_values(settings, parameter):
    """Return the values that the one model gets for `parameter`, over ten seeds."""
    (model,) = plan_study(settings).models
    draws = [model.points(settings.search, [seed]) for seed in range(10)]
    return {params[parameter] for candidates in draws for params in candidates}


def create_settings(*overrides):
    return settings_for([*RANDOM_SEARCH, *overrides], described({"mine": (NuSVC(), GRID)}))


def test_listed_values_are_the_only_values():
    assert draw_values(create_settings(), "nu") == set(GRID["nu"])


@pytest.mark.parametrize("parameter", GRID)
def test_a_declared_range_is_sampled_between_its_ends(parameter):
    values = draw_values(create_settings(f"models.mine.log_uniform=[{parameter}]"), parameter)
    low, _, high = GRID[parameter]
    assert len(values) > 3
    assert all(low <= value <= high and type(value) is type(low) for value in values)


def test_powers_are_a_range_also_in_the_saved_config(tmp_path):
    settings = settings_for([*RANDOM_SEARCH, "models=[svm_gaussian]"])
    values = draw_values(settings, "sigma")
    assert not values <= set(settings.models["svm_gaussian"].grid["sigma"])

    (tmp_path / "config.yaml").write_text(as_yaml(settings))
    assert draw_values(settings_for([], folders=Folders(saved=tmp_path)), "sigma") == values
    listed = settings_for(["models.svm_gaussian.grid.sigma=[1,8]"], folders=Folders(saved=tmp_path))
    assert draw_values(listed, "sigma") == {1, 8}


def test_a_config_without_log_uniform_reruns_with_its_original_ranges(tmp_path):
    overrides = [*RANDOM_SEARCH, "models=[svm_gaussian]", "models.svm_gaussian.grid.sigma=[1,8]"]
    settings = settings_for([*overrides, "models.svm_gaussian.log_uniform=[sigma]"])
    expected = draw_values(settings, "sigma")
    config = yaml.safe_load(as_yaml(settings))
    del config["models"]["svm_gaussian"]["log_uniform"]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    folders = Folders(saved=tmp_path)

    migrated = settings_for([], folders=folders)
    assert draw_values(migrated, "sigma") == expected
    listed = settings_for(["models.svm_gaussian.log_uniform=[]"], folders=folders)
    assert draw_values(listed, "sigma") == {1, 8}

    (tmp_path / "config.yaml").write_text(as_yaml(migrated))
    assert draw_values(settings_for([], folders=folders), "sigma") == expected


def test_a_list_in_place_of_powers_is_no_range():
    overrides = ["models=[svm_gaussian]", "models.svm_gaussian.grid.sigma=[0.5,2.0]"]
    assert draw_values(settings_for([*RANDOM_SEARCH, *overrides]), "sigma") == {0.5, 2.0}


def test_a_range_needs_positive_values_in_the_grid():
    with pytest.raises(StudyError, match=r"log_uniform lists 'gamma', so grid\.gamma"):
        create_settings("models.mine.log_uniform=[gamma]")
