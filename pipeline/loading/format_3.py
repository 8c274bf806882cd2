"""Opening a folder of format 3 or older, which stays as it is on disk.

These stored sentences where format 4 stores facts, and left some facts to config.yaml.
"""

import json
import re
from pathlib import Path
from typing import Any

from pipeline.analysis.diagnostics import diagnose
from pipeline.config.settings import FileFormat
from pipeline.facts.findings import Diagnostic, Finding, WordedFinding
from pipeline.facts.notes import WordedNote
from pipeline.facts.reasons import Reason, WordedReason
from pipeline.files import read_config
from pipeline.runs.folder import StudyRun
from pipeline.runs.recipes import recipe_of, targets_in

DESIGNS = {"time": "forward", "fixed": "given"}
DESIGNS |= dict.fromkeys(["grouped", "random", "blocked"], "stratified")
REASONS = {"data.drop lists it": Reason(why="dropped"), "it is data.group": Reason(why="is_group")}
PIPELINES = ("sklearn.pipeline.", "Pipeline(")  # from a config, and as an object


def upgraded(manifest: dict[str, Any], folder: Path) -> dict[str, Any]:
    config = read_config(folder)
    new = manifest | {
        "budget": config.get("search", {}).get("budget", 0),
        "encoding": {
            "most_values": 100,
            "most_values_for_trees": 15,
            "has_mean_target": manifest["format_version"] > 1,
        },
        "protocols": {
            name: _protocol(name, entry, config) for name, entry in manifest["protocols"].items()
        },
        "models": {
            name: entry | {"recipe": _recipe(name, config, _saved_types(name, manifest, folder))}
            for name, entry in manifest["models"].items()
        },
    }
    if "sets" not in manifest:
        new["data"] = _data(manifest["data"], config.get("data", {}))
    return new


def add_findings(run: StudyRun) -> None:
    """Those on the data stay as they were worded. Diagnostics follow from the tables."""
    diagnostic_kinds = {kind.KIND for kind in Diagnostic.__subclasses__()}
    findings: list[Finding] = []
    for kind, column, message in run.select("findings").fillna("").itertuples(index=False):
        if kind not in diagnostic_kinds:
            columns = [column] if column else []
            findings.append(WordedFinding(stored_kind=kind, columns=columns, text=message))
        if kind == "group" and column:
            run.info.data.group = column
        if kind == "time" and column:
            run.info.data.time = column
    run.info.findings = [*findings, *diagnose(run)]


def _protocol(name: str, entry: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    added = {
        "design": DESIGNS.get(name, "own"),
        "most_folds": config.get("split", {}).get("folds", entry["folds"]),
        "pair_interval": "rows" if entry["rotates"] else "wider",
    }
    return added | entry


def _recipe(name: str, config: dict[str, Any], saved_types: list[str]) -> Any:
    described = config.get("models", {}).get(name)
    if described is None:
        return None
    estimator = described["estimator"]
    is_pipeline = str(estimator.get("_target_", estimator.get("given"))).startswith(PIPELINES)
    return recipe_of(described, targets_in(estimator) + saved_types, is_pipeline)


def _saved_types(model: str, manifest: dict[str, Any], folder: Path) -> list[str]:
    """The config has only the repr of an object, but its saved file names its classes."""
    paths = [folder / entry["folder"] / "manifest.json" for entry in manifest.get("sets", [])]
    studies = [manifest, *(json.loads(path.read_bytes()) for path in paths if path.is_file())]
    by_protocol = [each for study in studies for each in study.get("saved_models", {}).values()]
    return [name for saved in by_protocol for name in saved.get(model, {}).get("types", [])]


def _data(data: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    sample = options.get("sample")
    return data | {
        "notes": [WordedNote(text=text) for text in data["notes"]],
        "left_out": [
            (column, REASONS.get(text, WordedReason(text=text)))
            for column, text in data["left_out"]
        ],
        "reading": _reading(data, options),
        "source": options.get("source", "file"),
        "sample": sample if sample and sample <= data["rows"] else None,
        "group": options.get("group"),
        "time": options.get("time"),
    }


def _reading(data: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    names = [name for name, _ in data["columns"] + data["left_out"]] + [data["target"]]
    numbers = [int(name[7:]) for name in names if re.fullmatch(r"column_\d+", name)]
    # The order of named columns was not recorded.
    width = max(numbers) if len(numbers) == len(names) else 0
    target = {
        "name": data["target"],
        "kind": "category" if data["classes"] else "number",
        "missing": options.get("missing"),
    }
    return {
        "layout": {key: options.get(key) for key in FileFormat.model_fields},
        "names": [f"column_{k + 1}" for k in range(width)],
        "target": target,
        "threshold": options.get("threshold") if data["classes"] else None,
    }
