"""The rows that one unit of work needs. This, and never a Gram matrix, is sent to a worker."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pipeline.data.columns import Column
from pipeline.data.dataset import Costs, Dataset
from pipeline.data.features import Encoder, Encoding, Matrix
from pipeline.data.grams import KernelRows
from pipeline.data.own_columns import OwnColumns


@dataclass
class Fold:
    columns: list[Column]
    classes: list[str] | None
    train: pd.DataFrame
    y_train: np.ndarray
    held_out: pd.DataFrame
    y_held_out: np.ndarray
    families: np.ndarray  # of the training rows
    # The same rows by their numbers in the table, with its own columns if a model takes those.
    own_train: pd.DataFrame
    own_held_out: pd.DataFrame
    costs: Costs = None
    cuts: tuple[int, ...] = ()  # where the held-out rows pass from one split's fold to another's
    _encoded: dict[Encoding, tuple[Any, Matrix, Matrix]] = field(default_factory=dict, init=False)
    _samples: dict[tuple[int, int], "Fold"] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, data: Dataset, train: np.ndarray, held_out: np.ndarray, cuts: tuple[int, ...] = ()
    ) -> "Fold":
        def own(rows: np.ndarray) -> pd.DataFrame:
            numbers = data.rows[rows]
            return pd.DataFrame(index=numbers) if data.own.empty else data.own.iloc[numbers]

        return cls(
            data.columns,
            data.classes,
            train=data.features.iloc[train],
            y_train=data.y[train],
            held_out=data.features.iloc[held_out],
            y_held_out=data.y[held_out],
            families=data.families[train],
            own_train=own(train),
            own_held_out=own(held_out),
            costs=data.costs,
            cuts=cuts,
        )

    @property
    def n_classes(self) -> int:
        """0 for regression."""
        return len(self.classes or [])

    def at_most(self, rows: int | None, seed: int = 0) -> "Fold":
        """This fold with a stratified sample of that many of its training rows."""
        if rows is None or rows >= len(self.y_train):
            return self
        if (rows, seed) not in self._samples:
            shuffled = np.random.default_rng(seed).permutation(len(self.y_train))
            by_class = pd.Series(shuffled).groupby(self.y_train[shuffled] * bool(self.classes))
            # Any leading part of this order has every class, in about its usual share.
            place = by_class.cumcount() / by_class.transform("size")
            few = shuffled[np.argsort(place, kind="stable")][:rows]
            self._samples[rows, seed] = replace(
                self,
                train=self.train.iloc[few],
                y_train=self.y_train[few],
                families=self.families[few],
                own_train=self.own_train.iloc[few],
            )
        return self._samples[rows, seed]

    def inputs(self, encoding: Encoding) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The training and the held-out rows, as its encoder takes them."""
        if encoding.layout or encoding.gram:
            return self.own_train, self.own_held_out
        return self.train, self.held_out

    def encoded(self, encoding: Encoding) -> tuple[Any, Matrix, Matrix]:
        """The encoder fitted on the training rows, and both sets of rows through it."""
        if encoding not in self._encoded:
            if encoding.gram:  # these are large, so only the latest is kept
                self._encoded = {key: kept for key, kept in self._encoded.items() if not key.gram}
            encoder = self._encoder(encoding)
            train, held_out = self.inputs(encoding)
            X = encoder.fit_transform(train, self.y_train, self.families)
            self._encoded[encoding] = encoder, X, encoder.transform(held_out)
        return self._encoded[encoding]

    def _encoder(self, encoding: Encoding) -> Encoder | OwnColumns | KernelRows:
        if encoding.gram:
            return KernelRows(encoding.gram)
        columns = [column for column in self.columns if column.name not in encoding.drop]
        if encoding.layout:
            return OwnColumns(columns, encoding.layout)
        return Encoder(columns, encoding.style, encoding.pca, encoding.dense)
