"""From predictions to evidence. It needs their truth and which rows are linked, and no model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pipeline.analysis.evidence import Evidence
from pipeline.analysis.spread import Spread, spread_of
from pipeline.metrics import Metric
from pipeline.metrics.formulas import Tallied
from pipeline.metrics.predictions import Predictions


@dataclass(frozen=True)
class ScoredSplit:
    """One split's test rows, and what the models said of them."""

    truth: np.ndarray
    predictions: Predictions
    models: list[int]  # the place of each that has predictions, among all
    rows: np.ndarray
    units: np.ndarray  # rows of one unit count as one


@dataclass(frozen=True)
class Tested:
    splits: list[ScoredSplit]
    n_models: int
    n_classes: int

    @classmethod
    def of(cls, table: pd.DataFrame, classes: list[str], models: list[str]) -> "Tested":
        """From lines like those of predictions.csv, all of one protocol."""
        splits = []
        for _, lines in table.groupby("repeat"):
            truth, predictions = as_arrays(lines, classes)
            present = [models.index(model) for model in lines.model.unique()]
            first = lines.iloc[: len(truth)]
            rows = first.row.to_numpy()
            splits.append(ScoredSplit(truth, predictions, present, rows, first.family.to_numpy()))
        return cls(splits, len(models), len(classes))

    def and_blind(self) -> "Tested":
        """With a last model that says the test rows' own mean or class shares."""
        splits = [
            replace(
                split,
                predictions=_and_blind(split.truth, split.predictions),
                models=[*split.models, self.n_models],
            )
            for split in self.splits
        ]
        return Tested(splits, self.n_models + 1, self.n_classes)

    def scores(self, metric: Metric) -> np.ndarray:
        """Of shape (splits, models), with NaN where a model has none."""
        scores = np.full((len(self.splits), self.n_models), np.nan)
        for own, split in zip(scores, self.splits, strict=True):
            for k, model in enumerate(split.models):
                said = split.predictions.candidate(k)
                own[model] = metric.test_score(split.truth, said, self.n_classes)
        return scores

    def mean_scores(self, metric: Metric) -> np.ndarray:
        """For each model, as the summary has it."""
        if self.is_pooled(metric):
            return np.nanmean(
                self.evidence(metric, overlap=0, rotates=False, seed=0).scores, axis=0
            )
        return pd.DataFrame(self.scores(metric)).mean().to_numpy()

    def is_pooled(self, metric: Metric, ranks_by_it: bool = True) -> bool:
        """Whether the score is that of all test rows together. A mean over the splits would
        mislead if some lack a class, or if a model has a score on only some of them."""
        counts_by_class = isinstance(metric.formula, Tallied) and not metric.is_mean_over_rows
        if not (self.n_classes and counts_by_class):
            return False
        classes = [frozenset(np.unique(split.truth)) for split in self.splits]
        if len(frozenset.union(*classes)) < 2:
            return False

        scores = self.scores(metric)
        is_undefined = np.zeros(scores.shape, bool)
        for k, split in enumerate(self.splits):
            is_undefined[k, split.models] = np.isnan(scores[k, split.models])
        # To be ranked, even a model that never flags a row needs a precision, which is then 0.
        needs_one = np.isfinite(scores).any(axis=0) | ranks_by_it
        return len(set(classes)) > 1 or bool((is_undefined.any(axis=0) & needs_one).any())

    def evidence(self, metric: Metric, overlap: float, rotates: bool, seed: int) -> Evidence:
        """`overlap` and `rotates` are the protocol's interval rule."""
        rng = np.random.default_rng(seed)
        spreads = [self._spread(metric, split, rng) for split in self.splits]
        scores = self._pooled(metric, spreads) if self.is_pooled(metric) else self.scores(metric)
        rows = [split.rows for split in self.splits]
        return Evidence(metric, scores, spreads, rows, overlap, rotates)

    def _spread(self, metric: Metric, split: ScoredSplit, rng: np.random.Generator) -> Spread:
        spread = spread_of(
            metric,
            split.truth,
            split.predictions,
            split.units,
            self.n_classes,
            len(self.splits),
            rng,
        )
        influence = np.full((self.n_models, spread.influence.shape[1]), np.nan)
        influence[split.models] = spread.influence
        one_row = np.zeros(self.n_models)
        one_row[split.models] = spread.one_row
        return Spread(influence, spread.units, one_row)

    def _pooled(self, metric: Metric, spreads: list[Spread]) -> np.ndarray:
        """Scores (splits, models) whose mean is that of all test rows together. Each split differs
        from it by what its rows add to it. The influences in `spreads` are changed to match."""
        scores = np.full((len(self.splits), self.n_models), np.nan)
        for model in range(self.n_models):
            own = {k: split for k, split in enumerate(self.splits) if model in split.models}
            truth = np.concatenate([split.truth for split in own.values()])
            said = [
                split.predictions.predicted[split.models.index(model)] for split in own.values()
            ]
            predictions = Predictions(np.concatenate(said)[None])
            places = np.concatenate([np.full(len(split.truth), k) for k, split in own.items()])
            units = np.concatenate([split.units for split in own.values()])
            pairs, units_by_split = np.unique(np.c_[places, units], axis=0, return_inverse=True)

            whole = metric.score(truth, predictions, self.n_classes)[0]
            spread = spread_of(metric, truth, predictions, units_by_split, self.n_classes)
            for k in own:
                influence = len(own) * spread.influence[0, pairs[:, 0] == k]
                scores[k, model] = whole + influence.sum()
                spreads[k].influence[model] = influence
        return scores


def as_arrays(lines: pd.DataFrame, classes: list[str]) -> tuple[np.ndarray, Predictions]:
    """The truth and the models' predictions, from one split's lines of predictions.csv."""
    shape = (lines.model.nunique(), -1)
    if not classes:
        truth = lines.truth.to_numpy(float).reshape(shape)[0]
        return truth, Predictions(lines.predicted.to_numpy(float).reshape(shape))

    def by_class(name: str) -> np.ndarray:
        columns = [f"{name}_{k}" for k in range(len(classes))]
        return lines.reindex(columns=columns).to_numpy(float).reshape(*shape, len(classes))

    truth = pd.Index(classes).get_indexer(lines.truth).reshape(shape)[0]
    predicted = pd.Index(classes).get_indexer(lines.predicted).reshape(shape)
    scores = by_class("score")
    decisions = by_class("decision")
    return truth, Predictions(predicted, scores, np.where(np.isnan(decisions), scores, decisions))


def _and_blind(truth: np.ndarray, predictions: Predictions) -> Predictions:
    if predictions.scores is None or predictions.decisions is None:
        return Predictions(np.vstack([predictions.predicted, np.full(len(truth), truth.mean())]))
    shares = np.bincount(truth.clip(0), minlength=predictions.scores.shape[2]) / len(truth)
    same = np.tile(shares, (1, len(truth), 1))
    return Predictions(
        np.vstack([predictions.predicted, np.full(len(truth), shares.argmax())]),
        np.vstack([predictions.scores, same]),
        np.vstack([predictions.decisions, same]),
    )
