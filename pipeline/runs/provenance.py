"""What a run records about itself: its command and settings, the versions and the machine."""

import json
import os
import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import psutil

from pipeline.config.settings import Settings
from pipeline.data.features import MAX_CATEGORIES, TREE_CATEGORIES
from pipeline.errors import without_secrets
from pipeline.files import PACKAGE, spelled_out
from pipeline.runs.manifest import Encoding, Provenance
from pipeline.runs.recipes import targets_in
from pipeline.work.fingerprint import NUMERIC_LIBRARIES

LIBRARIES = ("kernel-study", *NUMERIC_LIBRARIES, "hydra-core", "mlflow", "matplotlib")


def provenance(settings: Settings, metric: str, command: str) -> Provenance:
    assert settings.task, "a planned study has settled its task"
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    targets = targets_in([model.estimator for model in settings.models.values()])
    return Provenance(
        name=settings.name,
        task=settings.task,
        command=without_secrets(spelled_out(command)),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=settings.split.seed,
        metric=metric,
        method=settings.search.method,
        budget=settings.search.budget,
        encoding=Encoding(
            most_values=MAX_CATEGORIES,
            most_values_for_trees=TREE_CATEGORIES,
            has_mean_target=True,
            has_calendar=True,
        ),
        article=settings.article,
        show_times=settings.show_times,
        own_packages=sorted({target.split(".")[0] for target in targets}),
        versions={"python": platform.python_version()} | libraries,
        commit=_commit(),
        machine=machine(),
    )


def machine() -> dict[str, Any]:
    return {
        "system": platform.system(),
        "processor": platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
    }


def _commit() -> str | None:
    """The checkout's commit, or for a package installed from git, the one it was built from."""
    if (PACKAGE.parent / ".git").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        try:
            done = subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)
        except OSError:
            return None
        return done.stdout.strip() or None
    origin = metadata.distribution("kernel-study").read_text("direct_url.json") or "{}"
    return json.loads(origin).get("vcs_info", {}).get("commit_id")
