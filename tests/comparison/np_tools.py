"""Slow and literal definitions of kernel sums and of the specification test."""

from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm

from tests.comparison.products import log_weights
from tests.reference.cases import floats

_POLYNOMIALS = {2: [1], 4: [-1 / 2, 3 / 2], 6: [1 / 8, -5 / 4, 15 / 8]}


def npksum(case, found):
    _, options = case.arguments()
    x, bws = options["txdat"], np.atleast_1d(options["bws"])
    weights = np.exp(log_weights(x, x, bws, options))
    for name, h in zip(x, bws, strict=True):
        if name in x.select_dtypes("number"):
            z = np.subtract.outer(*[x[name].to_numpy(float)] * 2) / h
            weights *= np.polyval(_POLYNOMIALS[options.get("ckerorder", 2)], z**2)
            weights *= 1 if options.get("bandwidth_divide") else h
    if options.get("leave_one_out"):
        np.fill_diagonal(weights, 0)
    sums = weights ** options.get("kernel_pow", 1) @ np.asarray(options["tydat"], float)
    assert_allclose(found.ksum, sums, 1e-8, 1e-10 * abs(sums).max())


def npplot(case, panels):
    (bws,), _ = case.arguments()
    x, y = bws.frame.to_pandas()[bws.xnames], bws.frame.response.values
    for panel in panels.values():
        logs = log_weights(x, panel.eval, bws.bw, {})
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        assert_allclose(panel.mean, weights @ y / weights.sum(axis=1), 1e-8)


def _npplot_agrees(case, panels, equal):
    joined = {
        name: np.hstack([getattr(panel, name).ravel("F") for panel in panels.values()])
        for name in case.expected
    }
    equal(case, SimpleNamespace(**joined))


def npcmstest(case, test):
    _, options = case.arguments()
    x, u = options["xdat"]["x"].to_numpy(float), options["model"].residuals().to_numpy()
    terms = np.outer(u, u) * norm.pdf(x[:, None], x, test.bws.bw[0]) * (1 - np.eye(u.size))
    assert_allclose(test.Jn, terms.sum() / np.sqrt(2 * np.square(terms).sum()), 1e-6)


def _npcmstest_agrees(case, test, _):
    """The search in np stops early, so its statistics are compared at its own bandwidth."""
    npcmstest(case, test)
    test = case.evaluate(case.record["call"], bws=floats(case.expected["bws"]))
    for name in ("Jn", "In", "P"):
        assert_allclose(getattr(test, name), floats(case.expected[name]), 1e-6)


DEFINITIONS = {each.__name__: each for each in (npksum, npplot, npcmstest)}
AGREEMENTS = {"npplot": _npplot_agrees, "npcmstest": _npcmstest_agrees}
