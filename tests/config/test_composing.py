import pytest

from pipeline import StudyError
from pipeline.config.compose import settings_for
from pipeline.config.folders import Folders
from pipeline.config.overrides import sweep
from pipeline.files import read_config
from support import ROOT

OWN_MODEL = "mine: {{estimator: {{_target_: sklearn.svm.SVC}}, grid: {{C: [{}]}}}}"


def swept(*overrides):
    with Folders().hydra() as loader:
        return [settings_for(job) for job in sweep(overrides, loader)]


def test_a_sweep_has_every_combination_and_keeps_lists_and_text(here):
    studies = swept("data.drop=[a,b c], [d]", "data.target=é (1),'x,y'", "data.decimal=,")
    assert [(s.data.drop, s.data.target, s.data.decimal) for s in studies] == [
        (["a", "b c"], "é (1)", ","),
        (["a", "b c"], "x,y", ","),
        (["d"], "é (1)", ","),
        (["d"], "x,y", ","),
    ]


def test_a_sweep_takes_hydras_own_forms(here):
    assert [s.split.seed for s in swept("split.seed=range(1,3)")] == [1, 2]
    assert [s.data.color for s in swept("data=glob(wine_*)")] == ["red", "white"]

    lists = [list(s.models) for s in swept("models=[logistic,majority],forest")]
    assert lists == [["logistic", "majority"], ["forest"]]

    grids = [s.models["logistic"].grid for s in swept("models.logistic.grid.pca=[null,2],[0.5]")]
    assert [grid["pca"] for grid in grids] == [[None, 2], [0.5]]

    with pytest.raises(StudyError, match="no end of values"):
        swept("margin=interval(0,1)")


def test_an_edited_file_and_a_changed_variable_are_read_again(here, monkeypatch):
    (here / "conf" / "models").mkdir(parents=True)
    for value in (1, 2):
        (here / "conf" / "models" / "mine.yaml").write_text(OWN_MODEL.format(value))
        assert settings_for(["models=mine"]).models["mine"].grid == {"C": [value]}

    for name in ("first", "second"):
        monkeypatch.setenv("STUDY", name)
        assert settings_for(["name=${oc.env:STUDY}"]).name == name


def test_another_folder_of_configs_is_listed_and_used(here, run_command, capfd):
    (here / "far away" / "models").mkdir(parents=True)
    (here / "far away" / "models" / "mine.yaml").write_text(OWN_MODEL.format(7))

    run_command("--config-dir", "far away", "--help")
    assert "mean, mine, mlp" in capfd.readouterr().out

    run_command("models=mine", "--config-dir", "far away", "--cfg", "job", "split.seed=5")
    (here / "config.yaml").write_text(capfd.readouterr().out)
    config = read_config(here)
    assert (config["models"]["mine"]["grid"], config["split"]["seed"]) == ({"C": [7]}, 5)


@pytest.mark.parametrize("name", ["format_1", "format_2", "format_3"])
def test_a_stored_config_gives_the_settings_that_it_holds(name):
    folder = ROOT / "tests" / "stored" / name
    saved = read_config(folder)
    settings = settings_for([], folders=Folders(saved=folder))

    assert not settings.scale_down
    assert settings.split.model_dump() == saved["split"] | {"share_folds": False}
    assert {name: model.grid for name, model in settings.models.items()} == {
        name: model["grid"] for name, model in saved["models"].items()
    }
