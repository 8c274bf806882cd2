"""A model with all that its training rows chose: its point, calibration, weights and rule.

A single model is a blend of one.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats
from pipeline.fitted.blend import Blend, Encoders, blend_weights
from pipeline.fitted.calibration import Calibration
from pipeline.fitted.rule import Rule
from pipeline.fitted.seen import Seen
from pipeline.metrics import Metric
from pipeline.metrics.predictions import Predictions
from pipeline.predictor import Predictor, Unsendable
from pipeline.search.candidate import Candidate
from pipeline.search.grid import GridScores
from pipeline.search.models import Model


@dataclass
class Member:
    name: str
    candidate: Candidate
    calibration: Calibration | None = None
    weight: float = 1.0


@dataclass
class Tuned:
    members: list[Member]
    rule: Rule = field(default_factory=Rule)
    is_blend: bool = False

    def predictions(self, own: list[Predictions]) -> Predictions:
        """From those of its members."""
        if own[0].scores is None:
            weights = [member.weight for member in self.members]
            average = np.tensordot(weights, [each.predicted for each in own], axes=1)
            return Predictions(self.rule.numbers(average))
        if not self.is_blend and self.rule.class_weights is None:
            return own[0]

        chances = np.zeros(own[0].scores.shape)
        for member, each in zip(self.members, own, strict=True):
            assert each.scores is not None
            calibrated = member.calibration(each.scores) if member.calibration else each.scores
            chances += member.weight * calibrated
        return Predictions(
            self.rule.labels(chances), chances, None if self.is_blend else own[0].ranking
        )

    def predictor(self, fitted: list[Predictor], data: Dataset, rows: np.ndarray) -> Predictor:
        """From its members, as fitted on these rows."""
        if not self.is_blend:
            (one,) = fitted
            calibration = self.members[0].calibration
            return Predictor(
                one.encoder,
                one.estimator,
                data.classes,
                data.labels,
                calibration,
                one.seen,
                self.rule,
                is_reversed=data.is_reversed,
            )

        estimators = [each.estimator for each in fitted]
        calibrations = [member.calibration for member in self.members]
        weights = [member.weight for member in self.members]
        blend = Blend(estimators, calibrations, weights, data.n_classes)
        estimator = next((each for each in estimators if isinstance(each, Unsendable)), blend)
        encoders = Encoders([each.encoder for each in fitted])
        seen = Seen.of(encoders.columns, data.features.iloc[rows])
        return Predictor(
            encoders,
            estimator,
            data.classes,
            data.labels,
            seen=seen,
            rule=self.rule,
            is_reversed=data.is_reversed,
        )


@dataclass
class HeldOut:
    """What a grid point said of the rows that each fold held out, one fold after another."""

    model: Model
    candidate: Candidate
    outputs: Floats  # numbers, or a score for each class
    truth: np.ndarray
    folds: np.ndarray  # each row's

    @classmethod
    def of(cls, data: Dataset, grid: GridScores, point: int, said: list[Predictions]) -> "HeldOut":
        outputs = [each.predicted[0] if each.scores is None else each.scores[0] for each in said]
        rows = np.concatenate([held_out for _, held_out in grid.split.folds])
        folds = np.repeat(np.arange(len(outputs)), list(map(len, outputs)))
        candidate = grid.model.candidate(grid.points[point])
        return cls(grid.model, candidate, np.concatenate(outputs), data.y[rows], folds)

    def member(self, rows: np.ndarray | slice = slice(None)) -> Member:
        """Calibrated on these rows."""
        if self.outputs.ndim == 1:
            return Member(self.model.name, self.candidate)
        has_own = hasattr(self.candidate.estimator, "predict_proba")
        calibration = Calibration.fit(self.outputs[rows], self.truth[rows], has_own)
        return Member(self.model.name, self.candidate, calibration)

    def said(self, rows: np.ndarray) -> Predictions:
        outputs = self.outputs[rows][None]
        return (
            Predictions(outputs) if outputs.ndim == 2 else Predictions(outputs.argmax(-1), outputs)
        )


def single(
    model: Model, candidate: Candidate, rule: Rule, metric: Metric, held_out: HeldOut | None
) -> Tuned:
    """Weighted labels need probabilities that are right. Those that the metric judges stay as the
    model gives them."""
    if model.is_blind:
        return Tuned([Member(model.name, candidate)])
    if rule.class_weights is None or metric.needs == "probabilities":
        return Tuned([Member(model.name, candidate)], rule)
    assert held_out is not None
    return Tuned([held_out.member()], rule)


def blended(parts: list[HeldOut], rule: Rule, rows: np.ndarray | slice = slice(None)) -> Tuned:
    """With calibrations and weights from these of the held-out rows."""
    members = [part.member(rows) for part in parts]
    truth = parts[0].truth[rows]
    errors = []
    for member, part in zip(members, parts, strict=True):
        outputs = part.outputs[rows]
        if member.calibration:
            is_true = truth[:, None] == np.arange(outputs.shape[1])
            errors.append(member.calibration(outputs) - is_true)
        else:
            errors.append(outputs - truth)
    return with_weights(members, blend_weights(np.array(errors)), rule)


def with_weights(members: list[Member], weights: Floats, rule: Rule) -> Tuned:
    pairs = zip(members, weights.tolist(), strict=True)
    return Tuned([replace(m, weight=weight) for m, weight in pairs if weight], rule, is_blend=True)


def blend_fold_scores(parts: list[HeldOut], rule: Rule, metric: Metric, n_classes: int) -> Floats:
    """Each fold's score, with the weights of the other folds."""
    by_name = {part.model.name: part for part in parts}
    folds = parts[0].folds
    scores = []
    for fold in np.unique(folds):
        is_own = folds == fold
        if is_own.all():  # a lone fold has no others to weigh by
            members = [part.member() for part in parts]
            tuned = with_weights(members, np.full(len(parts), 1 / len(parts)), rule)
        else:
            tuned = blended(parts, rule, ~is_own)
        said = tuned.predictions([by_name[member.name].said(is_own) for member in tuned.members])
        scores.append(metric.score(parts[0].truth[is_own], said, n_classes)[0])
    return np.array(scores)
