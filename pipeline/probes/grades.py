"""The target's own grades, before the threshold, as a many-class problem on the same splits."""

from dataclasses import replace

import numpy as np

from pipeline.data.target import MOST_CLASSES, label_of, typed_labels
from pipeline.metrics import Metric
from pipeline.probes import Probe
from pipeline.probes.context import Context, Frames
from pipeline.runs.tables import SCHEMAS
from pipeline.search.evaluate import evaluate
from pipeline.search.grid import search
from pipeline.search.results import result_tables

RESULTS = replace(SCHEMAS["results"], name="grades_results")
PREDICTIONS = replace(SCHEMAS["predictions"], name="grades_predictions")


class Grades(Probe):
    models: list[str]
    tables = (RESULTS, PREDICTIONS)

    def measure(self, context: Context) -> Frames:
        data = context.data
        settings = context.settings
        chosen = [model for model in context.models if model.name in self.models]
        if data.grades is None or not chosen or (data.grades % 1).any():
            return {}
        levels, y = np.unique(data.grades, return_inverse=True)
        if not 2 < len(levels) <= MOST_CLASSES:
            return {}

        classes = [label_of(level) for level in levels]
        graded = replace(data, y=y, classes=classes, labels=typed_labels(classes), costs=None)
        chosen = [replace(model, classes=classes, labels=graded.labels) for model in chosen]
        splits = [grid.split for grid in context.grids if grid.model.name == chosen[0].name]

        by_accuracy = Metric("accuracy")
        grids = search(
            graded,
            splits,
            chosen,
            settings.search,
            by_accuracy,
            settings.split.seed,
            context.runner,
        )
        outcomes = evaluate(graded, grids, chosen, by_accuracy, context.runner)
        tables = result_tables(graded, outcomes, by_accuracy)
        return {RESULTS.name: tables["results"], PREDICTIONS.name: tables["predictions"]}
