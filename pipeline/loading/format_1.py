"""Opening a folder of format 1, which stays as it is on disk."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.analysis.comparisons import compare, headline_of
from pipeline.analysis.stored import evidence_of, models_under
from pipeline.files import read_config
from pipeline.runs.folder import StudyRun

CAPTIONS = {
    "random": "Under random, a repeated row can be in both training and test.",
    "grouped": "Under grouped, rows with equal features stay on one side of every split.",
}
TEXT_COLUMNS = ["model", "model_a", "model_b", "fold", "column", "term", "outcome", "dataset"]


def upgraded(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The manifest in today's form. What it lacks is in config.yaml, or never varied."""
    config = read_config(folder)
    share = manifest["test_size"]
    rule = {
        "rotates": False,
        "overlap": share / (1 - share),
        "test_share": share,
        "folds": manifest["folds"],
        "pair_interval": "splits",
    }
    published_under = "random" if "random" in manifest["protocols"] else "grouped"
    labels = ["truth", "predicted"] if manifest["task"] == "classification" else []
    new = manifest | {
        "protocols": {
            name: rule | {"caption": CAPTIONS[name], "optimistic": name == "random"}
            for name in manifest["protocols"]
        },
        "tables": {
            name: {"rows": None, "text_columns": TEXT_COLUMNS + labels}
            for name in manifest["tables"]
        },
        "claims": {
            name: claim | {"protocol": None if claim["value"] is None else published_under}
            for name, claim in config.get("claims", {}).items()
            if claim
            and set(claim["models"]) <= set(manifest["models"])
            and (claim["value"] is None or claim in manifest.get("published", []))
        },
    }
    if "sets" in manifest:
        sources = {entry["source"] for entry in config.get("suite", {}).get("sets", [])}
        is_shipped = sources <= {"shipped", "sklearn"}
        sets = [entry | {"is_shipped": is_shipped} for entry in manifest["sets"]]
        return new | {"sets": sets, "main_protocol": manifest["winner"]["protocol"]}
    probes = [name for name, options in config.get("probes", {}).items() if options is not None]
    return {"saved_models": {}} | new | {"probes": probes}


def add_verdict(run: StudyRun) -> None:
    """It was saved before there were standings and a headline."""
    pairs = run.comparisons  # these stay as they were saved
    compare(run)
    run.tables["comparisons"] = pairs
    run.info.more_repeats = None

    # Its winner was picked on other splits' test rows, so each split's own pick is scored instead.
    results = run.select("results", protocol=run.main_protocol)
    cv_means = results.pivot(index="repeat", columns="model", values="cv_mean")
    cv_means = cv_means[models_under(run, run.main_protocol)].round(12)
    complete = cv_means.loc[:, cv_means.count() == cv_means.count().max()].fillna(-math.inf)
    picks = cv_means.columns.get_indexer(complete.idxmax(axis=1))
    run.info.headline = headline_of(run, evidence_of(run, run.main_protocol, run.metric), picks)


def implied_rows(
    tables: dict[str, pd.DataFrame], manifest: dict[str, Any], folder: Path
) -> dict[str, int]:
    """The tables' lengths were not recorded, but they follow from one another."""
    if "sets" in manifest:
        summaries = [folder / entry["folder"] / "summary.csv" for entry in manifest["sets"]]
        # A suite's own files may have been sent without its sets.
        is_whole = all(path.exists() for path in summaries)
        return {"suite": sum(len(pd.read_csv(path)) for path in summaries)} if is_whole else {}
    splits = tables["splits"]
    results = tables["results"]
    summary = tables["summary"]
    keys = ["protocol", "repeat"]
    n_splits = manifest["repeats"] * len(manifest["protocols"])
    tested = splits[splits.fold == "test"].groupby(keys).size().rename("tested")
    rows = {
        "splits": n_splits * manifest["rows"],
        "predictions": int(results.join(tested, on=keys).tested.sum()),
        "summary": len(results.drop_duplicates(["protocol", "model"])),
        "results": int(summary.splits.sum()),
        "comparisons": sum(math.comb(n, 2) for n in summary.protocol.value_counts()),
    }
    if manifest["method"] == "grid":
        points = tables["grid"].groupby(["model", *keys]).size().groupby("model").max()
        rows["grid"] = n_splits * int(points.reindex(manifest["models"], fill_value=1).sum())
    return rows
