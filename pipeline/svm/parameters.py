"""The numbers that our estimators' parameters may be."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar


@dataclass(frozen=True)
class Range:
    """Finite numbers above `bound`, or from it up."""

    bound: int
    is_inclusive: bool = False
    is_whole: bool = False

    def __contains__(self, value: Any) -> bool:
        if not isinstance(value, Integral if self.is_whole else Real):
            return False
        if value == self.bound:
            return self.is_inclusive
        return self.bound < float(value) < math.inf

    def __str__(self) -> str:
        kind = "a whole number" if self.is_whole else "a number"
        if self.is_inclusive:
            return f"{kind} from {self.bound} up"
        return f"{kind} above {self.bound}"


POSITIVE = Range(0)
COUNT = Range(1, is_inclusive=True, is_whole=True)


class WithRanges:
    """An estimator whose parameters can be checked before it is fitted."""

    ranges: ClassVar[dict[str, Range]]

    def validate(self) -> None:
        """Raise ValueError for a parameter that it cannot take."""
        for name, allowed in self.ranges.items():
            value = getattr(self, name)
            if value not in allowed:
                raise ValueError(f"{name} must be {allowed}, not {value!r}")
