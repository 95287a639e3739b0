r"""Means of a Gaussian, or of its derivatives, over the differences between all pairs of rows.

Notes
-----
Selectors of a bandwidth matrix see the data only through

.. math:: Q(V) = n^{-2} \sum_{i, j} \phi_V(X_i - X_j), \qquad
    \hat\psi_r(g) = n^{-2} \sum_{i, j} D^r \phi_{g^2 I}(X_i - X_j),

where r says how often each variable is differentiated. Few rows are summed as written. For many,
with c the empirical characteristic function,

.. math:: Q(V) = (2 \pi)^{-d} \int |c(\omega)|^2 e^{-\omega' V \omega / 2} \, d\omega,

and a derivative multiplies the integrand by :math:`(i \omega)^r`. One Fourier transform gives c on
a lattice, in linear time. Summing over that lattice wraps the data round a torus, so far outliers
cost nothing: they land among the other rows, where they are too few to matter.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from itertools import combinations_with_replacement, starmap
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from rlocal._engine.kernel_sums.lattices import quadratic_bins
from rlocal._support.arrays import Floats, blocks
from rlocal._support.limits import check_size
from rlocal._support.progress import progress

MultiIndex: TypeAlias = tuple[int, ...]
Functionals: TypeAlias = dict[MultiIndex, float]

_MOST_DIRECT_ROWS = {1: 500, 2: 500, 3: 1000, 4: 1000}
_MOST_NODES = {1: 2**16, 2: 2048, 3: 256, 4: 64}  # along one axis
_CHEAP_NODES = {1: 2**12, 2: 2**15, 3: 2**19, 4: 2**19}  # in all
_MOST_ROWS_SUMMED, _MOST_ROWS_TABULATED = 20_000, 3000
_BLOCK = 2**13


@cache
def multi_indices(d: int, order: int) -> list[MultiIndex]:
    """Every way to share `order` derivatives among d variables."""
    choices = combinations_with_replacement(range(d), order)
    return [tuple(axes.count(k) for k in range(d)) for axes in choices]


def gaussian_derivatives(x: Floats, g: float, order: int) -> Floats:
    """The normal density with sd g, and its derivatives up to `order`, along a new first axis."""
    values = np.empty((order + 1, *x.shape))
    slope = -x / g**2
    values[0] = np.exp(np.maximum(x * slope / 2, -100)) / (g * math.sqrt(2 * math.pi))
    values[1] = slope * values[0]
    for k in range(1, order):
        values[k + 1] = slope * values[k] - k / g**2 * values[k - 1]
    return values


def separable_sums(weights: Floats, factors: Sequence[Floats], order: int) -> Functionals:
    """For each r, the sum over a lattice of the weights times the product of factors[k][r[k]]."""
    for factor in factors:
        weights = np.tensordot(weights, factor, (0, 1))
    return {r: float(weights[r]) for r in multi_indices(len(factors), order)}


class GaussianTable(NamedTuple):
    """Weighted differences, or frequencies, each held as the `products` of its coordinates."""

    products: Floats
    weights: Floats
    is_spectral: bool = False

    @classmethod
    def of(cls, points: Floats, weights: Floats, is_spectral: bool = False) -> "GaussianTable":
        """`points` has a row for each variable."""
        first, second = _upper_triangle(len(points))
        return cls(points[first] * points[second], weights, is_spectral)

    def mean(self, V: Floats) -> tuple[float, Floats]:
        """Q(V), and its derivative with respect to V."""
        form = V if self.is_spectral else np.linalg.inv(V)
        upper = _upper_triangle(len(V))
        exponents = (np.diag(np.diag(form)) / 2 - form)[upper] @ self.products
        terms = np.exp(np.maximum(exponents, -100, out=exponents), out=exponents)
        terms *= self.weights
        total, moments = float(terms.sum()), np.empty_like(V)
        moments[upper] = moments.T[upper] = self.products @ terms
        if self.is_spectral:
            return total, -moments / 2
        height = np.linalg.det(2 * math.pi * V) ** -0.5
        return height * total, height * (form @ moments @ form - total * form) / 2


_upper_triangle = cache(np.triu_indices)


class GaussianMeans(Protocol):
    """Whatever gives Q."""

    def mean(self, V: Floats) -> tuple[float, Floats]:
        """Q(V), and its derivative with respect to V."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """The rows `z`, whose pairs are summed one by one.

    Any `masses` are those of a `WeightedSummary`.
    """

    z: Floats
    masses: Floats | None = field(default=None, kw_only=True)

    @property
    def sizes(self) -> tuple[float, int]:
        """The n and the d of a selector's formula."""
        return effective_size(self.z, self.masses), self.z.shape[1]

    def functionals(self, order: int, g: float) -> Functionals:
        """Every psi_r(g) of an even order."""
        n, d = self.sizes
        self._check_rows(_MOST_ROWS_SUMMED)
        wanted = multi_indices(d, order)
        # One matrix product pairs the derivatives in the first variables with those in the rest.
        heads = sorted({r[: d // 2] for r in wanted})
        tails = sorted({r[d // 2 :] for r in wanted})

        def sums(differences: Floats, products: Floats) -> Floats:
            factors = gaussian_derivatives(differences, g, order)
            left, right = np.tile(products, (len(heads), 1)), np.ones((len(tails), products.size))
            for k, orders in enumerate(zip(*heads, strict=True)):
                left *= factors[list(orders), k]
            for k, orders in enumerate(zip(*tails, strict=True), d // 2):
                right *= factors[list(orders), k]
            return left @ right.T

        own = n * sums(np.zeros((d, 1)), np.ones(1))
        total = (own + 2 * sum(starmap(sums, self._differences()))) / n**2
        return {r: total[heads.index(r[: d // 2]), tails.index(r[d // 2 :])] for r in wanted}

    def table(self, narrowest: float, widest: float) -> GaussianMeans:
        """For kernels whose sd in every direction is between these two."""
        return self._table

    @cached_property
    def _table(self) -> GaussianTable:
        n, d = self.sizes
        self._check_rows(_MOST_ROWS_TABULATED)
        parts = zip((np.zeros((d, 1)), np.ones(1)), *self._differences(), strict=True)
        differences, weights = map(np.hstack, parts)
        weights *= 2 / n**2
        weights[0] = 1 / n
        return GaussianTable.of(differences, weights)

    def _differences(self) -> Iterator[tuple[Floats, Floats]]:
        """Each pair of rows once, in blocks, with a row for each variable; and its weight."""
        n, columns = len(self.z), np.ascontiguousarray(self.z.T)
        with progress(n * (n - 1) // 2, "Bandwidth matrix", "pair") as bar:
            for rows in blocks(n - 1, _BLOCK // n):
                later = np.arange(n) > np.arange(n)[rows, None]
                first, second = np.nonzero(later)
                first += rows.start
                masses = self.masses
                products = np.ones(first.size) if masses is None else masses[first] * masses[second]
                yield columns.take(first, 1) - columns.take(second, 1), products
                bar.update(first.size)

    def _check_rows(self, most: int) -> None:
        n, d = self.z.shape
        subject = f"In {d} variables this selector visits every pair of rows. There are {{}} rows"
        check_size(n, subject, "Choose the matrix on a sample, or use the normal scale", most)


@dataclass(frozen=True, eq=False)
class SpectralPairs(Pairs):
    """The same means, to about three digits, from the characteristic function."""

    def functionals(self, order: int, g: float) -> Functionals:
        """Every psi_r(g) of an even order."""
        power, frequencies = self._spectrum(g, g)
        powers = np.arange(order + 1)[:, None]
        factors = [each**powers * np.exp(-((g * each) ** 2) / 2) for each in frequencies]
        sums = separable_sums(power, factors, order)
        return {r: (-1) ** (order // 2) * total for r, total in sums.items()}

    def table(self, narrowest: float, widest: float) -> GaussianMeans:
        """For kernels whose sd in every direction is between these two."""
        power, frequencies = self._spectrum(narrowest, widest)
        squares = reduce(np.add.outer, [each**2 for each in frequencies])
        kept = np.nonzero(squares < (6 / narrowest) ** 2)
        points = np.array([each[at] for each, at in zip(frequencies, kept, strict=True)])
        return GaussianTable.of(points, power[kept], is_spectral=True)

    @cached_property
    def _extents(self) -> Floats:
        """The range of each variable, but for one row in a thousand at each end."""
        n = len(self.z)
        ordered = np.sort(self.z.T, axis=1)
        return ordered[:, -1 - n // 1000] - ordered[:, n // 1000]

    def _spectrum(self, narrowest: float, widest: float) -> tuple[Floats, list[Floats]]:
        """|c|**2 times each frequency's share of the integral, and the frequencies by axis."""
        from scipy import fft

        n, d = self.sizes
        periods = self._extents + 6 * widest
        # Two nodes to an sd suffice. Rounded data gain from more, where those are cheap.
        step = np.clip((periods.prod() / _CHEAP_NODES[d]) ** (1 / d), narrowest / 5, narrowest / 2)
        shape = [
            fft.next_fast_len(min(int(period / step), _MOST_NODES[d]), real=True)
            for period in periods
        ]
        transform = fft.rfftn(quadratic_bins(self.z.T / step, shape, self.masses))
        power = transform.real**2 + transform.imag**2
        power[..., 1 : (shape[-1] + 1) // 2] *= 2  # these stand for their mirror images too
        cycles = [*map(fft.fftfreq, shape[:-1]), fft.rfftfreq(shape[-1])]
        blur = reduce(np.multiply.outer, [np.sinc(each) ** 6 for each in cycles])
        power /= blur * (n**2 * math.prod(shape) * step**d)
        return power, [2 * math.pi / step * each for each in cycles]


def effective_size(z: Floats, masses: Floats | None) -> float:
    """The number of rows, or the sum of their `masses`."""
    return len(z) if masses is None else float(masses.sum())


def pairs_of(z: Floats, masses: Floats | None = None) -> Pairs:
    """The direct sums for few rows or many variables, and otherwise those in linear time."""
    n, d = z.shape
    return (SpectralPairs if n > _MOST_DIRECT_ROWS.get(d, n) else Pairs)(z, masses=masses)
