"""The result of ``npudens``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import warn_differs
from rlocal.densities.bands import BAND_ARGUMENTS
from rlocal.densities.mixed_model import MixedDensityModel
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.plots.bands import band_options
from rlocal.ports.np import departures, printing
from rlocal.ports.np.bandwidths import DensityBandwidths


@dataclass(frozen=True, eq=False, repr=False)
class NpDensityFit(MixedDensityModel):
    """The result of `npudens`.

    Attributes
    ----------
    dens, derr : ndarray
        The density and its asymptotic standard error, at the training rows or at `edat`.
    log_likelihood : float
        The sum of the logs of `dens`. Training rows have any sampling weights, with a mean of 1.
    bws : DensityBandwidths
    bw : ndarray
    """

    bws: DensityBandwidths
    dens: Floats
    errors: Floats  # derr, without its warning
    log_likelihood: float
    edat: Rows | None

    @property
    def bw(self) -> Floats:
        """The bandwidths, in formula order."""
        return self.bws.bw

    @property
    def derr(self) -> Floats:
        """The standard errors of `dens`."""
        if self.bws.bwtype == "adaptive_nn":
            warn_differs([departures.LOCAL_ERRORS])
        return self.errors

    @override
    def predict(
        self, newdata: Any = None, se_fit: bool = False, *, se: bool = False
    ) -> pd.Series | pd.DataFrame:
        """The density at each row of `newdata`, or of the training data.

        With `se_fit` or `se` it is a DataFrame, with columns `fit` and `se_fit`.
        """
        rows = self.rows_of(newdata)
        density = self.estimator.signed_density(rows.matrix())
        warn_differs(self.estimator.data.about_edges(self.bws.bandwidth, rows))
        if wants_errors(se, se_fit):
            errors = self.standard_errors(rows, density)
            return pd.DataFrame({"fit": density, "se_fit": errors}, rows.index)
        return pd.Series(density, rows.index, name="density")

    @property
    def _rows(self) -> Rows:
        return self.rows_of(self.edat)

    @override
    def fitted(self) -> pd.Series:
        """`dens` with its row labels. As in np, that is the density at `edat` if there was one."""
        return pd.Series(self.dens.copy(), self._rows.index, name="density")

    @override
    def tidy(self) -> pd.DataFrame:
        """The variables, followed by `dens` and `derr`."""
        estimates = pd.DataFrame({"dens": self.dens, "derr": self.errors}, self._rows.index)
        return pd.concat([self._rows.to_pandas(), estimates], axis=1)

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        prob: Any = None,
        bands: Any = False,
        **style: Any,
    ) -> Any:
        """Draw the density along each variable, or its contours over two.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        kind : {"fit", "surface"}
        which : str or list of str, optional
            The variables to show. As in np, the others are held at typical values.
        prob : float or sequence of float, optional
            The probabilities of the highest-density regions to show. "surface" has 0.25, 0.5, 0.75
            and 0.95 by default.
        bands : bool or dict
            Whether "fit" has the `bands`. A dict gives their arguments, such as `cluster`.
        **style
            For the lines.
        """
        if checks.option("kind", kind, ("fit", "surface")) == "surface":
            if band_options(bands, BAND_ARGUMENTS) is not None:
                raise ValueError("kind='surface' has no bands. Use kind='fit'.")
            return self.plot_slice(ax, which, prob, style)
        return self.shade_profiles(self.plot_profiles(ax, which, bands, style), which, prob)

    @override
    def __repr__(self) -> str:
        n_evaluated = None if self.edat is None else self.dens.size
        heading = printing.data_line("Density", len(self.frame), n_evaluated, self.bw.size)
        facts = {
            "Bandwidth Type": printing.TYPES[self.bws.bwtype],
            **self.bws.about_weights(),
            "Log Likelihood": layout.number(self.log_likelihood),
        }
        return self.bws.printed(heading, facts)

    @override
    def report(self) -> Report:
        report = self.bws.report()
        facts = {**report.facts, "Log Likelihood": self.log_likelihood}
        return replace(report, title="Kernel density estimate", facts=facts)
