"""What every kind of input becomes: some models' answers for the same rows."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pipeline.analysis.evidence import Evidence, PlainEvidence
from pipeline.analysis.spread import Spread
from pipeline.analysis.tested import ScoredSplit, Tested
from pipeline.comparing.inference import (
    Clustering,
    ComparisonEvidence,
    apply_resolution,
    are_discrete,
    compute_resolution,
)
from pipeline.facts.compared import Compared
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions


@dataclass
class Layout:
    """How the lines hang together. Arrays have an entry for each."""

    rows: np.ndarray  # lines with one number are one row, predicted again
    folds: np.ndarray | None = None
    links: list[np.ndarray] = field(default_factory=list)  # for each way to be linked, the units
    by: pd.DataFrame = field(default_factory=pd.DataFrame)
    overlap: float = 0.0  # these two as in a protocol
    rotates: bool = True

    def only(self, lines: np.ndarray) -> "Layout":
        folds = None if self.folds is None else self.folds[lines]
        links = [units[lines] for units in self.links]
        return replace(self, rows=self.rows[lines], folds=folds, links=links, by=pd.DataFrame())


@dataclass
class Sheet:
    compared: Compared
    metric: Metric
    truth: np.ndarray
    predictions: Predictions
    layout: Layout
    has_labels: bool = True  # or numbers; else only the scores mean something
    luck: np.ndarray | float = 0.0  # in each model's score, from having been picked on these rows

    @property
    def models(self) -> list[str]:
        return [source.model for source in self.compared.sources]

    @property
    def is_plain(self) -> bool:
        return self.layout.folds is None and not self.layout.links

    def only(self, lines: np.ndarray) -> "Sheet":
        return replace(
            self,
            truth=self.truth[lines],
            predictions=self.predictions.rows(lines),
            layout=self.layout.only(lines),
        )

    def tested(self, units: np.ndarray | None = None) -> Tested:
        rows = self.layout.rows
        units = rows if units is None else units
        folds = self.layout.folds
        parts = [slice(None)] if folds is None else [folds == fold for fold in np.unique(folds)]
        models = list(range(len(self.predictions.predicted)))
        splits = [
            ScoredSplit(self.truth[own], self.predictions.rows(own), models, rows[own], units[own])
            for own in parts
        ]
        return Tested(splits, len(models), len(self.compared.classes))

    def evidence(self, seed: int) -> ComparisonEvidence:
        layout = self.layout
        resolution = 0.0 if self.compared.target else compute_resolution(self.predictions.predicted)
        clusterings = []
        for units in layout.links or [layout.rows]:
            tested = self.tested(units)
            evidence = tested.evidence(self.metric, layout.overlap, layout.rotates, seed)
            evidence.scores -= self.luck
            clusterings.append(Clustering(self.metric, tested, evidence))

        first, *others = (clustering.evidence for clustering in clusterings)
        spreads = first.spreads
        if resolution and are_discrete(self.predictions.predicted):
            spreads = [
                apply_resolution(spread, resolution, len(rows))
                for spread, rows in zip(spreads, first.tested, strict=True)
            ]
        for other in others:  # with groups and time, the two variances add up
            spreads = list(map(_both, spreads, other.spreads))

        kind = PlainEvidence if self.is_plain else Evidence
        rule = layout.overlap, layout.rotates, layout.folds is not None
        fields = self.metric, first.scores, spreads, first.tested, *rule
        return ComparisonEvidence(
            *fields,
            large_sample=kind(*fields),
            clusterings=clusterings,
            predictions=self.predictions,
            row_count=int(np.count_nonzero(np.bincount(layout.rows))),
            resolution=resolution,
            are_rows_folds=self.compared.rows_are == "folds",
            is_exact=self.is_plain and self.metric.name == "accuracy",
        )


def _both(one: Spread, other: Spread) -> Spread:
    influence = np.hstack([one.influence, other.influence])
    return Spread(influence, min(one.units, other.units), one.one_row)
