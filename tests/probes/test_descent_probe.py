from support import blobs

REGRESSION = ["task=regression", "search.metric=r2", "split.repeats=1"]


def test_descent_on_least_squares_finds_its_own_rate(study):
    probe = "+probes.descent={model:least_squares,epochs:[500]}"
    run = study(*REGRESSION, probe, frame=blobs(), target="a", models=["least_squares"])
    assert run.descent.distance.iloc[-1] < 1e-3
