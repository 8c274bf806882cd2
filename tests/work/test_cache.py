from pipeline.work.fingerprint import environment
from support import blobs, csv_files


def test_only_new_or_damaged_work_is_computed(study, here, fits):
    def count(*overrides, frame=None, models=("nb_gaussian",)):
        fits.clear()
        run = study(
            "split.repeats=1",
            "data.checks=false",
            "models.nb_gaussian.grid.var_smoothing=0.1",
            *overrides,
            frame=blobs() if frame is None else frame,
            models=models,
        )
        return len(fits), csv_files(run.folder)

    first = count()
    assert first[0] == 4
    assert count() == (0, first[1])
    assert count("reuse=false") == first
    for path in (here / "outputs" / "cache").rglob("*.pickle"):
        path.write_bytes(path.read_bytes()[:-9] + b"x" * 9)
    assert count() == first
    assert count("split.repeats=3", "split.folds=5")[0] == 15
    assert count("split.repeats=4", "split.folds=5")[0] == 5
    assert count(models=["majority", "nb_gaussian"])[0] == 4
    assert count("split.seed=1")[0] == count("search.metric=f1")[0] == 4
    assert count(frame=blobs().assign(c=lambda t: t.c + (t.index == 0)))[0] == 4


def test_another_version_of_a_library_ends_reuse(study, here, fits, monkeypatch):
    def count():
        environment.cache_clear()
        study("split.repeats=1", frame=blobs(), models=["majority"])
        environment.cache_clear()
        return len(fits)

    assert count() == count() == 4
    (here / "upgrade" / "scipy-99.dist-info").mkdir(parents=True)
    (here / "upgrade" / "scipy-99.dist-info" / "METADATA").write_text("Name: scipy\nVersion: 99")
    monkeypatch.syspath_prepend(here / "upgrade")
    assert count() == 8
