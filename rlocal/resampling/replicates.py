"""A bootstrap's replicates, as a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import did_you_mean, listed
from rlocal.random.stream import Stream, drawing_from
from rlocal.resampling import influence, plots
from rlocal.resampling.schemes import all_at_once
from rlocal.resampling.statistic import Statistic
from rlocal.results import layout
from rlocal.results.base import Refittable
from rlocal.results.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class Replicates(Refittable):
    """The result of `boot`.

    Attributes
    ----------
    t0 : ndarray
        The statistic of the data, one value for each component.
    t : ndarray
        The replicates, one row for each resample.
    bias, se : ndarray
        The replicates' mean less `t0`, and their standard deviation, skipping missing ones.
    names : list of str
        The components' names, if the statistic returned a Series or a dict; else t1, t2, ...
    """

    t0: Floats
    t: Floats
    _names: tuple[str, ...]
    _statistic: Statistic
    _stream_before: Stream
    _is_simple: bool

    @property
    def names(self) -> list[str]:
        """The names of the statistic's components."""
        return list(self._names)

    @property
    def R(self) -> int:
        """The number of replicates."""
        return len(self.t)

    @property
    def bias(self) -> Floats:
        """The mean of the replicates, less the estimate."""
        with np.errstate(invalid="ignore"):
            return np.array([t.mean() if t.size else np.nan for t in self._present()]) - self.t0

    @property
    def se(self) -> Floats:
        """The standard deviation of the replicates."""
        spreads = (
            np.inf if np.isinf(t).any() else t.std(ddof=1) if t.size > 1 else np.nan
            for t in self._present()
        )
        return np.fromiter(spreads, float)

    def _present(self) -> list[Floats]:
        return [column[~np.isnan(column)] for column in self.t.T]

    def _position(self, index: Any) -> int:
        if not isinstance(index, str):
            position = checks.whole("index", index, minimum=0)
            if position >= self.t0.size:
                raise ValueError(
                    f"index={index}, but positions count from 0, so the last is "
                    f"{self.t0.size - 1}. Subtract 1 from R's index."
                )
            return position
        if index not in self._names:
            raise ValueError(
                f"index={index!r} names no statistic.{did_you_mean(index, self._names)} "
                f"Choose from {listed(self._names)}, or give a position from 0."
            )
        return self._names.index(index)

    def _influence(self, t: Floats, position: int | None) -> Floats | None:
        """Influence values for the replicates `t`, of the component at `position` if any."""
        statistic, stream = self._statistic, self._stream_before.copy()
        can_regress = not self._is_simple and statistic.strata.n <= self.R
        if can_regress and (position is None or statistic.stype != "w"):
            resamples = all_at_once(stream, statistic.strata, self.R)
            regressed = influence.by_regression(resamples, t, statistic.strata)
            if regressed is not None:
                return regressed
        if position is None:
            return None
        method = influence.by_derivative if statistic.stype == "w" else influence.by_jackknife
        with drawing_from(stream):
            return method(statistic, self.names, self.t0)[:, position]

    def tidy(self) -> pd.DataFrame:
        """Each `term` with its `statistic`, `bias` and `std_error`."""
        columns = {"statistic": self.t0, "bias": self.bias, "std_error": self.se}
        return pd.DataFrame({"term": self.names, **columns})

    def plot(self, ax: Any = None, *, index: int | str = 0, **style: Any) -> Any:
        """Draw the replicates' histogram and normal quantile plot, as R does.

        Parameters
        ----------
        ax : Axes or pair of Axes, optional
            A single one gets the histogram alone.
        index : int or str
            Which component of the statistic.
        **style
            For the histogram.
        """
        at = self._position(index)
        return plots.plot_replicates(self.t0[at], self.t[:, at], self._names[at], ax, style)

    @property
    def _title(self) -> str:
        is_stratified = len(self._statistic.strata.members) > 1
        return f"{'Stratified' if is_stratified else 'Ordinary nonparametric'} bootstrap"

    def __repr__(self) -> str:
        table = layout.matrix(
            [f"{name}*" for name in self._names],
            ["original", " bias  ", " std. error"],
            map(layout.numbers, (self.t0, self.bias, self.se)),
        )
        return (
            f"\n{self._title.upper()}\n\n\nCall:\n{self.call}\n\n\nBootstrap Statistics :\n{table}"
        )

    def _report(self) -> Report:
        table = self.tidy().set_index("term").rename_axis(None)
        table.columns = ["original", "bias", "std. error"]
        for label, unusual in (("missing", np.isnan(self.t)), ("infinite", np.isinf(self.t))):
            if unusual.any():
                table[label] = unusual.sum(axis=0)
        facts = {"Call": self.call, "Observations": self._statistic.strata.n, "Replicates": self.R}
        return Report(self._title, facts, {"Bootstrap statistics": table})
