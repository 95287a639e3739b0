"""Slow and literal definitions of conditional densities, distributions and quantiles."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import special
from scipy.stats import norm

from tests.comparison.products import log_weights
from tests.reference.cases import floats


def _weights(x, bws, options=None, leaves_out=False):
    kernels = {name.replace("xker", "ker"): value for name, value in (options or {}).items()}
    logs = log_weights(x, x, bws, kernels)
    if leaves_out:
        np.fill_diagonal(logs, -np.inf)
    return special.softmax(logs, axis=1)


def _local_mean(case, kernel, at=None):
    _, options = case.arguments()
    y, (h, *bws) = np.asarray(options["tydat"], float), options["bws"]
    terms = kernel((y if at is None else at)[:, None], y, h)
    return (_weights(options["txdat"], bws, options) * terms).sum(axis=1)


def npcdens(case, fit):
    assert_allclose(fit.condens, _local_mean(case, norm.pdf), 1e-8)


def npcdist(case, fit):
    assert_allclose(fit.condist, _local_mean(case, norm.cdf), 1e-8)


def npqreg(case, fit, _=None):
    y = fit.frame.response.values
    excess = _local_mean(case, norm.cdf, fit.quantile) - fit.tau
    assert (excess[fit.quantile > y.min()] < 1e-7).all()
    assert (excess[fit.quantile < y.max()] > -1e-7).all()


def _npqreg_agrees(case, fit, _):
    """The search in np can stop short, so wherever it differs it must be further from the root."""
    npqreg(case, fit)
    theirs = floats(case.expected["quantile"])
    differs = abs(theirs - fit.quantile) > 1e-4 * np.ptp(fit.frame.response.values)
    ours, theirs = (abs(_local_mean(case, norm.cdf, q) - fit.tau) for q in (fit.quantile, theirs))
    assert (ours <= theirs + 1e-9)[differs].all()
    assert differs.mean() < 0.5


def npudist(case, fit):
    _, options = case.arguments()
    x = options["tdat"].to_numpy(float)
    assert_allclose(fit.dist, norm.cdf(x[:, None], x, options["bws"]).prod(axis=2).mean(1), 1e-8)


def minus_log_likelihood(x, y, bws):
    terms = _weights(x, bws[1:], leaves_out=True) * norm.pdf(y[:, None], y, bws[0])
    return -np.log(terms.sum(axis=1).clip(min=np.finfo(float).tiny)).sum()


def squared_error(x, y, bws, n_grid=100):
    y = y.reshape(len(y), -1)
    n, k = y.shape
    t = np.quantile(y, np.linspace(0, 1, n_grid), axis=0)
    weights = (1 - np.eye(n)) / (n - 1) if x is None else _weights(x, bws[k:], leaves_out=True)
    fits = weights @ norm.cdf(t, y[:, None], bws[:k]).prod(axis=2)
    return np.mean(((y[:, None] <= t).all(axis=2) - fits) ** 2)


def searched(case, found, _=None):
    """It reports the true criterion, which is no worse than at np's bandwidths."""
    _, options = case.arguments()
    x, y = options.get("xdat"), np.asarray(options.get("ydat", options.get("dat")), float)
    criterion = minus_log_likelihood if case.name == "npcdensbw" else squared_error
    ours = criterion(x, y, found.bw)
    assert_allclose(abs(found.fval), abs(ours), 1e-6)
    if case.expected and not found.departures:
        names = ["bw"] if x is None else ["ybw", "xbw"]
        theirs = criterion(x, y, np.concatenate([floats(case.expected[name]) for name in names]))
        assert ours <= theirs + 1e-6 * abs(theirs), (ours, theirs, found.bw, case.expected)


def _to_seven_digits(name):
    """That is the precision of np's normal distribution function."""
    return lambda case, fit, _: assert_allclose(
        getattr(fit, name), floats(case.expected[name]), 0, 1e-6
    )


_SEARCHES = dict.fromkeys(("npcdensbw", "npcdistbw", "npudistbw"), searched)
DEFINITIONS = {each.__name__: each for each in (npcdens, npcdist, npqreg, npudist)} | _SEARCHES
AGREEMENTS = _SEARCHES | {
    "npcdist": _to_seven_digits("condist"),
    "npudist": _to_seven_digits("dist"),
    "npqreg": _npqreg_agrees,
}
