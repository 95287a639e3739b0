"""Slow and literal definitions of np's estimators and of naive Bayes."""

import math
from decimal import Decimal, localcontext
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.reference.cases import floats

UNDERFLOW = -708


def _widths(values, k, points):
    distances = (np.unique(abs(np.unique(values) - point)) for point in points)
    return np.array([each[min(int(k), each.size - 1)] for each in distances])


def _log_kernel(known, asked, bw, options, for_density):
    """With a row for each of `asked` and a column for each of `known`."""
    if isinstance(known.dtype, pd.CategoricalDtype):
        steps = abs(asked.cat.codes.to_numpy()[:, None] - known.cat.codes.to_numpy())
        others = len(known.cat.categories) - 1
        if known.cat.ordered and options.get("okertype") == "wangvanryzin":
            return np.log((1 - bw) * np.where(steps, bw**steps / 2, 1))
        if known.cat.ordered:
            return np.log(bw**steps * ((1 - bw) / (1 + bw) if for_density else 1))
        if options.get("ukertype") == "liracine":
            return np.log(np.where(steps, bw, 1) / (1 + others * bw))
        return np.log(np.where(steps, bw / others, 1 - bw))
    x, points = known.to_numpy(float), asked.to_numpy(float)
    if options.get("bwtype") == "generalized_nn":
        bw = _widths(x, bw, points)[:, None]
    elif options.get("bwtype") == "adaptive_nn":
        bw = _widths(x, bw, x)
    z = (points[:, None] - x) / bw
    return {
        "gaussian": stats.norm.logpdf(z),
        "epanechnikov": np.log(0.75 / 5**0.5 * (1 - z * z / 5).clip(min=0)),
        "uniform": np.log(0.5 * (abs(z) < 1 - 1e-14)),
    }[options.get("ckertype", "gaussian")] - np.log(bw)


def log_weights(train, at, bws, options, for_density=False):
    pairs = zip(train, np.atleast_1d(bws), strict=True)
    return sum(_log_kernel(train[name], at[name], bw, options, for_density) for name, bw in pairs)


def local_fit(x, y, point, logs):
    """A local line's value and leverage, in 400 digits. NaN where a slope is barely determined."""
    weights = np.exp(logs - logs.max())
    if not x.shape[1] or logs.max() == -np.inf:
        return weights @ y / weights.sum(), 1 / np.exp(logs).sum()
    with localcontext(prec=400):
        exact = np.frompyfunc(Decimal, 1, 1)
        design = np.column_stack([exact(np.ones(y.size)), exact(x) - exact(point)])
        weighted, size = design.T * exact(weights), design.shape[1]
        system = np.column_stack([weighted @ design, weighted @ exact(y), exact(np.eye(size)[0])])
        variances = [system[j, j] - system[0, j] ** 2 / system[0, 0] for j in range(size)]
        scales = system.diagonal().copy()
        for j in range(size):
            if system[j, j] <= max(Decimal("1e-8") * variances[j], Decimal("1e-90") * scales[j]):
                return np.nan, np.nan
            system[j] /= system[j, j]
            for other in {*range(size)} - {j}:
                system[other] -= system[other, j] * system[j]
        return float(system[0, -2]), float(system[0, -1]) / np.exp(logs.max())


def _regressors(table, options):
    numeric = table.select_dtypes("number").to_numpy(float)
    return numeric if options["regtype"] == "ll" else numeric[:, :0]


def npreg(case, fit):
    _, options = case.arguments()
    train, y, at = options["txdat"], options["tydat"], options.get("exdat", options["txdat"])
    logs, x = log_weights(train, at, options["bws"], options), _regressors(train, options)
    assert np.isfinite(fit.mean).all()
    for found, point, own in zip(fit.mean, _regressors(at, options), logs, strict=True):
        if own.max() == -np.inf:  # an empty window
            assert y.min() - 1e-9 * np.ptp(y) <= found <= y.max() + 1e-9 * np.ptp(y)
            continue
        is_far = own.max() < UNDERFLOW + 30
        exact = local_fit(x, y, point, own)[0]
        choices = [exact, local_fit(x[:, :0], y, point, own)[0]][: 1 + is_far]
        assert np.isnan(exact) or np.isclose(found, choices, 1e-6, 1e-6 * np.ptp(y)).any(), (
            found,
            exact,
        )


def _npreg_agrees(case, fit, _):
    largest = abs(case.arguments()[1]["tydat"]).max()
    assert_allclose(fit.mean, floats(case.expected["mean"]), 1e-8, 1e-10 * largest)
    if "merr" in case.expected:  # np subtracts two squares, which leaves noise in a tiny variance
        merr = fit.update(errors="asymptotic").merr
        variances = merr**2, np.nan_to_num(floats(case.expected["merr"])) ** 2
        assert_allclose(*variances, 2e-8, 1e-14 * largest**2 * (1 + variances[0].max() / fit.MSE))


def npudens(case, fit):
    _, options = case.arguments()
    train = options["tdat"]
    logs = log_weights(train, options.get("edat", train), options["bws"], options, True)
    assert_allclose(fit.dens, np.exp(logs).mean(axis=1), 1e-8, 1e-300)


def _judged_fit(x, y, point, logs):
    """`local_fit`, or the weighted mean where a hardly determined slope leads far from that."""
    line, mean = local_fit(x, y, point, logs), local_fit(x[:, :0], y, point[:0], logs)
    if abs(line[0] - mean[0]) > np.std(y):
        weights, nearest = special.softmax(logs), x[logs.argmax()]
        centre = weights @ (x - nearest)
        if (weights @ (x - nearest - centre) ** 2 < 1e-14 * (point - nearest - centre) ** 2).any():
            return mean
    return line


def regression_criterion(options, bws, joins_copies=False):
    train, y, n = options["xdat"], options["ydat"], len(options["ydat"])
    logs, x = log_weights(train, train, bws, options), _regressors(train, options)
    logs -= logs.diagonal()[:, None]
    if options.get("bwmethod") != "cv.aic":
        rows = train.assign(response=np.asarray(y))
        labels = rows.groupby(list(rows), observed=True).ngroup().to_numpy()
        logs[labels[:, None] == labels if joins_copies else np.eye(n, dtype=bool)] = -np.inf
    fits, leverages = np.array(
        [_judged_fit(x, y, point, own) for point, own in zip(x, logs, strict=True)]
    ).T
    mse, trace = np.mean((y - fits) ** 2), leverages.sum()
    if options.get("bwmethod") == "cv.aic":
        return math.log(mse) + (1 + trace / n) / (1 - (trace + 2) / n)
    return mse


def npregbw(case, found, _=None):
    """It reports the true criterion, which is no higher than at np's bandwidths."""
    _, options = case.arguments()
    has_copies = any("copies out together" in text for text in found.departures)
    criterion = partial(regression_criterion, options, joins_copies=has_copies)
    ours = criterion(found.bw)
    scale = 1 if options.get("bwmethod") == "cv.aic" else abs(found.fval)
    assert np.isnan(ours) or abs(found.fval - ours) <= 1e-6 * scale, (found.fval, ours)
    theirs = criterion(floats(case.expected["bw"])) if case.expected else np.nan
    # With one regressor, another optimum must be over 1% better to displace a local one.
    is_elsewhere = (
        found.bw.size == 1
        and case.expected
        and not 0.9 < found.bw[0] / case.expected["bw"][0] < 1.1
    )
    if found.fval > theirs + (0.01 if is_elsewhere else 1e-6) * scale:
        # Extrapolating to a far row makes needles in the criterion, so there any optimum will do.
        assert any("far from all the others" in text for text in found.departures), theirs
        is_numeric = found.tidy()["lambda_max"].isna()
        for factor in (0.999, 1.001):
            nearby = criterion(found.bw * np.where(is_numeric, factor, 1))
            assert not nearby < ours - 1e-6 * scale


def density_criterion(options, bws):
    """As np reports it: higher is better."""
    train, n = options["dat"], len(options["dat"])
    logs = log_weights(train, train, bws, options, True)
    np.fill_diagonal(logs, -np.inf)
    left_out = special.logsumexp(logs, axis=1) - math.log(n - 1)
    if options["bwmethod"] == "cv.ml":
        return left_out.clip(min=math.log(np.finfo(float).tiny)).sum()
    overlaps = 1.0
    for (_, values), bw in zip(train.items(), bws, strict=True):
        if not isinstance(values.dtype, pd.CategoricalDtype):
            overlaps *= np.exp(_log_kernel(values, values, bw * 2**0.5, options, True))
        elif values.cat.ordered:  # the kernel spreads over all the integers
            codes, reach = values.cat.codes.to_numpy()[:, None], np.arange(-3000, 3000)
            spread = bw ** abs(codes - reach) * (1 - bw) / (1 + bw)
            overlaps *= spread @ spread.T
        else:
            spread = np.exp(_log_kernel(values.drop_duplicates(), values, bw, options, True))
            overlaps *= spread @ spread.T
    return 2 * np.exp(left_out).mean() - overlaps.mean()


def npudensbw(case, found, are_equal=None):
    _, options = case.arguments()
    if options["bwmethod"] == "normal-reference":
        return assert_allclose(found.bw, floats(case.expected["bw"]), 1e-8)
    assert_allclose(found.fval, density_criterion(options, found.bw), 1e-6)
    if case.expected and not any("spike" in text for text in found.departures):
        theirs = density_criterion(options, floats(case.expected["bw"]))
        assert found.fval >= theirs - 1e-6 * abs(theirs), (
            found.fval,
            theirs,
            found.bw,
            case.expected,
        )


def _log_conditional(known, asked, table, options):
    """One class's log density, and how far R's binning may move it."""
    if isinstance(known.dtype, pd.CategoricalDtype):
        shares = known.value_counts(sort=False) + options.get("laplace", 0)
        return np.log((shares / shares.sum()).replace(0, 0.001).reindex(asked).to_numpy()), 0
    x, points = known.dropna().to_numpy(float), asked.to_numpy(float, na_value=np.nan)
    if options["usepoisson"] and known.dtype.kind == "i":
        logs = stats.poisson.logpmf(points, (x.sum() + options.get("laplace", 0)) / x.size)
        return np.where(logs == -np.inf, math.log(0.001), logs), 0
    if not options["usekernel"]:
        return stats.norm.logpdf(points, x.mean(), x.std(ddof=1) if np.ptp(x) else 0.001), 0
    logs = special.logsumexp(stats.norm.logpdf(points[:, None], x, table.bw), axis=1) - math.log(
        x.size
    )
    # On the curve, and beyond its ends while another class is near, R's reading is kept.
    read = np.interp(points, table.x, table.y)
    return logs, np.where(read > 1e-10 * table.y.max(), np.log(read) - logs, 0)


def naive_bayes(case, found):
    """Each probability lies between those of the exact densities and of R's reading of them.

    A row may instead be R's own, if that is within 0.02.
    """
    (fit, new), _ = case.arguments()
    (_, data), options = case.arguments(case.record["call"]["arguments"][0]["result_of"])
    low, high = np.tile(np.log(fit.prior.to_numpy()), (2, len(new), 1))
    for position, (label, rows) in enumerate(data.groupby("y", observed=False)):
        for name in new:
            logs, moved = _log_conditional(rows[name], new[name], fit.tables[name][label], options)
            low[:, position] += np.nan_to_num(logs + np.minimum(moved, 0))
            high[:, position] += np.nan_to_num(logs + np.maximum(moved, 0))
    in_r = floats(case.expected.get("value", np.nan * np.ravel(found))).reshape(found.shape)
    margins = np.where(abs(found.to_numpy() - in_r).max(axis=1) < 1e-4, 0.02, 1e-6)
    for position, own in enumerate(np.eye(low.shape[1], dtype=bool)):
        least, most = (
            special.softmax(np.where(own, *pair), axis=1)[:, position]
            for pair in ((low, high), (high, low))
        )
        assert found.iloc[:, position].between(least - margins, most + margins).all()


DEFINITIONS = {each.__name__: each for each in (npreg, npudens, npregbw, npudensbw, naive_bayes)}
AGREEMENTS = {
    "npreg": _npreg_agrees,
    "npregbw": npregbw,
    "npudensbw": npudensbw,
    # In the tails of R's curves, its rounding noise decides where its floor applies.
    "naive_bayes": lambda case, found, _: assert_allclose(
        np.ravel(found), floats(case.expected["value"]), 0, 1e-4
    ),
}
