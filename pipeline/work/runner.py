"""Does jobs on folds: from the cache where it can, and else on the workers."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from tqdm import tqdm

from pipeline.data.dataset import Dataset
from pipeline.data.fold import Fold
from pipeline.work import cache
from pipeline.work.fingerprint import Fingerprints, environment
from pipeline.work.same_code import with_same_code
from pipeline.work.workers import Call, Workers

SEARCH = "the search"  # its progress shows at once, and that of others once they take long
PIECES_PER_WORKER = 6  # enough to even out the load
PIECE_SIZE = 1e9  # jobs × rows², which bounds what an interruption loses
OTHER_CODE = (
    "The workers cannot get your code as it is loaded here, so this process fits alone. "
    "If you have edited a module, reload it."
)


@dataclass
class Batch:
    """Jobs on one fold. `function(fold, jobs)` gives a result for each."""

    function: Callable[[Fold, list[Any]], list[Any]]
    data: Dataset
    train: np.ndarray
    held_out: np.ndarray
    jobs: dict[str, Any]  # by fingerprint; neighbours tend to go to a worker together
    cuts: tuple[int, ...] = ()  # as in `Fold`
    results: dict[str, Any] = field(default_factory=dict)


@dataclass
class Runner:
    workers: Workers
    fingerprints: Fingerprints
    cache_folder: Path | None
    reuse: bool = True
    progress: TextIO | None = None  # where it is shown
    chores: list[Call] = field(default_factory=list)  # for this process, while the others begin
    asked: Counter[str] = field(default_factory=Counter)  # jobs, by activity
    reused: Counter[str] = field(default_factory=Counter)  # from earlier runs
    _met: set[tuple[Path | None, str]] = field(default_factory=set)  # in this run
    _has_noted: bool = False

    def run(self, batches: list[Batch], activity: str) -> None:
        """Fill in each batch's results."""
        folders = self._folders(batches)
        for batch, folder in zip(batches, folders, strict=True):
            new = {key for key in batch.jobs if (folder, key) not in self._met}
            wanted = [key for key in batch.jobs if self.reuse or key not in new]
            known = cache.load(folder) if folder and wanted else {}
            batch.results = {key: known[key] for key in wanted if key in known}
            self.asked[activity] += len(new)
            self.reused[activity] += len(new & set(batch.results))
            self._met |= {(folder, key) for key in new}
        pieces = self._pieces(batches)

        def calls() -> Iterator[Call]:
            for number, keys in pieces:
                batch = batches[number]
                fold = Fold.of(batch.data, batch.train, batch.held_out, batch.cuts)
                yield partial(batch.function, fold, [batch.jobs[key] for key in keys])

        workers = with_same_code(self.workers, self.fingerprints, self._note_other_code)
        is_a_log = not sys.stderr.isatty() and self.progress is sys.stderr
        with tqdm(
            total=sum(len(keys) for _, keys in pieces),
            desc=activity.removeprefix("the ").capitalize(),
            bar_format="{desc:<11} {percentage:3.0f}% |{bar:30}| {elapsed} gone, {remaining} left",
            file=self.progress,
            mininterval=10 if is_a_log else 0.2,
            smoothing=0,
            delay=0 if activity == SEARCH else 2,
            disable=self.progress is None or not pieces,
        ) as progress:
            for position, results in workers.run(calls(), self.do_chores):
                number, keys = pieces[position]
                finished = dict(zip(keys, results, strict=True))
                batches[number].results.update(finished)
                if folder := folders[number]:
                    cache.store(folder, finished)
                progress.update(len(keys))

    def do_chores(self) -> None:
        while self.chores:
            self.chores.pop(0)()

    def _note_other_code(self) -> None:
        if self.progress and not self._has_noted:
            self._has_noted = True
            tqdm.write(OTHER_CODE, self.progress)

    def _folders(self, batches: list[Batch]) -> list[Path | None]:
        if self.cache_folder is None:
            return [None] * len(batches)
        of = self.fingerprints.of
        tables = {id(batch.data): batch.data for batch in batches}
        names = {
            key: of([environment(), data.hash, data.columns, data.costs])
            for key, data in tables.items()
        }

        def name(batch: Batch) -> str:
            rows = batch.data.families[batch.train], batch.train, batch.held_out, batch.cuts
            return of([names[id(batch.data)], batch.function, *rows])[:32]

        return [self.cache_folder / name(batch) for batch in batches]

    def _pieces(self, batches: list[Batch]) -> list[tuple[int, list[str]]]:
        """Cut the open jobs into a piece for each call. Whole batches share the most work."""
        pending = [[key for key in batch.jobs if key not in batch.results] for batch in batches]
        slots = len(self.workers.slots)
        wanted = PIECES_PER_WORKER * slots if slots > 1 else 1
        open_batches = sum(1 for keys in pending if keys)
        for_balance = math.ceil(wanted / max(open_batches, 1))
        pieces = []
        for number, keys in enumerate(pending):
            for_size = math.ceil(len(keys) * len(batches[number].train) ** 2 / PIECE_SIZE)
            if count := min(len(keys), max(for_balance, for_size)):
                pieces += [(number, part.tolist()) for part in np.array_split(keys, count)]
        return pieces
