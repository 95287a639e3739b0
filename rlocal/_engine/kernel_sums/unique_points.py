"""The distinct rows that a kernel sum runs over."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._engine.duplicates import counted_values, distinct_rows
from rlocal._support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class UniquePoints:
    """Points with counts or weights, one variable to a row and sorted by the first.

    `kinds` are "numeric", "ordered" or "nominal". Numeric variables come first. Sums over boxes
    can also take plain rows, which are neither merged nor `is_sorted`.
    """

    columns: Floats
    counts: Floats
    kinds: Sequence[str]
    is_sorted: bool = True

    def __len__(self) -> int:
        return self.counts.size

    @property
    def n_numeric(self) -> int:
        """How many variables are numeric."""
        return self.kinds.count("numeric")

    @cached_property
    def padded(self) -> tuple[Floats, Floats]:
        """The columns and the counts, as the compiled loops take them."""
        return padded(self.columns), padded(self.counts)

    @cached_property
    def distinct(self) -> list[Floats]:
        """Each numeric variable's distinct values, in order."""
        return [np.unique(values) for values in self.columns[: self.n_numeric]]

    def intervals(self, radius: float) -> tuple[Floats, Floats]:
        """The ends of the first variable's intervals within `radius` of a point."""
        x = self.columns[0]
        if x[-1] - x[0] <= 2 * radius:
            return x[:1] - radius, x[-1:] + radius
        # Neighbours that are far apart make every 32nd point so too, and few need a look.
        starts = 32 * np.flatnonzero(np.diff(x[::32], append=x[-1]) > 2 * radius)
        near = (starts[:, None] + np.arange(32)).ravel()
        near = near[near < x.size - 1]
        breaks = near[x[near + 1] - x[near] > 2 * radius]
        return x[np.append(0, breaks + 1)] - radius, x[np.append(breaks, -1)] + radius


def unique_points(
    points: Floats, kinds: Sequence[str], weights: Floats | None = None
) -> tuple[UniquePoints, Ints]:
    """The rows of `points` merged, each with its count or total weight, and where each row went."""
    groups, first = distinct_rows(list(points.T), sort=True)
    columns = np.ascontiguousarray(points.T).take(first, axis=1)
    return UniquePoints(columns, np.bincount(groups, weights) * 1.0, kinds), groups


def unique_values(x: Floats, weights: Floats | None) -> UniquePoints:
    """The same for one variable's values that carry weight. Without weights, each has 1/n."""
    if weights is not None:
        if not (carries := weights > 0).all():
            x, weights = x[carries], weights[carries]
        return unique_points(x[:, None], ["numeric"], weights)[0]
    values, counts = counted_values(x)
    masses = np.broadcast_to(1 / x.size, x.size) if counts is None else counts / x.size
    return UniquePoints(values[None], masses, ["numeric"])


def padded(values: Floats) -> Floats:
    """With a run of zeros after the last point."""
    from rlocal._engine.loops.lanes import WIDTH

    return np.concatenate([values, np.zeros((*values.shape[:-1], WIDTH))], axis=-1)


@dataclass(frozen=True, eq=False)
class Profile:
    """An even function that is 0 outside (-1, 1). From 0 to 1 it is the `pieces`, a SciPy PPoly.

    Unless it `is_signed`, a negative value is rounding error.
    """

    pieces: Any
    is_signed: bool = False

    def __call__(self, t: Floats) -> Floats:
        """The function's values."""
        t = abs(t)
        values, is_inside = np.zeros(t.shape), t < 1 - 1e-14
        values[is_inside] = self.pieces(t[is_inside])
        return values if self.is_signed else np.maximum(values, 0, out=values)

    def times(self, factor: float) -> "Profile":
        """The same, multiplied."""
        return Profile(type(self.pieces)(self.pieces.c * factor, self.pieces.x), self.is_signed)

    @cached_property
    def squared(self) -> "Profile":
        """Its square. A piece that only bridges a jump is taken as constant."""
        terms = self.pieces.c.copy()
        terms[:-1, np.diff(self.pieces.x) < 1e-11] = 0
        squares = np.transpose([np.convolve(each, each) for each in terms.T])
        return Profile(type(self.pieces)(squares, self.pieces.x))

    @cached_property
    def reach(self) -> float:
        """Where all but 1e-14 of the area is spent."""
        areas = abs(np.diff(self.pieces.antiderivative()(self.pieces.x)))
        beyond = np.cumsum(areas[::-1])[::-1]
        return float(self.pieces.x[np.count_nonzero(beyond > 1e-14 * beyond[0])])

    def edges(self, radius: float) -> Floats:
        """Those of the pieces, from -radius to radius."""
        right = np.append(self.pieces.x[self.pieces.x < radius], radius)
        return np.append(-right[:0:-1], right)


@dataclass(frozen=True, eq=False)
class GaussianProfile(Profile):
    """One that is exp(-z²/2) times a polynomial in z² with these `terms`, at z = `end` * t."""

    terms: tuple[float, ...] = (1.0,)
    end: float = 1.0

    @override
    def __call__(self, t: Floats) -> Floats:
        squares = np.minimum(abs(t), 1) ** 2 * self.end**2
        values = np.exp(-0.5 * squares) * np.polyval(self.terms[::-1], squares)
        return np.where(squares < self.end**2, values, 0.0)

    @override
    def times(self, factor: float) -> Profile:
        terms = tuple(factor * term for term in self.terms)
        return replace(self, pieces=super().times(factor).pieces, terms=terms)

    @cached_property
    @override
    def squared(self) -> Profile:
        terms = np.convolve(self.terms, self.terms) / 2.0 ** np.arange(2 * len(self.terms) - 1)
        pieces = Profile(self.pieces).squared.pieces
        return GaussianProfile(pieces, False, tuple(terms.tolist()), self.end * 2**0.5)


class ProductKernel(NamedTuple):
    """How a point's weight falls from 1 with its distance from a query, by a factor per variable.

    The distance is the squared difference for a numeric variable, 0 or 1 for a nominal one, and the
    whole steps apart for an ordered one. The plain factor is exp(-precision * distance).

    Attributes
    ----------
    precisions : ndarray
        A precision for each variable, or a row of them for each query.
    polynomials : tuple
        Coefficients for each variable, from the constant up, where it has any. A numeric variable's
        factor is then instead that polynomial of t = sqrt(precision * distance), while t is below
        1. An ordered one's is also multiplied by the polynomial of any distance but 0. The
        numeric variables may all have a `Profile` in place of coefficients.
    inverse_widths : ndarray, optional
        For each numeric variable and point, a multiplier of both the difference and the weight.
    """

    precisions: Floats
    polynomials: tuple[Any, ...] = ()
    inverse_widths: Floats | None = None

    @property
    def is_fixed(self) -> bool:
        """Whether all queries and points have the same bandwidths."""
        return self.precisions.ndim == 1 and self.inverse_widths is None

    @property
    def is_bounded(self) -> bool:
        """Whether the first variable has a polynomial."""
        return bool(self.polynomials and self.polynomials[0])

    @property
    def has_profiles(self) -> bool:
        """Whether the compiled direct sums cannot take it."""
        return self.is_bounded and isinstance(self.polynomials[0], Profile)

    @property
    def width(self) -> float:
        """The first variable's half-width if it is bounded, and otherwise its sd."""
        return float((1 if self.is_bounded else 2) * self.precisions[0]) ** -0.5

    def squared(self, n_numeric: int) -> "ProductKernel":
        """Its square. A bounded factor keeps its window, and any other's precision doubles."""
        polynomials = tuple(
            p.squared if isinstance(p, Profile) else p and tuple(np.convolve(p, p).tolist())
            for p in self.polynomials
        )
        multiples = [1 if p and j < n_numeric else 2 for j, p in enumerate(polynomials)]
        return self._replace(precisions=self.precisions * multiples, polynomials=polynomials)

    def only(self, queries: Ints | slice) -> "ProductKernel":
        """The same for some of the queries."""
        if self.precisions.ndim == 1:
            return self
        return self._replace(precisions=self.precisions[queries])


class Request(NamedTuple):
    """Which sums of weight * feature * feature are wanted, and where.

    Attributes
    ----------
    features : ndarray
        One row for each feature, and one column for each point.
    pairs : ndarray of int
        Rows (a, b) in rising order. Feature 0 is the constant 1, and a is ``features[a - 1]``.
    queries : ndarray
        One row for each query.
    own : ndarray of int
        The point from which each query leaves one row out, or -1.
    """

    features: Floats
    pairs: Ints
    queries: Floats
    own: Ints

    @classmethod
    def of_totals(cls, points: UniquePoints, queries: Floats) -> "Request":
        """Just the total weight, with nothing left out."""
        no_features = np.empty((0, len(points)))
        return cls(no_features, np.zeros((1, 2), np.int64), queries, np.full(len(queries), -1))

    def products(self, counts: Floats, centres: Floats, skipped: Container[int] = ()) -> Floats:
        """For each pair, the counts times its centred features, but for any that are `skipped`."""
        if len(self.pairs) == 1:
            return counts[None]
        products = np.tile(counts, (len(self.pairs), 1))
        for product, pair in zip(products, self.pairs.tolist(), strict=True):
            for a in (a for a in pair if a and a not in skipped):
                product *= self.features[a - 1] - centres[a - 1]
        return products

    def only(self, positions: Ints) -> "Request":
        """The same request for some of the queries."""
        return self._replace(queries=self.queries[positions], own=self.own[positions])


class Moments(NamedTuple):
    """The answer to a `Request`, one row for each query.

    Features are measured from `origins`, and the true sums are ``exp(log_scales) * sums``.
    """

    log_scales: Floats
    origins: Floats
    sums: Floats

    def put(self, positions: Ints | slice, others: "Moments") -> None:
        """Overwrite the answers to some of the queries."""
        for whole, part in zip(self, others, strict=True):
            whole[positions] = part
