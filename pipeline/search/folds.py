"""Paths to score on folds. Folds with the same training rows share their fits."""

from dataclasses import dataclass, field

import numpy as np

from pipeline.data.dataset import Dataset
from pipeline.protocols import IndexPair
from pipeline.search.scoring import PathJob, PathScores, score_paths
from pipeline.work.runner import Batch


@dataclass
class Scored:
    """One fold's part of a batch."""

    batch: Batch
    part: int

    def __getitem__(self, job: str) -> PathScores:
        """Once the batch has run."""
        return self.batch.results[job][self.part]


@dataclass
class FoldWork:
    data: Dataset
    _batches: dict[tuple[bytes, tuple[str, ...]], Batch] = field(default_factory=dict)

    @property
    def batches(self) -> list[Batch]:
        return list(self._batches.values())

    def add(self, fold: IndexPair, jobs: dict[str, PathJob]) -> Scored:
        fit, held_out = fold
        key = fit.tobytes(), tuple(jobs)
        if batch := self._batches.get(key):
            batch.cuts += (len(batch.held_out),)
            batch.held_out = np.concatenate([batch.held_out, held_out])
        else:
            batch = self._batches[key] = Batch(score_paths, self.data, fit, held_out, jobs)
        return Scored(batch, len(batch.cuts))
