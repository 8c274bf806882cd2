"""Test scores after training on stratified samples of the training rows."""

from pydantic import PositiveInt

from pipeline.data.fold import Fold
from pipeline.metrics import Metric
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames, Rows
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema
from pipeline.search.candidate import Candidate
from pipeline.search.paths.plain import Plain
from pipeline.search.scoring import PathJob, score_paths

TABLE = Schema("learning_curve", (*SPLIT_AND_MODEL, "rows", "test_score"))


class LearningCurve(Probe):
    models: list[str]
    sizes: list[PositiveInt]
    tables = (TABLE,)

    def measure(self, context: Context) -> Frames:
        fewest = 2 * max(context.data.n_classes, 1)
        most = min(len(grid.split.train) for grid in context.grids)
        sizes = [size for size in self.sizes if fewest <= size <= most]
        seed = context.settings.split.seed
        return context.measure_tuned(TABLE, _scores_by_size, self.models, sizes=sizes, seed=seed)


def _scores_by_size(
    fold: Fold, candidate: Candidate, metric: Metric, sizes: list[int], seed: int
) -> Rows:
    rows = []
    for size in sizes:
        sample = fold.at_most(size, seed)
        [[path]] = score_paths(sample, [PathJob(Plain, candidate, [None], metric)])
        rows.append({"rows": size, "test_score": path.scores[0]})
    return rows
