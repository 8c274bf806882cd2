"""The run in MLflow: its entries, the UI and a served model."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from odd_study import FILE, TARGET
from pipeline import StudyError, load_model, load_run
from pipeline.cli.commands import run_command
from pipeline.tracking.store import MlflowClient, Store
from support import COMMAND, browser_page, serving


def client_here():
    store = Store.at(None)
    return MlflowClient(store.uri), store.open_experiment("kernel-study")


def test_mlflow_has_a_parent_and_a_child_for_each_model(project, monkeypatch):
    monkeypatch.chdir(project)
    client, experiment = client_here()
    run, runs = load_run("run"), client.search_runs([experiment])
    (parent,) = [entry for entry in runs if "model" not in entry.data.tags]
    assert {entry.info.status for entry in runs} == {"FINISHED"}
    assert parent.data.params["data.target"] == TARGET
    assert parent.inputs.dataset_inputs[0].dataset.digest == run.manifest["data_hash"][:32]
    assert {"report.html", "config.yaml", "tables", "figures"} <= {
        file.path for file in client.list_artifacts(parent.info.run_id)
    }
    assert len(runs) == 1 + len(run.summary)
    for row in run.summary.itertuples():
        (child,) = client.search_runs(
            [experiment], f"tags.model = '{row.model}' and tags.protocol = '{row.protocol}'"
        )
        metrics, first = (
            child.data.metrics,
            run.select("results", model=row.model, protocol=row.protocol).iloc[0],
        )
        assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert (metrics["cv_mean"], metrics["test_score"]) == pytest.approx(
            (row.cv_mean, row.test_score)
        )
        assert np.mean([metrics[f"first_split_fold_{k}"] for k in range(5)]) == pytest.approx(
            first.cv_mean
        )
        is_winner = (row.model, row.protocol) == (run.winner, "grouped")
        C = run.manifest["final"]["point"]["C"] if is_winner else first.C
        assert float(child.data.params["C"]) == float(C)
        assert parent.info.run_id in child.data.tags["mlflow.note.content"]

        (logged,) = child.outputs.model_outputs
        logged = client.get_logged_model(logged.model_id)
        assert logged.params == child.data.params
        assert [(each.key, each.value) for each in logged.metrics] == [
            ("test_accuracy", pytest.approx(row.test_score))
        ]
    assert parent.data.metrics["expected_accuracy"] == run.info.headline.test_score
    assert "Expect accuracy" in parent.data.tags["mlflow.note.content"]
    assert not list(project.parent.glob("before[0-9]*"))
    assert not list(project.rglob("*.pkl"))


@pytest.fixture(scope="module")
def ui(project):
    """The server's process, its address and the printed link."""
    with serving(project, *COMMAND, "ui", ready="/health", stdout=subprocess.PIPE) as (ui, address):
        _, link, advice = (ui.stdout.readline().decode() for _ in range(3))
        assert "Override saved view" in advice
        yield ui, address, link
        family = ui.children(recursive=True)
        ui.terminate()
        assert not psutil.wait_procs(family, timeout=20)[1]


def check_the_list(page, run):
    page.get_by_text("★ winner").wait_for()
    names = page.get_by_role("link", name=re.compile(r"\((grouped|random)\)"))
    assert names.count() == len(run.summary)
    assert names.first.inner_text().startswith(f"{run.label(run.winner)} (grouped), ")
    assert "accuracy" in " ".join(page.locator("[row-index='0']").all_inner_texts())
    return names


def test_the_ui_keeps_its_list_compares_models_and_shows_the_report(project, ui, monkeypatch):
    monkeypatch.chdir(project)
    run = load_run("run")
    _, address, link = ui
    with browser_page(viewport={"width": 1900, "height": 900}) as page:
        page.route(lambda url: not url.startswith((address, "blob:")), lambda route: route.abort())
        page.goto(link)
        check_the_list(page, run)
        page.get_by_role("button", name="Override saved view").click()
        check_the_list(page, run).first.click()
        page.get_by_role("link", name="Open the report").wait_for()
        report_address = page.get_by_role("link", name="Open the report").get_attribute("href")
        page.go_back()
        check_the_list(page, run)
        page.reload()
        check_the_list(page, run)

        for row in (0, 1):
            page.locator(f"[row-index='{row}'] .ag-checkbox-input").check()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.get_by_text("confusion_matrix.png").click()
        expect(page.get_by_role("img", name=re.compile("confusion_matrix"))).to_have_count(2)

        page.goto(f"{address}/{report_address}")
        report = page.frame_locator("iframe.mlflow-html-iframe")
        report.get_by_role("link", name="Running it again").click()
        report.get_by_text("kernel-study rerun FOLDER").wait_for()
        assert not report.get_by_text("Save PNG").first.is_visible()
        page.get_by_text("answer.html").click()
        report.locator("table.dataframe").wait_for()
        assert "“" in report.locator("body").inner_text()  # and no mojibake in its place


def test_the_server_keeps_to_loopback_and_takes_a_study(project, ui, study, monkeypatch):
    server, address, _ = ui
    family = server.children(recursive=True)
    listening = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    assert family[0].environ()["MLFLOW_DISABLE_TELEMETRY"] == "true"

    tracked = ["tracking.enabled=true", f"tracking.uri={address}", "tracking.experiment=remote"]
    run = study("data=iris", "split.repeats=1", *tracked, models=["nb_gaussian"])
    client = MlflowClient(address)
    experiment = client.get_experiment_by_name("remote").experiment_id
    (child,) = client.search_runs([experiment], "tags.model = 'nb_gaussian'")
    assert child.data.metrics["test_accuracy"] == run.summary.test_score.item()
    assert "model" in {file.path for file in client.list_artifacts(child.info.run_id)}

    monkeypatch.chdir(project)
    for options, cause in (
        (["--port", address.rpartition(":")[2]], "is taken"),
        (["--port", "0", "--experiment", "kernel-stdy"], "did you mean"),
    ):
        with pytest.raises(StudyError, match=cause):
            run_command(["ui", *options])


def test_mlflow_serves_the_same_predictions(project, monkeypatch):
    monkeypatch.chdir(project)
    client, experiment = client_here()
    (child,) = client.search_runs([experiment], "tags.verdict LIKE '%winner%'")
    rows = pd.read_csv(FILE).drop(columns=TARGET)[:40]
    expected = load_model("run").predict_frame(rows)
    binaries = Path(sys.executable).parent
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": client.tracking_uri,
        "PATH": f"{binaries}:{os.environ['PATH']}",
    }
    serve = [
        str(binaries / "mlflow"),
        "models",
        "serve",
        "-m",
        f"runs:/{child.info.run_id}/model",
        "--env-manager",
        "local",
        "--host",
        "127.0.0.1",
    ]
    with serving(project, *serve, ready="/ping", env=environment) as (_, address):
        bodies = {
            "application/json": f'{{"dataframe_records": {rows.to_json(orient="records")}}}',
            "text/csv": rows.to_csv(index=False),
        }
        for kind, body in bodies.items():
            request = urllib.request.Request(
                f"{address}/invocations", body.encode(), {"Content-Type": kind}
            )
            assert (
                json.load(urllib.request.urlopen(request))["predictions"]
                == expected.predicted.tolist()
            )
        body = bodies["application/json"][:-1] + ', "params": {"probabilities": true}}'
        request = urllib.request.Request(
            f"{address}/invocations", body.encode(), {"Content-Type": "application/json"}
        )
        served = pd.DataFrame(json.load(urllib.request.urlopen(request))["predictions"])
        np.testing.assert_allclose(served.iloc[:, 1:], expected.iloc[:, 1:])

        number = rows.select_dtypes("number").columns[0]
        body = rows.assign(**{number: "plenty"}).to_csv(index=False)
        request = urllib.request.Request(
            f"{address}/invocations", body.encode(), {"Content-Type": "text/csv"}
        )
        with pytest.raises(HTTPError) as refusal:
            urllib.request.urlopen(request)
        message = json.load(refusal.value)["message"]
        assert (refusal.value.code, number in message, "'plenty'" in message) == (400, True, True)
