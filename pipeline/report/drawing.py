"""Drawing figures on workers, or taking them from the cache."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pipeline.files import write_whole
from pipeline.report.content import Figure
from pipeline.report.style import look, render
from pipeline.work import cache
from pipeline.work.fingerprint import Fingerprints, environment
from pipeline.work.same_code import with_same_code
from pipeline.work.workers import Call, Workers


@dataclass
class Studio:
    workers: Workers
    cache: Path | None = None
    reuse: bool = True

    def write(self, by_folder: dict[Path, list[Figure]], meanwhile: Call = lambda: None) -> None:
        """This process does `meanwhile` before it joins in."""
        figures = [figure for own in by_folder.values() for figure in own]
        folders = [folder for folder, own in by_folder.items() for _ in own]
        fingerprints = Fingerprints()
        common = [environment(), look()]
        keys = [fingerprints.of([common, figure.draw, figure.size]) for figure in figures]

        files: list[dict[str, bytes]] = [{} for _ in figures]
        if self.cache and self.reuse:
            files = [cache.load(self.cache / key) for key in keys]

        missing = [k for k, found in enumerate(files) if not found]
        workers = with_same_code(self.workers, fingerprints)
        tasks = (partial(render, figures[k]) for k in missing)
        for position, drawn in workers.run(tasks, meanwhile):
            k = missing[position]
            files[k] = drawn
            if self.cache:
                cache.store(self.cache / keys[k], drawn)

        for folder, figure, contents in zip(folders, figures, files, strict=True):
            for extension, content in contents.items():
                write_whole(folder / f"{figure.name}.{extension}", content)
