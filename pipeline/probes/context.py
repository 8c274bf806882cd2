"""What a probe is given: the finished search, and a way to run more work on its splits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from pipeline.config.settings import Settings
from pipeline.data.dataset import Dataset
from pipeline.data.fold import Fold
from pipeline.errors import StudyError, blamed_on
from pipeline.metrics import Metric
from pipeline.runs.manifest import Winner
from pipeline.runs.tables import Schema
from pipeline.search.candidate import Candidate
from pipeline.search.evaluate import Outcome
from pipeline.search.grid import GridScores
from pipeline.search.models import Model
from pipeline.work.runner import Batch, Runner

Rows = list[dict[str, Any]]
Frames = dict[str, pd.DataFrame]
Case = tuple[GridScores, dict[str, Any]]  # a model on a split, and the arguments for it


@dataclass
class Context:
    settings: Settings
    metric: Metric
    data: Dataset
    models: list[Model]
    grids: list[GridScores]  # one for each split and model
    winner: Winner
    advised: list[Outcome]  # the winner on each split of its protocol
    runner: Runner

    def tuned(self, names: list[str]) -> list[tuple[GridScores, Candidate]]:
        """Those of the named models that ran, each at its best point of each split."""
        tuned = []
        for grid in self.grids:
            best = grid.best() if grid.model.name in names else None
            if best is not None:
                tuned.append((grid, grid.model.candidate(grid.points[best])))
        return tuned

    def is_first(self, grid: GridScores) -> bool:
        """Whether the grid is of the main protocol's first split."""
        return (grid.split.protocol, grid.split.repeat) == (self.winner.protocol, 0)

    def measure_tuned(
        self, table: Schema, function: Callable[..., Rows], models: list[str], **more: Any
    ) -> Frames:
        """Measure `function(fold, candidate, metric, **more)` for each tuned model and split."""
        shared = {"metric": self.metric} | more
        cases = [(grid, shared | {"candidate": best}) for grid, best in self.tuned(models)]
        return self.measure(table, function, cases)

    def measure(self, table: Schema, function: Callable[..., Rows], cases: list[Case]) -> Frames:
        """Gather the rows of `function(fold, **arguments)`, run on the workers.

        `fold` has the training and test rows of the case's split.
        """
        batches = []
        for grid, arguments in cases:
            max_rows = grid.model.settings.max_rows
            key = self.runner.fingerprints.of([function, arguments, max_rows])
            jobs = {key: (grid.model.name, max_rows, partial(function, **arguments))}
            batches.append(Batch(_run_jobs, self.data, grid.split.train, grid.split.test, jobs))
        self.runner.run(batches, "the probes")

        rows = []
        for (grid, _), batch in zip(cases, batches, strict=True):
            (measured,) = batch.results.values()
            where = {"protocol": grid.split.protocol, "repeat": grid.split.repeat}
            rows += [where | {"model": grid.model.name} | row for row in measured]

        frame = pd.DataFrame(rows)
        if strays := set(frame.columns) - set(table.columns):
            raise StudyError(f"the table {table.name} must list its column {min(strays)}")
        return {table.name: frame}


def _run_jobs(fold: Fold, jobs: list[tuple[str, int | None, Callable[[Fold], Rows]]]) -> list[Rows]:
    results = []
    for model, max_rows, job in jobs:
        with blamed_on(f"a probe of {model}"):
            results.append(job(fold.at_most(max_rows)))
    return results
