"""The result of `kde`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, many_quantiles, read_only
from rlocal._support.messages import shown
from rlocal.densities.band_limits import BandInputs
from rlocal.densities.bands import HasDensityBands
from rlocal.densities.model import KernelDensityModel
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.model import Specification
from rlocal.models.report import Report
from rlocal.ports.ks.arguments import by_position
from rlocal.ports.ks.grids import Exact, Surface
from rlocal.ports.stats.density_forms import matrix_units
from rlocal.ports.stats.density_weights import weight_facts
from rlocal.ports.suspected_selectors import SuspectsPorts

_TITLE = "Kernel density estimate"


def proportions(argument: str, values: Any, whole: int) -> Floats:
    """Probabilities, or percentages if `whole` is 100, as numbers from 0 to 1."""
    given = complete_numbers(argument, values)
    if not (given.size and given.min() >= 0 and given.max() <= whole):
        raise ValueError(f"{argument}={shown(values)} cannot be used. Give from 0 to {whole}.")
    return given / whole


@dataclass(frozen=True, eq=False, repr=False)
class KdeFit(HasDensityBands, SuspectsPorts):
    """The result of `kde`.

    Attributes
    ----------
    estimate : ndarray
        The density on the grid, with an axis for each variable, or at the given `eval_points`.
    eval_points : ndarray or list of ndarray
        The given points, or the grid's values along each axis.
    H, h
        The kernel's covariance, and in one variable its sd.
    cont : Series
        As in ks, "99%" is the height that the density exceeds at 1% of the observations.
    gridded, binned : bool
        Whether `estimate` is a grid, and whether ks would bin the data.
    density : DensityFit or JointDensityFit
        The same estimate as `density` gives it, whose values are always exact sums.
    """

    density: KernelDensityModel
    estimate: Floats
    eval_points: Any
    gridded: bool
    binned: bool
    _surface: Surface
    _approximates: bool

    @property
    def x(self) -> Floats:
        """The observations: a vector, or a matrix with a column for each variable."""
        matrix = read_only(self.frame.matrix())
        return matrix[:, 0] if len(self.names) == 1 else matrix

    @property
    def names(self) -> list[str]:
        """The variables' names."""
        return self.density.names

    @property
    def H(self) -> Floats:
        """The kernel's covariance."""
        return self.density.H

    @property
    def h(self) -> float | None:
        """The kernel's sd, if there is one variable."""
        return self.density.bw if len(self.names) == 1 else None

    @property
    def w(self) -> Floats:
        """The weights, which sum to the number of rows."""
        masses, n = self.row_masses(), len(self.frame)
        return np.ones(n) if masses is None else n * masses

    def heights_at_data(self, approx: bool) -> Floats:
        """The density at each observation, as `predict` gives it or else by exact sums."""
        return self._predicted if approx else np.exp(self.log_density(self.frame))

    @property
    def _exact(self) -> Exact:
        return self.density.estimate

    @cached_property
    def _predicted(self) -> Floats:
        return read_only(self._surface.at(self.frame.matrix(), self._exact))

    @property
    def cont(self) -> pd.Series:
        """The heights of the contours around 1%, 2% and so on of the observations."""
        percents = np.arange(99, 0, -1)
        heights = many_quantiles(self.heights_at_data(self._approximates), percents / 100)
        return pd.Series(heights, [f"{each}%" for each in percents])

    @override
    def predict(self, newdata: Any = None, *, x: Any = None) -> pd.Series:
        """The density at some points, which ks calls `x`, or at the observations.

        As in ks it is interpolated from the grid. It is the exact sum beyond the grid, and
        wherever `kde` has warned that the grid is too coarse.
        """
        if x is not None and newdata is not None:
            raise TypeError("newdata and x both give the points. Give one of them.")
        rows = self.rows_of(newdata if x is None else x)
        values = self._surface.at(rows.matrix(), self._exact)
        return pd.Series(values, rows.index, name="density")

    @override
    def rows_of(self, newdata: Any) -> Rows:
        return self.density.rows_of(by_position("newdata", newdata, self.frame))

    @override
    def log_density(self, rows: Rows) -> Floats:
        return self.density.log_density(rows)

    @property
    @override
    def tuned_specification(self) -> Specification:
        return self.density.tuned_specification

    @property
    @override
    def default_newdata(self) -> Any:
        return self.density.default_newdata

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        return () if {"H", "h"}.isdisjoint(changes) else ("H", "h")

    @override
    def row_masses(self) -> Floats | None:
        return self.density.row_masses()

    @override
    def smoothing(self) -> dict[int, float]:
        return self.density.smoothing()

    @override
    def band_rows(self, newdata: Any) -> Rows:
        return self.density.band_rows(by_position("newdata", newdata, self.frame))

    @override
    def band_inputs(self, rows: Rows, clusters: Ints | None) -> list[BandInputs]:
        return self.density.band_inputs(rows, clusters)

    def sample(self, size: int, *, seed: int | None = None) -> Any:
        """Random draws from the estimate."""
        return self.density.sample(size, seed=seed)

    def cdf(self, newdata: Any = None) -> Any:
        """The estimate's distribution function."""
        return self.density.cdf(by_position("newdata", newdata, self.frame))

    def hdr(self, prob: Any = 0.95) -> Any:
        """The height above which the estimate has probability `prob`, as for `density`."""
        return self.density.hdr(prob)

    def hdr_intervals(self, prob: Any = 0.95) -> pd.DataFrame:
        """The intervals that make up that region, in one variable."""
        return self.density.hdr_intervals(prob)

    @override
    def plot(
        self, ax: Any = None, *, cont: Any = None, drawpoints: bool = False, **options: Any
    ) -> Any:
        """Draw the curve, or the contours of two variables.

        Parameters
        ----------
        ax : Axes, optional
        cont : float or sequence of float, optional
            The percentages of the highest-density regions. Contours default to 25, 50 and 75.
        drawpoints : bool
            Whether to mark the observations.
        **options
            Those of the plot of `density`, such as `which`, `prob` and `bands`.
        """
        is_curve = len(self.names) == 1
        options.setdefault("rug" if is_curve else "points", checks.flag("drawpoints", drawpoints))
        if cont is not None:
            if "prob" in options:
                raise TypeError("cont and prob both choose the regions. Give one of them.")
            options["prob"] = proportions("cont", cont, 100)
        elif not (is_curve or options.get("bands") or "levels" in options):
            options.setdefault("prob", (0.25, 0.5, 0.75))
        return self.density.plot(ax, **options)

    @override
    def tidy(self) -> pd.DataFrame:
        """A row for each of the `eval_points`, with the `estimate`."""
        points = self.eval_points
        if isinstance(points, list):
            points = np.stack(np.meshgrid(*points, indexing="ij"), axis=-1)
        columns = map(Column.holding, self.frame.predictors, points.reshape(-1, len(self.names)).T)
        table = pd.DataFrame({each.name: each.restored(each.values.copy()) for each in columns})
        return pd.concat([table, pd.Series(self.estimate.flatten(), name="estimate")], axis=1)

    @override
    def __repr__(self) -> str:
        matrix = layout.matrix(self.names, self.names, (layout.numbers(v, 4) for v in self.H.T))
        heading = f"{len(self.frame)} observations. H{matrix_units(self.density)}:"
        return f"{_TITLE}\n\nCall:\n{self.call}\n\n{heading}\n{matrix}"

    @override
    def report(self) -> Report:
        size = " by ".join(map(str, self.estimate.shape))
        facts = {
            "Observations": len(self.frame),
            **weight_facts(self, self.density.specification),
            "Evaluated at": f"{'a grid of ' * self.gridded}{size} points",
        }
        title = f"Bandwidth matrix{matrix_units(self.density)}"
        return Report(_TITLE, facts, {title: pd.DataFrame(self.H, self.names, self.names)})
