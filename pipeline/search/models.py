"""A model from the config: its estimator, its grid, and each grid point as something to fit."""

import math
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import get_tags

from pipeline import internals
from pipeline.config.settings import ModelSettings, SearchSettings
from pipeline.config.types import GRAM, is_number
from pipeline.data.features import Encoding
from pipeline.data.grams import Gram
from pipeline.data.own_columns import Layout
from pipeline.errors import StudyError, listing, suggestion
from pipeline.fitted.blend import Derived
from pipeline.fitted.labels import WithOwnLabels
from pipeline.fitted.last_value import LastValue
from pipeline.search.candidate import Candidate
from pipeline.search.paths import PathScorer
from pipeline.svm import Kernel
from pipeline.svm.nested import kernels_in
from pipeline.svm.parameters import WithRanges
from pipeline.work.fingerprint import Fingerprints

Point = dict[str, Any]


@dataclass
class Model:
    name: str
    settings: ModelSettings
    estimator: BaseEstimator
    classes: list[str]
    labels: np.ndarray  # the classes, as the user has them
    path_scorer: type[PathScorer]
    drop: tuple[str, ...] = ()  # by the table's own spelling
    layout: Layout | None = None  # if it gets the table's own columns
    grams: dict[str, Gram] = field(default_factory=dict)  # by path
    has_own_labels: bool = False  # whether it is fitted on the user's labels

    @property
    def label(self) -> str:
        label = self.settings.label or self.name
        return f"{label} without {listing(self.drop, 3)}" if self.drop else label

    @property
    def has_kernel(self) -> bool:
        return bool(kernels_in(self.estimator))

    @property
    def is_blind(self) -> bool:
        """Whether it ignores the features."""
        return isinstance(self.estimator, DummyClassifier | DummyRegressor)

    @property
    def is_derived(self) -> bool:
        return isinstance(self.estimator, Derived)

    @property
    def is_yardstick(self) -> bool:
        """Whether it knows earlier test rows' targets, which no saved model can."""
        return isinstance(self.estimator, LastValue)

    @property
    def can_be_blended(self) -> bool:
        """A model of kernel matrices takes no table of new rows."""
        return not (self.is_blind or self.is_derived or self.grams)

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    @property
    def path_values(self) -> list[Any]:
        """The rising values of its path scorer's axis."""
        axis = self.path_scorer.axis
        if axis is None:
            return [None]
        return sorted(self.grid.get(axis) or [self.parameters[self._parameter(axis)]])

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return self.estimator.get_params()

    @cached_property
    def grid(self) -> dict[str, list[Any]]:
        """Each axis without repeats. 1 and 1.0 are one value where they surely mean the same."""
        grid = {}
        names = Fingerprints()
        for axis, values in self.settings.grid.items():
            is_estimator_parameter = not self.is_encoding_parameter(axis)
            if axis == GRAM:
                values = [self.grams[path] for path in values]
            elif is_estimator_parameter and self._is_continuous(self._parameter(axis)):
                values = [float(value) if is_number(value) else value for value in values]
            grid[axis] = list({names.of(value): value for value in values}.values())
        return grid

    def is_like(self, other: "Model") -> bool:
        """Whether the two are one model, apart from the columns that they see."""
        if self is other:
            return True
        names = Fingerprints()
        own, others = (
            names.of(model.settings.model_dump(exclude={"drop", "label", "given"}))
            for model in (self, other)
        )
        return own == others and self.settings.given is other.settings.given

    def is_encoding_parameter(self, name: str) -> bool:
        """Whether a hyperparameter is the encoder's. `pca` may instead be a Pipeline's step."""
        return name == GRAM or (name == "pca" and not (self.layout and name in self.parameters))

    def rows_of(self, available: int) -> int:
        """How many of that many training rows it is fitted on."""
        return min(available, self.settings.max_rows or available)

    def candidate(self, point: Point) -> Candidate:
        own = (axis for axis in point if not self.is_encoding_parameter(axis))
        values = {self._parameter(axis): clone(point[axis], safe=False) for axis in own}
        for key, value in (self.parameters | values).items():
            if key.endswith("class_weight") and isinstance(value, dict):
                values[key] = self._class_weights(value)
        estimator = clone(self.estimator).set_params(**values)
        dense = self.settings.features == "trees" or not get_tags(estimator).input_tags.sparse
        pca = point.get("pca") if self.is_encoding_parameter("pca") else None
        encoding = Encoding(
            self.settings.features, pca, dense, self.drop, self.layout, point.get(GRAM)
        )
        if self.has_own_labels:
            estimator = WithOwnLabels(estimator, self.labels)
        return Candidate(estimator, encoding, self.settings.max_rows)

    def points(self, search: SearchSettings, seed: list[int]) -> list[Point]:
        """The whole grid, or random draws from its ranges that each keep a whole path."""
        if search.method == "grid" or math.prod(map(len, self.grid.values())) <= search.budget:
            return _combinations(self.grid)
        whole = self.path_scorer.axis or "C"
        path = _combinations({whole: self.grid[whole]} if whole in self.grid else {})
        count = max(search.budget // len(path), 1)
        drawn = {}
        for axis, values in self.grid.items():
            # Seeded by the axis, so that all kernels are tried at the same σ.
            rng = np.random.default_rng([*seed, zlib.crc32(axis.encode())])
            drawn[axis] = _draw(values, count, rng, self._is_log_uniform(axis))
        points = [
            {axis: drawn[axis][k] for axis in self.grid} | step
            for step in path
            for k in range(count)
        ]
        return list({identity(point): point for point in points}.values())

    def complexity(self, point: Point) -> tuple[float, ...]:
        """The key that breaks ties. Axes count in the grid's order. The simplest number is the
        smallest, or under `larger_is_simpler` the largest; of other values, the first listed."""
        key = []
        for axis, values in self.grid.items():
            if not all(map(is_number, values)):
                key.append(values.index(point[axis]))
            else:
                key.append(-point[axis] if axis in self.settings.larger_is_simpler else point[axis])
        return tuple(key)

    def _is_log_uniform(self, parameter: str) -> bool:
        if self.settings.log_uniform is None:
            return all(isinstance(value, float) and value > 0 for value in self.grid[parameter])
        return parameter in self.settings.log_uniform

    def _class_weights(self, weights: dict[Any, float]) -> dict[Any, float]:
        """Users name classes by label, and most estimators are fitted on their indices."""
        known = dict(zip(self.labels.tolist(), self.classes, strict=True))
        by_label = {known.get(label, str(label)): weight for label, weight in weights.items()}
        if unknown := sorted(set(by_label) - set(self.classes)):
            raise StudyError(f"{self.name} weighs a class {unknown[0]!r} that the data lacks")
        keys = self.labels.tolist() if self.has_own_labels else range(len(self.classes))
        return {
            key: by_label.get(label, 1.0) for key, label in zip(keys, self.classes, strict=True)
        }

    def _is_continuous(self, parameter: str) -> bool:
        """Whether a parameter takes real numbers only. To `max_features`, 1 is a count and 1.0 a
        share, and an estimator that does not declare its ranges may think so too."""
        path, _, name = parameter.rpartition("__")
        owner = self.parameters.get(path) if path else self.estimator
        if isinstance(owner, Kernel):
            return isinstance(self.parameters[parameter], float)
        if isinstance(owner, WithRanges):
            return name in owner.ranges and not owner.ranges[name].is_whole
        return internals.takes_only_reals(owner, name)

    def _parameter(self, axis: str) -> str:
        for name in (axis, f"kernel__{axis}"):
            if name in self.parameters:
                return name
        if axis.rpartition("__")[0] in self.settings.grid:  # of a step that the grid replaces
            return axis
        known = [name.removeprefix("kernel__") for name in self.parameters] + ["pca"]
        raise StudyError(f"{self.name} has no parameter {axis!r}; {suggestion(axis, known)}")


def identity(point: Point) -> tuple[str | int, ...]:
    """Tells one model's points apart. Numbers may be drawn; all else is an object of its grid."""
    return tuple(repr(value) if is_number(value) else id(value) for value in point.values())


def _combinations(grid: dict[str, list[Any]]) -> list[Point]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _draw(
    values: list[Any], count: int, rng: np.random.Generator, is_log_uniform: bool
) -> list[Any]:
    """One draw from each of `count` equal slices of the axis, in random order.

    With `is_log_uniform`, the range of `values` is sliced on a log scale, and draws between
    integers are rounded. Otherwise only `values` themselves are drawn.
    """
    shares = (rng.permutation(count) + rng.random(count)) / count
    if is_log_uniform:
        low = min(values)
        high = max(values)
        rounded = [float(f"{low * (high / low) ** share:.4g}") for share in shares]
        samples = np.clip(rounded, low, high).tolist()
        are_integers = all(isinstance(value, int) for value in values)
        return list(map(round, samples)) if are_integers else samples
    return [values[int(share * len(values))] for share in shares]
