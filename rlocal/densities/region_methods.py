"""`hdr` and its plots, for every density."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.densities.bands import HasDensityBands
from rlocal.densities.reflection import Folded
from rlocal.densities.regions import Regions, intervals_above
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import as_probabilities
from rlocal.plots import canvas, planes
from rlocal.plots.effects import chosen_predictors
from rlocal.plots.regions import draw_intervals, draw_regions

CONTOURS = (0.25, 0.5, 0.75, 0.95)  # the probabilities that a plot shows by default


class HasRegions(HasDensityBands):
    """A density with highest-density regions. Only `hdr` and `hdr_intervals` are for users."""

    @property
    @abstractmethod
    def folded(self) -> Folded:
        """The estimate, with its bounds."""

    @cached_property
    def regions(self) -> Regions:
        """Those of all the variables."""
        return Regions(self.folded)

    @property
    def variables(self) -> list[Column]:
        """The frame's columns, as the estimate takes them."""
        return list(self.frame.predictors)

    def hdr(self, prob: Any = 0.95) -> Any:
        """The height above which a probability lies.

        The points at which `predict` is at least so high are the highest-density region: the
        smallest that holds that share of the estimate's mass.

        Parameters
        ----------
        prob : float or sequence of float
            Between 0 and 1.

        Returns
        -------
        float, or a Series indexed by `prob`

        Examples
        --------
        >>> fit = rl.density("~ eruptions + waiting", rl.data("faithful"))
        >>> round(fit.hdr(0.5), 3)
        0.01
        """
        probabilities = as_probabilities("prob", prob).tolist()
        heights = list(map(self.regions.height, probabilities))
        if np.ndim(prob) == 0:
            return heights[0]
        return pd.Series(heights, pd.Index(probabilities, name="prob"), name="height")

    def hdr_intervals(self, prob: Any = 0.95) -> pd.DataFrame:
        """The intervals that make up one variable's highest-density regions.

        Parameters
        ----------
        prob : float or sequence of float
            As in `hdr`.

        Returns
        -------
        DataFrame
            A row for each interval, with its region's `prob` and `height`, and its `lower` and
            `upper` ends.

        Examples
        --------
        >>> rl.density(rl.data("faithful")["eruptions"], "SJ").hdr_intervals(0.9).round(2)
           prob  height  lower  upper
        0   0.9    0.14   1.59   2.46
        1   0.9    0.14   3.54   5.02
        """
        if not self.regions.are_intervals:
            raise TypeError(
                "Only the regions of one numeric variable are intervals. A point is in a region "
                "if predict() is at least hdr(prob)."
            )
        tables = []
        for probability in as_probabilities("prob", prob).tolist():
            height, ends = self.regions.intervals(probability)
            lower, upper = map(self.variables[0].restored, ends.T)
            columns = {"prob": probability, "height": height, "lower": lower, "upper": upper}
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def shade_curve(self, ax: Any, column: Column, curve: Floats, prob: Any, colour: Any) -> None:
        """Shade the regions under a `curve`, whose rows are values of a `column` and heights."""
        for probability in np.unique(as_probabilities("prob", prob)):
            if self.regions.are_intervals:
                height, ends = self.regions.intervals(probability)
            else:
                height = self.regions.height(probability)
                ends = intervals_above(curve[0], curve[1], height)
            draw_intervals(ax, column, curve, ends, height, probability, colour)

    def shade_profiles(self, axes: Any, which: Any, prob: Any) -> Any:
        """Show where the slices of `plot_profiles` pass through the regions, if `prob` is given."""
        chosen = [] if prob is None else chosen_predictors(self.frame, which)
        for ax, position in zip(np.ravel(axes), chosen, strict=False):
            rows, column = self.profile_on(ax, position)
            curve = np.array([column.values, np.exp(self.log_density(rows))])
            self.shade_curve(ax, column, curve, prob, ax.lines[0].get_color())
        return axes

    def plot_pair(
        self, ax: Any, pair: Sequence[int], prob: Any, style: dict[str, Any], **options: Any
    ) -> Any:
        """Draw the regions of two numbers' own density, with the `options` of `draw_regions`."""
        marginal = self.folded.marginal(pair)
        regions = self.regions if marginal is self.folded else Regions(marginal)
        columns = [self.variables[j] for j in pair]
        heights, within = _contours(regions, prob)
        (ax,) = canvas.panels(ax, 1)
        options = {"limits": marginal.bounds} | options
        draw_regions(ax, columns, regions.density, heights, within, style, **options)
        canvas.label_axes(ax, columns[0], columns[1])
        return ax

    def plot_slice(self, ax: Any, which: Any, prob: Any, style: dict[str, Any]) -> Any:
        """Draw the regions over two numbers, with any other variables held at typical values."""
        plane = planes.Plane(self.frame, which).of_two_numbers("surface")

        def density(points: Floats) -> Floats:
            rows = self.frame.varying(dict(zip(plane.chosen, points.T, strict=True)))
            return np.exp(self.log_density(rows))

        (ax,) = canvas.panels(ax, 1)
        heights, within = _contours(self.regions, prob)
        draw_regions(ax, plane.columns, density, heights, within[:, plane.chosen], style)
        plane.label(ax, "Density", plane.columns[1])
        return ax


def _contours(regions: Regions, prob: Any) -> tuple[dict[float, float], Floats]:
    """The height for each probability of a plot, and points that fill the largest region."""
    probabilities = as_probabilities("prob", CONTOURS if prob is None else prob).tolist()
    heights = {probability: regions.height(probability) for probability in probabilities}
    return heights, regions.draws_within(max(probabilities))
