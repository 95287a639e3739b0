"""``Boot``, with its summary and intervals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.frozen import PortablePartial
from rlocal._support.interface import public
from rlocal._support.messages import counted, listed, quietly, shown, warn, warn_differs
from rlocal._support.user_functions import pinned
from rlocal.frames.columns.vectors import as_numbers, as_probabilities
from rlocal.models import layout
from rlocal.plots import canvas
from rlocal.ports.boot.arguments import warn_too_few
from rlocal.ports.boot.confidence import boot_ci
from rlocal.ports.boot.failures import reported
from rlocal.ports.boot.results import MOST_SHOWN, Bootstrap
from rlocal.ports.stats.coefficient_tables import percent_labels, worded_summary
from rlocal.ports.stats.linear_results import checked_fit, chosen_positions
from rlocal.random.stream import drawing_from, stream_for
from rlocal.regression.linear import LinearFit
from rlocal.resampling import plots
from rlocal.resampling.bootstrap import bootstrap
from rlocal.resampling.case_resampling import with_replacement
from rlocal.resampling.error_resampling import Residuals, least_squares_errors
from rlocal.resampling.influence import by_regression
from rlocal.resampling.linear_refits import AllCoefficients, OfRefits
from rlocal.resampling.running import number_of_jobs, replicate_count
from rlocal.resampling.schemes import Scheme
from rlocal.resampling.statistic import Statistic
from rlocal.resampling.strata import Strata

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_FIELDS = {"bca": "bca", "norm": "normal", "basic": "basic", "perc": "percent"}


def _as(kind: Any, result: Bootstrap) -> Any:
    return kind(**{field.name: getattr(result, field.name) for field in fields(result)})


@dataclass(frozen=True, eq=False, repr=False)
class ModelBootstrap(Bootstrap):
    """The result of `Boot`: that of `boot`, with car's `summary`, `confint`, `vcov` and `hist`."""

    def moments(self, high_moments: bool = False, extremes: bool = False) -> pd.DataFrame:
        """The table of `summary`, from each component's `R` replicates that are not missing."""
        t = pd.DataFrame(self.t, columns=self.names)
        columns = {"R": t.count(), "original": self.t0, "bootBias": self.bias, "bootSE": self.se}
        columns["bootMed"] = t.median()
        if checks.flag("extremes", extremes):
            columns |= {"bootMin": t.min(), "bootMax": t.max(), "bootRange": t.max() - t.min()}
        if checks.flag("high_moments", high_moments):
            scores = (t - t.mean()) / self.se
            columns |= {"bootSkew": (scores**3).mean(), "bootKurtosis": (scores**4).mean() - 3}
        return pd.DataFrame(columns)

    @override
    def summary(
        self, parm: Any = None, high_moments: bool = False, extremes: bool = False
    ) -> "Summary":
        """Like car's ``summary``. `parm` picks components, and `moments` has the numbers."""
        table = self.moments(high_moments, extremes).iloc[chosen_positions(parm, self.labels)]
        heading = ""
        if len(table) > 1 and table["R"].nunique() == 1:
            heading = f"\nNumber of bootstrap replications R = {table['R'].iloc[0]} \n"
            table = table.drop(columns="R")
        hidden = self.about_hidden() if len(table) > MOST_SHOWN else []
        table = table[:MOST_SHOWN]
        columns = (layout.numbers(values, 5) for _, values in table.items())
        text = "\n".join([heading + layout.matrix(table.index, table.columns, columns), *hidden])
        report = replace(
            self.report(), tables={"Bootstrap statistics": table}, notes=(*self.cautions, *hidden)
        )
        return worded_summary(report, text, self.departures)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the replicates that lack no value."""
        t = pd.DataFrame(self.t, columns=self.names)
        return t[~np.isnan(self.t[:, ~np.isnan(self.t0)]).any(axis=1)].cov()

    def confint(  # type: ignore[override]
        self, parm: Any = None, level: float | Sequence[float] = 0.95, type: str = "bca"
    ) -> pd.DataFrame:
        """Intervals, like car's ``confint``, with a column for each limit in ascending order.

        Parameters
        ----------
        parm : optional
            Components, by name or by position from 0.
        level : float or sequence of float
        type : {"bca", "norm", "basic", "perc"}
            A component that has no BCa interval gets the percentile one, with a warning.
        """
        type = checks.option("type", "perc" if type == "percent" else type, _FIELDS, ["all"])
        levels, positions = (
            np.sort(as_probabilities("level", level)),
            chosen_positions(parm, self.labels),
        )
        limits = np.full((len(positions), 2 * levels.size), np.nan)
        findings: list[Any] = []
        failed, are_too_few = [], False
        for row, at in enumerate(positions):
            if not np.isfinite(self.t0[at]):
                continue
            with quietly():
                kind, found = type, self._intervals(at, levels, type)
                if found is None:
                    failed.append(self.labels[at])
                    kind, found = "perc", self._intervals(at, levels, "perc")
            limits[row] = np.sort(np.ravel(getattr(found, _FIELDS[kind])))
            findings += found.findings
            low, high = np.nanmin(self.t[:, at]), np.nanmax(self.t[:, at])
            are_too_few |= bool(low < high and np.isin((low, high), limits[row]).any())
        if are_too_few:
            warn_too_few(self.R, f"level={levels.max():g}")
        if failed:
            warn(f"{listed(failed)} has no BCa interval, so as in R it gets the percentile one.")
        n_bca = np.isfinite(limits[:, 0]).sum() - len(failed) if type == "bca" else 0
        if n_bca and (failed or self.statistic.n > self.R):
            findings.append(
                "R gives percentile limits for every component if BCa fails for one, as it does "
                "with fewer replicates than rows. rlocal gives BCa limits wherever they exist."
            )
        warn_differs(findings)
        tails = np.sort(np.r_[1 - levels, 1 + levels]) / 2
        return pd.DataFrame(limits, [self.labels[at] for at in positions], percent_labels(tails))

    def _intervals(self, at: int, levels: Floats, type: str) -> Any:
        """None if BCa fails."""
        if type != "bca":
            return boot_ci(self, levels.tolist(), type, at)
        influence = None
        if (
            not self.scheme.unit.is_case
            and (influence := by_regression(self, self.t[:, at], None)) is None
        ):
            return None
        try:
            return boot_ci(self, levels.tolist(), type, at, L=influence)
        except ValueError:
            return None

    def hist(
        self,
        ax: Any = None,
        *,
        parm: Any = None,
        ci: str = "bca",
        level: float = 0.95,
        **style: Any,
    ) -> Any:
        """Draw each component's histogram with its interval, like car's ``hist``."""
        positions = chosen_positions(parm, self.labels)
        positions = [at for at in positions if parm is not None or np.isfinite(self.t0[at])]
        if parm is None:
            positions = canvas.abridged(positions)
        if len(positions) > canvas.MOST_PANELS:
            raise ValueError(
                f"{len(positions)} components are too many to draw. Name some with parm=."
            )
        limits = self.confint(positions, level, ci).to_numpy()
        axes = canvas.panels(ax, len(positions), of=len(self.labels))
        for panel, at, ends in zip(axes, positions, limits, strict=True):
            plots.plot_replicates(self.t0[at], self.t[:, at], self.labels[at], panel, style)
            panel.plot(
                ends,
                [0, 0],
                color="black",
                linewidth=4,
                clip_on=False,
                solid_capstyle="butt",
                zorder=3,
            )
            panel.set_title(f"Replicates, on their {100 * level:g}% interval", fontsize="medium")
        return canvas.returned(axes)

    @override
    def plot(self, ax: Any = None, **options: Any) -> Any:
        """As for the result of `boot`."""
        return _as(Bootstrap, self).plot(ax, **options)

    @override
    def tidy(self, conf_int: bool = False, level: float = 0.95, type: str = "bca") -> pd.DataFrame:
        """Each `term` with its `statistic`, `bias` and `std_error`, and maybe its `confint`."""
        table = super().tidy()
        if checks.flag("conf_int", conf_int):
            table[["lower", "upper"]] = self.confint(None, level, type).to_numpy()
        return table


@public()
def Boot(
    object: LinearFit,
    f: Callable[[Any], Any] | None = None,
    labels: Sequence[str] | None = None,
    R: int = 999,
    method: str = "case",
    ncores: int = 1,
    *,
    seed: int | None = None,
) -> ModelBootstrap:
    """Bootstrap a regression, like ``Boot`` in R's car.

    Parameters
    ----------
    object : result of `lm` or `glm`
    f : callable, optional
        A function of each refitted model. The default is its coefficients.
    labels : sequence of str, optional
        Names for its values. The default is those of a Series or a dict, or V1, V2 and so on.
    R : int
        The number of replicates.
    method : {"case", "residual"}
        Whether to draw rows, or to add drawn residuals to the fit of an `lm`.
    ncores : int
        The number of workers for `f`. The replicates do not depend on it.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ModelBootstrap
        With the fields of `boot`'s result, and methods `summary`, `confint`, `vcov` and `hist`.

    Notes
    -----
    The residuals that are drawn are ``sqrt(w) * e / sqrt(1 - leverage)``, less their mean. A
    replicate is missing if its rows do not determine every coefficient.

    Examples
    --------
    >>> b = rl.Boot(rl.lm("mpg ~ wt", rl.data("mtcars")), R=199, seed=1)
    >>> b.confint().round(2)
                 2.5 %  97.5 %
    (Intercept)  32.55   41.81
    wt           -6.71   -3.95
    """
    fit = checked_fit("object", object)
    method = checks.option("method", method, ("case", "residual"))
    count, arrays = replicate_count(R), fit.arrays
    rows = Strata.single(len(fit.frame))
    scheme: Scheme
    scheme = draws = with_replacement(rows, count)
    if method == "residual":
        if arrays.family is not None:
            raise ValueError("method='residual' is for lm(). For a GLM, use method='case'.")
        errors = least_squares_errors(arrays.solver, arrays.y, fit.means)
        scheme = Residuals(rows, count, errors, draws)
    stream = stream_for(seed)
    statistic: Statistic
    if f is None:
        statistic = AllCoefficients(arrays, fit.convergence)
    elif callable(f):
        with drawing_from(stream.copy()):
            statistic = OfRefits(fit, partial(_numbers, pinned(f)), _names(f(fit)))
    else:
        raise TypeError(f"f={shown(f)} is not a function. Give one of a fit, or pass R= by name.")
    if labels is not None:
        given = [str(each) for each in np.ravel(labels)]
        if len(given) != len(statistic.names):
            raise ValueError(
                f"labels has {counted(len(given), 'name')}. Give {len(statistic.names)}."
            )
        statistic.names = labels = given
    options = {"labels": labels, "R": R, "method": method, "ncores": ncores, "seed": seed}
    recipe = PortablePartial(Boot, object=fit, f=pinned(f), **options)
    replicates = bootstrap(statistic, scheme, stream, number_of_jobs(ncores))
    return _as(ModelBootstrap, reported(replicates, recipe, findings=tuple(_findings(fit, method))))


def _names(value: Any) -> list[str]:
    if isinstance(value, pd.Series | Mapping):
        return list(map(str, value.keys()))
    return [f"V{position + 1}" for position in range(np.size(value))]


def _numbers(f: Callable[[Any], Any], fit: LinearFit) -> Floats:
    value = f(fit)
    return as_numbers(
        "What f returns",
        np.ravel(list(value.values()) if isinstance(value, Mapping) else value, "F"),
    )


def _findings(fit: LinearFit, method: str) -> Iterator[str]:
    frame = fit.frame
    if frame.n_omitted:
        yield f"R refuses a fit that dropped rows. rlocal resamples the {len(frame)} complete ones."
    elif method == "case" and not np.array_equal(frame.rows, np.arange(len(frame))):
        yield (
            f"R would ignore the fit's subset, and resample the first {len(frame)} rows of the "
            "data. rlocal resamples the subset."
        )
    if method == "residual" and (fit.nobs < len(frame) or fit.leverages.max() > 1 - 1e-9):
        yield (
            "A row has no weight, or is fitted exactly, so R's residual for it is undefined. "
            "rlocal takes it as zero."
        )
