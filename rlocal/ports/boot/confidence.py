"""``boot_ci``."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.vectors import as_numbers, as_probabilities
from rlocal.ports.boot.arguments import (
    check_has_intervals,
    checked_bootstrap,
    warn_too_few,
)
from rlocal.ports.boot.bca_ties import bca_limits
from rlocal.ports.boot.interval_inputs import (
    IntervalInputs,
    find_variances,
    present_replicates,
    select,
)
from rlocal.ports.boot.interval_set import TYPES, IntervalSet
from rlocal.ports.boot.times import Times
from rlocal.ports.boot.transformation import Transformation
from rlocal.resampling import intervals
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.intervals import Limits

_FIELDS = {"norm": "normal", "basic": "basic", "stud": "student", "perc": "percent", "bca": "bca"}
_SPELLINGS = _FIELDS | {name: name for name in TYPES} | {"percentile": "percent", "all": "all"}


@public()
def boot_ci(
    boot_out: Replicates,
    conf: float | Sequence[float] = 0.95,
    type: str | Sequence[str] = "all",
    index: int | str | Sequence[int | str] | None = None,
    var_t0: float | None = None,
    var_t: Any = None,
    t0: float | None = None,
    t: Any = None,
    L: Any = None,
    h: Callable[[Any], Any] | None = None,
    hdot: Callable[[Any], Any] | None = None,
    hinv: Callable[[Any], Any] | None = None,
) -> IntervalSet:
    """Compute bootstrap confidence intervals, like ``boot.ci`` in R's boot.

    Parameters
    ----------
    boot_out : result of `boot`
    conf : float or sequence of float
        The confidence levels.
    type : str or sequence of str
        "norm", "basic", "stud", "perc", "bca" or "all". "all" includes the studentized interval
        only if there are variances.
    index : int, str or a pair, optional
        The statistic's position from 0, or its name; and then its variance's. As in R, the
        default is the first component, with the second as its variance.
    var_t0, var_t : float and sequence of float, optional
        The variance of the estimate, and of each replicate.
    t0, t : float and sequence of float, optional
        An estimate and its replicates, in place of those at `index`.
    L : sequence of float, optional
        Influence values for BCa. The default is that of R's ``empinf``.
    h, hdot, hinv : callable, optional
        A monotone transformation on whose scale to work, its derivative, and its inverse.

    Returns
    -------
    IntervalSet
        With fields `normal`, `basic`, `student`, `percent` and `bca`, each with `lower` and
        `upper`.

    Notes
    -----
    With ``q(p)`` the replicates' quantile and p a tail probability, the percentile limit is
    ``q(p)``, the basic one ``2 t0 - q(1 - p)``, and the normal one ``t0 - bias + z_p se``. The
    studentized interval is the basic one of the replicates' t statistics. BCa is the percentile
    limit at ``Phi(z0 + (z0 + z_p) / (1 - a (z0 + z_p)))``, where z0 comes from the proportion of
    replicates below the estimate, and the acceleration a from the influence values.

    References
    ----------
    - Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
      University Press.
    - Efron, B. (1987). Better bootstrap confidence intervals. Journal of the American Statistical
      Association, 82, 171-200.

    Examples
    --------
    >>> hours = rl.data("aircondit")["hours"]
    >>> b = rl.boot(hours, lambda x, i: x[i].mean(), R=999, seed=1)
    >>> lower, upper = rl.boot_ci(b, type="perc").percent
    >>> round(lower, 1), round(upper, 1)
    (45.8, 201.4)
    """
    boot_out = checked_bootstrap(boot_out)
    check_has_intervals(boot_out)
    levels = as_probabilities("conf", conf)
    kinds, is_all = _kinds(type)
    t0 = _single("t0", t0)
    var_t0 = _single("var_t0", var_t0)
    inputs = select(boot_out, index, t0, t)
    if "student" in kinds and not find_variances(inputs, index, var_t0, var_t, is_all):
        kinds.remove("student")
    if "bca" in kinds and L is None and not boot_out.scheme.unit.is_case:
        about = (
            "BCa needs influence values, which only resampled independent rows or clusters have."
        )
        if not is_all:
            raise ValueError(f"{about} Give them as L=, or choose another type=.")
        kinds.remove("bca")
        inputs.notes.append(about)
    tails = intervals.tails_of(levels)
    variance = None if var_t0 is None else checks.number("var_t0", var_t0, 0)
    scale = Transformation(h, hdot, hinv)

    present = present_replicates(inputs)
    if intervals.is_constant(inputs.t0, present):
        value = float(scale.shown(present[0]))
        inputs.findings.append(
            f"All the replicates of {inputs.name!r} equal {value:g}, so each interval is that "
            "point, where R gives none. Usually the data are constant, or the statistic ignores "
            "its second argument: it should compute on data[i] or data.iloc[i]."
        )
        limits = dict.fromkeys(kinds, Limits(np.full_like(tails, value)))
    else:
        limits = {kind: limits_of(kind, inputs, tails, scale, variance, L) for kind in kinds}
    times = Times.of(boot_out) if h is None and hinv is None else None
    result = IntervalSet(
        t0=float(scale.shown(inputs.t0)),
        R=present.size,
        conf=levels,
        name=inputs.name,
        _limits=limits,
        _scale=scale.description,
        _notes=tuple(inputs.notes),
        _times=times.at([inputs.position]) if times and inputs.position is not None else None,
        findings=tuple(dict.fromkeys(inputs.findings)),
    )
    warn_differs(result.findings)
    if any(each.margin(present.size) <= 1 for each in limits.values()):
        warn_too_few(present.size, f"conf={levels.max():g}")
    return result


def _single(name: str, value: Any) -> float | None:
    """A number, which may come as an array of one, such as a bootstrap's `t0`."""
    if value is None:
        return None
    numbers = as_numbers(name, value)
    return checks.number(name, numbers[0] if numbers.size == 1 else value)


def interval_kind(name: Any) -> str:
    """The field that one spelling of ``type=`` stands for, or "all"."""
    return _SPELLINGS.get(str(name)) or _SPELLINGS[checks.option("type", name, [*_FIELDS, "all"])]


def _kinds(type: Any) -> tuple[list[str], bool]:
    """The fields asked for in R's order, and whether they were asked for as "all"."""
    names = type if isinstance(type, list | tuple) and type else [type]
    wanted = set(map(interval_kind, names))
    return [kind for kind in TYPES if kind in wanted or "all" in wanted], "all" in wanted


def limits_of(
    kind: str,
    inputs: IntervalInputs,
    tails: Floats,
    scale: Transformation,
    variance: Any = None,
    L: Any = None,
) -> Limits:
    """One kind of interval. `variance` is the user's for the normal one, and `L` for BCa."""
    usable = ~np.isnan(inputs.t)
    if kind == "bca":
        ends, ranks = bca_limits(inputs, inputs.t[usable], tails, L)
        return Limits(np.sort(scale.shown(ends)), ranks)
    if kind == "student":
        usable &= ~np.isnan(inputs.v)
    t0 = float(scale.h(inputs.t0))
    t = scale.h(inputs.t[usable])
    if np.isnan(t).any() or not np.isfinite(t0):
        raise ValueError("h is undefined at the estimate or at some replicates. Choose another.")
    if kind == "normal":
        variance = None if variance is None else scale.variance(variance, inputs.t0)
        limits = intervals.normal(t0, t, tails, variance)
    elif kind == "student":
        v0 = scale.variance(inputs.v0, inputs.t0)
        v = scale.variance(inputs.v[usable], inputs.t[usable])
        limits = intervals.studentized(t0, t, tails, v0, v)
    elif kind == "basic":
        limits = intervals.basic(t0, t, tails)
    else:
        limits = intervals.percentile(t, tails)
    return Limits(np.sort(scale.hinv(limits.ends)), limits.ranks)
