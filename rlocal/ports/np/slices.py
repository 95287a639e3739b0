"""``npplot``: np's slices and surfaces through an estimate, with its errors."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import UnsupportedError, quietly, shown, warn_differs
from rlocal.bandwidths.block_length import politis_white
from rlocal.bandwidths.variable_kernels import numeric_labels
from rlocal.densities.conditional_models import DistributionModel
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import as_numbers
from rlocal.frames.rows import Rows
from rlocal.ports.boot.forms import boot
from rlocal.ports.boot.time_series import tsboot
from rlocal.ports.np import departures
from rlocal.ports.np.bandwidths import Bandwidths, DensityBandwidths, RegressionBandwidths
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths
from rlocal.ports.np.conditional_densities import npcdens
from rlocal.ports.np.conditional_distributions import npcdist
from rlocal.ports.np.conditional_fits import QuantileFit, about_far_rows
from rlocal.ports.np.distributions import npudist
from rlocal.ports.np.far_resamples import about_far_resamples
from rlocal.ports.np.slice_plots import Slice, draw_slices
from rlocal.ports.np.weights import refuse_with
from rlocal.random.stream import Stream, drawing_from, stream_for
from rlocal.resampling.case_resampling import Ordinary
from rlocal.resampling.fitted_errors import bootstrap_model
from rlocal.resampling.recounting.predictions import Predictions
from rlocal.resampling.refitting import Predictor
from rlocal.resampling.strata import Strata

_MOST_POINTS, _MOST_REPLICATES = 2000, 10**6
_SCHEMES = ("inid", "fixed", "geom")
_SIDES = (-2, 2)  # standard errors


class _Estimate(NamedTuple):
    """np's names for a kind of estimate, and that of its axis."""

    prefix: str
    values: str
    errors: str
    label: str | Column


def _estimate(bws: Bandwidths, gradients: bool) -> _Estimate:
    is_distribution = isinstance(bws.model, DistributionModel)
    if isinstance(bws, RegressionBandwidths):
        name = bws.frame.response.name
        if gradients:
            return _Estimate("rg", "grad", "gerr", f"Gradient of {name}")
        return _Estimate("r", "mean", "merr", bws.frame.response)
    if gradients:
        raise UnsupportedError(
            "gradients=True is supported only for a regression. A conditional fit has congrad."
        )
    if not isinstance(bws, ConditionalBandwidths):
        if is_distribution:
            return _Estimate("d", "dist", "derr", "Distribution")
        return _Estimate("d", "dens", "derr", "Density")
    if is_distribution:
        return _Estimate("cd", "condist", "conderr", "Conditional distribution")
    return _Estimate("cd", "condens", "conderr", "Conditional density")


@public()
def npplot(
    bws: Any,
    *,
    xq: Any = 0.5,
    yq: Any = 0.5,
    xtrim: Any = 0.0,
    ytrim: Any = 0.0,
    neval: int = 50,
    gradients: bool = False,
    perspective: bool = True,
    plot_behavior: str = "plot",
    plot_errors_method: str = "none",
    plot_errors_boot_method: str = "inid",
    plot_errors_boot_blocklen: int | None = None,
    plot_errors_boot_num: int = 399,
    plot_errors_type: str = "standard",
    plot_errors_quantiles: Any = (0.025, 0.975),
    random_seed: int = 42,
    ax: Any = None,
) -> Any:
    """Draw an estimate at np's points and with np's errors, like ``npplot`` or ``plot`` in R's np.

    The errors are pointwise, and leave out the bias. A fit's own ``plot()`` has bands for the true
    function.

    Parameters
    ----------
    bws : result of `npregbw`, `npudensbw`, `npudistbw`, `npcdensbw` or `npcdistbw`, or of its fit
    xq, yq : float, or one for each variable
        The quantiles at which the others are held while one varies. A nominal one has its mode.
        `yq` and `ytrim` are for the responses of a conditional estimate.
    xtrim, ytrim : float, or one for each variable
        The proportion that is cut from each end of a range. A negative one extends it as far.
    neval : int
        The number of points along a numeric variable.
    gradients : bool
        Whether to show a regression's gradients.
    perspective : bool
        Whether two variables give one surface, which is drawn as contours. They must be numbers, or
        ordered factors whose labels are numbers.
    plot_behavior : {"plot", "plot-data", "data"}
        Whether to draw, to return the numbers, or both.
    plot_errors_method : {"none", "bootstrap", "asymptotic"}
    plot_errors_boot_method : {"inid", "fixed", "geom"}
        Resample rows, or blocks of them, at the same bandwidths.
    plot_errors_boot_blocklen : int, optional
        The blocks' length, or its mean. As in np, the default is Politis and White's for the first
        regressor or variable.
    plot_errors_boot_num : int
        The number of resamples for each panel.
    plot_errors_type : {"standard", "quantiles"}
        Two standard errors on either side, or the resamples' `plot_errors_quantiles`.
    plot_errors_quantiles : pair of float
    random_seed : int
        The seed. As in np, the global stream is neither used nor changed.
    ax : Axes or array of Axes, optional

    Returns
    -------
    Axes, array of Axes, or dict
        For "plot" the Axes. Otherwise the panels, under np's names such as "r1" and "d1". Each has
        the points as `eval`, or as `xeval` and `yeval`, and the estimate under the fit's name for
        it. The errors, such as `merr`, are two columns to add to the estimate. As in np, a
        surface's first column is to be subtracted.

    Examples
    --------
    >>> bws = rl.npregbw("mpg ~ wt", rl.data("mtcars"), bws=0.4, bandwidth_compute=False)
    >>> panels = rl.npplot(bws, neval=3, plot_behavior="data", plot_errors_method="bootstrap",
    ...                    plot_errors_boot_num=20)
    >>> panels["r1"].merr[:, 1].round(2)
    array([2.42, 1.2 , 3.96])
    """
    bws = _read_bandwidths(bws)
    kind = _estimate(bws, gradients := checks.flag("gradients", gradients))
    behavior = checks.option("plot_behavior", plot_behavior, ("plot", "plot-data", "data"))
    methods = ("none", "bootstrap", "asymptotic")
    method = checks.option("plot_errors_method", plot_errors_method, methods)
    probabilities = _read_quantiles(plot_errors_type, plot_errors_quantiles, method)
    seed = checks.whole("random_seed", random_seed, 1 - 2**31, 2**31 - 1)
    stream = Stream.from_seed(seed, stream_for(None).rounding)

    k = bws.ybw.size if isinstance(bws, ConditionalBandwidths) else 0
    columns, p = bws.frame.predictors, bws.bw.size - k
    held = np.append(_each("yq", yq, k, 0, 1), _each("xq", xq, p, 0, 1))
    trims = np.append(_each("ytrim", ytrim, k, -1, 0.5), _each("xtrim", xtrim, p, -1, 0.5))
    size = checks.whole("neval", neval, 2, _MOST_POINTS)
    order = [*range(k, k + p), *range(k)]
    is_plane = len(order) == 2 and all(column.kind != "nominal" for column in columns)
    is_plane &= all(numeric_labels(each) is not None for each in columns[k:] if each.is_factor)
    is_plane &= checks.flag("perspective", perspective) and not gradients
    sim = checks.option("plot_errors_boot_method", plot_errors_boot_method, _SCHEMES)
    count = checks.whole("plot_errors_boot_num", plot_errors_boot_num, 2, _MOST_REPLICATES)
    resample = _resampler(sim, plot_errors_boot_blocklen, count, columns[k].values)
    is_usual = bws.model.estimator.data.kernel_order == 2 and bws.frame.weights is None
    is_prediction = is_usual and sim == "inid" and not gradients and not bws.frame.learns

    slices, findings = [], []
    for varied in [order] if is_plane else [[j] for j in order]:
        grids = {j: _grid(columns[j], trims[j], size) for j in varied}
        rows = _rows(columns, held, grids)
        gradient_in = varied[0] if gradients else None
        of_model = partial(_values, bws, rows, gradient_in)
        values, errors = of_model(bws.model), None
        findings += _departures(bws, rows, gradients and method == "asymptotic", method)
        if method == "asymptotic":
            errors = np.outer(_asymptotic(bws, rows, gradient_in, values), _SIDES)
        elif method == "bootstrap":
            if not gradients:
                with drawing_from(stream.copy()), quietly():
                    findings += about_far_resamples(bws.model, rows, resample)
            with drawing_from(stream), quietly():
                t = _at_once(bws, rows, count, stream) if is_prediction else None
                if t is None:
                    t = resample(partial(_refitted, bws, of_model))
            if probabilities is None:
                errors = np.outer(np.nanstd(t, axis=0, ddof=1), _SIDES)
            else:
                errors = (np.nanquantile(t, probabilities, axis=0) - values).T
        slices.append(Slice(rows, grids, values, errors))
    warn_differs(list(dict.fromkeys(findings)))

    axes = None if behavior == "data" else draw_slices(slices, kind.label, ax)
    if behavior == "plot":
        return axes
    return {f"{kind.prefix}{i}": _panel(each, kind, k) for i, each in enumerate(slices, 1)}


def _read_bandwidths(bws: Any) -> Bandwidths:
    if isinstance(bws, QuantileFit):
        raise UnsupportedError(
            "npplot() of a quantile regression is not supported. Use its plot()."
        )
    own = getattr(bws, "bws", bws)
    if not isinstance(own, Bandwidths):
        raise TypeError(
            f"bws={shown(bws)} is not one of np's estimates. Give the result of npregbw(), npreg() "
            "or the like."
        )
    return own


def _each(name: str, given: Any, count: int, low: float, high: float) -> Floats:
    """A proportion for each of `count` variables."""
    values = as_numbers(name, np.atleast_1d(given))
    if values.size not in (1, count) or not ((low <= values) & (values <= high)).all():
        raise ValueError(
            f"{name}={shown(given)} cannot be used. Give a number from {low} to {high}, or "
            f"{count} of them."
        )
    return np.broadcast_to(values, count)


def _read_quantiles(kind: Any, quantiles: Any, method: str) -> Floats | None:
    if checks.option("plot_errors_type", kind, ("standard", "quantiles")) == "standard":
        return None
    if method == "asymptotic":
        raise ValueError("plot_errors_type='quantiles' needs plot_errors_method='bootstrap'.")
    return np.sort(_each("plot_errors_quantiles", quantiles, 2, 0, 1))


def _resampler(sim: str, length: Any, count: int, x: Floats) -> Callable[[Any], Floats]:
    """What gives the replicates of a function of the rows' positions, in a series `x`."""
    n = x.size
    if sim == "inid":
        return lambda statistic: boot(np.arange(n), lambda _, i: statistic(i), count).t
    if length is None:
        length = max(round(politis_white(x, is_stationary=True)), 1)
    length = checks.whole("plot_errors_boot_blocklen", length, 1, n)
    return lambda statistic: tsboot(np.arange(n), statistic, count, length, sim).t


def _grid(column: Column, trim: float, size: int) -> Floats:
    if column.is_factor:
        return np.arange(len(column.levels), dtype=float)
    ends = np.quantile(column.values, [abs(trim), 1 - abs(trim)])
    if trim < 0:
        ends = 2 * np.quantile(column.values, [0, 1]) - ends
    return np.linspace(ends[0], ends[1], size)


def _rows(columns: tuple[Column, ...], held: Floats, grids: dict[int, Floats]) -> Rows:
    """The `grids` crossed, with the first varying fastest."""
    mesh = dict(zip(grids, map(np.ravel, np.meshgrid(*grids.values())), strict=True))
    size = next(iter(mesh.values())).size
    made = [
        column.holding(mesh[j] if j in mesh else np.full(size, _quantile(column, held[j])))
        for j, column in enumerate(columns)
    ]
    return Rows(tuple(made), pd.RangeIndex(size))


def _quantile(column: Column, probability: float) -> float:
    if column.kind == "nominal":
        return float(column.counts.argmax())
    method: Any = "inverted_cdf" if column.is_factor else "linear"
    return float(np.quantile(column.values, probability, method=method))


def _values(bws: Bandwidths, rows: Rows, gradient_in: int | None, model: Any) -> Floats:
    """Those of the model of `bws`, or of a refit."""
    if gradient_in is not None:
        return model.gradient_estimates(rows).values[:, gradient_in]
    if isinstance(bws, DensityBandwidths):
        return model.estimator.signed_density(rows.matrix())
    if isinstance(bws, RegressionBandwidths) or isinstance(model, DistributionModel):
        return model.predict_mean(rows)
    return np.exp(model.log_density(rows))


def _asymptotic(bws: Any, rows: Rows, gradient_in: int | None, values: Floats) -> Floats:
    """The standard errors of those `values`, by np's formulas."""
    model = bws.model
    if isinstance(bws, DensityBandwidths):
        return model.standard_errors(rows, values)
    if isinstance(bws, RegressionBandwidths):
        refuse_with(model.sampling_weights, "plot_errors_method='asymptotic'", "Use 'bootstrap'.")
        if gradient_in is None:
            return model.estimates(rows).errors
        return model.gradient_estimates(rows).errors[:, gradient_in]
    fit: Any = npudist
    if isinstance(bws, ConditionalBandwidths):
        function: Any = npcdist if isinstance(model, DistributionModel) else npcdens
        fit = partial(function, errors="asymptotic")
    with quietly():
        return fit(bws).predict(rows, se_fit=True)["se_fit"].to_numpy()


def _at_once(bws: Bandwidths, rows: Rows, count: int, stream: Stream) -> Floats | None:
    """The same replicates by the quick route, unless it has gaps, as where a level is not drawn."""
    scheme, own = Ordinary(Strata.single(len(bws.frame)), count), stream.copy()
    t = bootstrap_model(Predictions(Predictor(bws.model, rows, None)), scheme, own, 1).t
    if np.isnan(t).any():
        return None
    stream.state = own.state
    return t


def _refitted(bws: Bandwidths, of_model: Callable[[Any], Floats], positions: Ints) -> Floats:
    frame = bws.frame.keeping(np.asarray(positions, np.int64))
    return of_model(bws.model.tuned_specification.fit(frame))


def _departures(bws: Any, rows: Rows, of_gradients: bool, method: str) -> list[Any]:
    """Those of the estimate at `rows`, and of any asymptotic errors."""
    if isinstance(bws, ConditionalBandwidths):
        return list(about_far_rows(bws.model, rows))
    found: list[Any] = []
    is_regression = isinstance(bws, RegressionBandwidths)
    if is_regression:
        found += bws.model.estimates(rows).findings
    if of_gradients and any(column.is_factor for column in rows.predictors):
        found.append(departures.FACTOR_ERRORS)
    is_local = is_regression or (isinstance(bws, DensityBandwidths) and bws.bwtype == "adaptive_nn")
    if method == "asymptotic" and bws.bwtype != "fixed" and is_local:
        found.append(departures.LOCAL_ERRORS)
    return found


def _panel(part: Slice, kind: _Estimate, n_responses: int) -> SimpleNamespace:
    table = part.rows.to_pandas()
    sides = {"xeval": table.iloc[:, n_responses:], "yeval": table.iloc[:, :n_responses]}
    errors = part.errors
    if errors is not None and len(part.grids) == 2:
        errors = errors * [-1, 1]
    numbers = {kind.values: part.values, kind.errors: errors}
    return SimpleNamespace(**(sides if n_responses else {"eval": table}), **numbers)
