"""``envelope``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import shown, warn_differs
from rlocal.frames.columns.vectors import as_matrix, as_probabilities
from rlocal.frames.formula.subsets import subset_rows
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.boot.arguments import checked_bootstrap, warn_too_few
from rlocal.ports.boot.times import Times
from rlocal.resampling import bands, plots
from rlocal.resampling.bootstrap import Replicates

_NARROWER = (
    "The pointwise envelope already meets the overall level, which makes R's overall envelope the "
    "most extreme replicates. rlocal's is the narrowest that meets it."
)


@dataclass(frozen=True, eq=False, repr=False)
class Envelope(Result):
    """The result of `envelope`.

    Attributes
    ----------
    point, overall : ndarray
        As in R, a row of upper limits and then a row of lower ones.
    k_pt, k_ov : ndarray of int
        The ranks of those limits among the replicates, from 1.
    err_pt, err_ov : ndarray
        Each envelope's error rate at one point, and over the whole curve.
    err_nom : ndarray
        The rates that were asked for.
    """

    point: Floats
    overall: Floats
    k_pt: Ints
    err_pt: Floats
    k_ov: Ints
    err_ov: Floats
    err_nom: Floats
    _median: Floats
    _times: Times | None = None

    @property
    def _limits(self) -> Floats:
        return np.vstack([self.point[::-1], self.overall[::-1]])

    @override
    def tidy(self) -> pd.DataFrame:
        """The four limits at each point."""
        limits = map(self._times.restored, self._limits) if self._times else self._limits
        names = "lower", "upper", "overall_lower", "overall_upper"
        return pd.DataFrame(dict(zip(names, limits, strict=True)))

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw both envelopes around the median replicate."""
        return plots.plot_envelopes(self._median, self._limits.T, ax, style)

    @override
    def report(self) -> Report:
        rates = pd.DataFrame(
            [self.err_pt, self.err_ov], ["point", "overall"], ["at a point", "over the curve"]
        )
        return Report("Confidence envelopes", {"Points": self._median.size}, {"Error rates": rates})

    @override
    def __repr__(self) -> str:
        return f"{self.tidy()}\n\n{self.report().tables['Error rates']}"


@public()
def envelope(
    boot_out: Replicates | None = None, mat: Any = None, level: Any = 0.95, index: Any = None
) -> Envelope:
    """Pointwise and overall envelopes of replicate curves, like ``envelope`` in R's boot.

    Parameters
    ----------
    boot_out : result of `boot`, optional
    mat : array, optional
        In its place, a row for each curve.
    level : float or (float, float)
        For both envelopes, or for the pointwise and the overall one.
    index : sequence of int, optional
        The columns that make up the curve, from 0. The default is all.

    Returns
    -------
    Envelope
        With fields `point` and `overall`.

    Notes
    -----
    An envelope runs through the k-th least and greatest of the R curves at each point, where its
    error rate is ``2k / (R + 1)``. Its overall rate counts the curves that reach it anywhere.

    References
    ----------
    - Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
      University Press.

    Examples
    --------
    >>> b = rl.boot("mpg ~ wt", rl.data("mtcars"), R=999, seed=1)
    >>> rl.envelope(b).k_ov
    array([ 20, 980])
    """
    curves = as_matrix("mat", checked_bootstrap(boot_out).t if mat is None else mat)
    times = Times.of(checked_bootstrap(boot_out)) if mat is None else None
    if index is not None:
        chosen = subset_rows(index, pd.RangeIndex(curves.shape[1]), "index")
        curves, times = curves[:, chosen], times and times.at(chosen.tolist())
    if not curves.size:
        raise ValueError(f"mat is empty: its shape is {curves.shape}. Give a row for each curve.")
    if (levels := as_probabilities("level", level)).size > 2:
        raise ValueError(f"level={shown(level)} has too many values. Give one or two.")
    nominal = 1 - np.resize(levels, 2)
    count = len(curves)
    overall = bands.envelope_error_rates(curves)
    k_pt = int((count + 1) * nominal[0] / 2 + 1e-10)
    k_ov = int(np.count_nonzero(overall <= nominal[1]))
    if not (k_pt and k_ov):
        warn_too_few(count, f"level={shown(level)}")
    findings = (_NARROWER,) if k_ov >= k_pt and k_ov > 1 else ()
    warn_differs(findings)
    k_pt, k_ov = max(k_pt, 1), max(k_ov, 1)
    ordered = np.sort(curves, axis=0)
    return Envelope(
        point=ordered[[-k_pt, k_pt - 1]],
        overall=ordered[[-k_ov, k_ov - 1]],
        k_pt=np.array([k_pt, count + 1 - k_pt]),
        err_pt=np.array([2 * k_pt / (count + 1), overall[k_pt - 1]]),
        k_ov=np.array([k_ov, count + 1 - k_ov]),
        err_ov=np.array([2 * k_ov / (count + 1), overall[k_ov - 1]]),
        err_nom=nominal,
        _median=ordered[count // 2],
        _times=times,
        findings=findings,
    )
