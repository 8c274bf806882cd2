"""`require` ends the command with status 3 unless the evidence shows it."""

import shutil

import pytest

from pipeline import load_run
from pipeline.tracking.store import MlflowClient, Store
from support import QUICK, ROOT, examples

CLAIM = "+claims.it={says:So,measure:difference,models:[%s],above:0}"


@pytest.mark.parametrize(
    ("overrides", "is_met"),
    [
        (["baseline=old", "require=better"], True),
        (["baseline=new", "require=better"], False),
        (["baseline=new", "require=not_worse"], False),
        (["baseline=new", "require=not_worse", "margin=0.2"], True),
        ([CLAIM % "new,old", "require=claims"], True),
        ([CLAIM % "old,new", "require=claims"], False),
    ],
)
def test_a_comparison(compare, scored, overrides, is_met):
    assert compare(scored.churn, scored[["old", "new"]], *overrides).info.gate.is_met == is_met


def test_a_lead_on_too_few_rows_is_no_pass(compare, scored):
    few = scored[:30]
    run = compare(
        few.churn,
        {"old": few.new - few.age / 200, "new": few.new},
        "baseline=old",
        "require=better",
    )
    assert not run.info.gate.is_met


def test_a_study(run_command, capfd):
    typed = [*QUICK, "data=iris", "models=[logistic,majority]", "split.repeats=1"]
    run_command(*typed, "baseline=majority", "require=better")
    for more in (
        ["baseline=logistic", "require=not_worse"],
        [CLAIM % "majority,logistic", "require=claims"],
    ):
        with pytest.raises(SystemExit) as ending:
            run_command(*typed, *more)
        assert ending.value.code == 3
        assert " is not met: " in capfd.readouterr().err.splitlines()[-1]


def test_the_documented_command_leaves_a_report_and_an_mlflow_run(command, here):
    shutil.copy(ROOT / "docs" / "scored.csv", here)
    (typed, quoted, _) = (text for _, _, text in examples("compare.md"))
    printed = command(*typed.split()[1:], "output_dir=run").stdout
    assert " ".join(quoted.split()) in " ".join(printed.split())
    assert "DeLong et al. (1988)" in (here / "run" / "report.html").read_text()

    store = Store.at(None)
    client = MlflowClient(store.uri)
    (child,) = client.search_runs([store.open_experiment("kernel-study")], "tags.model = 'new'")
    assert child.data.metrics["test_roc_auc"] == pytest.approx(
        load_run("run").summary.test_score[1]
    )

    failed = command(
        "compare",
        "scored.csv",
        "data.target=churn",
        "baseline=new",
        "require=better",
        "tracking.enabled=false",
        ok=False,
    )
    assert failed.returncode == 3


def test_an_unchanged_model_is_not_worse(compare, scored):
    same = {"old": scored.new[:99], "new": scored.new[:99]}
    assert compare(scored.churn[:99], same, "baseline=old", "require=not_worse").info.gate.is_met
