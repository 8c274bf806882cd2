"""A given test set, which is scored once."""

from functools import cached_property

import numpy as np

from pipeline.errors import StudyError
from pipeline.protocols import Partition, Protocol
from pipeline.protocols.stratified import stratified_split
from pipeline.protocols.time import Time


class Fixed(Protocol):
    name = "fixed"
    design = "given"
    caption = "Under fixed, the test rows are those of the file that was given."
    useful_repeats = 1

    @property
    def repeats(self) -> int:
        return 1

    @cached_property
    def groups(self) -> np.ndarray:
        """The user chose the test rows, so a group is only kept together within the folds."""
        return 2 * self.data.groups + self._is_test

    def split(self, repeat: int) -> Partition:
        train = np.flatnonzero(~self._is_test)
        test = np.flatnonzero(self._is_test)
        if not len(test):
            raise StudyError("data.test_path has no rows with a label")

        if self.data.times is not None:
            folds = Time(self.data, self.settings).folds_within(train)
            if folds:
                return train, test, folds

        # A split with one fold fewer, whose test part is a fold like the others.
        count = self.settings.folds
        seen = self.data.only(train)
        changes = {"folds": count - 1, "test_size": 1 / count, "share_folds": False}
        shape = self.settings.model_copy(update=changes)
        _, first, others = stratified_split(seen, seen.families, shape, repeat)
        parts = [first, *(held_out for _, held_out in others)]
        return train, test, [(np.delete(train, part), train[part]) for part in parts]

    @property
    def _is_test(self) -> np.ndarray:
        if self.data.is_test is None:
            raise StudyError("the protocol fixed needs data.test_path, the file of test rows")
        return self.data.is_test
