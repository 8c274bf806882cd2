"""Whole commands and calls, beside another checkout if one is named."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.measure import CHECKOUT, Cost, heading, python_cost, row
from benchmarks.studies import tables_in

COMMAND = ["-m", "pipeline"]
SIZES = (1000, 10_000)  # rows: the usual, and ten times that
SUITE = [
    "experiment=suite",
    "split.repeats=1",
    "suite.sets=[pima,haberman,wisconsin,breast_cancer,ionosphere,sonar,glass,iris,cultivars]",
    "models=[svm_mixed,svm_gaussian,svm_sin,svm_polynomial,svm_linear,logistic,nb_gaussian]",
]
NOTEBOOK = """
import sys, time, pandas, pipeline
frame = pandas.read_csv(sys.argv[1])
pipeline.run(frame.head(200), "y", overrides=["split.repeats=1"], quiet=True)
start = time.perf_counter()
pipeline.run(frame, "y", overrides=["reuse=false"], quiet=True)
print(time.perf_counter() - start)
"""

Steps = Iterator[tuple[str, Cost | None]]


class Bench:
    """One checkout, in a folder of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source = source
        self.folder = folder
        self.cost("data=haberman", "split.repeats=1", "models=[svm_mixed]")  # solver and store

    def cost(self, *arguments: str) -> Cost:
        return python_cost([*COMMAND, *arguments], self.folder, self.source)

    def on_tables(self, tables: dict[str, list[str]]) -> Steps:
        for name, table in tables.items():
            yield f"The default on {name}", self.cost(*table, "reuse=false")

    def on_shipped_data(self) -> Steps:
        yield "Iris, one split", self.cost("data=iris", "split.repeats=1", "reuse=false")
        yield "make reproduce", self.cost("experiment=article", "reuse=false")
        self.cost(*SUITE)
        yield "A suite of nine sets, all cached", self.cost(*SUITE)

    def on_made_up_rows(self, rows: int) -> Steps:
        table = f"table_{rows}.csv"
        scored = f"scored_{rows}.csv"
        run = tempfile.mkdtemp(dir=self.folder)
        X, y = make_classification(rows, n_informative=8, flip_y=0.1, random_state=0)
        pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y).to_csv(
            self.folder / table, index=False
        )
        chances = 1 / (1 + np.exp(-X[:, :3] - y[:, None]))
        said = pd.DataFrame(chances, columns=["a", "b", "c"]).assign(y=y)
        said.to_csv(self.folder / scored, index=False)

        study = [f"data.path={table}", "data.target=y", f"output_dir={run}", "reuse=false"]
        yield f"The default on {rows:,} rows", self.cost(*study)
        yield "report on its folder", self.cost("report", run)
        yield "predict for as many rows", self.cost("predict", run, table)

        can_compare = (self.source / "pipeline" / "comparing").is_dir()
        comparison = ["compare", scored, "data.target=y", "models=[a,b,c]"]
        yield "compare on as many rows", self.cost(*comparison) if can_compare else None

        warm = python_cost(["-c", NOTEBOOK, table], self.folder, self.source)
        yield "pipeline.run after a first call", warm._replace(seconds=float(warm.printed))


def _steps(bench: Bench, tables: dict[str, list[str]], turns: int) -> Steps:
    for _ in range(turns):
        if tables:
            yield from bench.on_tables(tables)
            continue
        yield from bench.on_shipped_data()
        for rows in SIZES:
            yield from bench.on_made_up_rows(rows)


def around(arguments: list[str]) -> None:
    """`against=FOLDER` names a checkout of another commit, and `turns=N` repeats all. With
    `table=FILE:TARGET`, it times the default study on those tables instead."""
    options = dict(argument.split("=", 1) for argument in arguments)
    sources = [CHECKOUT, *([Path(options["against"]).resolve()] if "against" in options else [])]
    tables = tables_in([each for each in arguments if each.startswith("table=")])
    columns = [f"{source.name} ({unit})" for source in sources for unit in ("s", "GB")]
    heading("The checkouts take turns at each command.", "Command", *columns)

    with tempfile.TemporaryDirectory() as root:
        benches = [Bench(source, Path(tempfile.mkdtemp(dir=root))) for source in sources]
        steps = [_steps(bench, tables, int(options.get("turns", 1))) for bench in benches]
        for step in zip(*steps, strict=True):
            row(step[0][0], *(cell for _, cost in step for cell in _cells(cost)))


def _cells(cost: Cost | None) -> list[str]:
    return [f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}"] if cost else ["", ""]
