"""Typed columns to the matrix that a model needs. Everything here is fitted on training rows."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder

from pipeline.config.types import FeatureStyle
from pipeline.data import calendar
from pipeline.data.columns import NUMERIC_KINDS, Column
from pipeline.data.grams import Gram
from pipeline.data.own_columns import Layout
from pipeline.data.scaling import MAX_TREE_VALUE, compute_mean_and_std, fit_tree_scaling

Floats = NDArray[np.float64]
Matrix = Any  # rows of features: a 2-d float array or a SciPy CSR matrix

MAX_CATEGORIES = 100  # the commonest get a column each
TREE_CATEGORIES = 15  # for trees, which split better on the mean target of the others
MEAN_FOLDS = 5
MAX_WORDS = 2000
TREE_WORDS = 500
WORD = r"\w+"
BINS = 5


class Encoding(NamedTuple):
    """What a model is given: an `Encoder`'s matrix, the table's own columns, or a kernel matrix."""

    style: FeatureStyle = "scaled"
    pca: float | None = None
    dense: bool = False
    drop: tuple[str, ...] = ()
    layout: Layout | None = None  # of the table's own columns
    gram: Gram | None = None


class Encoder(TransformerMixin, BaseEstimator):
    """Numbers first, then categories one-hot, then words. Missing numbers mostly take the median.

    style    numbers                                     words
    scaled   standardised                                tf-idf, unit length
    binary   above the median or not                     present or not
    counts   kept if mostly 0, else one-hot by quintile  counted
    trees    as they are, if float32 can hold them       present or not

    For trees, a number stays missing if its column had missing values in training.

    A category with more values than get a column also becomes numbers: each value's mean target.

    A date also gives its weekday, month and hour: one-hot, or for trees as numbers.

    With `pca`, the scaled matrix's components take the place of all columns. The result is sparse
    if it has words, unless `dense` is set.
    """

    many_valued_: Sequence[str] = ()
    calendar_: Sequence[tuple[str, str]] = ()  # each date's name, and a part of it
    # For trees. An older encoder lacks these, and passes on every number as it is.
    had_missing_: np.ndarray | None = None
    tree_scaling_: tuple[Floats, Floats] | None = None  # each column's offset and scale

    def __init__(
        self,
        columns: list[Column],
        style: FeatureStyle = "scaled",
        pca: float | None = None,
        dense: bool = False,
    ) -> None:
        self.columns = columns
        self.style = style
        self.pca = pca
        self.dense = dense

    def fit(self, frame: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(frame, y)
        return self

    def fit_transform(self, frame: pd.DataFrame, y: Any = None, families: Any = None) -> Matrix:
        """The training rows' matrix. A row's mean target comes from other families of rows."""
        self.numbers_ = self._names(*NUMERIC_KINDS)
        self.categories_ = []
        self.words_ = []
        if self.pca is None:
            many_valued = []
            for name in self._names("category"):
                codes, values = _coded(frame[name])
                ranked = sorted(zip(-np.bincount(codes), values, strict=True))
                self.categories_.append(
                    (name, sorted(v for _, v in ranked[: self._most_categories]))
                )
                many_valued += [name] if len(values) > self._most_categories else []
            self.many_valued_ = many_valued
            self.calendar_ = [
                (name, part)
                for name in self._names("date")
                for part in calendar.telling_parts(frame[name].to_numpy(float))
            ]
            for name in self._names("text"):
                if any(re.search(WORD, text) for text in frame[name]):
                    self.words_.append((name, self._vectorizer().fit(frame[name])))
            means = self._fit_means(frame, y, families)
            numbers = np.hstack([_numbers_of(frame, self.numbers_), means])
        else:
            self.scaler_ = Encoder(self.columns, dense=True)
            scaled = self.scaler_.fit_transform(frame, y, families)
            size = self.pca if self.pca < 1 else min(int(self.pca), *scaled.shape)
            self.pca_ = PCA(size, svd_solver="covariance_eigh").fit(scaled)
            numbers = self.pca_.transform(scaled)
        self._fit_numbers(numbers)
        return self._matrix(frame, numbers)

    def transform(self, frame: pd.DataFrame) -> Matrix:
        if self.pca is not None:
            return self._matrix(frame, self.pca_.transform(self.scaler_.transform(frame)))
        numbers = _numbers_of(frame, self.numbers_)
        if self.many_valued_:
            means = self.means_.transform(frame[self.many_valued_].to_numpy(object))
            numbers = np.hstack([numbers, means])
        return self._matrix(frame, numbers)

    def _fit_means(self, frame: pd.DataFrame, y: np.ndarray, families: Any) -> Floats:
        if not self.many_valued_:
            return np.empty((len(frame), 0))
        kind = "continuous" if y.dtype.kind == "f" else "auto"  # classes come as integers
        if families is None or len(np.unique(families)) < 2:
            families = np.arange(len(frame))
        numbered = np.unique(families, return_inverse=True)[1]
        shuffled = np.random.default_rng(0).permutation(numbered.max() + 1)
        folds = PredefinedSplit(shuffled[numbered] % MEAN_FOLDS)
        self.means_ = TargetEncoder(target_type=kind, cv=folds)
        return self.means_.fit_transform(frame[self.many_valued_].to_numpy(object), y)

    def _matrix(self, frame: pd.DataFrame, numbers: Floats) -> Matrix:
        if self.style != "trees":
            numbers = np.where(np.isnan(numbers), self.median_, numbers)
        elif self.had_missing_ is not None:
            # Trees learn where a missing value belongs, but only from training rows that have one.
            numbers = np.where(np.isnan(numbers) & ~self.had_missing_, self.median_, numbers)
        parts = [self._encode_numbers(numbers)]
        for name, known in self.categories_:
            codes, values = _coded(frame[name])
            place = {value: k for k, value in enumerate(known)}
            places = np.array([place.get(value, -1) for value in values], int)[codes]
            parts.append(places[:, None] == np.arange(len(known)))
        for name, part in self.calendar_:
            if self.style == "trees":
                days = numbers[:, self.numbers_.index(name)]  # imputed as the date itself is
            else:
                days = frame[name].to_numpy(float)
            cycle = calendar.part_of(days, part)[:, None]
            size, _ = calendar.PARTS[part]
            parts.append(
                np.nan_to_num(cycle, nan=-1) if self.style == "trees" else cycle == np.arange(size)
            )
        matrix = np.ascontiguousarray(np.hstack(parts), dtype=float)
        if not self.words_:
            return matrix
        words = [vectorizer.transform(frame[name]) for name, vectorizer in self.words_]
        matrix = sparse.hstack([sparse.csr_matrix(matrix), *words], format="csr", dtype=float)
        return matrix.toarray() if self.dense else matrix.sorted_indices()

    @property
    def _most_categories(self) -> int:
        return TREE_CATEGORIES if self.style == "trees" else MAX_CATEGORIES

    def _names(self, *kinds: str) -> list[str]:
        return [column.name for column in self.columns if column.kind in kinds]

    def _vectorizer(self) -> CountVectorizer:
        options = {
            "max_features": TREE_WORDS if self.style == "trees" else MAX_WORDS,
            "token_pattern": WORD,
        }
        if self.style == "scaled":
            return TfidfVectorizer(**options)
        return CountVectorizer(binary=self.style != "counts", **options)

    def _fit_numbers(self, numbers: Floats) -> None:
        absent = np.isnan(numbers)
        self.is_empty_ = absent.all(axis=0)
        # np.nanmedian takes ten times as long. Gaps sort last.
        ordered = np.sort(numbers, axis=0)
        counts = (~absent).sum(axis=0)
        middles = np.take_along_axis(ordered, np.array([counts - 1, counts]) // 2, axis=0)
        self.median_ = np.where(self.is_empty_, 0.0, middles.mean(axis=0))
        numbers = np.where(absent, self.median_, numbers)
        lowest = numbers.min(axis=0)
        highest = numbers.max(axis=0)
        if self.style == "scaled":
            self.mean_, deviations = compute_mean_and_std(numbers)
            # Components keep their variances, so that PCA leaves distances as they were.
            self.scale_ = np.where((lowest < highest) & (self.pca is None), deviations, 1.0)
        elif self.style == "trees":
            self.had_missing_ = counts < len(numbers)
            self.tree_scaling_ = fit_tree_scaling(ordered, self.median_)
        elif self.style == "binary":
            # Where the median is also the highest value, nothing is above it.
            just_below = np.nextafter(self.median_, -np.inf)
            self.cut_ = np.where(self.median_ < highest, self.median_, just_below)
        elif self.style == "counts":
            self.is_count_ = (lowest == 0) & (self.median_ == 0)
            self.edges_ = [
                np.unique(np.quantile(column, np.arange(BINS) / BINS, method="lower"))
                for column in numbers[:, ~self.is_count_].T
            ]

    def _encode_numbers(self, numbers: Floats) -> np.ndarray:
        if self.style == "scaled":
            return (numbers - self.mean_) / self.scale_
        if self.style == "binary":
            return numbers > self.cut_
        if self.style == "trees":
            if self.tree_scaling_ is not None:
                offsets, scales = self.tree_scaling_
                numbers = ((numbers - offsets) / scales).clip(-MAX_TREE_VALUE, MAX_TREE_VALUE)
            # A column without a value in training would stop a fit; it says nothing either way.
            return np.where(self.is_empty_, 0.0, numbers)
        parts = [np.maximum(numbers[:, self.is_count_], 0)]
        for column, edges in zip(numbers[:, ~self.is_count_].T, self.edges_, strict=True):
            parts.append(
                np.searchsorted(edges[1:], column, "right")[:, None] == np.arange(len(edges))
            )
        return np.hstack(parts)


def _coded(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = cells.array.factorize()
    return codes, list(np.asarray(values))


def _numbers_of(frame: pd.DataFrame, names: list[str]) -> Floats:
    return (frame if frame.columns.tolist() == names else frame[names]).to_numpy(float)


def encoded_width(columns: list[Column], features: pd.DataFrame, style: FeatureStyle) -> int:
    """About how many columns the matrix has."""
    most = {"text": MAX_WORDS, "category": MAX_CATEGORIES}
    if style == "trees":
        most = {"text": TREE_WORDS, "category": TREE_CATEGORIES}
    widths = [
        min(most[column.kind], features[column.name].nunique()) if column.kind in most else 1
        for column in columns
    ]
    return sum(widths)
