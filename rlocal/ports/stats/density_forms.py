"""The results of `density` for several variables and for groups, which R does not have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, effective_size, read_only
from rlocal.densities.bands import BAND_ARGUMENTS, fit_view, grid_rows
from rlocal.densities.groups import GroupedDensityModel
from rlocal.densities.model import KernelDensityModel
from rlocal.frames.columns.levels import label_text
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.plots import canvas, planes
from rlocal.plots.abridging import Groups
from rlocal.plots.bands import Band, band_options, draw_band, explain_bands
from rlocal.plots.regions import leave_outlines
from rlocal.ports.sm import compare_groups
from rlocal.ports.stats.density_curve import CurveLayout
from rlocal.ports.stats.density_fit import bandwidth_source, shown_points
from rlocal.ports.stats.density_options import HasSpellings
from rlocal.ports.stats.density_weights import weight_facts
from rlocal.ports.suspected_selectors import SuspectsPorts

_GRID_POINTS = 128
_MOST_PRINTED, _MOST_TINTED = 20, 3  # groups
_MOST_GRID_POINTS = 4096
_OWN_OPTIONS = "rug", "which", "points", "prob"
_GROUPS_CONTOURS = 0.5, 0.95


def matrix_units(model: KernelDensityModel) -> str:
    """What to add to the title of a bandwidth matrix, if any variable is in time."""
    return ", with time in days" * any(column.is_time for column in model.variables)


@dataclass(frozen=True, eq=False, repr=False)
class JointDensityFit(KernelDensityModel, HasSpellings, SuspectsPorts):
    """The result of `density` for several variables.

    Attributes
    ----------
    bw : ndarray
        The kernel's standard deviation in each variable, in the order of `names`.
    H : ndarray
        The bandwidth matrix, which is the kernel's covariance.
    n : int
        The number of observations.
    x, y, z : ndarray
        A grid over the first two variables, and their joint density with a row for each `x`.
    """

    _layout: CurveLayout  # of the grid, which is computed on first use

    def _surface(self, pair: Sequence[int]) -> tuple[Floats, Floats, Floats]:
        """Grids along two variables, and their density with any others integrated out."""
        size = checks.whole("n", self._layout.n or _GRID_POINTS, 2, _MOST_GRID_POINTS)
        grids = []
        for j in pair:
            margin = self._layout.cut * self.bw[j]
            ends = self.samples[j].low - margin, self.samples[j].high + margin
            low, high = np.clip(ends, *self.bounds[j])
            grids.append(np.linspace(low, high, size))
        across, up = grids
        z = self.folded.marginal(pair).on_grid(across, up)
        return read_only(across), read_only(up), read_only(z)

    @cached_property
    def _first_pair(self) -> tuple[Floats, Floats, Floats]:
        return self._surface((0, 1))

    @property
    def x(self) -> Floats:
        """The grid along the first variable."""
        return self._first_pair[0]

    @property
    def y(self) -> Floats:
        """The grid along the second variable."""
        return self._first_pair[1]

    @property
    def z(self) -> Floats:
        """The density of those two on that grid."""
        return self._first_pair[2]

    @override
    def band_rows(self, newdata: Any) -> Rows:
        if newdata is None and len(self.samples) == 2:
            return grid_rows(self.variables, self.x, self.y)
        return super().band_rows(newdata)

    @override
    def tidy(self) -> pd.DataFrame:
        """The observations, and the `density` at each."""
        return pd.concat([self.frame.to_pandas(), self.predict()], axis=1)

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        which: Sequence[str] | None = None,
        prob: Any = None,
        points: bool = True,
        bands: Any = False,
        **style: Any,
    ) -> Any:
        """Draw two variables' highest-density regions. Pass the same `ax` again to overlay another.

        Parameters
        ----------
        ax : Axes, optional
        which : list of str, optional
            The two variables to show. Any others are integrated out.
        prob : float or sequence of float, optional
            The probability inside each contour. The default is 0.25, 0.5, 0.75 and 0.95.
        points : bool
            Whether to mark the observations, or 2,000 of them.
        bands : bool or dict
            If so, it instead draws a slice along each variable, with the `bands`. A dict gives
            their arguments, such as `cluster`.
        **style
            For the contours.
        """
        if band_options(bands, BAND_ARGUMENTS) is not None:
            return self.shade_profiles(self.plot_profiles(ax, which, bands, style), which, prob)
        pair = planes.chosen_pair(Rows(tuple(self.variables), self.frame.index), which)
        return self.plot_pair(ax, pair, prob, style, points=checks.flag("points", points))

    @override
    def __repr__(self) -> str:
        title, table = "Bandwidths 'bw'", layout.named_vector(self.names, self.bw)
        if units := matrix_units(self):
            table = layout.matrix([""], self.names, zip(self.shown_lengths(self.bw)))
        if self.estimate.correlation is not None:
            cells = (layout.numbers(column, 4) for column in self.H)
            title = f"Bandwidth matrix 'H'{units}"
            table = layout.matrix(self.names, self.names, cells)
        heading = f"Data: {', '.join(self.names)} ({self.n} obs.);\t{title}:"
        return f"\nCall:\n\t{self.call}\n\n{heading}\n\n{table}"

    @override
    def report(self) -> Report:
        tables = {"Variables": pd.DataFrame({"bandwidth": self.shown_lengths(self.bw)}, self.names)}
        if self.is_bounded:
            tables["Variables"][["lower", "upper"]] = [
                *map(shown_points, self.variables, self.bounds)
            ]
        kernel = f"product of {self.kernel}"
        if self.estimate.correlation is not None:
            kernel = "gaussian, with the covariance H"
            title = f"Bandwidth matrix H{matrix_units(self)}"
            tables[title] = pd.DataFrame(self.H, self.names, self.names)
        facts = weight_facts(self, self.specification)
        facts |= {"Kernel": kernel, "Bandwidths": bandwidth_source(self.specification)}
        return Report("Kernel density estimate", self.data_facts() | facts, tables)


@dataclass(frozen=True, eq=False, repr=False)
class GroupedDensityFit(GroupedDensityModel, HasSpellings):
    """The result of `density` for ``"~ x | g"``. ``fit[label]`` is one group's own estimate.

    Attributes
    ----------
    bw, n : Series
        By group. With several variables, `bw` is a DataFrame.
    H : dict
        Each group's bandwidth matrix.
    x, y : dict
        Each group's curve.
    """

    compare = compare_groups

    @property
    def x(self) -> dict[Any, Floats]:
        """The points of each group's curve."""
        return {label: fit.x for label, fit in self.items()}

    @property
    def y(self) -> dict[Any, Floats]:
        """The density at those points."""
        return {label: fit.y for label, fit in self.items()}

    @override
    def tidy(self) -> pd.DataFrame:
        """The groups' own tables, one below another and after a column of labels."""
        return self.stacked([fit.tidy() for fit in self.groups.values()])

    @override
    def plot(self, ax: Any = None, *, bands: Any = False, **options: Any) -> Any:
        """Draw all the groups on one Axes. The options are each group's own, except `kind`.

        The simultaneous `bands` hold for all the groups at once. Contours are by default at
        ``prob=[0.5, 0.95]``.
        """
        arguments = band_options(bands, BAND_ARGUMENTS)
        if arguments is not None and len(self.names) > 1:
            raise ValueError(
                "Contours have no bands. Draw one group's with fit[label].plot(bands=True)."
            )
        (ax,) = canvas.panels(ax, 1)
        own = {name: options.pop(name) for name in _OWN_OPTIONS if name in options}
        if len(self.names) > 1 and own.get("prob") is None:
            own["prob"] = _GROUPS_CONTOURS
        fits, looks = list(self.groups.values()), {}
        groups = Groups(list(self), [len(fit.frame) for fit in fits], self.grouping.name)
        for j in groups.named:
            looks[j] = canvas.styled(options, **groups.line(j))
            fits[j].plot(ax, **own, **looks[j])
        if len(self.names) == 1 and arguments is None:
            for j in groups.curves[len(groups.named) :]:
                looks[j] = groups.line(j)
                ax.plot(fits[j].variables[0].restored(fits[j].x), fits[j].y, **looks[j])
        ax.set_title("")
        if len(self.names) > 1 and len(self) > _MOST_TINTED:
            leave_outlines(ax, np.ravel(own["prob"]).tolist())
        if arguments is None:
            groups.legend(ax, {j: canvas.line_key(look) for j, look in looks.items()})
        else:
            band = self.band_at(self.band_rows(None), **arguments)
            self._draw_bands(ax, band, {groups.labels[j]: looks[j] for j in looks}, groups.remark)
        return ax

    def _draw_bands(self, ax: Any, band: Band, looks: dict[Any, dict[str, Any]], note: str) -> None:
        start, leaves = 0, False
        for label, fit in self.groups.items():
            own = slice(start, start := start + fit.x.size)
            if label not in looks:
                continue
            inner, outer = np.array([band.pointwise, band.simultaneous])[:, :, own]
            part = band._replace(centre=None, pointwise=inner, simultaneous=outer)
            x = fit.variables[0].restored(fit.x)
            leaves |= draw_band(ax, x, fit.y, part, looks[label]["color"], is_crowded=True)
        fit_view(ax, np.concatenate([*self.y.values()]), band)
        explain_bands(ax, [band], leaves, curves=looks, is_crowded=True, note=note)

    @override
    def __repr__(self) -> str:
        parts = [f"\nCall:\n\t{self.call}"]
        for label, fit in islice(self.items(), _MOST_PRINTED):
            after_call = repr(fit).partition("\n\n")[2]
            parts.append(f"{self.grouping.name}: {label_text(label)}\n{after_call}")
        if len(self) > _MOST_PRINTED:
            parts.append(f"[ the first {_MOST_PRINTED} of {len(self):,} groups ]")
        return "\n\n".join(parts)

    @override
    def report(self) -> Report:
        lengths = [fit.shown_lengths(fit.bw) for fit in self.groups.values()]
        table = pd.concat([self.n, pd.DataFrame(lengths, *pd.DataFrame(self.bw).axes)], axis=1)
        each = self.specification.each
        facts = self.data_facts() | weight_facts(self, each)
        if "Weights" in facts:
            sizes = [round(effective_size(fit.frame.weights)) for fit in self.groups.values()]
            table.insert(1, "effective n", sizes, allow_duplicates=True)
        facts |= {"Kernel": self.kernel, "Bandwidths": bandwidth_source(each)}
        tables = {"Sizes and bandwidths": table}
        for label, fit in islice(self.items(), _MOST_PRINTED):
            if fit.estimate.correlation is not None:
                title = f"Bandwidth matrix H of {label_text(label)}{matrix_units(fit)}"
                tables[title] = pd.DataFrame(fit.H, self.names, self.names)
        return Report("Kernel density estimates by group", facts, tables)
