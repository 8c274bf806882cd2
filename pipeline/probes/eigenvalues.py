"""The smallest Gram eigenvalue along each kernel's own axis, on the first split."""

from pydantic import PositiveInt

from pipeline.data.fold import Fold
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema
from pipeline.search.candidate import Candidate
from pipeline.svm.definiteness import distinct_rows, smallest_eigenvalue
from pipeline.svm.nested import kernels_in

TABLE = Schema(
    "eigenvalues", (*SPLIT_AND_MODEL, "axis", "value", "rows", "smallest"), text=("axis",)
)


class Eigenvalues(Probe):
    """Where a model searches several of its kernel's parameters, the others stay at their best."""

    rows: PositiveInt  # at most so many distinct training rows are used
    tables = (TABLE,)

    def measure(self, context: Context) -> Frames:
        cases = []
        for grid in filter(context.is_first, context.grids):
            model = grid.model
            best = grid.best()
            varied = [axis for axis, values in model.grid.items() if len(values) > 1]
            axes = [axis for axis in varied if f"kernel__{axis}" in model.parameters]
            # A model with a breakdown has many kernels, not one.
            is_one_kernel = model.has_kernel and not (model.settings.breakdown or model.layout)
            if is_one_kernel and axes and best is not None:
                axis = axes[0]
                values = model.grid[axis]
                candidates = [model.candidate(grid.points[best] | {axis: v}) for v in values]
                along = {"axis": axis, "values": values, "candidates": candidates}
                cases.append((grid, along | {"rows": self.rows}))
        return context.measure(TABLE, _smallest, cases)


def _smallest(
    fold: Fold, axis: str, values: list[float], candidates: list[Candidate], rows: int
) -> Rows:
    _, X, _ = fold.encoded(candidates[0].encoding)
    X = distinct_rows(X, rows)
    smallest = [smallest_eigenvalue(kernels_in(each.estimator)[0], X) for each in candidates]
    return [
        {"axis": axis, "value": value, "rows": X.shape[0], "smallest": eigenvalue}
        for value, eigenvalue in zip(values, smallest, strict=True)
    ]
