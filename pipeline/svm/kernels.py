"""Kernels: small objects that turn a block of row pairs into a block of kernel values."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from pipeline.internals import QuickToClone
from pipeline.svm.compiled import Floats, compiled, inner
from pipeline.svm.pairs import Pairs


class Kernel(QuickToClone, BaseEstimator):
    """The base class of kernels k(x, x′).

    Make a dataclass of it, with a field for each searchable parameter, and define `__call__`.
    That maps the `Pairs` of n and m rows to an array of shape (n, m). It is given a block of rows
    at a time, so each value must depend on its own pair alone.

    Attributes
    ----------
    semidefinite : bool, default=False
        Set it on the class if every Gram matrix is positive semi-definite. A study then skips the
        test for that.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from pipeline.svm import Kernel, Pairs
    >>> @dataclass
    ... class Laplacian(Kernel):
    ...     sigma: float = 1.0
    ...     semidefinite = True
    ...
    ...     def __call__(self, pairs):
    ...         return np.exp(-pairs.distance("l1") / self.sigma)
    >>> X = np.array([[0.0, 0.0], [1.0, 1.0]])
    >>> Laplacian(sigma=2.0)(Pairs(X, X)).round(2)
    array([[1.  , 0.37],
           [0.37, 1.  ]])
    """

    semidefinite: ClassVar[bool] = False

    def __call__(self, pairs: Pairs) -> Floats:
        """The kernel's value for each pair, of shape (n, m)."""
        raise NotImplementedError

    def is_same(self, other: "Kernel") -> bool:
        own, others = (k.get_params(deep=False) | vars(k) for k in (self, other))
        if type(self) is not type(other) or own.keys() != others.keys():
            return False
        return all(np.array_equal(value, others[name]) for name, value in own.items())

    def validate(self) -> None:
        """Raise ValueError for parameters outside the kernel's range."""
        sigma = getattr(self, "sigma", 1.0)
        if not (isinstance(sigma, Real) and 0 < float(sigma) < math.inf):
            raise ValueError(f"sigma must be a number above 0, not {sigma!r}")


@dataclass
class Gaussian(Kernel):
    """exp(-d² / (2σ²))"""

    sigma: float = 1.0
    semidefinite = True

    def __call__(self, pairs: Pairs) -> Floats:
        factor = -0.5 / math.log(2) / self.sigma / self.sigma
        factor = max(factor, -1e300)  # -inf would make NaN of a distance of 0
        return _gaussian_kernel(pairs.squared_distances, factor)


@dataclass
class Sin(Kernel):
    """sin(π / (2 + σ d²)). It is not positive semi-definite."""

    sigma: float = 1.0

    def __call__(self, pairs: Pairs) -> Floats:
        return _sin_kernel(pairs.squared_distances, float(self.sigma))


@dataclass
class Polynomial(Kernel):
    """(1 + x · x′ / p)^degree, for p features."""

    degree: int = 3
    semidefinite = True

    def __call__(self, pairs: Pairs) -> Floats:
        base = pairs.dot_products * (1 / pairs.n_features)
        base += 1
        values = base.copy()
        for _ in range(self.degree - 1):  # several times faster than pow
            values *= base
        return values

    def validate(self) -> None:
        if not (isinstance(self.degree, Integral) and self.degree >= 1):
            raise ValueError(f"degree must be a whole number from 1 up, not {self.degree!r}")


class Mixture(Kernel):
    """The base class of kernels β · first + (1 - β) · second.

    Make a dataclass of it, with the field `beta` and any that the parts need, and define `parts`.

    Parameters
    ----------
    beta : float from 0 to 1
        The weight of the first part.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from pipeline.svm import Gaussian, Mixture, Pairs, Polynomial
    >>> @dataclass
    ... class LinearAndLocal(Mixture):
    ...     sigma: float = 1.0
    ...     beta: float = 0.5
    ...
    ...     def parts(self):
    ...         return Polynomial(degree=1), Gaussian(self.sigma)
    >>> X = np.array([[0.0], [2.0]])
    >>> LinearAndLocal(beta=0.25)(Pairs(X, X)).round(2)
    array([[1.  , 0.35],
           [0.35, 2.  ]])
    """

    beta: float

    def parts(self) -> tuple[Kernel, Kernel]:
        """The first and the second kernel."""
        raise NotImplementedError

    def __call__(self, pairs: Pairs) -> Floats:
        values = np.broadcast_arrays(*(part(pairs) for part in self.parts()))
        first, second = (np.require(each, float, ["C", "W"]) for each in values)
        return blend(first, second, float(self.beta), np.empty_like(first))

    def validate(self) -> None:
        if not (isinstance(self.beta, Real) and 0 <= self.beta <= 1):
            raise ValueError(f"beta must be between 0 and 1, not {self.beta!r}")
        for part in self.parts():
            part.validate()


@dataclass
class Mixed(Mixture):
    """β · sin + (1 - β) · Gaussian, with one σ for both."""

    sigma: float = 1.0
    beta: float = 0.5

    def parts(self) -> tuple[Kernel, Kernel]:
        return Sin(self.sigma), Gaussian(self.sigma)


@inner
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """For an even number of them, the highest power's first. Two short chains of multiplications
    run side by side, where Horner's long one would keep the processor waiting."""
    square = x * x
    odd = coefficients[0]
    even = coefficients[1]
    for k in range(2, len(coefficients), 2):
        odd = odd * square + coefficients[k]
        even = even * square + coefficients[k + 1]
    return odd * x + even


_EXPONENT_BIAS, _FRACTION_BITS = 1023, 52  # the layout of a float64
_INTO_LOW_BITS = 2.0**_FRACTION_BITS + _EXPONENT_BIAS  # adding it leaves k's exponent field there
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))


@compiled
def _gaussian_kernel(squared_distances: Floats, factor: float) -> Floats:
    """2^(factor · d²) as 2^k · e^r with |r| < 0.35, in one vectorised pass. NumPy's exp needs three
    passes, and is slow where it underflows and on processors without AVX-512."""
    values = np.empty_like(squared_distances)
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            power = max(squared_distances[i, j] * factor, -300.0)  # as good as 0
            whole = np.rint(power)
            rest = (power - whole) * math.log(2)
            exponent = np.float64(whole + _INTO_LOW_BITS).view(np.int64)
            two_to_whole = np.int64(exponent << _FRACTION_BITS).view(np.float64)
            values[i, j] = _polynomial(_EXP_SERIES, rest) * two_to_whole
    return values


_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(9, -1, -1))


@compiled
def _sin_kernel(squared_distances: Floats, sigma: float) -> Floats:
    """On [0, π/2], ten terms of the sine's series are exact in float64; np.sin is far slower."""
    values = np.empty_like(squared_distances)
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            angle = np.pi / (2 + sigma * squared_distances[i, j])
            values[i, j] = _polynomial(_SINE_SERIES, angle * angle) * angle
    return values


@compiled
def blend(first: Floats, second: Floats, weight: float, out: Floats) -> Floats:
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = weight * first[i, j] + (1 - weight) * second[i, j]
    return out
