"""`bands` and its plot, for every density."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import SampleError, warn
from rlocal.bandwidths.normal_reference import Silverman
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.densities.band_limits import SMOOTHED, BandInputs, density_band
from rlocal.densities.band_sums import Sampling
from rlocal.densities.reflection import UNBOUNDED, Bounds
from rlocal.frames.columns.column import Column
from rlocal.frames.rows import Rows
from rlocal.models.band_arguments import band_table, clusters_of
from rlocal.models.model import DensityModel
from rlocal.plots import canvas
from rlocal.plots.abridging import Levels
from rlocal.plots.bands import Band, band_options, draw_band, explain_bands
from rlocal.plots.effects import chosen_predictors

BAND_ARGUMENTS = "level", "cluster", "block", "target"
_OUT_OF_REACH = (
    "This band is for the density smoothed by the fit's bandwidth, as no band for the true one "
    "would hold: the data have a spike or a jump, are coarsely rounded or very few, or have over "
    "three numeric variables. Pass target='smoothed' to ask for this band."
)


class HasDensityBands(DensityModel):
    """A density with a band. Only `bands` is meant for users; the rest can be overridden."""

    def bands(
        self,
        newdata: Any = None,
        level: float = 0.95,
        kind: str = "pointwise",
        *,
        cluster: Any = None,
        block: Any = None,
        target: str = "true",
        seed: int | None = None,
    ) -> pd.DataFrame:
        """A confidence band for the true density.

        It is centred on a bias-corrected estimate with its own bandwidths, so it is the same
        whatever the fit's kernel and bandwidths. Any weights are taken as survey weights.

        Parameters
        ----------
        newdata : optional
            As in `predict`. The default is the grid of the plot.
        level : float
        kind : {"pointwise", "simultaneous"}
            Whether the level is that of each row of the result, or of all of them at once.
        cluster : str or sequence, optional
            A column's name, or a label for each row. Rows may be dependent within a cluster.
        block : int or "auto", optional
            For a series in time order: a number of rows that is well beyond its memory.
        target : {"true", "smoothed"}
            The second is the density smoothed by a normal kernel with the fit's bandwidth. It is
            also given, with a warning, where the data cannot show the true one.
        seed : int, optional
            As in a regression's `bands`. A density's band needs no random draws.

        Returns
        -------
        DataFrame
            The fit's own `estimate`, the `corrected` one, and the `lower` and `upper` limits.
            ``attrs["label"]`` says what the band covers, and the smoothness that it assumes.

        Examples
        --------
        >>> fit = rl.density(rl.data("faithful")["eruptions"])
        >>> fit.bands([2.0, 3.0]).round(2)
           estimate  corrected  lower  upper
        0      0.34       0.53   0.38   0.71
        1      0.06       0.03   0.00   0.10
        """
        kind = checks.option("kind", kind, ("pointwise", "simultaneous"))
        rows = self.band_rows(newdata)
        band = self.band_at(rows, level=level, cluster=cluster, block=block, target=target)
        if band.target == SMOOTHED and not "smoothed".startswith(target):
            warn(_OUT_OF_REACH)
        lower, upper = getattr(band, kind)
        estimate = self.predict(rows).to_numpy()
        label = f"{100 * level:g}% {kind} band for {band.target}"
        return band_table([estimate, band.centre, lower, upper], rows.index, label)

    def band_at(
        self,
        rows: Rows,
        *,
        level: float = 0.95,
        cluster: Any = None,
        block: Any = None,
        target: str = "true",
    ) -> Band:
        """Both kinds of limits at some rows."""
        level = checks.probability("level", level)
        smoothed = checks.option("target", target, ("true", "smoothed")) == "smoothed"
        densities = self.band_inputs(rows, clusters_of(self.frame, cluster, block))
        return density_band(densities, len(rows), level, smoothed)

    def band_inputs(self, rows: Rows, clusters: Ints | None) -> list[BandInputs]:
        """What the band at `rows` is made from."""
        n = len(self.frame)
        weights = self.row_masses()
        sampling = Sampling(np.full(n, 1 / n) if weights is None else weights, clusters)
        if clusters is not None and sampling.effective_size < 1 + 1e-9:
            raise SampleError(
                "All the rows are in one cluster, so nothing shows how clusters vary. Give "
                "smaller clusters or blocks."
            )
        smoothing = self.smoothing()
        numeric = list(smoothing)
        bounds = [self.support(j) for j in numeric]
        bandwidths = np.array([*smoothing.values()])
        positions = np.arange(len(rows))
        return [BandInputs(self.frame, sampling, numeric, bounds, bandwidths, rows, positions)]

    def row_masses(self) -> Floats | None:
        """The weight of each row in the estimate, unless it is 1 / n."""
        return None

    def support(self, position: int) -> Bounds:
        """Where the variable at some position can lie."""
        return UNBOUNDED

    def smoothing(self) -> dict[int, float]:
        """The kernel's sd in each numeric variable, by position. The default is Silverman's."""
        return {
            j: Silverman().choose(SampleSummary(column.values)).bw
            for j, column in enumerate(self.frame.predictors)
            if not column.is_factor
        }

    def band_rows(self, newdata: Any) -> Rows:
        """`newdata` as rows. The default is the curve's points, or each variable's profile."""
        if newdata is None and (newdata := self.default_newdata) is None:
            return labelled_by_values(
                stacked([*map(self.profile, range(len(self.frame.predictors)))])
            )
        return self.rows_of(newdata)

    def profile(self, position: int) -> Rows:
        """A grid along one variable, with the others at typical values."""
        column = self.frame.predictors[position]
        if column.is_factor:
            return self.frame.varying({position: np.arange(len(column.levels), dtype=float)})
        grid = canvas.span(column, 300, 0.1)
        return self.frame.varying({position: np.unique(grid.clip(*self.support(position)))})

    def profile_on(self, ax: Any, position: int) -> tuple[Rows, Column]:
        """The part of a `profile` that these Axes have room for, and its positions there."""
        rows, levels = self.profile(position), Levels(self.frame.predictors[position], ax)
        rows = rows.select(np.flatnonzero(levels.shows(rows.predictors[position].values)))
        return rows, levels.on_axis(rows.predictors[position])

    def plot_profiles(self, ax: Any, which: Any, bands: Any, style: dict[str, Any]) -> Any:
        """Draw the density along each variable with the others held, and any `bands`."""
        chosen = chosen_predictors(self.frame, which)
        axes = canvas.panels(ax, len(chosen), of=len(self.frame.predictors))
        look = canvas.styled(style, color=canvas.colour(0))
        options = band_options(bands, BAND_ARGUMENTS)
        drawn, leaves = [], False
        for panel, position in zip(axes, chosen, strict=True):
            rows, column = self.profile_on(panel, position)
            heights = np.exp(self.log_density(rows))
            x = column.values if column.is_factor else column.restored(column.values)
            if column.is_factor:
                panel.vlines(x, 0, heights, color=look["color"])
                panel.plot(x, heights, **({"marker": "o", "linestyle": "none"} | look))
                canvas.level_ticks(panel.xaxis, column.levels)
                panel.set_xlim(-0.5, len(column.levels) - 0.5)
            else:
                panel.plot(x, heights, **look)
            if options is not None:
                drawn.append(band := self.band_at(rows, **options))
                leaves |= draw_band(
                    panel, x, heights, band, look["color"], has_bars=column.is_factor
                )
                fit_view(panel, heights, band)
            is_alone = len(self.frame.predictors) == 1
            canvas.label_axes(
                panel, column, canvas.per_unit("Density", column) if is_alone else "Density"
            )
        if len(self.frame.predictors) > 1:
            axes[0].set_title("Other variables at typical values", loc="left", fontsize="medium")
        if drawn:
            explain_bands(canvas.top_right(axes), drawn, leaves, curves={"estimate": look})
        return canvas.returned(axes)


def fit_view(ax: Any, estimate: Floats, band: Band) -> None:
    """Cut off limits that would dwarf the curve, as they can at an edge."""
    peak = np.nanmax([estimate, band.centre])
    if peak > 0 and ax.get_ylim()[1] > 2.2 * peak:
        ax.set_ylim(-0.1 * peak, 2.2 * peak)


def stacked(parts: Sequence[Rows]) -> Rows:
    """Rows of the same variables, end to end."""
    columns = zip(*(part.predictors for part in parts), strict=True)
    joined = [same[0].holding(np.concatenate([c.values for c in same])) for same in columns]
    return Rows(tuple(joined), parts[0].index.append([part.index for part in parts[1:]]))


def grid_rows(variables: Sequence[Column], across: Floats, up: Floats) -> Rows:
    """A row for each point of a grid in two variables, with the second changing faster."""
    mesh = np.meshgrid(across, up, indexing="ij")
    columns = (column.holding(x.ravel()) for column, x in zip(variables, mesh, strict=True))
    return labelled_by_values(Rows(tuple(columns), pd.RangeIndex(mesh[0].size)))


def labelled_by_values(rows: Rows) -> Rows:
    """With the variables' values as the index."""
    table = rows.to_pandas()
    return replace(rows, index=table.set_index(list(table)).index)
