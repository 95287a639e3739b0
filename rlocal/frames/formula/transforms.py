"""Formula functions that learn from the training data and do the same to new data.

Each follows patsy's protocol for stateful transforms. The data come in a single chunk.
"""

from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, listed
from rlocal.frames.columns.column import as_factor, unseen_levels
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.vectors import as_numbers

_MOST_TERMS = 1000


class Transform:
    """The part of the protocol that data in one chunk do not need."""

    is_fixed = False  # whether it turned out to need nothing from the data

    def memorize_finish(self) -> None:
        """Nothing is left to do."""


class Scale(Transform):
    """R's ``scale``: missing values are skipped, and the divisor has n - 1."""

    def memorize_chunk(self, x: Any, center: Any = True, scale: Any = True) -> None:
        """Learn the centre and the divisor of each column."""
        values = _as_floats(x)
        sizes, means, squares = np.transpose([_moments(each) for each in np.atleast_2d(values.T)])
        self.center = _chosen("center", center, means, 0.0)
        squares += sizes * (means - self.center) ** 2
        self.scale = _chosen("scale", scale, np.sqrt(squares / np.maximum(sizes - 1, 1)), 1.0)

    def transform(self, x: Any, *options: Any, **named_options: Any) -> Floats:
        """Centre and divide."""
        with np.errstate(divide="ignore", invalid="ignore"):
            centred = _as_floats(x) - self.center
            return np.divide(centred, self.scale, out=centred)


def _moments(values: Floats) -> tuple[int, float, float]:
    """The number of values that are present, their mean, and the sum of squares about it."""
    deviations = values[~np.isnan(values)]
    with np.errstate(divide="ignore", invalid="ignore"):
        rough = deviations.sum() / deviations.size
        deviations -= rough
        rest = deviations.sum() / deviations.size  # makes the mean of a constant exact
        return (
            deviations.size,
            rough + rest,
            max(np.einsum("i,i", deviations, deviations) - deviations.size * rest**2, 0),
        )


def _as_floats(x: Any) -> Floats:
    return np.asarray(x, dtype=float) if np.ndim(x) == 2 else as_numbers("x", x)


def _chosen(name: str, choice: Any, learnt: Floats, neutral: float) -> Floats:
    if isinstance(choice, bool | np.bool_):
        return learnt if choice else np.full_like(learnt, neutral)
    given = as_numbers(name, choice)
    if given.size != learnt.size:
        raise ValueError(
            f"{name} has {given.size} values for {learnt.size} columns. "
            "Give one for each column, or True or False."
        )
    return given.reshape(learnt.shape)


class Poly(Transform):
    """R's ``poly``: orthonormal polynomials, by their three-term recurrence."""

    def memorize_chunk(self, x: Any, degree: int = 1, raw: bool = False) -> None:
        """Learn the recurrence."""
        self.degree, self.raw = (
            checks.whole("degree", degree, 1, _MOST_TERMS),
            checks.flag("raw", raw),
        )
        values = as_numbers("x", x)
        values = values[np.isfinite(values)]
        if raw:
            self.is_fixed = True
            return
        if np.unique(values).size <= self.degree:
            raise SampleError(f"degree={degree} must be below the number of distinct values")
        self.mean, self.constant = values.mean(), values.size**-0.5
        values = values - self.mean
        self.steps: list[tuple[float, float]] = []
        previous, current, norm = 0 * values, 0 * values + self.constant, 0.0
        for _ in range(self.degree):
            centre = values @ current**2
            following = (values - centre) * current - norm * previous
            norm = float(np.linalg.norm(following))
            self.steps.append((centre, norm))
            previous, current = current, following / norm

    def transform(self, x: Any, *options: Any, **named_options: Any) -> Floats:
        """One column for each degree."""
        values = as_numbers("x", x)
        if self.raw:
            return values[:, None] ** np.arange(1, self.degree + 1)
        columns, last_norm = [0 * values, 0 * values + self.constant], 0.0
        for centre, norm in self.steps:
            following = (values - self.mean - centre) * columns[-1] - last_norm * columns[-2]
            columns.append(following / norm)
            last_norm = norm
        return np.column_stack(columns[2:])


class Spline(Transform):
    """``bs`` from R's splines or patsy. As in R, the end pieces continue beyond the data."""

    def memorize_chunk(
        self,
        x: Any,
        df: int | None = None,
        knots: Any = None,
        degree: int = 3,
        intercept: bool = False,
        Boundary_knots: Any = None,
        include_intercept: bool = False,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
    ) -> None:
        """Learn the knots."""
        from scipy.interpolate import BSpline

        values, degree = as_numbers("x", x), checks.whole("degree", degree, 0, _MOST_TERMS)
        values = values[np.isfinite(values)]
        low, high = (lower_bound, upper_bound) if Boundary_knots is None else Boundary_knots
        low, high = values.min() if low is None else low, values.max() if high is None else high
        self.first = int(not (intercept or include_intercept))
        if knots is None:
            fewest = degree + 1 - self.first
            n_pieces = 1 if df is None else checks.whole("df", df, fewest, _MOST_TERMS) - fewest + 1
            inside = values[(values >= low) & (values <= high)]
            knots = np.quantile(inside, np.arange(1, n_pieces) / n_pieces)
        every = np.sort(np.concatenate([[low, high] * (degree + 1), np.ravel(knots)]))
        self.basis = BSpline(every, np.eye(every.size - degree - 1), degree)

    def transform(self, x: Any, *options: Any, **named_options: Any) -> Floats:
        """One column for each basis function."""
        return self.basis(as_numbers("x", x))[:, self.first :]


class NaturalSpline(Transform):
    """``ns`` from R's splines: the cubic splines that are straight beyond the boundary knots."""

    def memorize_chunk(
        self,
        x: Any,
        df: int | None = None,
        knots: Any = None,
        intercept: bool = False,
        Boundary_knots: Any = None,
    ) -> None:
        """Learn the knots, and the combinations of B-splines with no curvature at either end."""
        self.cubic = Spline()
        n_cubic = None if df is None else checks.whole("df", df, 1 + intercept, _MOST_TERMS - 2) + 2
        self.cubic.memorize_chunk(x, n_cubic, knots, 3, intercept, Boundary_knots)
        basis = self.cubic.basis
        self.low, self.high = basis.t[3], basis.t[-4]
        if basis.t[4] == self.low or basis.t[-5] == self.high:
            raise SampleError("a knot is at the boundary, so give a smaller df, or knots=")
        curvatures = basis([self.low, self.high], 2)[:, self.cubic.first :]
        self.combinations = np.linalg.qr(curvatures.T, "complete")[0][:, 2:]

    def transform(self, x: Any, *options: Any, **named_options: Any) -> Floats:
        """One column for each basis function."""
        values, basis = as_numbers("x", x), self.cubic.basis
        nearest = values.clip(self.low, self.high)
        splines = basis(nearest) + (values - nearest)[:, None] * basis(nearest, 1)
        return splines[:, self.cubic.first :] @ self.combinations


class Factor(Transform):
    """R's ``factor``."""

    is_fixed = True  # a label is the same among any rows

    def memorize_chunk(
        self, x: Any, levels: Any = None, labels: Any = None, ordered: bool | None = None
    ) -> None:
        """Learn the levels: those given, or else those that occur."""
        column = as_factor("x", x)
        occurring = [column.levels[i] for i in np.flatnonzero(column.counts)]
        self.closed = levels is not None
        self.levels = list(levels) if self.closed else occurring
        self.labels = self.levels if labels is None else list(labels)
        self.ordered = column.kind == "ordered" if ordered is None else ordered
        if len(self.labels) != len(self.levels):
            raise ValueError(f"there are {len(self.labels)} labels for {len(self.levels)} levels")

    def transform(self, x: Any, *options: Any, **named_options: Any) -> pd.Series:
        """Code `x` by the training levels. As in R, a value outside given levels is missing."""
        column = as_factor("x", x)
        positions = match_labels(column.levels, self.levels)
        unseen = [column.levels[i] for i in np.flatnonzero((positions < 0) & (column.counts > 0))]
        if unseen and not self.closed:
            raise unseen_levels(str(getattr(x, "name", None) or "It"), unseen, self.levels)
        codes = np.append(positions, -1)[column.codes]
        return pd.Series(pd.Categorical.from_codes(codes, self.labels, ordered=self.ordered))


class AsFactor(Factor):
    """R's ``as.factor``, which keeps a factor's unused levels."""

    def memorize_chunk(self, x: Any) -> None:  # type: ignore[override]
        """Learn the levels."""
        super().memorize_chunk(x, as_factor("x", x).levels)
        self.closed = False


class Ordered(Factor):
    """R's ``ordered``."""

    def memorize_chunk(self, x: Any, levels: Any = None, labels: Any = None) -> None:  # type: ignore[override]
        """Learn the levels."""
        super().memorize_chunk(x, levels, labels, ordered=True)


class Relevel(Factor):
    """R's ``relevel``, which makes `ref` the first level."""

    def memorize_chunk(self, x: Any, ref: Any) -> None:  # type: ignore[override]
        """Learn the levels."""
        levels = list(as_factor("x", x).levels)
        (position,) = match_labels([ref], levels)
        if position < 0:
            raise SampleError(f"ref={ref!r} is not one of its levels, {listed(levels)}")
        super().memorize_chunk(x, [levels.pop(position), *levels], ordered=False)
        self.closed = False


class Categorical(Factor):
    """patsy's ``C``. Its contrast has no bearing on a distance or a kernel."""

    def memorize_chunk(self, x: Any, contrast: Any = None, levels: Any = None) -> None:  # type: ignore[override]
        """Learn the levels."""
        super().memorize_chunk(x, levels)


class Learnt(Transform):
    """Hold a summary such as ``mean(x)`` at its training value, whatever the new rows are."""

    def memorize_chunk(self, value: Any) -> None:
        """Keep `value` if it is a single one."""
        self.summary = value if pd.api.types.is_scalar(value) else None
        self.is_fixed = self.summary is None

    def transform(self, value: Any) -> Any:
        """The training summary, or else `value` as it is."""
        return value if self.summary is None else self.summary
