"""``boot_ci``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import counted, shown, warn, warn_differs
from rlocal.columns.vectors import as_numbers
from rlocal.resampling import intervals
from rlocal.resampling.interval_set import TYPES, IntervalSet
from rlocal.resampling.intervals import Limits
from rlocal.resampling.replicates import Replicates

Transformation = Callable[[Any], Any]

_FIELDS = {"norm": "normal", "basic": "basic", "stud": "student", "perc": "percent", "bca": "bca"}
_SPELLINGS = _FIELDS | {name: name for name in TYPES} | {"percentile": "percent", "all": "all"}


@dataclass
class _Problem:
    """One estimate with its replicates, and what turns up while its intervals are computed."""

    source: Replicates
    name: str
    position: int | None  # None if the user supplied the replicates
    t0: float
    t: Floats
    v0: float | None = None
    v: Floats | None = None
    departures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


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
    h: Transformation | None = None,
    hdot: Transformation | None = None,
    hinv: Transformation | None = None,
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

    Examples
    --------
    >>> hours = rl.data("aircondit")["hours"]
    >>> b = rl.boot(hours, lambda x, i: x[i].mean(), R=999, seed=1)
    >>> lower, upper = rl.boot_ci(b, type="perc").percent
    >>> round(lower, 1), round(upper, 1)
    (45.8, 201.4)
    """
    if not isinstance(boot_out, Replicates):
        raise TypeError(
            f"boot_out={shown(boot_out)} is not a bootstrap. Give the result of boot()."
        )
    levels, (kinds, is_all) = _levels(conf), _kinds(type)
    t0, var_t0 = _single("t0", t0), _single("var_t0", var_t0)
    problem = _problem(boot_out, index, t0, t)
    if "student" in kinds and not _find_variances(problem, index, var_t0, var_t, is_all):
        kinds.remove("student")
    tails = np.column_stack([1 - levels, 1 + levels]) / 2
    variance = None if var_t0 is None else checks.number("var_t0", var_t0, 0)
    scale = _Scale(h, hdot, hinv)

    usable = _usable_replicates(problem)
    present = problem.t[usable]
    if np.isfinite(present).all() and np.ptp(present) <= intervals.rounding_error(
        problem.t0, present
    ):
        limits = _point_intervals(problem, kinds, scale.shown(present[:1])[0], tails)
    else:
        limits = {kind: _limits(kind, problem, usable, tails, scale, variance, L) for kind in kinds}
    result = IntervalSet(
        *(float(scale.shown(np.array([problem.t0]))[0]), present.size, levels, problem.name),
        *(limits, scale.description, tuple(problem.notes)),
        departures=tuple(dict.fromkeys(problem.departures)),
    )
    warn_differs(result.departures)
    if any("Extreme" in caution for caution in result._cautions()):
        warn(
            f"Some limits are the most extreme replicates, as {present.size} are too few for "
            f"conf={levels.max():g}. Run boot() with a larger R."
        )
    return result


def _single(name: str, value: Any) -> float | None:
    """A number, which may come as an array of one, such as a bootstrap's `t0`."""
    if value is None:
        return None
    numbers = as_numbers(name, value)
    return checks.number(name, numbers[0] if numbers.size == 1 else value)


def _levels(conf: Any) -> Floats:
    levels = as_numbers("conf", conf).copy()
    if not (levels.size and ((levels > 0) & (levels < 1)).all()):
        raise ValueError(
            f"conf={shown(conf)} cannot be used. Give levels between 0 and 1, like 0.95."
        )
    return levels


def _kinds(type: Any) -> tuple[list[str], bool]:
    """The fields asked for in R's order, and whether they were asked for as "all"."""
    names = type if isinstance(type, list | tuple) and type else [type]
    wanted = {
        _SPELLINGS.get(str(name)) or _SPELLINGS[checks.option("type", name, [*_FIELDS, "all"])]
        for name in names
    }
    return [kind for kind in TYPES if kind in wanted or "all" in wanted], "all" in wanted


def _indices(index: Any) -> list[Any]:
    given = list(index) if isinstance(index, list | tuple | range | np.ndarray) else [index]
    if len(given) not in (1, 2):
        raise ValueError(
            f"index={shown(index)} cannot be used. Give a statistic, or it and its variance."
        )
    return given


def _replicate_vector(name: str, values: Any, source: Replicates) -> Floats:
    vector = as_numbers(name, values)
    if vector.size != source.R:
        raise ValueError(
            f"{name} has {counted(vector.size, 'value')}. Give all {source.R} replicates."
        )
    return vector


def _problem(source: Replicates, index: Any, t0: Any, t: Any) -> _Problem:
    if (t0 is None) != (t is None):
        raise ValueError("t0 and t belong together. Give both, or neither.")
    if t is not None:
        return _Problem(source, "t", None, t0, _replicate_vector("t", t, source))
    at = 0 if index is None else source._position(_indices(index)[0])
    if not np.isfinite(source.t0[at]):
        raise ValueError(
            f"The estimate {source.names[at]!r} is {source.t0[at]}, so it has no interval. "
            "Check the statistic, and the data for missing values."
        )
    return _Problem(source, source.names[at], at, float(source.t0[at]), source.t[:, at])


def _find_variances(problem: _Problem, index: Any, var_t0: Any, var_t: Any, is_all: bool) -> bool:
    """Fill in the variances for a studentized interval, and say whether there are any."""
    source, is_guess = problem.source, index is None and var_t is None
    given = _indices(index) if index is not None else list(range(min(source.t0.size, 2)))
    if len(given) == 2 and problem.position is not None and var_t is None:
        at = source._position(given[1])
        var_t0, var_t = source.t0[at] if var_t0 is None else var_t0, source.t[:, at]
    if var_t0 is None or var_t is None:
        if is_all:
            problem.notes.append("There is no studentized interval, as there are no variances.")
            return False
        raise ValueError(
            "type='stud' needs variances. Return one from the statistic and pass index=(0, 1), "
            "or give both var_t0 and var_t."
        )
    v0, v = float(var_t0), _replicate_vector("var_t", var_t, source)
    if v0 >= 0 and not (v < 0).any() and not np.isnan(v).all():
        problem.v0, problem.v = v0, v
        if is_guess:
            problem.notes.append(
                f"As in R, {source.names[1]} is taken as the variance of {problem.name}."
            )
        return True
    if not (is_all and is_guess):
        raise ValueError("Some variances are negative or missing. Check index=, var_t0 and var_t.")
    problem.departures.append(
        f"R would take {source.names[1]!r} as the variance of {problem.name!r}, though it is "
        "negative or missing at times. rlocal leaves out the studentized interval."
    )
    return False


def _usable_replicates(problem: _Problem) -> Any:
    t, missing = problem.t, np.isnan(problem.t)
    if np.count_nonzero(~missing) < 2:
        raise ValueError(
            f"{problem.name!r} has {counted(int(np.sum(~missing)), 'replicate')} with a "
            "value, and an interval needs many. Check the statistic, or run boot() with a larger R."
        )
    if missing.any():
        problem.departures.append(
            f"{missing.sum()} of the {t.size} replicates are missing. They are dropped, as R does "
            "without saying so; the intervals hold only for resamples that have a value."
        )
    if np.isinf(t).any():
        problem.departures.append(
            f"{np.isinf(t).sum()} of the {t.size} replicates are infinite. R drops them, which "
            "makes its intervals too short. rlocal keeps them."
        )
    return ~missing


def _point_intervals(
    problem: _Problem, kinds: list[str], value: float, tails: Floats
) -> dict[str, Limits]:
    problem.departures.append(
        f"All the replicates of {problem.name!r} equal {value:g}, so each interval is that point, "
        "where R gives none. Usually the data are constant, or the statistic ignores its second "
        "argument: it should compute on data[i] or data.iloc[i]."
    )
    return dict.fromkeys(kinds, Limits(np.full_like(tails, value)))


class _Scale:
    """The transformation on whose scale intervals are computed."""

    def __init__(self, h: Any, hdot: Any, hinv: Any) -> None:
        self._functions = {"h": h, "hdot": hdot, "hinv": hinv}
        for name, function in self._functions.items():
            if function is not None and not (callable(function) and callable(h)):
                raise TypeError(
                    f"{name}={shown(function)} cannot be used. Give functions, h first."
                )
        self.description = "Calculations and Intervals on Original Scale"
        if hinv is not None:
            self.description = "Calculations on Transformed Scale;  Intervals on Original Scale"
        elif h is not None:
            self.description = "Calculations and Intervals on  Transformed Scale"

    def apply(self, name: str, values: Floats) -> Floats:
        """H or hinv of some values. Either is the identity by default."""
        function = self._functions[name]
        if function is None:
            return values
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.vectorize(function, otypes=[float])(values)

    def shown(self, values: Floats) -> Floats:
        """Values on the scale of the final intervals."""
        return values if self._functions["hinv"] else self.apply("h", values)

    def variance(self, variances: Any, at: Floats) -> Floats:
        """Variances on the working scale, by the delta method."""
        if self._functions["h"] and not self._functions["hdot"]:
            raise ValueError("h is given without hdot, which variances need. Give its derivative.")
        return variances * (
            self.apply("hdot", at) ** 2 if self._functions["h"] else np.ones_like(at)
        )


def _limits(
    kind: str,
    problem: _Problem,
    usable: Any,
    tails: Floats,
    scale: _Scale,
    variance: float | None,
    influence: Any,
) -> Limits:
    if kind == "bca":
        ends, ranks = _bca(problem, problem.t[usable], tails, influence)
        return Limits(np.sort(scale.shown(ends)), ranks)
    if kind == "student" and problem.v is not None:
        usable = usable & ~np.isnan(problem.v)
    estimate, replicates = np.array([problem.t0]), problem.t[usable]
    t0, t = float(scale.apply("h", estimate)[0]), scale.apply("h", replicates)
    if np.isnan(t).any() or not np.isfinite(t0):
        raise ValueError("h is undefined at the estimate or at some replicates. Choose another.")
    if kind == "normal":
        variance = None if variance is None else scale.variance(variance, estimate)[0]
        limits = intervals.normal(t0, t, tails, variance)
    elif kind == "student" and problem.v is not None:
        v0, v = (
            scale.variance(problem.v0, estimate)[0],
            scale.variance(problem.v[usable], replicates),
        )
        limits = intervals.studentized(t0, t, tails, v0, v)
    else:
        limits = intervals.basic(t0, t, tails) if kind == "basic" else intervals.quantiles(t, tails)
    return Limits(np.sort(scale.apply("hinv", limits.ends)), limits.ranks)


def _bca(problem: _Problem, t: Floats, tails: Floats, given: Any) -> Limits:
    """R counts the replicates strictly below the estimate. Ties count half where that fails."""
    t0, influence = problem.t0, _influence(problem, given)
    error = intervals.rounding_error(t0, t)
    below, tied = np.mean(t < t0 - error), np.mean(np.abs(t - t0) <= error)
    if not 0 < below + tied / 2 < 1:
        raise ValueError(
            f"Every replicate of {problem.name!r} is on one side of the estimate, so there is no "
            "BCa interval. Check the statistic, or choose another type=."
        )
    fair = intervals.bca(t, tails, float(below + tied / 2), influence)
    strict = intervals.bca(t, tails, float(below), influence) if below else fair
    excludes = (strict.ends[:, :1] > t0 + error) | (strict.ends[:, 1:] < t0 - error)
    if below and not (tied and excludes.any()):
        return strict
    problem.departures.append(
        f"{tied:.0%} of the replicates equal the estimate. R counts them as above it, so that its "
        "BCa interval fails or leaves the estimate out. rlocal counts half of them as below."
    )
    return Limits(*(np.where(excludes, *pair) for pair in zip(fair, strict, strict=True)))  # type: ignore[arg-type]


def _influence(problem: _Problem, given: Any) -> Floats:
    source = problem.source
    n = source._statistic.strata.n
    values = (
        source._influence(problem.t, problem.position) if given is None else as_numbers("L", given)
    )
    if values is None or values.size != n or not np.isfinite(values).all():
        raise ValueError(
            f"BCa needs a finite influence value for each of the {n} rows, and there are none for "
            f"{problem.name!r}. Give them as L=, run boot() with R above {n}, "
            "or choose another type=."
        )
    if given is None and source._is_simple and n <= source.R:
        problem.departures.append(
            "After simple=TRUE, R takes the influence values for BCa from the wrong resamples. "
            "rlocal uses the jackknife."
        )
    if not values.any():
        problem.departures.append(
            "Every influence value is zero, on which R's BCa interval fails. rlocal takes the "
            "acceleration as zero."
        )
    return values
